package scriptgen

import (
	sql "mapsql/dialects/sqltree"
	"mapsql/dialects/tablesql"
	"mapsql/internal/diag"
	"mapsql/internal/state"
)

// emitPreamble emits the settings and the locks with which a database's transaction starts. memoryLimit is Options.Memory.
func emitPreamble(db *emitter, memoryLimit int64) {
	db.emitSettings("", diag.Location{}, db.Dialect.Settings...)
	if memoryLimit == 0 && db.Plan.ReadsLargeTable() {
		memoryLimit = db.Dialect.DefaultMemory
	}
	if memoryLimit > 0 && db.Dialect.MemorySettings != nil {
		db.emitSettings("", diag.Location{}, db.Dialect.MemorySettings(memoryLimit)...)
	}
	if setting := db.Dialect.AvoidNestedLoops; setting.On != "" && shouldAvoidNestedLoops(db.Plan) {
		db.emitSettings(setting.Reason, diag.Location{}, setting.On)
	}
	lockTablesRead(db)
}

// lockTablesRead emits a lock on the tables that the plan reads in the current database. It must precede the transaction's first query,
// which takes the snapshot.
func lockTablesRead(db *emitter) {
	if !db.Dialect.TruncateBypassesSnapshot {
		return
	}
	mayCreateTables := db.Plan.HasPassThroughStatement()
	var lock sql.LockForReading
	for _, table := range db.Plan.ListReadTables() {
		lockable := !mayCreateTables
		if table.Metadata != nil {
			lockable = table.Metadata.Lockable && !table.Metadata.Temporary
		}
		if lockable && table.Database == db.Database && table.Name != state.Name {
			lock.Tables = append(lock.Tables, tablesql.ResolveTable(db.Dialect, table))
		}
	}
	if len(lock.Tables) > 0 {
		db.emit("Keep other transactions from truncating what this job reads", diag.Location{}, &lock, nil)
	}
}

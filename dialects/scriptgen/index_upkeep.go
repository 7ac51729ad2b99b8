package scriptgen

import (
	"cmp"

	sql "mapsql/dialects/sqltree"
	"mapsql/dialects/tablesql"
	"mapsql/planner/plan"
)

// buildIndexUpkeep emits a plan.DropIndexes, plan.DropForeignKeys or plan.RebuildIndexes. Without helper functions it emits nothing,
// and the engine maintains the indexes during the load. memoryLimit is Options.Memory.
func buildIndexUpkeep(db *emitter, step *plan.Step, memoryLimit int64) {
	if !db.Lower.HasHelpers {
		return
	}
	upkeep := db.Dialect.IndexUpkeep
	formatName := func(table plan.Table) sql.Expr {
		return sql.Text(db.Dialect.Syntax.FormatTableName(tablesql.ResolveTable(db.Dialect, table)))
	}
	emitCall := func(comment string, call sql.Expr) {
		db.emit(comment, step.Location, sql.SelectFrom(nil, nil, call), nil)
	}
	switch effect := step.Effect.(type) {
	case *plan.DropIndexes:
		emitCall("Defer the indexes of "+effect.Table.Name.String(), upkeep.DropIndexes(formatName(effect.Table), effect.MayReject))
	case *plan.DropForeignKeys:
		emitCall("Defer the foreign keys of "+effect.Table.Name.String()+", which locks the referenced tables until the commit",
			upkeep.DropForeignKeys(formatName(effect.Table)))
	case *plan.RebuildIndexes:
		emitCall("Rebuild the deferred indexes and keys of "+effect.Table.Name.String(), upkeep.Rebuild(cmp.Or(memoryLimit, db.Dialect.DefaultMemory)))
	default: // buildStep passes no other effect
	}
}

package querygen

import (
	"slices"

	sql "mapsql/dialects/sqltree"
	"mapsql/planner/plan"
)

// addConflictUpdate makes insert update the row that has the key of effect, on an engine with ON CONFLICT.
func addConflictUpdate(insert *sql.Insert, effect *plan.Insert) {
	conflict := &sql.ConflictUpdate{SkipsUnchanged: effect.SkipsUnchanged}
	for i, name := range insert.Columns {
		if slices.Contains(effect.UpsertKey, i) {
			conflict.Key = append(conflict.Key, name)
		} else {
			conflict.Columns = append(conflict.Columns, name)
		}
	}
	insert.OnConflict = conflict
}

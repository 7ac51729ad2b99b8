package bind

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/value"
)

// minConflictRows is the row count from which a table is taken to have most keys of an upsert. For a new key, ON CONFLICT is slower
// than a plain INSERT.
const minConflictRows = 10_000

// canUpdateOnConflict reports whether ON CONFLICT on the key of c is equivalent to an update and an insert, and likely to be faster.
// The engine computes the defaults of a row and tests its values before it finds the conflict.
func (c *changeSet) canUpdateOnConflict() bool {
	table, load := c.table.Metadata, tableLoad{c.binder, c.instances, c.table.Metadata}
	constraints := table.Constraints
	if table.Rows < minConflictRows || c.instances[0].spec.Truncate || table.View || !table.Lockable || len(table.UniqueKeys) > 1 ||
		len(constraints.UniqueIndexes)+len(constraints.Opaque)+len(constraints.Unrecoverable) > 0 || constraints.Unenforced ||
		slices.ContainsFunc(constraints.ForeignKeys, func(key catalog.ForeignKey) bool { return load.isOwnName(key.Other) }) {
		return false
	}
	return !slices.ContainsFunc(table.Columns, func(column catalog.Column) bool {
		mayTakeNumber := column.HasUnknownDefault() && column.Type.Kind != value.DateTime
		return !load.isLinked(column.Name) &&
			(column.NotNull && !column.HasDefault || mayTakeNumber || column.Validates || len(constraints.Checks) > 0)
	})
}

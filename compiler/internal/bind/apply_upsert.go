package bind

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/model"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// buildUpsertSteps returns one statement for a load that has only upserts, and the step that counts its rows. It returns nil unless
// that statement is equivalent to an update and an insert.
func (d *directLoad) buildUpsertSteps() []*plan.Step {
	c := d.changes[0]
	w := c.instances[0]
	dialect := w.resolveDatabase(w.spec.Table.Connection, w.node).Dialect
	if len(d.changes) > 1 || w.operation.mayBe(model.Insert, model.Update, model.Delete) || !w.operation.mayBe(upsert) ||
		!c.hasUniqueMatchKey() {
		return nil
	}
	if isEquivalent := dialect.HasUpsert && c.canInsertBeforeUpdating() || dialect.HasOnConflict && c.canUpdateOnConflict(); !isEquivalent {
		return nil
	}
	c.flushColumns()
	rows := c.selectOperations(upsert)
	if slices.ContainsFunc(c.keys, c.mayChangeWhenStored) {
		return nil
	}
	if slices.ContainsFunc(plan.PostOrder(rows), func(node plan.Node) bool { // the statement could not qualify the table's columns
		scan, ok := node.(*plan.Scan)
		return ok && scan.Table.MayOverlap(c.table)
	}) {
		return nil
	}
	step := w.buildInsertStep(rows, c.pipeline, c.columns, c.values)
	effect := step.Effect.(*plan.Insert)
	effect.UpsertKey, effect.IsKeyCollated = c.keys, c.hasKeyComparison(compareCollated)
	count := c.buildTotalCount(rows, true)
	if dialect.HasOnConflict {
		count.Effect = &plan.CountRows{Table: c.table, Matched: true, IncludesChanged: true}
	}
	return []*plan.Step{step, count}
}

// canInsertBeforeUpdating reports whether an attempt to insert a row whose key the table has is without any effect or error, and
// whether the key's first column refuses NULL.
func (c *changeSet) canInsertBeforeUpdating() bool {
	table, first := c.table.Metadata, c.columns[c.keys[0]]
	if constraints := table.Constraints; !constraints.ListsAllTriggers || constraints.Opaque != nil || constraints.Unenforced ||
		!first.NotNull || first.HasUnknownDefault() || first.Zoned {
		return false
	}
	return !slices.ContainsFunc(table.Columns, func(column catalog.Column) bool {
		mayTakeNumber := column.HasUnknownDefault() && column.Type.IsNumber() && !column.Generated
		return findColumnIndex(c.columns, column.Name) < 0 &&
			(column.NotNull && !column.HasDefault || mayTakeNumber || table.Constraints.Checks != nil)
	})
}

// mayChangeWhenStored reports whether the column at index may round or truncate its value. An upsert would match the changed value.
func (c *changeSet) mayChangeWhenStored(index int) bool {
	column, t := c.columns[index], c.Plan.Column(c.values[index]).Type
	switch column.Type.Kind {
	case value.DateTime:
		scan, name := plan.FindCopiedColumn(c.pipeline.relation, c.values[index])
		isCopy := scan != nil && scan.Table.Metadata != nil && scan.Table.Metadata.Column(name).NativeType == column.NativeType
		return column.Storage != catalog.DateOnly && !isCopy
	case value.String:
		return column.IsNarrowerThan(t) || column.Storage != catalog.DefaultStorage
	default:
		return column.Storage == catalog.Flag || !t.IsBounded() || !column.Type.IsBounded() || t.Scale > column.Type.Scale
	}
}

// changesOneRowPerMatch reports whether the row counts of c's statements add up to its updates and deletes that find a row, and a join
// with the table would otherwise be needed to count the others.
func (d *directLoad) changesOneRowPerMatch(c *changeSet) bool {
	if len(d.listKeyedChanges()) > 1 || c.operation.mayBe(upsert) || !c.hasUniqueMatchKey() || c.isKeyReadFromTable() || !c.instances[0].hasTransactions() {
		return false
	}
	table := c.table.Metadata
	return table.Constraints.Opaque == nil && !table.HasRules && (!table.Referenced || !c.operation.mayBe(model.Delete))
}

// buildTotalCount returns the step that counts rows after they were applied. Those that updated or deleted no row were inserted if
// areUpserts is set, and otherwise found no row.
func (c *changeSet) buildTotalCount(rows plan.Node, areUpserts bool) *plan.Step {
	count := plan.AggregateCall{ID: c.Plan.NewColumn("row_count", plan.RowCountType, true), Fn: fn.Count}
	return &plan.Step{
		Location: c.node.Location, Columns: []plan.ID{count.ID}, Effect: &plan.CountRows{Table: c.table, Inserted: areUpserts, IncludesChanged: true},
		Input: &plan.Aggregate{Origin: newOrigin(c.node), Input: skipAddedColumns(rows), Calls: []plan.AggregateCall{count}, Scalar: true},
	}
}

// skipAddedColumns returns the first input of rows that does more than add or check columns. It has as many rows.
func skipAddedColumns(rows plan.Node) plan.Node {
	chain := listRowPreservingChain(rows)
	if i := slices.IndexFunc(chain, func(node plan.Node) bool { _, filters := node.(*plan.Filter); return filters }); i >= 0 {
		return chain[i]
	}
	return chain[len(chain)-1]
}

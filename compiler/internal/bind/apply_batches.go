package bind

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

var rowOperations = map[model.RowOperation]plan.RowOperation{
	model.Insert: plan.RowInsert, model.Update: plan.RowUpdate, upsert: plan.RowUpsert, model.Delete: plan.RowDelete,
}

// buildBatchedSteps returns the steps that apply the rows one range after another. A batch ends at a duplicate key.
func (l tableLoad) buildBatchedSteps() (deletes, rest []*plan.Step) {
	c := l.newChangeSet(l.instances)
	if c == nil {
		return nil, nil
	}
	l.checkUpsertedColumns()
	first, constraints := l.instances[0], l.metadata.Constraints
	rowsInteract := len(l.findSecondaryKeys())+len(constraints.UniqueIndexes)+len(constraints.Opaque) > 0 ||
		slices.ContainsFunc(constraints.ForeignKeys, func(key catalog.ForeignKey) bool { return l.isOwnName(key.Other) })
	onlyDeletes := !l.mayApply(model.Insert, model.Update, upsert)
	if !rowsInteract && (c.keys == nil || onlyDeletes) {
		c.pipeline.order = first.getInsertOrder(c.pipeline, first.columns)
	}
	number, previous := c.getRowNumber(), scalar.Expr(scalar.Null(plan.RowCountType))
	if c.keys != nil {
		key, complete := c.getMatchKey()
		key = plan.DedupColumns(key)
		ifComplete := func(name string, then, otherwise scalar.Expr) *scalar.Column {
			return c.ensureColumn(name, scalar.Fold(scalar.If(scalar.And(complete, scalar.Bool(true)), then, otherwise)))
		}
		if c.flushColumns(); !rowsInteract && !c.hasDistinctKeys(key) {
			// Only the order within a key matters, so the first rows of all keys can make one batch, the second rows the next.
			round := ifComplete("key_rank", c.addKeyWindow("occurrence", plan.RowCountType, key, plan.Ascending(number.ID), plan.WindowCall{Kind: plan.RowNumber}), scalar.Int(1))
			number = c.addKeyWindow("row_number", plan.RowCountType, nil, plan.Ascending(round.ID, number.ID), plan.WindowCall{Kind: plan.RowNumber})
		}
		previous = ifComplete("previous", c.addKeyWindow("previous_of_key", plan.RowCountType, key, plan.Ascending(number.ID), plan.WindowCall{Kind: plan.Lag, Arg: number.ID}), previous)
	}
	step := c.buildApplyStep(number, previous)
	switch {
	case onlyDeletes:
		return []*plan.Step{step}, nil
	case !l.mayApply(model.Delete) || !l.hasRelatedTarget():
		return nil, []*plan.Step{step}
	}
	// Children are deleted before their parents and inserted after them, so a delete that is the first change to its key runs early.
	isLeading := scalar.And(c.operation.buildTest(model.Delete), scalar.IsNull(previous))
	leading := *step
	leading.Input, step.Input = filterRows(newOrigin(c.node), step.Input, isLeading), filterRows(newOrigin(c.node), step.Input, scalar.Not(isLeading))
	return []*plan.Step{&leading}, []*plan.Step{step}
}

// checkUpsertedColumns fails the job if Update else Insert would insert a row without a NOT NULL column. That is an
// error in the mapping, for which a batch would otherwise reject every new row.
func (l tableLoad) checkUpsertedColumns() {
	for n, w := range l.instances {
		for _, column := range l.metadata.Columns {
			if w.operation.mayBe(upsert) && column.NotNull && !column.HasDefault && findColumnIndex(w.columns, column.Name) < 0 {
				c := l.newChangeSet(l.instances)
				isInserted := scalar.And(c.buildInstanceTest(n), c.operation.buildTest(upsert), scalar.Not(c.buildExistsTest()))
				c.flushColumns()
				l.addAbortCheck(w.node, filterRows(newOrigin(w.node), c.selectValidRows(), scalar.Fold(isInserted)), "if a row would be inserted without "+column.Name,
					"column "+column.Name+" of table "+w.table.Name.String()+" is NOT NULL and has no default, but no port is linked to it")
			}
		}
	}
}

// hasRelatedTarget reports whether a foreign key links the table to another that the load group writes.
func (l tableLoad) hasRelatedTarget() bool {
	own := l.instances[0]
	return slices.ContainsFunc(l.group.writes, func(w *targetWrite) bool {
		return w.file == nil && !w.table.Is(own.table) && (hasForeignKey(own.table, w.table) || hasForeignKey(w.table, own.table))
	})
}

// buildApplyStep returns a plan.ApplyRows step for the rows of c. For previous, see plan.ApplyColumnPrevious.
func (c *changeSet) buildApplyStep(number *scalar.Column, previous scalar.Expr) *plan.Step {
	effect := &plan.ApplyRows{Table: c.table, Columns: c.columns, Related: c.findRelatedTables()}
	for _, w := range c.instances {
		effect.Instances = append(effect.Instances, plan.TargetInstance{
			Location:   w.node.Location,
			Columns:    lists.Map(w.columns, func(column catalog.Column) int { return findColumnIndex(c.columns, column.Name) }),
			Operations: lists.Map(w.operation.possible, func(op model.RowOperation) plan.RowOperation { return rowOperations[op] }),
		})
	}
	whens := lists.Map(c.operation.possible, func(op model.RowOperation) scalar.When {
		return scalar.When{Cond: c.operation.buildTest(op), Then: scalar.Int(int64(rowOperations[op]))}
	})
	columns := make([]plan.ID, plan.ApplyColumnCount)
	columns[plan.ApplyColumnNumber] = number.ID
	columns[plan.ApplyColumnInstance] = c.ensureColumn("instance", scalar.Fold(scalar.Apply(fn.Subtract, c.instance, scalar.Int(1)))).ID
	columns[plan.ApplyColumnOperation] = c.ensureColumn("operation", scalar.Fold(scalar.Choose(whens, nil))).ID
	columns[plan.ApplyColumnPrevious] = c.ensureColumn("previous", previous).ID
	key, _ := c.getMatchKey()
	effect.Keys, effect.Comparands = c.buildTableKey()
	c.flushColumns()
	return &plan.Step{Location: c.node.Location, Input: c.selectValidRows(), Columns: slices.Concat(columns, key, c.values), Effect: effect}
}

// findRelatedTables returns the table at the other end of each foreign key. If the target is a copy, that table may be a copy too.
func (c *changeSet) findRelatedTables() map[catalog.Name]*catalog.Table {
	metadata, first, related := c.table.Metadata, c.instances[0], map[catalog.Name]*catalog.Table{}
	for _, key := range slices.Concat(metadata.Constraints.ForeignKeys, metadata.Constraints.ReferencedBy) {
		switch related[key.Other] = (&catalog.Table{Name: key.Other}); {
		case metadata.Constraints.Unenforced:
			if table, err := c.loadMetadata(key.Other, first.spec.Table.Connection, first.node); !c.reportError(err, first.node.Location) {
				related[key.Other] = table
			}
		case key.Other == catalog.Name{Schema: metadata.ResolvedSchema, Table: metadata.Name.Table}:
			related[key.Other] = metadata
		case metadata.Temporary: // its foreign keys refer only to other temporary tables
			related[key.Other] = &catalog.Table{Name: catalog.Name{Table: key.Other.Table}}
		}
	}
	return related
}

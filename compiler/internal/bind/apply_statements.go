package bind

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// findUpdatingInstances returns the indexes of the instances whose updates set column.
func (c *changeSet) findUpdatingInstances(column int) []int {
	var instances []int
	for n, w := range c.instances {
		if w.operation.mayBe(model.Update, upsert) && !w.hasOverride() && findColumnIndex(w.columns, c.columns[column].Name) >= 0 && !slices.Contains(c.keys, column) {
			instances = append(instances, n)
		}
	}
	return instances
}

// lastUpdate is the final update of each key for the columns that the same instances set.
type lastUpdate struct {
	instances []int
	columns   []int
	rows      *plan.Aggregate // aggregates the columns' values, followed by the update's row number
}

// buildStatements deletes the keys that any row deletes, and applies only the rows after a key's last delete: updates to the remaining
// rows, and inserts with the values of any later updates.
func (c *changeSet) buildStatements() (deletes, rest []*plan.Step) {
	from, o := newOrigin(c.node), c.operation
	key, complete := c.getMatchKey()
	var isAfterLastDelete scalar.Expr
	repeats := len(o.possible) > 1 && !c.hasDistinctKeys(key)
	if repeats && o.mayBe(model.Update) && o.mayBe(model.Insert) {
		c.getRowNumber()
	}
	if repeats && o.mayBe(model.Delete) {
		deleted := c.ensureColumn("deleted_at", scalar.If(scalar.And(o.buildTest(model.Delete), complete), c.getRowNumber(), nil))
		last := c.addKeyWindow("last_delete", plan.RowCountType, plan.DedupColumns(key), nil, plan.WindowCall{Kind: plan.WholePartition, Fn: fn.Max, Arg: deleted.ID})
		isAfterLastDelete = c.ensureColumn("is_after_last_delete", scalar.Apply(fn.Greater, c.getRowNumber(), scalar.Coalesce(last, scalar.Int(0))))
	}
	c.finalizeRowErrors()
	c.group.aborts = append(c.group.aborts, c.buildCounts()...) // like the abort checks, the counts read the tables before any write
	rows := func(op model.RowOperation, cond scalar.Expr, instances ...int) plan.Node {
		return filterRows(from, c.selectValidRows(), scalar.Fold(scalar.And(cond, c.buildRowTest(instances, op))))
	}
	for n, w := range c.instances {
		if w.operation.mayBe(model.Delete) {
			deletes = append(deletes, c.buildDeleteStep(w, rows(model.Delete, nil, n), key))
		}
	}
	updates := c.groupLastUpdates()
	for i := range updates {
		u := &updates[i]
		u.rows = &plan.Aggregate{Origin: newOrigin(c.instances[u.instances[0]].node), Input: rows(model.Update, isAfterLastDelete, u.instances...), Keys: plan.DedupColumns(key), Order: c.pipeline.order}
		step := &plan.Step{Location: c.instances[u.instances[0]].node.Location, Input: u.rows, Columns: slices.Clone(key)}
		effect := &plan.Update{Table: c.table, Uncounted: c.hasSharedUpdates()}
		effect.Keys, effect.Comparands = c.buildTableKey()
		for _, column := range u.columns {
			step.Columns, effect.Columns = append(step.Columns, c.addLastValue(u.rows, c.values[column])), append(effect.Columns, c.columns[column])
		}
		if step.Effect = effect; c.rowNumber != nil {
			u.rows.Order = plan.Ascending(c.rowNumber.ID)
			c.addLastValue(u.rows, c.rowNumber.ID)
		}
		rest = append(rest, step)
	}
	if !repeats {
		updates = nil // no update follows an insert of its key
	}
	for n, w := range c.instances {
		if w.operation.mayBe(model.Insert, upsert) {
			rest = append(rest, c.buildInserts(w, rows(model.Insert, isAfterLastDelete, n), key, updates)...)
		}
	}
	return deletes, rest
}

func (c *changeSet) buildDeleteStep(w *targetWrite, rows plan.Node, key []plan.ID) *plan.Step {
	effect := &plan.Delete{Table: c.table}
	effect.Keys, effect.Comparands = c.buildTableKey()
	return &plan.Step{Location: w.node.Location, Input: rows, Columns: key, Effect: effect}
}

func (c *changeSet) addLastValue(rows *plan.Aggregate, id plan.ID) plan.ID {
	column := c.Plan.Column(id)
	rows.Calls = append(rows.Calls, plan.AggregateCall{ID: c.Plan.NewColumn(column.Name, column.Type, column.NotNull), Arg: id})
	return rows.Calls[len(rows.Calls)-1].ID
}

func (c *changeSet) groupLastUpdates() []lastUpdate {
	var updates []lastUpdate
	for column := range c.columns {
		instances := c.findUpdatingInstances(column)
		if i := slices.IndexFunc(updates, func(u lastUpdate) bool { return slices.Equal(u.instances, instances) }); i >= 0 {
			updates[i].columns = append(updates[i].columns, column)
		} else if instances != nil {
			updates = append(updates, lastUpdate{instances: instances, columns: []int{column}})
		}
	}
	return updates
}

// buildInserts returns the steps for the new rows of one instance. There are several only where an update sets a column that the insert
// leaves to its default.
func (c *changeSet) buildInserts(w *targetWrite, rows plan.Node, key []plan.ID, updates []lastUpdate) []*plan.Step {
	type variant struct {
		cond    scalar.Expr
		columns []int
	}
	variants := []variant{{}}
	for _, column := range w.columns {
		variants[0].columns = append(variants[0].columns, findColumnIndex(c.columns, column.Name))
	}
	r, values := c.newRowScope(w.node, c.derivePipeline(w.node, c.pipeline, rows)), slices.Clone(c.values)
	for _, u := range updates {
		names := r.joinLookup(u.rows, plan.DedupColumns(key), plan.DedupColumns(key))
		measured := func(i int) scalar.Expr { return c.Plan.Ref(names.mapColumn(u.rows.Calls[i].ID)) }
		later := r.ensureColumn("updated_later", scalar.Flag(scalar.Apply(fn.Greater, measured(len(u.columns)), c.rowNumber)))
		var extra []int
		for i, column := range u.columns {
			values[column] = r.ensureColumn(c.columns[column].Name, scalar.If(later, measured(i), c.Plan.Ref(values[column]))).ID
			if findColumnIndex(w.columns, c.columns[column].Name) < 0 {
				extra = append(extra, column)
			}
		}
		defaults := slices.ContainsFunc(extra, func(i int) bool { return c.table.Metadata == nil || c.columns[i].HasDefault })
		for i, v := range slices.Clone(variants) {
			if variants[i].columns = slices.Concat(v.columns, extra); defaults {
				variants[i].cond = scalar.And(v.cond, later)
				variants = append(variants, variant{scalar.And(v.cond, scalar.Not(later)), v.columns})
			}
		}
	}
	r.flushColumns()
	var steps []*plan.Step
	for _, v := range variants {
		var columns []catalog.Column
		var ids []plan.ID
		for _, i := range v.columns {
			columns, ids = append(columns, c.columns[i]), append(ids, values[i])
		}
		steps = append(steps, w.buildInsertStep(filterRows(newOrigin(w.node), r.pipeline.relation, v.cond), r.pipeline, columns, ids))
	}
	return steps
}

package bind

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/lists"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// directLoad writes a table with plain statements for each instance: deletes, then updates, then inserts. That has the result of applying
// the rows one at a time if each key is written for one source row only, which the primary script asserts. Every row reaches the
// table, so the engine enforces its constraints.
type directLoad struct {
	*binder
	merged  *changeSet
	changes []*changeSet // one for each instance
	// keysAreAsserted is set if the precondition also requires that no key is NULL.
	keysAreAsserted bool
}

// newDirectLoad returns the direct load of the rows of merged, or nil if the order of the rows may matter.
func newDirectLoad(merged *changeSet) *directLoad {
	if mutableKeys, _ := merged.findMutableKeys(); !merged.options.Primary || mutableKeys != nil {
		return nil
	}
	d := &directLoad{binder: merged.binder, merged: merged}
	for _, w := range merged.instances {
		// Without a statement for its updates, an instance would neither count them nor raise their row errors.
		updatesNothing := w.operation.mayBe(model.Update, upsert) && len(w.keys) == len(w.columns)
		checksNulls := !w.hasTransactions() && slices.ContainsFunc(w.columns, func(column catalog.Column) bool { return column.NotNull })
		if w.hasOverride() || updatesNothing || checksNulls {
			return nil
		}
		d.changes = append(d.changes, d.newChangeSet([]*targetWrite{w}))
	}
	if slices.ContainsFunc(d.changes, d.expectsRepeatedKeys) {
		return nil
	}
	return d
}

// buildSteps is buildWriteSteps.
func (d *directLoad) buildSteps() (deletes, rest []*plan.Step) {
	d.assertDistinctKeys()
	if steps := d.buildUpsertSteps(); steps != nil {
		return nil, steps
	}
	var inserts, counts []*plan.Step
	for _, c := range d.changes {
		w := c.instances[0]
		key, _ := c.getMatchKey()
		c.flushColumns()
		switch {
		case !w.operation.mayBe(model.Update, model.Delete) || d.keysAreAsserted && c.isKeyReadFromTable():
		case d.changesOneRowPerMatch(c):
			counts = append(counts, c.buildTotalCount(c.selectOperations(model.Update, model.Delete), false))
		default:
			probe := c.cloneSurvivingRows()
			probe.pipeline.relation = probe.selectOperations(model.Update, model.Delete)
			d.group.aborts = probe.appendCount(d.group.aborts, w, probe.buildUnmatchedTest(), false)
		}
		if w.operation.mayBe(model.Delete) {
			deletes = append(deletes, c.buildDeleteStep(w, c.selectOperations(model.Delete), key))
		}
		if w.operation.mayBe(model.Update, upsert) {
			rest = append(rest, c.buildDirectUpdate(key))
		}
		if w.operation.mayBe(model.Insert, upsert) {
			inserts = append(inserts, c.buildDirectInsert())
		}
	}
	return deletes, slices.Concat(rest, inserts, counts)
}

// selectOperations returns the rows of c that have one of ops.
func (c *changeSet) selectOperations(ops ...model.RowOperation) plan.Node {
	input := c.selectValidRows()
	rows := filterRows(newOrigin(c.node), input, c.operation.buildTest(ops...))
	if rows != input {
		rows.(*plan.Filter).IsDefaultGroup = true // other statements read the remaining rows
	}
	return rows
}

func (c *changeSet) buildDirectUpdate(key []plan.ID) *plan.Step {
	effect := &plan.Update{Table: c.table}
	effect.Keys, effect.Comparands = c.buildTableKey()
	step := &plan.Step{Location: c.node.Location, Input: c.selectOperations(model.Update, upsert), Columns: slices.Clone(key), Effect: effect}
	for i, column := range c.columns {
		if !slices.Contains(c.keys, i) {
			step.Columns, effect.Columns = append(step.Columns, c.values[i]), append(effect.Columns, column)
		}
	}
	return step
}

// buildDirectInsert returns the step for the inserts of c, and for the upserts whose key the table lacks.
func (c *changeSet) buildDirectInsert() *plan.Step {
	c = c.cloneSurvivingRows()
	c.pipeline.relation = c.selectOperations(model.Insert, upsert)
	var isInserted scalar.Expr
	switch {
	case !c.operation.mayBe(upsert):
	case c.operation.mayBe(model.Insert):
		isInserted = scalar.Or(c.operation.buildTest(model.Insert), scalar.Not(c.buildInitialMatchTest()))
	default:
		isInserted = c.buildUnmatchedTest()
	}
	return c.instances[0].buildInsertStep(filterRows(newOrigin(c.node), c.selectValidRows(), isInserted), c.pipeline, c.columns, c.values)
}

// buildUnmatchedTest returns the condition that the table lacks a row's key when the load group begins. The other rows of c may be
// duplicated, so the caller must keep only those for which it is true.
func (c *changeSet) buildUnmatchedTest() scalar.Expr {
	c.mayDuplicateMatches = true
	isMatched := c.buildInitialMatchTest()
	c.pipeline.relation.(*plan.Join).Lookup = c.hasUniqueMatchKey()
	return scalar.Not(isMatched)
}

// listKeyedChanges returns the changes of the instances that update or delete.
func (d *directLoad) listKeyedChanges() []*changeSet {
	return lists.Filter(d.changes, func(c *changeSet) bool { return c.keys != nil })
}

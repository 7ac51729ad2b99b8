package bind

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// hasSharedUpdates reports whether several instances update. They then share one statement, whose row count cannot be attributed to any
// of them.
func (c *changeSet) hasSharedUpdates() bool {
	return len(lists.Filter(c.instances, func(w *targetWrite) bool { return w.operation.mayBe(model.Update, upsert) })) > 1
}

// cloneSurvivingRows returns a copy of c over its valid rows, so that columns added to the copy do not slow c's statements.
func (c *changeSet) cloneSurvivingRows() *changeSet {
	forked := *c
	forked.rowScope = c.newRowScope(c.node, c.derivePipeline(c.node, c.pipeline, c.selectValidRows()))
	return &forked
}

// buildCounts counts, for each instance, the updates and deletes that match no row, and the shared updates that match one. Call it
// after finalizeRowErrors.
func (c *changeSet) buildCounts() (steps []*plan.Step) {
	mayMiss := func(w *targetWrite) bool { return w.operation.mayBe(model.Update, model.Delete) }
	if !slices.ContainsFunc(c.instances, mayMiss) && !c.hasSharedUpdates() {
		return nil
	}
	c = c.cloneSurvivingRows()
	isMatched := c.buildMatchTest()
	c.flushColumns()
	for n, w := range c.instances {
		if mayMiss(w) {
			steps = c.appendCount(steps, w, scalar.And(c.buildRowTest([]int{n}, model.Update, model.Delete), scalar.Not(isMatched)), false)
		}
		if c.hasSharedUpdates() && w.operation.mayBe(model.Update, upsert) {
			steps = c.appendCount(steps, w, scalar.And(c.buildRowTest([]int{n}, model.Update), isMatched), true)
		}
	}
	return steps
}

// buildMatchTest returns a condition that is true for the updates and deletes that match a row. It is never NULL.
func (c *changeSet) buildMatchTest() scalar.Expr {
	var byKey scalar.Expr = scalar.Bool(false)
	switch {
	case c.keys != nil && c.keyExists == nil && c.rowNumber != nil && c.operation.mayBe(model.Insert) && !c.operation.mayBe(model.Delete):
		byKey = c.buildMatchTestWithoutDeletes()
	case c.keys != nil:
		if !c.operation.mayBe(model.Insert, model.Update) {
			c.pipeline.order = nil // exactly one delete of each key matches, regardless of order
		}
		byKey = c.buildExistsTest()
	}
	if c.override == nil {
		return byKey
	}
	return scalar.If(c.operation.buildTest(model.Update), c.buildOverrideMatchTest(c.override), byKey)
}

// buildMatchTestWithoutDeletes is buildExistsTest for the counted updates, to which it restricts c. Its two joins cost less than the
// sort in buildExistsTest.
func (c *changeSet) buildMatchTestWithoutDeletes() scalar.Expr {
	key, _ := c.getMatchKey()
	from, rows, key := newOrigin(c.node), c.selectValidRows(), plan.DedupColumns(key)
	first := plan.AggregateCall{ID: c.Plan.NewColumn("first_insert", c.rowNumber.T, false), Fn: fn.Min, Arg: c.rowNumber.ID}
	inserts := &plan.Aggregate{Origin: from, Input: filterRows(from, rows, c.operation.buildTest(model.Insert)), Keys: key, Calls: []plan.AggregateCall{first}}
	c.pipeline.relation = filterRows(from, rows, c.operation.buildTest(model.Update))
	existed := c.buildInitialMatchTest()
	if !c.hasSharedUpdates() { // only the unmatched are counted, and usually no row is left for the second join
		c.pipeline.relation, existed = filterRows(from, c.pipeline.relation, scalar.Not(existed)), nil
	}
	firstInsert := c.Plan.Ref(c.joinLookup(inserts, key, key).mapColumn(first.ID))
	return scalar.Or(existed, scalar.Flag(scalar.Apply(fn.Less, firstInsert, c.rowNumber)))
}

func (c *changeSet) appendCount(steps []*plan.Step, w *targetWrite, cond scalar.Expr, matched bool) []*plan.Step {
	cond = scalar.Fold(cond)
	if constant, ok := cond.(*scalar.Const); ok && !constant.Value.IsTrue() {
		return steps
	}
	from, count := newOrigin(w.node), plan.AggregateCall{ID: c.Plan.NewColumn("row_count", plan.RowCountType, true), Fn: fn.Count}
	return append(steps, &plan.Step{
		Location: w.node.Location, Columns: []plan.ID{count.ID}, Effect: &plan.CountRows{Table: c.table, Matched: matched},
		Input: &plan.Aggregate{Origin: from, Input: filterRows(from, c.selectValidRows(), cond), Calls: []plan.AggregateCall{count}, Scalar: true},
	})
}

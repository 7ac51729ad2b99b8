package bind

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// findMutableKeys returns the table's secondary unique keys whose values can move between rows during the load, and whether the table
// has exactly one secondary key.
func (c *changeSet) findMutableKeys() (keys [][]int, only bool) {
	others := 0
	for _, unique := range getUniqueKeys(c.table) {
		columns := c.findKeyIndexes(unique)
		if columns == nil || c.keys == nil || !slices.ContainsFunc(c.keys, func(i int) bool { return !slices.Contains(columns, i) }) && c.isUnique(c.keys) {
			continue
		}
		if others++; !slices.Equal(columns, c.keys) && (c.operation.mayBe(model.Delete, upsert) || slices.ContainsFunc(columns, func(i int) bool { return len(c.findUpdatingInstances(i)) > 0 })) {
			keys = append(keys, columns)
		}
	}
	return keys, others == 1
}

// rejectMutableKeyViolations rejects the rows that write a value of a mutable key which another row is certain to have at that point.
// Uncertain cases are left to the database. Updates come last, because they depend on which keys exist.
func (c *changeSet) rejectMutableKeyViolations() {
	if c.hasKeyComparison(compareCollated, compareEmulated) { // a row could not be distinguished from the existing row with its value
		return
	}
	keys, only := c.findMutableKeys()
	taken := make([]scalar.Expr, len(keys))
	for i, columns := range keys {
		stored, inTable := c.buildValueInUseTest(columns)
		if taken[i] = stored; only {
			taken[i] = scalar.Or(stored, c.buildEarlierWriteTest(columns, inTable))
		}
		taken[i] = c.ensureColumn("is_in_use", scalar.Flag(taken[i]))
		for _, op := range []model.RowOperation{model.Insert, upsert} {
			if c.operation.mayBe(op) {
				c.rejectRows(op, taken[i], c.describeDuplicate(columns))
			}
		}
	}
	for i, columns := range keys {
		if c.operation.mayBe(model.Update) {
			c.rejectRows(model.Update, scalar.And(taken[i], c.buildExistsTest()), c.describeDuplicate(columns))
		}
	}
}

// buildValueInUseTest returns a condition that is true where another row of the table has the row's value and no earlier change may
// have released it, and a condition that the table has the value at all.
func (c *changeSet) buildValueInUseTest(columns []int) (stored, inTable scalar.Expr) {
	claimed, _ := c.buildKey(columns)
	inTable, holder := c.joinExistingRow(columns, claimed, c.keys)
	own, _ := c.buildKey(c.keys)
	same, o := scalar.Not(c.operation.buildTest(model.Insert)), c.operation
	for i, id := range own {
		same = scalar.And(same, scalar.Equal(c.Plan.Ref(id), c.Plan.Ref(holder[i])))
	}
	keeps := c.ensureColumn("retains_value", scalar.Flag(scalar.Fold(same)))
	frees := scalar.And(c.buildNoErrorTest(c.errorColumns), scalar.Or(o.buildTest(model.Delete), scalar.And(o.buildTest(model.Update, upsert), scalar.Not(keeps))))
	rowNumber := c.getRowNumber()
	c.flushColumns()
	first := plan.AggregateCall{ID: c.Plan.NewColumn("release_index", rowNumber.T, false), Fn: fn.Min, Arg: rowNumber.ID}
	names := c.joinLookup(&plan.Aggregate{
		Origin: newOrigin(c.node), Input: filterRows(newOrigin(c.node), c.pipeline.relation, scalar.Fold(frees)), Keys: plan.DedupColumns(own), Calls: []plan.AggregateCall{first},
	}, holder, own)
	freed := scalar.Flag(scalar.Apply(fn.Less, c.Plan.Ref(names.mapColumn(first.ID)), rowNumber))
	return scalar.And(inTable, scalar.Not(keeps), scalar.Not(freed)), inTable
}

// buildEarlierWriteTest returns a condition that is true for later writes of a new value, if the first write is certain to succeed and
// to persist.
func (c *changeSet) buildEarlierWriteTest(columns []int, inTable scalar.Expr) scalar.Expr {
	claimed, complete := c.buildKey(columns)
	own, _ := c.buildKey(c.keys)
	alone := scalar.Equal(c.addKeyWindow("rows_of_key", plan.RowCountType, plan.DedupColumns(own), nil, plan.WindowCall{Kind: plan.WholePartition, Fn: fn.Count}), scalar.Int(1))
	written := c.operation.buildTest(upsert)
	if c.operation.mayBe(model.Insert) {
		written = scalar.Or(written, scalar.And(c.operation.buildTest(model.Insert), scalar.Not(c.buildInTableTest(c.keys, own))))
	}
	claims := scalar.And(complete, scalar.Not(inTable), c.buildNoErrorTest(c.errorColumns), scalar.Not(c.operation.buildTest(model.Delete)))
	earliest := func(name string, cond scalar.Expr) scalar.Expr {
		at := c.ensureColumn(name+"_at", scalar.If(scalar.Fold(cond), c.getRowNumber(), scalar.Null(plan.RowCountType)))
		return c.addKeyWindow("first_"+name, plan.RowCountType, plan.DedupColumns(claimed), nil, plan.WindowCall{Kind: plan.WholePartition, Fn: fn.Min, Arg: at.ID})
	}
	first := earliest("write", claims)
	return scalar.And(scalar.Equal(first, earliest("certain_write", scalar.And(claims, alone, written))), scalar.Apply(fn.Less, first, c.getRowNumber()))
}

package bind

import (
	"slices"
	"strings"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner"
	"mapsql/planner/plan"
)

// buildKey returns the values of columns as the table compares them, and the condition that none is NULL.
func (c *changeSet) buildKey(columns []int) (ids []plan.ID, complete scalar.Expr) {
	for _, i := range columns {
		id := c.values[i]
		if c.columns[i].Storage == catalog.Padded {
			id = c.ensureColumn(c.columns[i].Name, trimPadding(c.Plan.Ref(id))).ID
		}
		if ids = append(ids, id); !c.Plan.IsNotNull(id) {
			complete = scalar.And(complete, scalar.IsNotNull(c.Plan.Ref(id)))
		}
	}
	return ids, complete
}

func trimPadding(e scalar.Expr) scalar.Expr { return scalar.Apply(fn.RTrim, e, scalar.Text(" ")) }

// buildInTableTest returns the condition that the table has the row's key when the load group begins.
func (c *changeSet) buildInTableTest(columns []int, key []plan.ID) scalar.Expr {
	found, _ := c.joinExistingRow(columns, key, nil)
	return found
}

// joinExistingRow is buildInTableTest that also returns additional columns of the table's row, for which the key must be unique.
func (c *changeSet) joinExistingRow(columns []int, key []plan.ID, also []int) (found scalar.Expr, values []plan.ID) {
	from := newOrigin(c.node)
	scan, stored := &plan.Scan{Origin: from, Table: c.table}, &plan.Project{Origin: from}
	var ids []plan.ID
	for _, i := range slices.Concat(columns, also) {
		id := c.addScanColumn(scan, c.columns[i])
		if c.columns[i].Storage == catalog.Padded {
			stored.Projections = append(stored.Projections, c.Plan.NewProjection(c.columns[i].Name, trimPadding(c.Plan.Ref(id))))
			id = stored.Projections[len(stored.Projections)-1].ID
		}
		ids = append(ids, id)
	}
	stored.Input = scan
	var rows plan.Node = stored
	if !c.isUnique(columns) && !c.mayDuplicateMatches {
		rows = &plan.Aggregate{Origin: from, Input: rows, Keys: ids}
	}
	c.flushColumns()
	names := c.joinLookup(rows, key, ids[:len(columns)])
	return scalar.IsNotNull(c.Plan.Ref(names.mapColumn(ids[0]))), names.mapColumns(ids[len(columns):])
}

// findKeyIndexes returns the sorted column indexes of one of the table's keys, or nil unless all its columns are written.
func (c *changeSet) findKeyIndexes(key []string) []int {
	var columns []int
	for _, name := range key {
		columns = append(columns, findColumnIndex(c.columns, name))
	}
	if slices.Sort(columns); columns[0] < 0 {
		return nil
	}
	return columns
}

func (c *changeSet) isUnique(columns []int) bool {
	return len(columns) > 0 && slices.ContainsFunc(getUniqueKeys(c.table), func(key []string) bool { return slices.Equal(c.findKeyIndexes(key), columns) })
}

// hasDistinctKeys reports whether the catalog proves that no two rows have the same key, so that their order does not matter.
func (c *changeSet) hasDistinctKeys(key []plan.ID) bool {
	return planner.IsUniqueKey(c.pipeline.relation, key)
}

// getRowNumber returns the column with each row's position in the order.
func (c *changeSet) getRowNumber() *scalar.Column {
	if c.rowNumber == nil {
		c.rowNumber = c.addWindow("row_index", plan.RowCountType, true, plan.WindowCall{Kind: plan.RowNumber})
	}
	return c.rowNumber
}

// addKeyWindow adds a window function partitioned by key.
func (c *changeSet) addKeyWindow(name string, t value.Type, key []plan.ID, order plan.Order, def plan.WindowCall) *scalar.Column {
	c.flushColumns()
	def.ID = c.Plan.NewColumn(name, t, false)
	c.pipeline.relation = &plan.Window{Origin: newOrigin(c.node), Input: c.pipeline.relation, Partition: key, Order: order, Calls: []plan.WindowCall{def}}
	return c.Plan.Ref(def.ID)
}

// rejectRows rejects the rows of operation op for which cond is true, attributing each to its target instance.
func (c *changeSet) rejectRows(op model.RowOperation, cond scalar.Expr, reason string) {
	cond = c.ensureColumnOrConst("is_rejected", scalar.Flag(scalar.Fold(scalar.And(c.operation.buildTest(op), cond))))
	c.flushColumns()
	for n, w := range c.instances {
		if !w.operation.mayBe(op) {
			continue
		}
		r := c.newRowScope(w.node, c.pipeline)
		for _, column := range w.columns {
			r.addRejectField(column.Name, c.Plan.Ref(c.values[findColumnIndex(c.columns, column.Name)]))
		}
		r.errorColumns = c.errorColumns
		r.addFailure(scalar.If(scalar.And(cond, c.buildInstanceTest(n)), scalar.Text(reason), nil))
		r.finalizeRowErrors()
		c.errorColumns = r.errorColumns
	}
}

// buildInstanceTest returns the condition that a row belongs to one of instances, or nil if those are all instances.
func (c *changeSet) buildInstanceTest(instances ...int) scalar.Expr {
	var cond scalar.Expr
	for _, n := range instances {
		cond = scalar.Or(cond, scalar.Equal(c.instance, scalar.Int(int64(n+1))))
	}
	if len(instances) == len(c.instances) {
		return nil
	}
	return cond
}

// buildRowTest returns the condition that a row belongs to one of instances and has one of ops. It omits a test that the other implies.
func (c *changeSet) buildRowTest(instances []int, ops ...model.RowOperation) scalar.Expr {
	needsInstance, needsOperation := false, false
	for n, w := range c.instances {
		possible := w.operation
		if possible.mayBe(upsert) {
			possible = possible.with(model.Insert, model.Update)
		}
		if slices.Contains(instances, n) {
			needsOperation = needsOperation || slices.ContainsFunc(possible.possible, func(op model.RowOperation) bool { return !slices.Contains(ops, op) })
		} else {
			needsInstance = needsInstance || possible.mayBe(ops...)
		}
	}
	switch {
	case !needsInstance:
		return c.operation.buildTest(ops...)
	case !needsOperation:
		return c.buildInstanceTest(instances...)
	}
	return scalar.And(c.buildInstanceTest(instances...), c.operation.buildTest(ops...))
}

func (c *changeSet) describeDuplicate(columns []int) string {
	var names []string
	for _, i := range columns {
		names = append(names, c.columns[i].Name)
	}
	return catalog.DescribeDuplicate(strings.Join(names, ", "))
}

// buildExistsTest returns the condition that the table has the row's key at the time the row is applied.
func (c *changeSet) buildExistsTest() scalar.Expr {
	if c.keyExists != nil {
		return c.keyExists
	}
	key, complete := c.getMatchKey()
	before := c.ensureColumn("existed", c.buildInitialMatchTest())
	if c.hasDistinctKeys(key) {
		c.keyExists = before
		return before
	}
	// After any operation but an update, the key's existence is independent of its previous state.
	there := c.Plan.Ref(c.Plan.NewColumn("exists", value.BooleanType, false))
	after := c.ensureColumn("exists_after", scalar.Fold(scalar.If(c.operation.buildTest(model.Update), there, scalar.Not(c.operation.buildTest(model.Delete)))))
	if after == there {
		c.keyExists = before
		return before
	}
	c.states, c.stateKey = []plan.State{{Previous: there.ID, Of: after.ID, Initial: before}}, plan.DedupColumns(key)
	c.flushColumns()
	c.stateKey, c.keyExists = nil, scalar.And(there, complete)
	return c.keyExists
}

// rejectNullUpdates rejects the updates that match a row and would write NULL to a NOT NULL column.
func (c *changeSet) rejectNullUpdates() {
	for i, column := range c.columns {
		updaters := slices.DeleteFunc(c.findUpdatingInstances(i), func(n int) bool {
			w := c.instances[n]
			return !w.operation.mayBe(model.Update) || c.Plan.IsNotNull(w.values[findColumnIndex(w.columns, column.Name)])
		})
		if column.NotNull && len(updaters) > 0 {
			c.rejectRows(model.Update, scalar.And(c.buildInstanceTest(updaters...), scalar.IsNull(c.Plan.Ref(c.values[i])), c.buildExistsTest()), catalog.DescribeNullViolation(column))
		}
	}
}

// resolveByExistence resolves each upsert to an insert or an update, and rejects the inserts of an existing key.
func (c *changeSet) resolveByExistence() {
	if c.hasUniqueMatchKey() && c.operation.mayBe(model.Insert) {
		c.rejectRows(model.Insert, c.buildExistsTest(), c.describeDuplicate(c.keys))
	}
	if c.operation.mayBe(upsert) {
		c.resolveUpserts(c.buildExistsTest())
	}
}

func (c *changeSet) resolveUpserts(exists scalar.Expr) {
	o := c.operation
	decided := scalar.Fold(scalar.If(o.buildTest(upsert), scalar.If(exists, scalar.Int(int64(model.Update)), scalar.Int(int64(model.Insert))), o.value))
	c.operation = o.with(model.Insert, model.Update).without(upsert)
	c.operation.value = c.ensureColumn("operation", decided)
}

// rejectDuplicates rejects the inserts that violate a unique key: those whose key the table has, and then all but the first of each
// key. rejectMutableKeyViolations handles the keys that updates change.
func (c *changeSet) rejectDuplicates() {
	type candidate struct {
		columns []int
		key     []plan.ID
		claims  scalar.Expr // the row inserts a key without NULLs
	}
	var keys []candidate
	for _, unique := range getUniqueKeys(c.table) {
		columns := c.findKeyIndexes(unique)
		if columns == nil || !c.operation.mayBe(model.Insert) || slices.ContainsFunc(columns, func(i int) bool {
			return len(c.findUpdatingInstances(i)) > 0 || c.override != nil && c.override.SetsColumn(c.columns[i].Name)
		}) {
			continue
		}
		key, complete := c.buildKey(columns)
		keys = append(keys, candidate{columns, key, scalar.Fold(scalar.And(c.operation.buildTest(model.Insert), complete))})
		c.rejectRows(model.Insert, c.buildInTableTest(columns, key), c.describeDuplicate(columns))
	}
	var duplicates []*scalar.Column
	for _, k := range keys {
		claims := c.ensureColumn("inserts_key", scalar.Flag(scalar.And(k.claims, c.buildNoErrorTest(c.errorColumns))))
		priority := c.addKeyWindow("key_rank", plan.RowCountType, plan.DedupColumns(append(slices.Clone(k.key), claims.ID)), c.pipeline.order, plan.WindowCall{Kind: plan.RowNumber})
		duplicates = append(duplicates, c.ensureColumn("is_duplicate", scalar.Flag(scalar.And(claims, scalar.Apply(fn.Greater, priority, scalar.Int(1))))))
		c.rejectRows(model.Insert, duplicates[len(duplicates)-1], c.describeDuplicate(k.columns))
	}
	// A duplicate of a row that a later key rejects should have been inserted, and such dependencies can chain without limit.
	for i := 0; i < len(keys)-1; i++ {
		kept := c.ensureColumn("is_inserted", scalar.If(scalar.And(keys[i].claims, c.buildNoErrorTest(c.errorColumns)), scalar.Int(1), nil))
		insertedCount := c.addKeyWindow("inserted_count", plan.RowCountType, plan.DedupColumns(keys[i].key), nil, plan.WindowCall{Kind: plan.WholePartition, Fn: fn.Count, Arg: kept.ID})
		c.addAbortCheck(c.node, filterRows(newOrigin(c.node), c.pipeline.getCheckedRelation(), scalar.And(duplicates[i], scalar.Equal(insertedCount, scalar.Int(0)))),
			"if rows conflict on several keys at once", "rows for "+c.table.Name.String()+" conflict with each other on several of its keys, so no set-based statement can determine which to insert")
	}
}

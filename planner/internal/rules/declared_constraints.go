package rules

import (
	"slices"

	"mapsql/internal/lists"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// requiredOrder is an order in which an operator reads each partition of its input.
type requiredOrder struct {
	input         plan.Node
	partition     []plan.ID
	order         plan.Order
	values        []plan.ID // if not empty, the order only chooses the row from which these columns are read
	isReplaceable bool      // AssertConstantPorts would remove the order
}

// listRequiredOrders returns the orders of the steps of phase, and of nodes. It omits a lookup's choice, which has its own precondition.
func (a *asserter) listRequiredOrders(phase *plan.Phase, nodes []plan.Node) (orders []requiredOrder) {
	for _, node := range nodes {
		switch n := node.(type) {
		case *plan.Window:
			orders = append(orders, requiredOrder{input: n.Input, partition: n.Partition, order: n.Order})
		case *plan.Aggregate:
			if ordered := lists.Filter(n.Calls, plan.AggregateCall.IsOrderSensitive); len(ordered) > 0 && !n.ChoosesMatch {
				values := lists.Map(ordered, func(m plan.AggregateCall) plan.ID { return m.Arg })
				orders = append(orders, requiredOrder{n.Input, n.Keys, n.Order, values, a.findConstantPorts(n) != nil})
			}
		default: // it reads its input in any order
		}
	}
	for _, step := range phase.Steps {
		orders = append(orders, requiredOrder{input: step.Input, order: step.Order})
	}
	return lists.Filter(orders, func(o requiredOrder) bool { return len(o.order) > 0 })
}

// listSortKeys returns the keys of the order that remain after the rules that use the dependencies of analyzer.
func (o requiredOrder) listSortKeys(analyzer *props.DependencyAnalyzer) plan.Order {
	d := analyzer.GetDependencies(o.input)
	if len(o.values) > 0 {
		known := d.ComputeClosure(o.partition)
		open := lists.Filter(o.values, func(id plan.ID) bool { return !known[id] })
		if o.isReplaceable || len(open) == 0 || len(open) == 1 && open[0] == o.order[0].Column {
			return nil // AssertConstantPorts, GroupByDetermined or ConvertLastRowToMinMax
		}
	}
	return trimOrder(d, o.partition, o.order)
}

// maxDeclaredKeys bounds the number of tables in a load group whose keys are tried, since each trial derives all dependencies again.
const maxDeclaredKeys = 32

// AssertDeclaredConstraints asserts the keys and the NOT NULL columns that only a definition declares, where they shorten an order.
//
//	last row's customer BY order_id (orders JOIN items)  ->  the same, with order_id as a key of orders, unless it is not
func AssertDeclaredConstraints(p *plan.Plan, options Options) bool {
	if !options.Primary {
		return false
	}
	a, keyed := newAsserter(p, options), map[*plan.Scan]bool{}
	var notNull plan.ColumnSet
	for _, phase := range p.Phases {
		nodes := lists.Filter(plan.PostOrder(phase.Roots()...), func(node plan.Node) bool { return a.phases[node] == phase })
		var scans []*plan.Scan
		for _, node := range nodes {
			if scan, ok := node.(*plan.Scan); ok && a.canRescan(scan) {
				scans = append(scans, scan)
			}
		}
		orders := a.listRequiredOrders(phase, nodes)
		useful := a.findUsefulKeys(scans, orders)
		sorted := a.findEmulatedNullOrders(orders, props.NewDependencyAnalyzer(useful...))
		for _, scan := range scans {
			var key []plan.ID
			if keyed[scan] = slices.Contains(useful, scan); keyed[scan] {
				key = scan.DeclaredKey
			}
			// The statement for a key of one column is no longer if it also excludes NULL.
			required := lists.Filter(plan.DedupColumns(scan.DeclaredNotNull), func(id plan.ID) bool {
				return !p.IsNotNull(id) && (sorted.Has(id) || slices.Equal(key, []plan.ID{id}))
			})
			if len(key)+len(required) > 0 {
				a.assertConstraints(scan, key, required)
				notNull.Add(required...)
			}
		}
	}
	p.RewriteNodes(func(_, node plan.Node) plan.Node {
		if scan, ok := node.(*plan.Scan); ok && keyed[scan] {
			withKey := *scan
			withKey.Keys = append(slices.Clip(scan.Keys), scan.DeclaredKey)
			return &withKey
		}
		return node
	})
	markNotNull(p, notNull)
	a.emitAssertions()
	return len(a.pending) > 0
}

// findUsefulKeys returns a minimal subset of scans whose declared keys shorten orders as much as all of them do.
func (a *asserter) findUsefulKeys(scans []*plan.Scan, orders []requiredOrder) []*plan.Scan {
	useful := lists.Filter(scans, func(scan *plan.Scan) bool {
		key := scan.DeclaredKey
		mayBeUnique, _ := a.estimateUniqueness(scan, key)
		return len(key) > 0 && scan.OutputColumns().HasAll(key) && mayBeUnique &&
			!slices.ContainsFunc(key, func(id plan.ID) bool { return a.hasSampledNull(scan, id) })
	})
	useful = useful[:min(len(useful), maxDeclaredKeys)]
	countSortKeys := func(keyed []*plan.Scan) (count int) {
		analyzer := props.NewDependencyAnalyzer(keyed...)
		for _, order := range orders {
			count += len(order.listSortKeys(analyzer))
		}
		return count
	}
	if len(useful) == 0 {
		return nil
	}
	best := countSortKeys(useful)
	for i := len(useful) - 1; i >= 0; i-- {
		if others := slices.Delete(slices.Clone(useful), i, i+1); countSortKeys(others) <= best {
			useful = others
		}
	}
	return useful
}

// findEmulatedNullOrders returns the table columns for which orders need an extra sort key, because they may be NULL.
func (a *asserter) findEmulatedNullOrders(orders []requiredOrder, analyzer *props.DependencyAnalyzer) (columns plan.ColumnSet) {
	if !a.options.SortsNullLowOnly {
		return nil
	}
	for _, order := range orders {
		for _, key := range order.listSortKeys(analyzer) {
			if !key.NullsLow && !a.IsNotNull(key.Column) && !a.hasSampledNull(order.input, key.Column) {
				_, column, _ := props.FindSourceColumn(order.input, key.Column)
				columns.Add(column.ID)
			}
		}
	}
	return columns
}

// assertConstraints records the precondition that key, which may be empty, is unique in scan, and that the columns notNull are not NULL.
func (a *asserter) assertConstraints(scan *plan.Scan, key, notNull []plan.ID) {
	ids := plan.DedupColumns(slices.Concat(key, notNull))
	rows, copies := buildAssertionScan(a.Plan, scan.Origin, scan.Table, lists.Map(ids, func(id plan.ID) plan.TableColumn {
		_, column, _ := props.FindSourceColumn(scan, id)
		return column
	})...)
	getCopy := func(id plan.ID) plan.ID { return copies[slices.Index(ids, id)] }
	table := scan.Table.Name
	if len(key) == 0 {
		a.addPrecondition(scan, table.Table+"_not_null", table.String()+" has no NULL in "+a.formatColumns(notNull),
			&plan.Filter{Origin: scan.Origin, Input: rows, Cond: buildNullTest(a.Plan, copies)})
		return
	}
	description := table.String() + " has one row for each " + a.formatKey(key) + a.describeNotNull(key, notNull)
	a.addPrecondition(scan, table.Table+"_key", description,
		a.findKeyViolations(scan.Origin, rows, lists.Map(key, getCopy), lists.Map(notNull, getCopy)))
}

// markNotNull records that columns and their copies are never NULL, except those that an outer join extends with NULL.
func markNotNull(p *plan.Plan, columns plan.ColumnSet) {
	if len(columns) == 0 {
		return
	}
	nodes := p.Nodes()
	var nullExtended plan.ColumnSet
	for _, node := range nodes {
		if n, ok := node.(*plan.Join); ok && n.Kind == plan.FullJoin {
			nullExtended.AddAll(n.OutputColumns())
		} else if ok && n.Kind == plan.LeftJoin {
			nullExtended.AddAll(n.Right.OutputColumns())
		}
	}
	for _, node := range nodes {
		for _, id := range node.DefinedColumns() {
			if columns.Has(props.FindCopySource(node, id)) && !nullExtended.Has(id) {
				p.SetNotNull(id)
				columns.Add(id)
			} else {
				columns.Remove(id)
			}
		}
	}
}

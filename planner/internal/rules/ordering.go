package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// TrimOrders drops the sort keys that earlier keys determine, or that a filter fixes.
func TrimOrders(p *plan.Plan, _ Options) bool {
	analyzer, changed := props.NewDependencyAnalyzer(), false
	trim := func(input plan.Node, partition []plan.ID, order plan.Order) plan.Order {
		if len(order) == 0 {
			return nil
		}
		trimmed := trimOrder(analyzer.GetDependencies(input), append(listFixedColumns(p, input), partition...), order)
		changed = changed || len(trimmed) < len(order)
		return trimmed
	}
	p.RewriteNodes(func(_, node plan.Node) plan.Node {
		if n, ok := node.(*plan.Window); ok {
			trimmed := *n
			trimmed.Order = trim(n.Input, n.Partition, n.Order)
			return &trimmed
		}
		return node
	})
	for _, step := range p.ListQuerySteps() {
		if step.Order = trim(step.Input, nil, step.Order); len(step.Order) > 1 {
			count := countDistinguishingKeys(analyzer.GetDependencies(step.Input), step)
			step.Order, changed = step.Order[:count], changed || count < len(step.Order)
		}
	}
	return changed
}

// countDistinguishingKeys returns the number of leading sort keys of step that determine its columns. Later keys only order rows that
// are identical.
func countDistinguishingKeys(d *props.FunctionalDependencies, step *plan.Step) int {
	known := props.Closure{}
	for i, key := range step.Order[:len(step.Order)-1] {
		if known.AddColumns(d, key.Column); known.ContainsAll(step.Columns) {
			return i + 1
		}
	}
	return len(step.Order)
}

// listFixedColumns returns the columns of node that a filter has compared for equality with a constant or a variable.
func listFixedColumns(p *plan.Plan, node plan.Node) (fixed []plan.ID) {
	for ; ; node = node.Inputs()[0] {
		switch n := node.(type) {
		case *plan.Filter:
			for _, cond := range scalar.SplitConjuncts(n.Cond) {
				if id := matchFixedColumn(cond); id != 0 && p.Column(id).Collation == nil {
					fixed = append(fixed, id)
				}
			}
		case *plan.Join:
			if n.Kind == plan.FullJoin {
				return fixed
			}
		case *plan.Project, *plan.Window, *plan.Check, *plan.Limit:
		default:
			return fixed
		}
	}
}

// matchFixedColumn returns the column that cond allows only one value, or 0. Several exact numbers may equal one double.
func matchFixedColumn(cond scalar.Expr) plan.ID {
	call, ok := cond.(*scalar.Call)
	if !ok || call.Fn != fn.Equal {
		return 0
	}
	column, isColumn := call.Args[0].(*scalar.Column)
	switch call.Args[1].(type) {
	case *scalar.Const, *scalar.Variable:
		if t := call.Args[1].Type(); isColumn && (t.Kind == column.T.Kind || t.IsExact() && column.T.IsExact()) {
			return column.ID
		}
	default:
	}
	return 0
}

// trimOrder returns order without the keys that partition and the earlier keys determine.
func trimOrder(d *props.FunctionalDependencies, partition []plan.ID, order plan.Order) (trimmed plan.Order) {
	known := d.ComputeClosure(partition)
	for i, key := range order {
		if known[key.Column] || known.ContainsAll(d.Identity) {
			continue
		}
		// The last key often determines every column, and its closure is never used.
		if trimmed = append(trimmed, key); i < len(order)-1 {
			known.AddColumns(d, key.Column)
		}
	}
	return trimmed
}

// maxLimit is the largest row count for which a limit is faster than a window. Some engines keep all these rows in one process.
const maxLimit = 100_000

// LimitTopRows lets the engine run a top-N sort, where it would sort all rows to number them.
//
//	FILTER n <= 10 (n = ROW_NUMBER BY x (t))  ->  n = ROW_NUMBER BY x (LIMIT 10 BY x (t))
func LimitTopRows(p *plan.Plan, _ Options) bool {
	consumers, recursing := p.CountConsumers(), map[plan.Node]bool{}
	for _, node := range slices.Backward(p.Nodes()) {
		_, recursive := node.(*plan.Recursive)
		for _, input := range node.Inputs() {
			recursing[input] = recursing[input] || recursing[node] || recursive
		}
	}
	return p.RewriteNodes(func(old, node plan.Node) plan.Node {
		n, ok := node.(*plan.Filter)
		if !ok || recursing[old] || consumers[old.Inputs()[0]] > 1 {
			return node
		}
		window, ok := n.Input.(*plan.Window)
		if !ok || len(window.Partition) > 0 || len(window.Calls) != 1 || window.Calls[0].Kind != plan.RowNumber {
			return node
		}
		conds := scalar.SplitConjuncts(n.Cond)
		for i, cond := range conds {
			if rows := matchUpperBound(cond, window.Calls[0].ID); rows >= 1 && rows <= maxLimit {
				p.RecordRequiredOrder(window.Location, window.Order)
				var first plan.Node = &plan.Limit{Origin: window.Origin, Input: window.Input, Order: window.Order, Rows: int(rows)}
				if first = window.WithInputs([]plan.Node{first}); len(conds) > 1 {
					first = &plan.Filter{
						Origin: n.Origin, Input: first, Cond: scalar.And(slices.Delete(conds, i, i+1)...),
						IsDefaultGroup: n.IsDefaultGroup, MergedFrom: n.MergedFrom,
					}
				}
				return first
			}
		}
		return node
	})
}

// matchUpperBound returns n if cond is "column <= n", and otherwise 0.
func matchUpperBound(cond scalar.Expr, column plan.ID) int64 {
	if call, ok := cond.(*scalar.Call); ok && call.Fn == fn.LessOrEqual {
		left, isColumn := call.Args[0].(*scalar.Column)
		if bound, constant := call.Args[1].(*scalar.Const); isColumn && constant && left.ID == column {
			if n, isInteger := bound.Value.Int64(); isInteger {
				return n
			}
		}
	}
	return 0
}

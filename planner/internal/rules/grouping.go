package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// GroupByDetermined groups by a last-row port that the keys determine, which needs no order.
//
//	GROUP BY order_id; last row's customer  ->  GROUP BY order_id, customer
func GroupByDetermined(p *plan.Plan, _ Options) bool {
	analyzer := props.NewDependencyAnalyzer()
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		n, ok := node.(*plan.Aggregate)
		if !ok || n.Scalar || !slices.ContainsFunc(n.Calls, plan.AggregateCall.IsOrderSensitive) {
			return node
		}
		known := analyzer.GetDependencies(n.Input).ComputeClosure(n.Keys)
		return groupByPorts(p, n, func(id plan.ID) bool { return known[id] })
	})
}

// groupByPorts returns n with a key in place of each order-sensitive call whose argument is constant in a group, or n if it has none.
func groupByPorts(p *plan.Plan, n *plan.Aggregate, isConstant func(plan.ID) bool) plan.Node {
	grouped, copies := *n, &plan.Project{Origin: n.Origin}
	grouped.Keys, grouped.Calls = slices.Clone(n.Keys), nil
	for _, call := range n.Calls {
		if !call.IsOrderSensitive() || !isConstant(call.Arg) {
			grouped.Calls = append(grouped.Calls, call)
			continue
		}
		if !slices.Contains(grouped.Keys, call.Arg) {
			grouped.Keys = append(grouped.Keys, call.Arg)
		}
		copies.Projections = append(copies.Projections, plan.Projection{ID: call.ID, Expr: p.Ref(call.Arg)})
	}
	if len(copies.Projections) == 0 {
		return n
	}
	copies.Input = &grouped
	return copies
}

// SkipDuplicatingUnpivots lets an aggregate without calls read the input of an Unpivot that only duplicates its rows.
//
//	GROUP BY k (UNPIVOT x (t))  ->  GROUP BY k (t)
func SkipDuplicatingUnpivots(p *plan.Plan, _ Options) bool {
	var removeUnpivot func(node plan.Node, required plan.ColumnSet) plan.Node
	removeUnpivot = func(node plan.Node, required plan.ColumnSet) plan.Node {
		switch node.(type) {
		case *plan.Project, *plan.Filter, *plan.Unpivot:
		default:
			return nil
		}
		pruned, inputs := node.Prune(required)
		switch n := pruned.(type) {
		case *plan.Unpivot:
			if len(n.Outputs) > 0 {
				return nil
			}
			return n.Input
		case *plan.Project, *plan.Filter:
			if props.IsVolatile(n) {
				return nil
			}
		default: // Prune dropped it
		}
		input := removeUnpivot(node.Inputs()[0], inputs[0])
		if input == nil || pruned == nil {
			return input
		}
		return pruned.WithInputs([]plan.Node{input})
	}
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		if n, ok := node.(*plan.Aggregate); ok && len(n.Calls) == 0 {
			if input := removeUnpivot(n.Input, plan.NewColumnSet(n.Keys...)); input != nil {
				return n.WithInputs([]plan.Node{input})
			}
		}
		return node
	})
}

// DropRedundantGrouping removes an aggregate, or a numbering of duplicates, whose keys are already unique.
func DropRedundantGrouping(p *plan.Plan, _ Options) bool {
	analyzer := props.NewDependencyAnalyzer()
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		switch n := node.(type) {
		case *plan.Aggregate:
			if len(n.Calls) == 0 && !n.Scalar && analyzer.GetDependencies(n.Input).IsUniqueKey(n.Keys) {
				return n.Input
			}
		case *plan.Window:
			counts := func(d plan.WindowCall) bool {
				return d.Kind == plan.RowNumber || d.Kind == plan.WholePartition && d.Fn == fn.Count && d.Arg == 0
			}
			if len(n.Partition) > 0 && len(lists.Filter(n.Calls, counts)) == len(n.Calls) &&
				analyzer.GetDependencies(n.Input).IsUniqueKey(n.Partition) {
				return &plan.Project{
					Origin: n.Origin, Input: n.Input,
					Projections: lists.Map(
						n.Calls,
						func(d plan.WindowCall) plan.Projection { return plan.Projection{ID: d.ID, Expr: scalar.Int(1)} }),
				}
			}
		default: // it does not group
		}
		return node
	})
}

// DropEarlyDistinct removes a DISTINCT below an aggregate that ignores duplicates.
func DropEarlyDistinct(p *plan.Plan, _ Options) bool {
	consumers, redundant := p.CountConsumers(), map[plan.Node]bool{}
	var find func(node plan.Node, cost int)
	find = func(node plan.Node, cost int) {
		if consumers[node] > 1 || cost > props.MaxRecomputeCost {
			return
		}
		switch n := node.(type) {
		case *plan.Aggregate:
			redundant[node] = len(n.Calls) == 0 && !n.Scalar
		case *plan.Project, *plan.Filter, *plan.Rename:
			find(node.Inputs()[0], cost+props.EstimateNodeCost(node))
		case *plan.Union:
			for _, branch := range n.Branches {
				find(branch, cost)
			}
		default: // it may depend on duplicates
		}
	}
	counts := func(m plan.AggregateCall) bool { return m.Fn != fn.Min && m.Fn != fn.Max }
	for _, node := range p.Nodes() {
		if n, ok := node.(*plan.Aggregate); ok && !slices.ContainsFunc(n.Calls, counts) {
			find(n.Input, 0)
		}
	}
	return p.RewriteNodes(func(old, node plan.Node) plan.Node {
		if redundant[old] {
			return node.Inputs()[0]
		}
		return node
	})
}

package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// AssertConstantPorts groups by the ports that an Aggregator reads from the last row, after asserting that each group has one value.
//
//	SUM(x), last row's name BY k (t)  ->  SUM(x) BY k, name (t), unless a k has two names
func AssertConstantPorts(p *plan.Plan, options Options) bool {
	if !options.Primary {
		return false
	}
	a := newAsserter(p, options)
	changed := p.RewriteNodes(func(old, node plan.Node) plan.Node {
		n, ok := node.(*plan.Aggregate)
		if !ok {
			return node
		}
		ports := a.findConstantPorts(n)
		if ports == nil {
			return node
		}
		columns := plan.DedupColumns(slices.Concat(n.Keys, ports))
		rows := a.copyRows(n.Input, plan.NewColumnSet(columns...))
		count := plan.AggregateCall{ID: p.NewColumn("value_count", plan.RowCountType, true), Fn: fn.Count}
		values := &plan.Aggregate{Origin: n.Origin, Input: rows, Keys: columns}
		groups := &plan.Aggregate{Origin: n.Origin, Input: values, Keys: n.Keys, Calls: []plan.AggregateCall{count}, Scalar: len(n.Keys) == 0}
		description := "the rows of " + n.Location.Transformation + " have one " + a.formatKey(ports)
		if len(n.Keys) > 0 {
			description += " for each " + a.formatKey(n.Keys)
		}
		a.addPrecondition(old, n.Location.Transformation+"_constant", description,
			&plan.Filter{Origin: n.Origin, Input: groups, Cond: scalar.Apply(fn.Greater, p.Ref(count.ID), scalar.Int(1))})
		return groupByPorts(p, n, plan.NewColumnSet(ports...).Has)
	})
	a.emitAssertions()
	return changed
}

// findConstantPorts returns the columns that n reads from its last row if they are probably constant in each group, and cheap to test.
func (a *asserter) findConstantPorts(n *plan.Aggregate) []plan.ID {
	last := lists.Filter(n.Calls, plan.AggregateCall.IsOrderSensitive)
	// A defined order, FIRST or LAST, or the absence of any aggregate function shows that the mapping chooses among different rows.
	if !n.IsAggregator || n.Scalar || len(last) == 0 || len(last) == len(n.Calls) ||
		slices.ContainsFunc(last, func(m plan.AggregateCall) bool { return m.Fn != nil }) {
		return nil
	}
	ports := plan.DedupColumns(lists.Map(last, func(m plan.AggregateCall) plan.ID { return m.Arg }))
	if a.copyRows(n.Input, plan.NewColumnSet(slices.Concat(n.Keys, ports)...)) == nil || plan.IsLarge(n) {
		return nil
	}
	order := trimOrder(props.NewDependencyAnalyzer().GetDependencies(n.Input), n.Keys, n.Order)
	if len(order) == 0 || order[0].Assumed == "" || a.mayVaryInGroup(n, ports) {
		return nil
	}
	return ports
}

// mayVaryInGroup reports whether a key, a measure or the statistics suggest that ports differ within a group of n.
func (a *asserter) mayVaryInGroup(n *plan.Aggregate, ports []plan.ID) bool {
	var scans []*plan.Scan
	if scan, ok := plan.PostOrder(n.Input)[0].(*plan.Scan); ok {
		scans = append(scans, scan)
	}
	if props.NewDependencyAnalyzer(scans...).GetDependencies(n.Input).IsUniqueKey(slices.Concat(n.Keys, ports)) {
		return true
	}
	return slices.ContainsFunc(ports, func(id plan.ID) bool {
		if slices.ContainsFunc(n.Calls, func(m plan.AggregateCall) bool { return m.Arg == id && m.Fn != nil && m.Fn != fn.Count }) {
			return true
		}
		_, statistics := a.findStatistics(n.Input, id)
		return !containsNode[*plan.Filter](n.Input) && minDistinctFraction*statistics.Distinct > a.estimator.EstimateRows(n)
	})
}

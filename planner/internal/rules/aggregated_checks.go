package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// checkReason is the Reason of a staging table whose only purpose is to evaluate the columns in Keep.
const checkReason = "every row must be evaluated, so that no row error goes unseen"

// CheckInAggregates stores the groups of an aggregate instead of its input rows. A MAX evaluates each checked column for every row.
//
//	SUM(x) BY k (STAGE c (t))  ->  STAGE m (SUM(x), m := MAX(c) BY k (t))
func CheckInAggregates(p *plan.Plan, options Options) bool {
	if !options.SerialInserts {
		return false
	}
	hasNoMax := func(id plan.ID) bool {
		return slices.Contains([]value.Kind{value.Boolean, value.Binary, value.Untyped}, p.Column(id).Type.Kind)
	}
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		n, ok := node.(*plan.Aggregate)
		if !ok {
			return node
		}
		base, chain := collectColumnChain(n.Input, n.InputColumns())
		stage, ok := base.(*plan.Materialize)
		if !ok || stage.Reason != checkReason || !plan.IsLarge(stage.Input) || slices.ContainsFunc(stage.Keep, hasNoMax) {
			return node
		}
		grouped := *n
		grouped.Input, grouped.Calls = rebuildChain(stage.Input, chain), slices.Clone(n.Calls)
		groups := &plan.Materialize{Origin: n.Origin, Input: &grouped, Reason: checkReason}
		for _, id := range stage.Keep {
			maximum := p.NewColumn(p.Column(id).Name, scalar.Apply(fn.Max, p.Ref(id), scalar.Bool(true)).Type(), false)
			grouped.Calls, groups.Keep = append(grouped.Calls, plan.AggregateCall{ID: maximum, Fn: fn.Max, Arg: id}), append(groups.Keep, maximum)
		}
		return groups
	})
}

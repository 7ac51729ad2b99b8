package rules

import (
	"slices"

	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// PushFilters moves each condition as near to its tables as it can go.
func PushFilters(p *plan.Plan, _ Options) bool {
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		n, ok := node.(*plan.Filter)
		if !ok {
			return node
		}
		pushed := pushConditions(p, n, n.Input, scalar.SplitConjuncts(n.Cond))
		if same, ok := pushed.(*plan.Filter); ok && same.Input == n.Input {
			return node
		}
		return pushed
	})
}

// pushConditions returns node with conds, which come from filter, applied as low as possible.
func pushConditions(p *plan.Plan, filter *plan.Filter, node plan.Node, conds []scalar.Expr) plan.Node {
	var remaining []scalar.Expr
	inputs := slices.Clone(node.Inputs())
	below := make([][]scalar.Expr, len(inputs))
	pass := buildPushdown(p, node)
	for _, cond := range conds {
		cond = scalar.SimplifyCondition(cond)
		if c, ok := cond.(*scalar.Const); ok && c.Value.IsTrue() {
			continue
		}
		var moved []scalar.Expr
		if !scalar.IsVolatile(cond) {
			moved = pass(cond)
		}
		if moved == nil {
			remaining = append(remaining, cond)
		}
		for i, e := range moved {
			if e != nil {
				below[i] = append(below[i], scalar.SplitConjuncts(scalar.SimplifyCondition(e))...)
			}
		}
	}
	for i, conds := range below {
		if len(conds) > 0 {
			inputs[i] = pushConditions(p, filter, inputs[i], conds)
		}
	}
	if !slices.Equal(inputs, node.Inputs()) {
		node = node.WithInputs(inputs)
	}
	if len(remaining) == 0 {
		return node
	}
	if lower, ok := node.(*plan.Filter); ok {
		also := slices.Concat(lower.MergedFrom, []string{filter.Location.Transformation}, filter.MergedFrom)
		return &plan.Filter{
			Origin: lower.Origin, Input: lower.Input, Cond: scalar.And(lower.Cond, scalar.And(remaining...)),
			IsDefaultGroup: lower.IsDefaultGroup || filter.IsDefaultGroup, MergedFrom: also,
		}
	}
	return &plan.Filter{
		Origin: filter.Origin, Input: node, Cond: scalar.And(remaining...), IsDefaultGroup: filter.IsDefaultGroup,
		MergedFrom: filter.MergedFrom,
	}
}

// buildPushdown returns a function that rewrites a condition for each input of node, or returns nil if it must stay above node.
func buildPushdown(p *plan.Plan, node plan.Node) func(scalar.Expr) []scalar.Expr {
	when := func(passes func(scalar.Expr) bool) func(scalar.Expr) []scalar.Expr {
		return func(cond scalar.Expr) []scalar.Expr {
			if passes(cond) {
				return []scalar.Expr{cond}
			}
			return nil
		}
	}
	switch n := node.(type) {
	case *plan.Project:
		return buildProjectPushdown(n)
	case *plan.Rename:
		olds := lists.Map(n.Pairs, func(pair plan.RenamePair) plan.ID { return pair.Old })
		return func(cond scalar.Expr) []scalar.Expr {
			return []scalar.Expr{renameColumns(p, cond, n.DefinedColumns(), olds)}
		}
	case *plan.Union:
		return func(cond scalar.Expr) []scalar.Expr {
			return lists.Map(n.Columns, func(ids []plan.ID) scalar.Expr { return renameColumns(p, cond, n.Outputs, ids) })
		}
	case *plan.Filter:
		lower := buildPushdown(p, n.Input)
		return when(func(cond scalar.Expr) bool { return lower(cond) != nil })
	case *plan.Aggregate:
		keys := plan.NewColumnSet(n.Keys...)
		return when(func(cond scalar.Expr) bool { return !n.Scalar && keys.Covers(cond) })
	case *plan.Window:
		return when(plan.NewColumnSet(n.Partition...).Covers)
	case *plan.Unpivot:
		repeated := plan.NewColumnSet(n.Outputs...)
		return when(func(cond scalar.Expr) bool { return !repeated.IsReferencedBy(cond) })
	case *plan.Join:
		right := n.Right.OutputColumns()
		return func(cond scalar.Expr) []scalar.Expr {
			switch {
			case n.Kind != plan.FullJoin && !right.IsReferencedBy(cond):
				return []scalar.Expr{cond, nil}
			case n.Kind == plan.InnerJoin && right.Covers(cond):
				return []scalar.Expr{nil, cond}
			}
			return nil
		}
	default: // no condition passes it
	}
	return func(scalar.Expr) []scalar.Expr { return nil }
}

// buildProjectPushdown inlines only Router conditions, columns and constants, so that nothing is computed twice.
func buildProjectPushdown(n *plan.Project) func(scalar.Expr) []scalar.Expr {
	copyable, defined := map[plan.ID]scalar.Expr{}, plan.NewColumnSet(n.DefinedColumns()...)
	inline := func(e scalar.Expr) scalar.Expr {
		return scalar.Substitute(e, func(c *scalar.Column) scalar.Expr { return copyable[c.ID] })
	}
	for _, def := range n.Projections {
		if def.IsRouterCondition && !scalar.IsVolatile(def.Expr) || scalar.IsColumnOrConst(def.Expr) && def.Expr.Type().Kind != value.Untyped {
			copyable[def.ID] = inline(def.Expr)
		}
	}
	return func(cond scalar.Expr) []scalar.Expr {
		if cond = inline(cond); defined.IsReferencedBy(cond) {
			return nil
		}
		return []scalar.Expr{cond}
	}
}

func renameColumns(p *plan.Plan, e scalar.Expr, oldIDs, newIDs []plan.ID) scalar.Expr {
	return scalar.Substitute(e, func(c *scalar.Column) scalar.Expr { return p.Ref(newIDs[slices.Index(oldIDs, c.ID)]) })
}

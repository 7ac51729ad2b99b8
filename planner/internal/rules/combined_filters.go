package rules

import (
	"cmp"
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// maxRepeatedConditionNodes is the size up to which a staging table's filter repeats a Router's condition instead of reading its flag.
const maxRepeatedConditionNodes = 16

// CombineFilters filters out of a staging table the rows that none of its consumers reads. A consumer that reads all remaining rows
// loses its filter.
//
//	FILTER a (STAGE t), FILTER b (STAGE t)  ->  the same over STAGE (FILTER a OR b (t))
func CombineFilters(p *plan.Plan, _ Options) bool {
	filters := map[plan.Node][]*plan.Filter{}
	for _, node := range p.Nodes() {
		if n, ok := node.(*plan.Filter); ok && !n.IsDefaultGroup && !scalar.IsVolatile(n.Cond) {
			filters[n.Input] = append(filters[n.Input], n)
		}
	}
	consumers, redundant := p.CountConsumers(), map[plan.Node]bool{}
	return p.RewriteNodes(func(old, node plan.Node) plan.Node {
		if redundant[old] {
			return node.Inputs()[0]
		}
		n, ok := node.(*plan.Materialize)
		if !ok || !n.Shared || len(filters[old]) != consumers[old] || hasCheckOfAllRows(n.Input) {
			return node
		}
		var all []scalar.Expr
		for _, f := range filters[old] {
			all = mergeAlternatives(all, listAlternatives(n.Input, f.Cond))
		}
		if hasComplement(all) {
			return node
		}
		for _, f := range filters[old] {
			own := listAlternatives(n.Input, f.Cond)
			redundant[f] = !slices.ContainsFunc(all, func(alternative scalar.Expr) bool { return !impliesAny(alternative, own) })
		}
		filter := &plan.Filter{Origin: n.Origin, Input: n.Input, Cond: buildDisjunction(all)}
		if readsFlag(n.Input, filter.Cond) {
			return n.WithInputs([]plan.Node{filter})
		}
		return n.WithInputs([]plan.Node{pushConditions(p, filter, n.Input, []scalar.Expr{filter.Cond})})
	})
}

// hasCheckOfAllRows reports whether node has each row of a Check, which a filter would send to a staging table of its own.
func hasCheckOfAllRows(node plan.Node) bool {
	_, isCheck := node.(*plan.Check)
	return isCheck || onlyAddsColumns(node) && hasCheckOfAllRows(node.Inputs()[0])
}

// listRouterFlags returns the Router conditions that node, if it is a Project, computes.
func listRouterFlags(node plan.Node) []plan.Projection {
	if project, ok := node.(*plan.Project); ok {
		return lists.Filter(project.Projections, func(def plan.Projection) bool { return def.IsRouterCondition })
	}
	return nil
}

// readsFlag reports whether cond reads a Router condition of node.
func readsFlag(node plan.Node, cond scalar.Expr) bool {
	return slices.ContainsFunc(listRouterFlags(node), func(def plan.Projection) bool { return plan.NewColumnSet(def.ID).IsReferencedBy(cond) })
}

// listAlternatives splits cond at its ORs, after it has replaced the flags of node's short Router conditions.
func listAlternatives(node plan.Node, cond scalar.Expr) []scalar.Expr {
	flags := listRouterFlags(node)
	cond = scalar.Substitute(cond, func(c *scalar.Column) scalar.Expr {
		for _, def := range flags {
			if def.ID == c.ID && scalar.CountNodes(def.Expr) <= maxRepeatedConditionNodes && !scalar.IsVolatile(def.Expr) {
				return def.Expr
			}
		}
		return nil
	})
	return scalar.SplitOperands(fn.Or, scalar.SimplifyCondition(cond))
}

// impliesAny reports whether cond has all conjuncts of one of alternatives.
func impliesAny(cond scalar.Expr, alternatives []scalar.Expr) bool {
	conjuncts := scalar.SplitConjuncts(cond)
	return slices.ContainsFunc(alternatives, func(alternative scalar.Expr) bool {
		return !slices.ContainsFunc(scalar.SplitConjuncts(alternative), func(required scalar.Expr) bool {
			return !slices.ContainsFunc(conjuncts, func(conjunct scalar.Expr) bool { return scalar.IsSame(conjunct, required) })
		})
	})
}

// mergeAlternatives returns all and added, without the alternatives that imply another.
func mergeAlternatives(all, added []scalar.Expr) []scalar.Expr {
	for _, alternative := range added {
		if !impliesAny(alternative, all) {
			all = slices.DeleteFunc(all, func(other scalar.Expr) bool { return impliesAny(other, []scalar.Expr{alternative}) })
			all = append(all, alternative)
		}
	}
	return all
}

// hasComplement reports whether alternatives has a condition and its negation, so that at most rows with a NULL satisfy none.
func hasComplement(alternatives []scalar.Expr) bool {
	return slices.ContainsFunc(alternatives, func(alternative scalar.Expr) bool {
		call, ok := alternative.(*scalar.Call)
		return ok && call.Fn == fn.Not && impliesAny(call.Args[0], alternatives)
	})
}

// buildDisjunction joins alternatives by OR, or by IN if all compare one integer column with a constant.
func buildDisjunction(alternatives []scalar.Expr) scalar.Expr {
	var column scalar.Expr
	var constants []*scalar.Const
	for _, alternative := range alternatives {
		call, ok := alternative.(*scalar.Call)
		if !ok || call.Fn != fn.Equal || len(alternatives) == 1 {
			return scalar.Or(alternatives...)
		}
		column = cmp.Or(column, call.Args[0])
		c, isConstant := call.Args[1].(*scalar.Const)
		if !isConstant || c.Value.IsNull() || !c.T.IsIntegral() || !column.Type().IsIntegral() || !scalar.IsSame(column, call.Args[0]) {
			return scalar.Or(alternatives...)
		}
		constants = append(constants, c)
	}
	slices.SortFunc(constants, func(a, b *scalar.Const) int { return value.Compare(a.Value, b.Value) })
	return scalar.Apply(fn.In, append([]scalar.Expr{column}, lists.Map(constants, func(c *scalar.Const) scalar.Expr { return c })...)...)
}

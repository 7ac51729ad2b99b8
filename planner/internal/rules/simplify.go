package rules

import (
	"slices"

	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// SimplifyExpressions removes from filters and projections what the facts of their columns prove redundant.
//
//	FILTER a AND IIF(b, 1, 0) = 1 AND a  ->  FILTER a AND b
func SimplifyExpressions(p *plan.Plan, _ Options) bool {
	prover := p.CollectFacts().NewProver()
	changed := p.RewriteNodes(func(_, node plan.Node) plan.Node {
		switch n := node.(type) {
		case *plan.Filter:
			return simplifyFilter(prover, n)
		case *plan.Project:
			return simplifyProject(prover, n)
		default:
			return node
		}
	})
	if changed {
		dropEmptyRejects(p)
	}
	return changed
}

func simplifyFilter(prover scalar.Prover, n *plan.Filter) plan.Node {
	simplified := *n
	simplified.Cond = prover.SimplifyCondition(n.Cond)
	if c, constant := simplified.Cond.(*scalar.Const); constant && c.Value.IsTrue() {
		return n.Input
	}
	if simplified.Cond == n.Cond {
		return n
	}
	return &simplified
}

// simplifyProject ignores the filters below n, because the facts of its columns must be true for the rows that those drop too.
func simplifyProject(prover scalar.Prover, n *plan.Project) plan.Node {
	simplified := *n
	simplified.Projections = lists.Map(n.Projections, func(def plan.Projection) plan.Projection {
		def.Expr = prover.Simplify(def.Expr)
		return def
	})
	if slices.Equal(simplified.Projections, n.Projections) {
		return n
	}
	return &simplified
}

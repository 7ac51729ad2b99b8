package querygen

import (
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/provenance"
	"mapsql/planner/plan"
)

// buildFilter adds the condition of n to WHERE, HAVING or QUALIFY. It first closes s as a CTE if none of them can contain it.
func buildFilter(n *plan.Filter, s *selectBuilder, required plan.ColumnSet) *selectBuilder {
	label := n.Location.Transformation
	exprs := hoistSharedExprs(s.Context, 0, "condition", s.Lower.LowerPredicate(n.Cond))
	s.RecordUnsupported(n.Location, "")
	copyTraits(exprs, n.Cond)
	parts, root := exprs[:len(exprs)-1], exprs[len(exprs)-1:]
	uses, retained := countUses(root, required)
	s = addProjections(label, s, parts, retained)
	addCondition := func(clause *sql.Expr, origin *provenance.Origin) {
		s.markFiltered(root[0].references)
		cond := s.newColumn(provenance.NewOrigin(label), root[0], uses)
		*clause, *origin = sql.And(*clause, cond.expr), origin.With(cond.origin...).With(n.MergedFrom...)
	}
	switch isStable := !root[0].volatile; {
	case isStable && s.canAddToHaving(root[0], uses):
		addCondition(&s.having, &s.groupOrigin)
	case isStable && s.canAddToQualify(root[0], uses):
		addCondition(&s.qualify, &s.qualifyOrigin)
	default:
		if s.isFinal() || !s.canInlineOperands(root[0], uses) || !s.isWithinLimits(root[0]) {
			s = s.nameOperands(root, retained)
		}
		s.where = sql.And(s.where, s.buildIndexedFilterTests(n.Cond))
		if addCondition(&s.where, &s.whereOrigin); !s.hasComputation {
			s.setOwner(label)
		}
	}
	return s
}

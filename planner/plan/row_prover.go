package plan

import (
	"slices"

	"mapsql/internal/scalar"
)

// maxFilterDistance is the number of nodes below a transformation that are searched for conditions, so that a long pipeline is bound in
// linear time.
const maxFilterDistance = 24

// NewRowProver returns a prover for the rows of relation, which have passed its filters and Router groups.
func (t *FactTable) NewRowProver(relation Node) scalar.Prover {
	prover := t.NewProver()
	for _, cond := range slices.Backward(listPassedConditions(relation)) {
		prover = prover.Assume(scalar.SimplifyCondition(cond))
	}
	return prover
}

// listPassedConditions returns conditions that are true for every row of relation, the nearest first.
func listPassedConditions(relation Node) (conds []scalar.Expr) {
	for range maxFilterDistance {
		switch n := relation.(type) {
		case *Filter:
			conds = append(conds, n.Cond)
		case *Project:
			inlineRouterConditions(conds, n.Projections)
		case *Join:
			if n.Kind == FullJoin {
				return conds
			}
		case *Check, *Window:
		default:
			return conds
		}
		relation = relation.Inputs()[0]
	}
	return conds
}

// inlineRouterConditions replaces, in conds, the flags of Router groups by their definitions among projections.
func inlineRouterConditions(conds []scalar.Expr, projections []Projection) {
	for _, projection := range projections {
		if !projection.IsRouterCondition || scalar.IsVolatile(projection.Expr) {
			continue
		}
		for i, cond := range conds {
			conds[i] = scalar.Substitute(cond, func(column *scalar.Column) scalar.Expr {
				if column.ID == projection.ID {
					return projection.Expr
				}
				return nil
			})
		}
	}
}

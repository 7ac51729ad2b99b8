package bind

import (
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// newProver returns a prover for the rows of the scope's pipeline, which have passed its filters and Router groups.
func (r *rowScope) newProver() scalar.Prover {
	if r.pipeline == nil || r.pipeline.relation == nil {
		return r.facts.NewProver()
	}
	if relation := r.pipeline.relation; relation != r.provedRelation {
		r.facts.AddRelation(relation)
		r.provedRelation, r.prover = relation, r.facts.NewRowProver(relation)
	}
	return r.prover
}

// simplifyExpr removes from e what the facts of the scope's rows prove redundant.
func (r *rowScope) simplifyExpr(e scalar.Expr) scalar.Expr {
	if r.isRecurrence || scalar.IsColumnOrConst(e) {
		return e
	}
	return r.newProver().Simplify(e)
}

// mayBeEmpty reports whether e may be the empty string in a row of the scope.
func (r *rowScope) mayBeEmpty(e scalar.Expr) bool {
	return e.Type().Kind == value.String && r.newProver().Derive(e).Allows(value.Text(""))
}

package scriptgen

import (
	"mapsql/dialects/querygen"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/script"
	"mapsql/planner/plan"
)

// buildAssertion emits the statement that raises an error if the input of step has a row.
func buildAssertion(db *emitter, step *plan.Step, effect *plan.Assert) {
	st := querygen.NewStatement(db.Context)
	query := st.BuildQuery(step.Input, nil, nil, nil)
	var statement sql.Statement = &sql.Abort{Query: query}
	item := sql.Text("precondition " + effect.Name)
	if db.Dialect.BuildFailure != nil && db.Lower.HasHelpers {
		statement, item = query, db.Dialect.BuildFailure(item)
	}
	query.Body[0].Items = []sql.Item{{Expr: item}}
	precondition := script.Precondition{Name: effect.Name, Description: effect.Description}
	db.emit("Assert "+effect.Name+": "+effect.Description, step.Location, statement, &script.Assert{Precondition: precondition}, st.Covers()...)
}

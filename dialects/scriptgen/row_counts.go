package scriptgen

import (
	"mapsql/dialects/querygen"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/script"
	"mapsql/planner/plan"
)

// buildRowCount emits the query for a number in the summary that no statement's row count provides.
func buildRowCount(db *emitter, step *plan.Step, effect *plan.CountRows) {
	instance := step.Location.Transformation
	action := &script.Write{Instance: instance, Operation: script.Unmatched, Counts: true, IncludesChanged: effect.IncludesChanged}
	comment := "Count the rows of " + instance + " that find no row"
	switch {
	case effect.Matched && effect.IncludesChanged:
		comment, action.Operation = "Count the rows of "+instance+": those that were not inserted count as updated", script.Updated
	case effect.Matched:
		comment, action.Operation = "Count the rows of "+instance+" that update a row", script.Updated
	case effect.Inserted:
		comment, action.Operation = "Count the rows of "+instance+": those that updated no row were inserted", script.Inserted
	case effect.IncludesChanged:
		comment = "Count the updates and deletes of " + instance + ": those that changed no row found none"
	}
	db.emitStepQuery(comment, step, db.AllocateAliases(step.Columns), nil, action)
}

// emitUpsert emits upsert, the statement of step, and the query for the number of rows that it updated. The engine's own row count mixes
// them with the inserted rows.
func emitUpsert(db *emitter, step *plan.Step, upsert sql.Statement, covers []string) {
	instance, counter := step.Location.Transformation, querygen.NewUpdateCounter()
	if db.Dialect.HasOnConflict { // the statement itself returns the number of inserted rows
		action := &script.Write{Instance: instance, Operation: script.Inserted, Counts: true}
		db.emit("Update or else insert the rows of "+instance+", and count the inserted ones", step.Location, upsert, action, covers...)
		return
	}
	for _, declaration := range db.Dialect.Variables.Declare(counter, sql.Int(0)) {
		db.emit("Update or else insert the rows of "+instance, step.Location, declaration, nil)
	}
	db.emit("", step.Location, upsert, &script.Write{Instance: instance, Operation: script.Upserted}, covers...)
	count := &sql.Query{Body: []*sql.Select{{Items: []sql.Item{{Expr: counter}}}}}
	db.emit("Count the rows of "+instance+" that updated a row", step.Location, count, &script.Write{Instance: instance, Operation: script.Updated, Counts: true})
}

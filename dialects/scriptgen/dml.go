package scriptgen

import (
	"cmp"

	"mapsql/dialects/querygen"
	"mapsql/dialects/tablesql"
	"mapsql/internal/diag"
	"mapsql/internal/script"
	"mapsql/planner/plan"
)

// buildDML emits the statement of a step that modifies a table, or defers it on an engine without transactions.
func (g *generator) buildDML(db *emitter, step *plan.Step) {
	table := *step.WrittenTable()
	checkRollback(db, step, table)
	if defersWrites(db.Dialect) {
		g.deferred.addWrite(db, step)
		return
	}
	if direct := findDirectLoad(db, step); direct != nil {
		buildDirectLoad(db, step, step.Effect.(*plan.Insert), direct)
		return
	}
	var action script.Action
	if counted := getWriteAction(step); counted != nil {
		action = counted
	}
	st := querygen.NewStatement(db.Context)
	statement := querygen.BuildDML(st, step, tablesql.ResolveTable(db.Dialect, table))
	if insert, ok := step.Effect.(*plan.Insert); ok && insert.UpsertKey != nil {
		emitUpsert(db, step, statement, st.Covers())
		return
	}
	db.emit(formatDMLTitle(step), step.Location, statement, action, st.Covers()...)
}

func checkRollback(db *emitter, step *plan.Step, table plan.Table) {
	if table.Metadata != nil && table.Metadata.NoRollback {
		db.Report(diag.New(diag.Unsupported, "no-rollback", step.Location,
			"a failure could not undo the changes to %s", table.Name).WithHint("store the table in an engine that has transactions, such as InnoDB"))
	}
}

// describeDML returns the verb and the operation of step. silent is true if the table is not a target.
func describeDML(step *plan.Step) (verb string, operation script.Operation, silent bool) {
	switch effect := step.Effect.(type) {
	case *plan.Insert:
		return "Load", script.Inserted, effect.Silent
	case *plan.Update:
		return "Update", script.Updated, effect.Silent
	case *plan.Delete:
		return "Delete from", script.Deleted, effect.Silent
	default:
	}
	return "Empty", script.Deleted, false
}

func formatDMLTitle(step *plan.Step) string {
	verb, _, silent := describeDML(step)
	if silent {
		verb = "Save the state of"
	}
	return cmp.Or(step.Title, verb+" "+step.Location.Transformation)
}

// getWriteAction returns the action that counts the rows of step, or nil if the summary does not count them.
func getWriteAction(step *plan.Step) *script.Write {
	if update, ok := step.Effect.(*plan.Update); ok && update.Uncounted {
		return nil
	}
	if _, operation, silent := describeDML(step); !silent && step.Title == "" && step.Input != nil {
		return &script.Write{Instance: step.Location.Transformation, Operation: operation}
	}
	return nil
}

func isUpdateOrDelete(step *plan.Step) bool {
	switch step.Effect.(type) {
	case *plan.Update, *plan.Delete:
		return true
	default:
		return false
	}
}

package scriptgen

import (
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/script"
)

// recordHelpers records the helper functions that statement calls. text is its SQL.
func (out *output) recordHelpers(statement sql.Statement, text string) {
	if strings.Contains(text, sql.HelperPrefix) { // most statements call none, and the search copies the tree
		out.helpers = sql.AppendHelpers(out.helpers, statement)
	}
}

// buildHelperSteps returns the definitions of the recorded helper functions, for the primary database db.
func buildHelperSteps(db *emitter) (steps []script.Step) {
	for _, helper := range db.output.helpers {
		steps = append(steps, script.Step{Comment: helper.Comment, SQL: db.Dialect.FormatStatement(helper), Tree: helper})
	}
	return steps
}

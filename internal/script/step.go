package script

import (
	"cmp"
	"slices"
	"strings"

	"mapsql/dialects/sqltree"
	"mapsql/internal/catalog"
	"mapsql/internal/diag"
)

// Step is one statement.
type Step struct {
	Comment  string
	Location diag.Location      // the transformation to name if the statement fails
	SQL      string             // without a closing semicolon
	Action   Action             // nil for a statement that is only executed
	Covers   []string           // the transformations that the statement implements, in data flow order
	Database catalog.DatabaseID // where it runs
	// Declarations are the statements, each with its semicolon, that are sent before SQL in the same batch.
	Declarations string
	// Preview are the statements that declare the step's variable without reading or locking the persistent state.
	Preview []string
	// RunsBeforeTransaction specifies that the statement would commit, and so runs before the transaction begins.
	RunsBeforeTransaction bool
	// IrreversibleTable names the user's table that the statement changes irreversibly, on an engine without transactions. After the
	// first such step only others, and the dropping of temporary tables, follow.
	IrreversibleTable string
	// Spans specify which transformations the lines of SQL come from.
	Spans []sqltree.Span
	// Tree is what SQL was printed from. A step that the runner adds has none.
	Tree sqltree.Statement
}

// Title returns a one-line label for the step.
func (s *Step) Title() string {
	title, _, _ := strings.Cut(cmp.Or(s.Comment, s.SQL), "\n")
	return title
}

// Transformations returns the transformations that the step covers, followed by the one that it belongs to.
func (s *Step) Transformations() []string {
	names := []string{}
	for _, name := range s.Covers {
		if name != "" && name != s.Location.Transformation && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if s.Location.Transformation != "" {
		names = append(names, s.Location.Transformation)
	}
	return names
}

// HasRowCount reports whether a row count is meaningful for the step.
func (s *Step) HasRowCount() bool {
	switch s.Action.(type) {
	case nil, *InitState, *Declare, *Abort, *Assert, *Batched:
		return false
	}
	return true
}

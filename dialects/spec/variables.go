package spec

import (
	"strings"

	sql "mapsql/dialects/sqltree"
)

// Variables describes how a script declares its parameters and its persistent state.
type Variables struct {
	// Declare returns the statements that declare v, or replace it, with the value of x. If it is nil, a parameter is a
	// literal and a saved value is a subquery.
	Declare func(v *sql.Variable, x sql.Expr) []sql.Statement
	// BatchScoped specifies that a variable exists only for the statements that are sent together with its declaration.
	BatchScoped bool
	// DeclaresClock specifies that a script without a given start time reads the clock once, into a variable. The engine's clock
	// advances between statements that repeat one expression, such as the condition of a Router's group.
	DeclaresClock bool
	// StateHelpers is nil on an engine without temporary routines.
	StateHelpers *StateHelpers
}

// WithoutHelpers returns the dialect for a connection that cannot define helper functions, and so declares no variables either.
func (d *Dialect) WithoutHelpers() *Dialect {
	restricted, syntax := *d, *d.Syntax
	restricted.Syntax, restricted.Variables, syntax.Helpers = &syntax, Variables{}, sql.NoHelperFunctions
	return &restricted
}

// StateHelpers builds calls of the helper routines that maintain the state table.
type StateHelpers struct {
	// Lock returns the statement that creates the state table and entry if they are missing, locks entry and checks its format.
	Lock func(entry StateEntry, initial sql.Expr) sql.Statement
	// LockDeclares specifies that Lock also declares the entry's variable, with the type of initial. Otherwise initial is a string.
	LockDeclares bool
	// Save returns the statements that store the one value of query in entry. All but the last declare the variable final.
	Save func(entry StateEntry, query *sql.Query, final *sql.Variable) []sql.Statement
}

// StateEntry is an entry of the state table.
type StateEntry struct {
	Name     string
	Variable *sql.Variable
	// Table is the formatted name of a table that replaces the state table, or empty.
	Table string
	// CreateTable is the statement that creates the state table if it is missing. It is the same for every job.
	CreateTable string
}

// AppendTable appends Table to the arguments of a helper routine, unless it is empty.
func (e StateEntry) AppendTable(args ...sql.Expr) []sql.Expr {
	if e.Table == "" {
		return args
	}
	return append(args, sql.Text(e.Table))
}

// FormatCreateTable returns CreateTable with indent before each line but the first.
func (e StateEntry) FormatCreateTable(indent string) string {
	return strings.ReplaceAll(e.CreateTable, "\n", "\n"+indent)
}

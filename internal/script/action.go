package script

import (
	"mapsql/internal/catalog"
	"mapsql/internal/flatfile"
	"mapsql/internal/value"
)

// Action is what the runner does in addition to executing a step's SQL.
type Action interface{ isAction() }

// Column is a column that passes between the runner and the database.
type Column struct {
	Name string // unquoted, as the engine stores it
	Type value.Type
}

// Table describes a table that the runner fills.
type Table struct {
	Schema  string // set only for a DirectTarget
	Name    string // unquoted, as the engine stores it
	Columns []Column
}

// Operation is what a statement does to a target's rows.
type Operation uint8

// The operations.
const (
	Inserted Operation = iota
	Updated
	Deleted
	Unmatched // an update or a delete finds no row
	Upserted  // the statement inserts and updates, and later steps count each kind
)

// Write counts the rows that the statement affects for a target.
type Write struct {
	Instance  string
	Operation Operation
	Counts    bool // the statement is a query for the row count, and another statement writes the rows
	// IncludesChanged is set if the count includes the rows that Instance has updated or deleted, which are subtracted. A count of
	// Updated also includes the inserted rows.
	IncludesChanged bool
}

// Materialize marks a statement that fills a temporary table from a query.
type Materialize struct{}

// LoadFile fills the table that the step's SQL creates.
type LoadFile struct {
	Instance string
	Source   *flatfile.Source
	Table    Table
	// Fields contains, for each column of Table, the index of its field in the layout, or RowNumber.
	Fields []int
	// Target, if set, receives the rows instead. Table then only describes them, and the runner sends the SQL itself.
	Target *DirectTarget
	// Checked are the fields that must be valid for a row to be kept. They include Fields.
	Checked      []int
	StopOnErrors int
	// Variable, if set, names the connection variable for the paths of the files, which the step's SQL then reads itself. The result is
	// valid only if flatfile.ValidateNativeCSV accepts each file.
	Variable string
}

// RowNumber is the entry of LoadFile.Fields for a number that increases from row to row.
const RowNumber = -1

// DirectTarget is a target into which the rows of a file are loaded without a staging table.
type DirectTarget struct {
	Instance string
	Table    Table
	Program  *RowProgram // converts a row of the file to a row of Table
}

// ClientEval fills an existing temporary table with one row for each row of the step's query, computed by the runner.
type ClientEval struct {
	Columns []Column // of the query
	Table   Table
	Program *RowProgram // converts a row of the query to a row of Table
}

// Transfer fills an existing temporary table in another database with the rows of the step's query.
type Transfer struct {
	Columns []Column // of the query
	To      catalog.DatabaseID
	Table   Table
	// StateQueries each return one string from the state table in the primary database. If there are any, their results
	// are the arguments of Query, which runs instead of the step's SQL.
	StateQueries []string
	Query        *ParameterizedSQL
}

// WriteFile writes the rows of the step's query, in order. It has a column for each field of the layout.
type WriteFile struct {
	Instance     string
	Target       *flatfile.Target
	Columns      []Column
	StopOnErrors int
	// Variable, if set, names the connection variable for the path to which the step's SQL writes formatted lines. Rows is then the
	// query for the unformatted values.
	Variable, Rows string
}

// Reject records the rows of the step's query as skipped. Its first column is the reason; Columns follow.
type Reject struct {
	Instance string // the transformation or target that skipped them
	Columns  []Column
	Intended bool // Stop on errors does not count them
}

// Probe is a query for the rows that leave a transformation, in no order. Columns are its linked output ports.
// A Router has a Probe for each linked group.
type Probe struct {
	Instance string
	Columns  []Column
}

// InitState marks a statement that creates the state table or one of its rows unless it exists. If it fails, a concurrent run may have
// just created it.
type InitState struct{}

// Abort is a statement that raises an error in order to fail the job; the error's text is for the user.
type Abort struct {
	Message string // a query for the entire message, where the engine truncates its errors
}

func (*Write) isAction()       {}
func (*LoadFile) isAction()    {}
func (*WriteFile) isAction()   {}
func (*Reject) isAction()      {}
func (*Probe) isAction()       {}
func (*InitState) isAction()   {}
func (*Abort) isAction()       {}
func (*Materialize) isAction() {}
func (*ClientEval) isAction()  {}
func (*Transfer) isAction()    {}

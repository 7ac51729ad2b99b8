// Package querygen translates a plan node to one SELECT, and a step that modifies a table to one DML statement.
//
// A Statement walks the plan bottom-up. Each operator is merged into an open SELECT, a selectBuilder, which is closed as
// a CTE when the operator needs a clause that SQL evaluates earlier than those that it already has.
package querygen

import (
	"mapsql/dialects/lower"
	"mapsql/dialects/spec"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/catalog"
	"mapsql/internal/diag"
	"mapsql/internal/provenance"
	"mapsql/planner/plan"
)

// Context is the environment of all statements of one script in one database.
type Context struct {
	Plan     *plan.Plan
	Database catalog.DatabaseID
	Dialect  *spec.Dialect
	Lower    *lower.Context
	Storage  Storage
	Stored   *StoredResults
	Reserved ReservedNames // the names of tables, which no CTE may shadow
	// NumericRowIDs converts each row ID to a number, which can be transferred to another database.
	NumericRowIDs bool
	// Diagnostics receives the constructs that the dialect does not support.
	Diagnostics *diag.List

	owners        map[plan.ID]string // the cache of findOwner
	stagedColumns sql.ColumnNames    // of the tables that enforceSizeLimits has made; nil before the first
}

// Storage is the part of a script that a statement depends on. Each method may emit statements that precede it.
type Storage interface {
	// ResolveCurrentTable returns the table that contains the rows of table after the preceding steps.
	ResolveCurrentTable(table plan.Table) sql.Table
	// StoreQuery stores the result of a subquery in a new temporary table.
	StoreQuery(query StagedQuery) *StoredTable
}

// StagedQuery is a query whose result is stored in a temporary table.
type StagedQuery struct {
	Location    diag.Location
	Reason      string
	Query       *sql.Query
	Columns     []plan.ID
	Aliases     []sql.Ident // for each of Columns
	Covers      []string    // see Statement.Covers
	MemoryLimit int64       // see plan.Materialize
}

// StoredTable is a temporary table, a view or a CTE that contains columns of the plan.
type StoredTable struct {
	Table   sql.Table
	Columns map[plan.ID]sql.Ident
	IsView  bool
}

// StoredResults are the tables that earlier statements have filled.
type StoredResults struct {
	Nodes map[plan.Node]*StoredTable // for each plan.Materialize and plan.ClientEval
	Files map[*plan.File]*StoredTable
	// Queries are the pass-through queries that the engine cannot nest. Column 0 of each numbers its rows.
	Queries map[*plan.Query]*StoredTable
}

// NewStoredResults returns an empty StoredResults.
func NewStoredResults() *StoredResults {
	return &StoredResults{Nodes: map[plan.Node]*StoredTable{}, Files: map[*plan.File]*StoredTable{}, Queries: map[*plan.Query]*StoredTable{}}
}

// Report records a diagnostic.
func (ctx *Context) Report(d *diag.Diagnostic) { *ctx.Diagnostics = append(*ctx.Diagnostics, d) }

// RecordUnsupported records a diagnostic for each function that the dialect could not lower since the last call.
func (ctx *Context) RecordUnsupported(location diag.Location, port string) {
	location.Port = port
	*ctx.Diagnostics = append(*ctx.Diagnostics, diag.FromError(ctx.Lower.DrainRefusals().Err(), location)...)
}

// getClauseOrigin returns the origin of the clause that implements transformation, including the transformations merged into it.
func (ctx *Context) getClauseOrigin(transformation string) provenance.Origin {
	return provenance.NewOrigin(transformation).With(ctx.Plan.Provenance.Inputs[transformation]...)
}

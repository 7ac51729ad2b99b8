package sqltree

import "strings"

// CreateWorkerFunction creates a temporary PostgreSQL function that returns the rows of Query, and that a parallel worker may run.
type CreateWorkerFunction struct {
	Name    Ident
	Columns []ColumnDefinition
	Query   *Query
}

// WorkerFunction reads the rows of a function that CreateWorkerFunction created.
type WorkerFunction struct{ Name Ident }

// DropWorkerFunction drops a function that CreateWorkerFunction created.
type DropWorkerFunction struct{ Name Ident }

func (*CreateWorkerFunction) isStatement() {}
func (*DropWorkerFunction) isStatement()   {}
func (*WorkerFunction) isRelation()        {}

func (p *printer) printWorkerFunction(name Ident) { p.write("pg_temp.", p.FormatIdent(name), "()") }

// printCreateWorkerFunction declares the function STRICT so that its query is not inlined, with a cost that justifies a worker.
func (p *printer) printCreateWorkerFunction(st *CreateWorkerFunction) {
	p.write("CREATE FUNCTION ")
	p.printWorkerFunction(st.Name)
	p.write("\nRETURNS TABLE ")
	p.printParenthesized(func() {
		printSeparated(p, st.Columns, isAlwaysShort, func(column ColumnDefinition) { // more words are reserved here than for a column
			p.write(p.OpenQuote, strings.ToLower(column.Name.Name), p.CloseQuote, " ", p.TypeName(column.Type))
		})
	})
	body, spans := p.FormatWithSpans(st.Query)
	tag := chooseDollarTag("rows", body)
	p.write("\nLANGUAGE sql STABLE STRICT PARALLEL SAFE COST 1e9 AS ", tag, "\n")
	p.appendSpans(spans)
	p.write(body, "\n", tag)
}

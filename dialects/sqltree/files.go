package sqltree

// Option is a named argument of a table function or of COPY.
type Option struct {
	Name  string
	Value Expr
}

// ReadCSV is DuckDB's table function that reads delimited files.
type ReadCSV struct {
	Paths   Expr
	Options []Option
	Columns []ColumnDefinition
}

// CopyTo writes the rows of a query to a file.
type CopyTo struct {
	Query   *Query
	Path    Expr
	Options []Option
}

// CreateView creates a temporary view.
type CreateView struct {
	View  Table
	Query *Query
}

// SetVariable sets a variable of the connection.
type SetVariable struct {
	Name  Ident
	Value Expr
}

// fileStatement is a statement of an engine that reads and writes files itself.
type fileStatement interface{ print(p *printer) }

func (*ReadCSV) isRelation()      {}
func (*CopyTo) isStatement()      {}
func (*CreateView) isStatement()  {}
func (*SetVariable) isStatement() {}

func (r *ReadCSV) print(p *printer) {
	p.write("read_csv")
	p.printParenthesized(func() {
		p.write(p.FormatExpr(r.Paths), ",")
		p.printNewline()
		p.printOptions(r.Options, " = ")
		p.write(",")
		p.printNewline()
		p.printGroup(func() {
			p.printBlock("columns = {", "}", func() {
				printSeparated(p, r.Columns, isAlwaysShort, func(c ColumnDefinition) { p.write(p.String(c.Name.Name), ": ", p.String(p.ColumnType(c.Type))) })
			})
		})
	})
}

func (p *printer) printOptions(options []Option, sign string) {
	printSeparated(p, options, isAlwaysShort, func(o Option) {
		p.write(o.Name, sign)
		p.printExpr(o.Value, 0)
	})
}

func (c *CopyTo) print(p *printer) {
	p.write("COPY ")
	p.printNestedQuery(c.Query)
	p.write(" TO (", p.FormatExpr(c.Path), ") ")
	p.printParenthesized(func() { p.printOptions(c.Options, " ") })
}

func (c *CreateView) print(p *printer) {
	p.write("CREATE TEMPORARY VIEW ", p.FormatTableName(c.View), " AS\n")
	p.printQuery(c.Query, nil)
}

func (s *SetVariable) print(p *printer) {
	p.write("SET VARIABLE ", p.FormatIdent(s.Name), " = ")
	p.printExpr(s.Value, 0)
}

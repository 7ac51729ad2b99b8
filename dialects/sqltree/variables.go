package sqltree

import (
	"slices"
	"strings"

	"mapsql/internal/value"
)

// Variable reads a value that the script has declared. Name is a simple identifier that is not reserved.
type Variable struct {
	Name string
	Type value.Type
}

// DeclareVariable declares or assigns a variable.
type DeclareVariable struct {
	Head  string // the keywords, the variable and its type
	Value Expr   // may be nil
}

func (*Variable) isExpr()             {}
func (*DeclareVariable) isStatement() {}

func (d *DeclareVariable) print(p *printer) {
	if p.write(d.Head); d.Value != nil {
		p.write(" = ")
		p.printExpr(d.Value, 0)
	}
}

// CastUnlessTyped casts x to t if it is a literal to which an engine may give another type.
func CastUnlessTyped(x Expr, t value.Type) Expr {
	literal, ok := x.(*Literal)
	if !ok || t.Kind != value.Decimal && !literal.Value.IsNull() && literal.Value.Type().Kind == t.Kind {
		return x
	}
	return CastTo(x, t)
}

// printNestedBatch prints the Transact-SQL statement that runs batch. A nested batch sees only the variables that are passed to it,
// which are those that query reads.
func (p *printer) printNestedBatch(batch string, query *Query) {
	var names, definitions []string
	var m mapper
	m.expr = func(e Expr) Expr {
		if v, ok := e.(*Variable); ok && !slices.Contains(names, p.FormatVariable(v)) {
			names, definitions = append(names, p.FormatVariable(v)), append(definitions, p.FormatVariable(v)+" "+p.TypeName(v.Type))
		}
		return m.mapChildren(e)
	}
	if m.mapQuery(query); len(names) == 0 {
		p.write("EXEC (", p.String(batch), ")")
		return
	}
	p.write("EXEC sp_executesql ", p.String(batch), ",\n  ", p.String(strings.Join(definitions, ", ")), ", ", strings.Join(names, ", "))
}

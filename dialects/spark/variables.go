package spark

import (
	sql "mapsql/dialects/sqltree"
)

// formatVariable qualifies the name, which would otherwise resolve to a column of the same name.
func formatVariable(v *sql.Variable) string { return "session." + v.Name }

// declareVariable assigns a computed value separately, because a declaration accepts no subquery.
func declareVariable(v *sql.Variable, x sql.Expr) []sql.Statement {
	head := "DECLARE OR REPLACE VARIABLE " + v.Name + " " + formatType(v.Type)
	if _, isLiteral := x.(*sql.Literal); isLiteral {
		return []sql.Statement{&sql.DeclareVariable{Head: head, Value: x}}
	}
	return []sql.Statement{&sql.DeclareVariable{Head: head}, &sql.SetVariable{Name: sql.Ident{Name: v.Name}, Value: x}}
}

package duckdb

import (
	sql "mapsql/dialects/sqltree"
)

func formatVariable(v *sql.Variable) string { return "getvariable('" + v.Name + "')" }

func declareVariable(v *sql.Variable, x sql.Expr) []sql.Statement {
	return []sql.Statement{&sql.SetVariable{Name: sql.Ident{Name: v.Name}, Value: sql.CastUnlessTyped(x, v.Type)}}
}

package mysql

import (
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/value"
)

// formatVariable casts where the engine loses the type: a user variable stores a date as a string, and a decimal without its bounds.
func formatVariable(v *sql.Variable) string {
	if v.Type.Kind == value.DateTime || v.Type.Kind == value.Decimal {
		return "CAST(@" + v.Name + " AS " + formatType(v.Type) + ")"
	}
	return "@" + v.Name
}

func declareVariable(v *sql.Variable, x sql.Expr) []sql.Statement {
	return []sql.Statement{&sql.DeclareVariable{Head: "SET @" + v.Name, Value: sql.CastUnlessTyped(x, v.Type)}}
}

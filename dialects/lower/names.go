package lower

import (
	"cmp"
	"strings"

	"mapsql/internal/datefmt"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
)

var operatorResultNames = map[string]string{"+": "sum", "-": "difference", "*": "product", "/": "quotient", "%": "remainder", "||": "concat"}

// nameResult returns the sqltree.Shared.Name of a call of f.
func nameResult(f *fn.Function) string {
	if name := strings.ToLower(f.Name); strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
		return name
	}
	return operatorResultNames[f.Name]
}

// nameOperand returns the sqltree.Shared.Name of e.
func nameOperand(e scalar.Expr) string {
	if call, ok := e.(*scalar.Call); ok {
		return nameResult(call.Fn)
	}
	return ""
}

var dateFieldNames = map[datefmt.Field]string{
	datefmt.Year: "year", datefmt.Month: "month", datefmt.MonthAbbr: "month", datefmt.MonthName: "month", datefmt.Day: "day",
	datefmt.Hour24: "hour", datefmt.Hour12: "hour", datefmt.Minute: "minute", datefmt.Second: "second",
}

// nameDateField returns the sqltree.Shared.Name of a parsed field.
func nameDateField(field datefmt.Field) string {
	return cmp.Or(dateFieldNames[field], strings.ToLower(field.Symbol()))
}

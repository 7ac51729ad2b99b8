package lower

import (
	"strings"
	"time"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/value"
)

// NewNumeral returns a numeric literal printed verbatim, for limits that need exponent notation.
func NewNumeral(text string) sql.Expr { return sql.Word(text) }

// PowerOfTen is the exact number 10^n, written in full.
func PowerOfTen(n int) sql.Expr {
	if n < 0 {
		return NewNumeral("0." + strings.Repeat("0", -n-1) + "1")
	}
	return NewNumeral("1" + strings.Repeat("0", n))
}

func newDateLiteral(t time.Time) sql.Expr { return &sql.Literal{Value: value.Time(t)} }

// GetStringLiteral returns the value of x if it is a non-NULL string literal.
func GetStringLiteral(x sql.Expr) (string, bool) {
	if literal, ok := sql.Unwrap(x).(*sql.Literal); ok && literal.Value.Kind() == value.String {
		return literal.Value.Text(), true
	}
	return "", false
}

func getIntLiteral(x sql.Expr) (int64, bool) {
	if constant, ok := x.(*sql.Literal); ok {
		return constant.Value.Int64()
	}
	return 0, false
}

// addConstant is x + n.
func addConstant(x sql.Expr, n int64) sql.Expr {
	switch known, ok := getIntLiteral(x); {
	case ok:
		return sql.Int(known + n)
	case n == 0:
		return x
	case n < 0:
		return sql.OpSubtract.Of(x, sql.Int(-n))
	}
	return sql.OpAdd.Of(x, sql.Int(n))
}

// PrefixErrorMessage marks message as raised by a script, on an engine whose CONCAT skips NULL.
func PrefixErrorMessage(message sql.Expr) sql.Expr {
	const prefix = "mapsql: "
	if known, ok := GetStringLiteral(message); ok {
		return sql.Text(prefix + known)
	}
	return sql.Call("concat", sql.Text(prefix), message)
}

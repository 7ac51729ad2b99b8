package querygen

import (
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/value"
)

const (
	// helperCallCount estimates the calls in the body of a helper function.
	helperCallCount = 10
	// maxRepeatedLiteralLength is the length, in bytes, of the longest string literal that is written several times.
	maxRepeatedLiteralLength = 40
)

func isHelperCall(e sql.Expr) bool {
	call, ok := e.(*sql.Function)
	return ok && call.Helper != nil
}

// isCostlyToRepeat reports whether the single node e is slow to evaluate or long to read.
func isCostlyToRepeat(e sql.Expr) bool {
	if literal, ok := e.(*sql.Literal); ok {
		return literal.Value.Kind() == value.String && len(literal.Value.Text()) > maxRepeatedLiteralLength
	}
	return isHelperCall(e)
}

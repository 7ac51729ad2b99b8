package postgres

import (
	"slices"
	"strconv"
	"strings"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/value"
)

func newNumbers() lower.Numbers {
	return lower.Numbers{
		FunctionGroup: lower.FunctionGroup{
			Overrides: lower.Funcs{
				fn.IsNumber: lower.NewIsNumberLowering(func(text sql.Expr) sql.Expr {
					return sql.OpOr.Of(isUnsignedNumber(text, "."), matches.Of(text, sql.Text(lower.NumberPattern)))
				}),
			},
			Raising: lower.NewEngineCheckedFuncs(),
		},
		Digits: func(double sql.Expr, _ int) sql.Expr { return castToNumeric(double) },
		Round: func(x, places lower.Arg, direction fn.Rounding) sql.Expr {
			if direction == fn.TowardZero {
				return sql.Call("TRUNC", x.SQL, places.SQL)
			}
			return sql.Call("ROUND", x.SQL, places.SQL)
		},
		Quotient: sql.OpDivide,
		TruncatedQuotient: func(a, b lower.Arg, result value.Type) sql.Expr {
			unit := lower.PowerOfTen(-result.Scale)
			return sql.OpMultiply.Of(sql.Call("DIV", a.SQL, sql.OpMultiply.Of(b.SQL, unit)), unit)
		},
		Fit:        castNumber,
		Prefix:     extractNumberPrefix,
		Trimmed:    func(x lower.Arg) sql.Expr { return sql.CastTo(sql.Call("trim_scale", x.SQL), value.AnyString) },
		Positional: func(double sql.Expr) sql.Expr { return sql.CastTo(castToNumeric(double), value.AnyString) },
		Scientific: func(double sql.Expr) sql.Expr {
			return lower.NormalizeExponentByRegexp(sql.Call("LTRIM", sql.Call("to_char", double, sql.Text("9.99999999999999EEEE"))))
		},
		Ln: "LN",
	}
}

// castToNumeric casts x to numeric, which keeps 15 digits of a double.
func castToNumeric(x sql.Expr) sql.Expr { return sql.CastTo(x, value.AnyDecimal) }

func castNumber(x lower.Arg, to value.Type, checked bool) sql.Expr {
	if to.IsInteger() {
		if !checked {
			return sql.CastTo(x.SQL, to)
		}
		minValue, maxValue := fn.GetIntegerRange(to.Kind)
		whole := x.SQL
		if !x.Type.IsIntegral() {
			whole = sql.Call("ROUND", whole)
		}
		return sql.If(&sql.Between{X: whole, Low: sql.Int(minValue), High: sql.Int(maxValue)}, sql.CastTo(x.SQL, to), nil)
	}
	source := x.SQL
	if inner, ok := sql.Unwrap(source).(*sql.Cast); ok && inner.To == value.AnyDecimal && !checked {
		source = inner.X
	}
	fitted := sql.CastNative(source, formatColumnType(to))
	if !checked {
		return fitted
	}
	// The minimum magnitude that rounds to too many digits, such as 999.995.
	limit := strings.Repeat("9", to.IntegerDigits()) + "." + strings.Repeat("9", to.Scale) + "5"
	if x.Type.IsBounded() && x.Type.Scale <= to.Scale {
		limit = "1e" + strconv.Itoa(to.IntegerDigits())
	}
	return sql.If(sql.OpLt.Of(sql.Call("ABS", widenForAbs(x)), lower.NewNumeral(limit)), fitted, nil)
}

// widenForAbs returns x in a type in which ABS cannot overflow.
func widenForAbs(x lower.Arg) sql.Expr {
	if x.Type.IsIntegral() {
		return castToNumeric(x.SQL)
	}
	return x.SQL
}

// extractNumberPrefix returns the numeric prefix of a string, and casts a simple number directly. The test of the primary script only
// has to exclude what the cast would parse differently, such as 1e5, NaN and 1_000: the cast itself raises an error on 1.2.3.
func extractNumberPrefix(c *lower.Call, text sql.Expr, form lower.Notation) sql.Expr {
	prefix := sql.Call("COALESCE", sql.Call("substring", text, form.Pattern()), lower.BuildZeroUnlessNull(text))
	point := "."
	if form == lower.IntegerNotation {
		point = ""
	}
	isPlain := sql.And(sql.OpEq.Of(trimDigits(text, point+"-"), sql.Text("")), sql.OpNe.Of(text, sql.Text("")))
	if !c.Primary {
		isPlain = isUnsignedNumber(text, point)
	}
	return castToNumeric(sql.If(isPlain, text, prefix))
}

// trimDigits trims digits and characters from both ends of text. Trimming bytes takes a third of the time of trimming characters, or
// of a regular expression.
func trimDigits(text sql.Expr, characters string) sql.Expr {
	return sql.Call("btrim", sql.Call("textsend", text), sql.Text("0123456789"+characters))
}

// isUnsignedNumber tests that text has at least one digit, and nothing else but at most one point, which may be "".
func isUnsignedNumber(text sql.Expr, point string) sql.Expr {
	nonDigits := lists.Map(slices.Compact([]string{"", point}), sql.Text)
	return sql.And(&sql.In{X: trimDigits(text, ""), List: nonDigits}, &sql.Not{X: &sql.In{X: text, List: nonDigits}})
}

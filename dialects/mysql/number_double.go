package mysql

import (
	"strconv"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// The engine cannot format a double with 15 digits. It has only the shortest round-trip digits, and rounding those again is wrong for
// one number in forty. So this file computes the double's exact decimal value.

// maxIntegerDigits is the number of integer digits of a decimal with the maximum scale.
const maxIntegerDigits = decimalDigits - maxScale

func buildPowerOfTen(n int) sql.Expr { return lower.NewNumeral("1e" + strconv.Itoa(n)) }

func convertDoubleToDecimal(double sql.Expr, scale int) sql.Expr {
	whole := value.MaxDigits - scale
	digits := roundToSignificantDigits(double, whole)
	if whole > maxIntegerDigits {
		digits = castToDecimal(digits, whole+1, scale)
	}
	return sql.If(sql.OpLt.Of(sql.Call("ABS", double), buildPowerOfTen(whole)), digits, nil)
}

// roundToSignificantDigits rounds a double with a bounded number of integer digits to 15 digits, half to even.
func roundToSignificantDigits(double sql.Expr, whole int) sql.Expr {
	// LOG10 would count a digit too many just under a power of ten.
	shift := decimalDigits - 1 - whole
	shifted := castToDecimal(sql.OpMultiply.Of(sql.Call("LEAST", sql.Call("ABS", double), buildPowerOfTen(whole)), buildPowerOfTen(shift)), decimalDigits, 0)
	length, kept := sql.Call("LENGTH", shifted), sql.Int(int64(shift+value.DoubleDigits))

	// A double that is a tie at some digit is an odd multiple of half this unit, and is rounded down if the multiple is 1, 5, 9...
	lastDigit := sql.OpSubtract.Of(length, kept)
	unit := sql.Call("POW", sql.Int(2), lastDigit)
	if whole > value.DoubleDigits {
		unit = sql.Call("GREATEST", unit, sql.Call("POW", sql.Int(10), lastDigit))
	}
	minValue := sql.CastNative(buildPowerOfTen(-maxScale), "DECIMAL(30,30)")
	towardEven := &sql.Case{Operand: sql.OpModulo.Of(sql.OpDivide.Of(double, unit), sql.Int(2)), Else: sql.Int(0), Whens: []sql.When{
		{Cond: lower.NewNumeral("0.5"), Then: &sql.Negative{X: minValue}}, {Cond: lower.NewNumeral("-0.5"), Then: minValue},
	}}
	return sql.Call("ROUND", sql.OpAdd.Of(computeExactValue(double), towardEven), sql.OpSubtract.Of(kept, length))
}

// computeExactValue sums three bit ranges of a double. The first two are integers that a cast keeps exactly, and the last is too small
// for its error to matter in a number from 1e-9 to 1e21.
func computeExactValue(double sql.Expr) sql.Expr {
	high, low := sql.Int(1<<20), sql.Int(1<<42)
	cut := func(x sql.Expr) sql.Expr { return sql.Call("TRUNCATE", x, sql.Int(0)) }
	rest := sql.OpMultiply.Of(sql.OpModulo.Of(double, high), low)
	below := sql.OpAdd.Of(sql.CastTo(cut(rest), value.BigIntType), castToDecimal(sql.OpModulo.Of(rest, sql.Int(1)), 1, maxScale))
	above := castToDecimal(cut(sql.OpDivide.Of(double, high)), maxIntegerDigits, 0)
	return sql.OpAdd.Of(sql.OpMultiply.Of(above, high), castToDecimal(sql.OpDivide.Of(below, low), 7, maxScale))
}

func formatFixedDouble(double sql.Expr) sql.Expr {
	digits := castToDecimal(roundToSignificantDigits(double, value.DoubleDigits), value.DoubleDigits+1, value.DoubleDigits-fn.MinPositionalExponent-1)
	return trimTrailingZeros(sql.CastTo(digits, value.AnyString))
}

// formatScientificDouble uses only the digits of the engine's string form of a double, since MySQL writes an exponent where TiDB does
// not.
func formatScientificDouble(double sql.Expr) sql.Expr {
	size, point := sql.Call("ABS", double), sql.Text(".")
	significant := func(text sql.Expr) sql.Expr {
		return buildTrim("BOTH '0'", sql.Call("REPLACE", text, point, sql.Text("")))
	}
	near := &sql.Between{X: size, Low: sql.Int(1), High: buildPowerOfTen(maxIntegerDigits - 1)}
	written := sql.If(near, sql.CastTo(roundToSignificantDigits(size, maxIntegerDigits-1), value.AnyString), splitAtExponent(sql.CastTo(size, value.AnyString), 1))
	fraction := sql.OpConcat.Of(sql.Text("0."), sql.Call("LEFT", significant(written), sql.Int(value.DoubleDigits+1)))
	digits := sql.ShareAs("digits", significant(sql.CastTo(castToDecimal(fraction, 1, value.DoubleDigits), value.AnyString)))
	mantissa := buildTrim("TRAILING '.'", sql.OpConcat.Of(sql.Call("LEFT", digits, sql.Int(1)), point, sql.Call("SUBSTR", digits, sql.Int(2))))

	exponent := sql.Call("ABS", sql.OpSubtract.Of(sql.Call("LOG10", size), sql.Call("LOG10", sql.CastTo(mantissa, value.DoubleType))))
	sign := sql.If(sql.OpLt.Of(double, sql.Int(0)), sql.Text("-"), sql.Text(""))
	mark := sql.If(sql.OpLt.Of(size, sql.Int(1)), sql.Text("e-"), sql.Text("e+"))
	return sql.OpConcat.Of(sign, mantissa, mark, sql.Call("LPAD", sql.CastTo(sql.Call("ROUND", exponent), value.IntegerType), sql.Int(3), sql.Text("0")))
}

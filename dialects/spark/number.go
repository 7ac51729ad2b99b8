package spark

import (
	"strconv"
	"strings"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

func newNumbers() lower.Numbers {
	return lower.Numbers{
		FunctionGroup: lower.FunctionGroup{
			Raising: newRaisingFuncs(),
			Overrides: lower.Funcs{
				fn.IsNumber: lower.LowerIsNumberByRegexpLike, fn.ParseNumber: lower.BuildParseNumberAsFloat,
				fn.Rand: lower.NewRandLowering(sql.Call("RAND")), fn.ConvertBase: lower.ConvertBaseByConv,
			},
		},
		Operands: castOperandsLosslessly, Digits: convertDoubleToDecimal, Round: roundExact, Fit: castNumber, Quotient: lower.OpDiv, TruncatedQuotient: lowerTruncatedQuotient, RoundToInteger: lowerCeilOrFloor,
		Prefix: lower.ExtractPrefixByRegexpSubstr, Trimmed: formatTrimmedNumber, Positional: formatFixedDouble, Scientific: formatScientificDouble,
		Ln: "LN", RemainderNeverOverflows: true,
	}
}

// newRaisingFuncs leaves to ANSI mode a division by zero and the overflow of an exact number. A double overflows to infinity instead.
func newRaisingFuncs() lower.Funcs {
	cannotOverflow := func(c *lower.Call) bool { return !fn.CanQuotientOverflow(c.Args[0].Arg, c.Args[1].Arg) }
	funcs := lower.Funcs{fn.Divide: lower.LeaveCheckToEngine(cannotOverflow, lower.LowerRaisingDivide)}
	for _, f := range []*fn.Function{fn.ToSmallInt, fn.ToInteger, fn.ToBigInt, fn.ToDecimal, fn.FitDecimal} {
		funcs[f] = lower.LeaveCheckToEngine(func(c *lower.Call) bool { return c.Args[0].Type.IsBounded() }, lower.RaiseOnNull)
	}
	return funcs
}

// castOperandsLosslessly keeps the engine from reducing the scale of a result in favor of integer digits.
func castOperandsLosslessly(c *lower.Call, op sql.Operator, a, b lower.Arg) (left, right sql.Expr) {
	result := c.Type
	if op == sql.OpMultiply || result.Scale <= lower.MinPreservedScale {
		return lower.NarrowFactors(a, b, result)
	}
	integerDigits := value.MaxDigits - 1 - result.Scale // a sum has one digit more than its terms
	return lower.NarrowDecimal(a, integerDigits), lower.NarrowDecimal(b, integerDigits)
}

// formatWithExponent formats x with 15 digits. Unlike format_string, format_number rounds the exact value of a double, and not its
// shortest digits.
func formatWithExponent(x sql.Expr) sql.Expr {
	return sql.Call("format_number", x, sql.Text("0."+strings.Repeat("#", value.DoubleDigits-1)+"E000"))
}

// formatSignificantDigits formats an integral double as a bigint, because Java rounds such a double wrongly near a tie.
func formatSignificantDigits(double sql.Expr) sql.Expr {
	whole := &sql.Cast{X: double, To: value.BigIntType, Try: true}
	return sql.If(sql.OpEq.Of(double, whole), formatWithExponent(whole), formatWithExponent(double))
}

func parseDecimal(text sql.Expr, scale int) lower.Arg {
	t := value.DecimalType(value.MaxDigits, scale)
	return lower.NewComputedArg(&sql.Cast{X: text, To: t, Try: true}, t)
}

func convertDoubleToDecimal(double sql.Expr, scale int) sql.Expr {
	return parseDecimal(formatSignificantDigits(double), scale).SQL
}

func formatTrimmedNumber(x lower.Arg) sql.Expr {
	return sql.Call("format_number", x.SQL, sql.Text("0."+strings.Repeat("#", x.Type.Scale)))
}

// formatFixedDouble needs two decimal types, because none has both 15 integer digits and a scale of 30.
func formatFixedDouble(double sql.Expr) sql.Expr {
	at := func(scale int) sql.Expr { return formatTrimmedNumber(parseDecimal(formatWithExponent(double), scale)) }
	return sql.If(sql.OpLt.Of(sql.Call("ABS", double), sql.Int(1)), at(value.DoubleDigits-fn.MinPositionalExponent), at(value.DoubleDigits))
}

func formatScientificDouble(double sql.Expr) sql.Expr {
	return sql.Call("REPLACE", sql.Call("REPLACE", formatSignificantDigits(double), sql.Text("E-"), sql.Text("e-")), sql.Text("E"), sql.Text("e+"))
}

func roundExact(x, places lower.Arg, direction fn.Rounding) sql.Expr {
	switch {
	case !places.Constant:
		return lower.RoundToVariableScale(x, places, func(places lower.Arg) sql.Expr { return roundExact(x, places, direction) })
	case direction == fn.TowardZero:
		return sql.If(sql.OpLt.Of(x.SQL, sql.Int(0)), sql.Call("CEIL", x.SQL, places.SQL), sql.Call("FLOOR", x.SQL, places.SQL))
	case x.Type.IsIntegral(): // an integer would overflow
		return sql.Call("ROUND", lower.WidenForCarry(x), places.SQL)
	}
	return sql.Call("ROUND", x.SQL, places.SQL)
}

// lowerCeilOrFloor skips a large double, which the engine would convert to a bigint.
func lowerCeilOrFloor(name string, x lower.Arg, _ value.Type) sql.Expr {
	if x.Type.Kind != value.Double {
		return sql.Call(name, x.SQL)
	}
	return sql.If(sql.OpLt.Of(sql.Call("ABS", x.SQL), lower.NewNumeral("1e18")), sql.Call(name, x.SQL), x.SQL)
}

// castNumber rounds before a cast to an integer, which truncates.
func castNumber(x lower.Arg, to value.Type, checked bool) sql.Expr {
	switch {
	case !to.IsInteger() || x.Type.IsIntegral():
	case x.Type.IsBounded():
		x.SQL = sql.Call("ROUND", x.SQL)
	default:
		x.SQL = &sql.Cast{X: x.SQL, To: value.DecimalType(value.MaxDigits, 0), Try: true}
	}
	return &sql.Cast{X: x.SQL, To: to, Try: checked}
}

// lowerTruncatedQuotient makes the division exact. The engine guarantees only a scale of six, so for more it divides the digits as
// integers.
func lowerTruncatedQuotient(a, b lower.Arg, result value.Type) sql.Expr {
	scale := max(a.Type.Scale, b.Type.Scale+result.Scale)
	if scale <= lower.MinPreservedScale {
		return sql.CastTo(sql.OpDivide.Of(lower.SubtractRemainder(a.SQL, b.SQL, result.Scale), b.SQL), result)
	}
	whole := value.DecimalType(value.MaxDigits, 0)
	dividend, divisor := shiftDecimalPoint(a.SQL, scale, whole), shiftDecimalPoint(b.SQL, scale-result.Scale, whole)
	return shiftDecimalPoint(sql.OpDivide.Of(lower.SubtractRemainder(dividend, divisor, 0), divisor), -result.Scale, result)
}

// shiftDecimalPoint multiplies x by a power of ten. It converts through a string, because a product could lose scale.
func shiftDecimalPoint(x sql.Expr, places int, to value.Type) sql.Expr {
	if places != 0 {
		x = sql.OpConcat.Of(sql.CastTo(x, value.AnyString), sql.Text("E"+strconv.Itoa(places)))
	}
	return sql.CastTo(x, to)
}

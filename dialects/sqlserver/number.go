package sqlserver

import (
	"strings"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

func newNumbers() lower.Numbers {
	return lower.Numbers{
		FunctionGroup: lower.FunctionGroup{
			Overrides: lower.AddHyperbolics(lower.Funcs{
				fn.IsNumber: lower.NewIsNumberLowering(isNumericString),
				fn.Rand:     lower.NewRandLowering(sql.Call("RAND", sql.Call("CHECKSUM", sql.Call("NEWID")))),
			}),
			Raising: newRaisingNumberFuncs(),
			Refused: map[*fn.Function]string{fn.ConvertBase: "the engine cannot iterate over the digits of a string in an expression"},
		},
		Operands: castOperandsLosslessly,
		Digits:   convertDoubleToDecimal,
		Round:    roundExact,
		Quotient: sql.OpDivide,
		Fit:      castNumber,
		Prefix:   extractNumberPrefix,
		ReadDouble: func(c *lower.Call, prefix sql.Expr, form lower.Notation) sql.Expr {
			return &sql.Cast{X: prefix, To: value.DoubleType, Try: !mayRaiseConversionError(c, form)}
		},
		Trimmed: func(x lower.Arg) sql.Expr {
			zero, space := sql.Text("0"), sql.Text(" ")
			digits := sql.Call("REPLACE", sql.Call("RTRIM", sql.Call("REPLACE", lower.FormatWithScale(x), zero, space)), space, zero)
			return sql.Call("REPLACE", sql.Call("REPLACE", sql.OpAdd.Of(digits, sql.Text("|")), sql.Text(".|"), sql.Text("")), sql.Text("|"), sql.Text(""))
		},
		Positional: formatDouble("0." + strings.Repeat("#", value.DoubleDigits-fn.MinPositionalExponent)),
		Scientific: formatDouble("0." + strings.Repeat("#", value.DoubleDigits-1) + "e+000"),
		Ln:         "LOG",
	}
}

// formatDouble relies on .NET's custom formats, which show 15 digits of a double.
func formatDouble(format string) func(sql.Expr) sql.Expr {
	return func(double sql.Expr) sql.Expr { return sql.Call("FORMAT", double, sql.Text(format), sql.Text("en-US")) }
}

// castOperandsLosslessly keeps the engine from reducing the scale of a result in favor of integer digits. The precision that it infers
// for an operand may be far above the proven one: that of any SUM is 38.
func castOperandsLosslessly(c *lower.Call, op sql.Operator, a, b lower.Arg) (left, right sql.Expr) {
	result := c.Type
	if op == sql.OpMultiply {
		return lower.NarrowFactors(a, b, result)
	}
	addend := func(x lower.Arg) sql.Expr {
		if x.Type.Scale == result.Scale || x.Type.IsInteger() && value.BigIntType.Precision+result.Scale <= value.MaxDigits {
			return x.SQL
		}
		return lower.NarrowDecimal(x, result.IntegerDigits())
	}
	return addend(a), addend(b)
}

func convertDoubleToDecimal(double sql.Expr, scale int) sql.Expr {
	return roundToDoubleDigits(&sql.Cast{X: double, To: value.DecimalType(value.MaxDigits, scale), Try: true}, double)
}

// roundToDoubleDigits rounds exact, a cast of double that has kept 17 digits, to 15.
func roundToDoubleDigits(exact, double sql.Expr) sql.Expr {
	return sql.Call("ROUND", exact, computeScale(double, value.DoubleDigits, lower.NewNumeral("1e-40")))
}

// computeScale returns the scale at which a double has the given significant digits. tiny keeps the logarithm from failing on 0.
func computeScale(double sql.Expr, digits int64, tiny sql.Expr) sql.Expr {
	exponent := sql.Call("FLOOR", sql.Call("LOG10", sql.OpAdd.Of(sql.Call("ABS", double), tiny)))
	return sql.OpSubtract.Of(sql.Int(digits-1), exponent)
}

// roundExact casts around ROUND, whose result has the precision and the scale of its argument.
func roundExact(x, places lower.Arg, direction fn.Rounding) sql.Expr {
	rounded := sql.Call("ROUND", lower.WidenForCarry(x), places.SQL)
	if direction == fn.TowardZero {
		rounded = sql.Call("ROUND", x.SQL, places.SQL, sql.Int(1))
	}
	if !places.Constant {
		return rounded
	}
	scale := min(max(int(places.Value.Float()), 0), x.Type.Scale)
	result := value.DecimalType(min(x.Type.IntegerDigits()+1+scale, value.MaxDigits), scale)
	if direction == fn.HalfAway && places.Value.Sign() > 0 {
		return sql.CastTo(x.SQL, result)
	}
	return sql.CastTo(rounded, result)
}

// castNumber rounds first, because a cast to an integer truncates.
func castNumber(x lower.Arg, to value.Type, checked bool) sql.Expr {
	switch {
	case !to.IsInteger() || x.Type.IsIntegral():
	case x.Type.IsBounded():
		x.SQL = sql.Call("ROUND", lower.WidenForCarry(x), sql.Int(0))
	default: // ROUND would convert a string to a float
		x.SQL = &sql.Cast{X: x.SQL, To: value.DecimalType(value.MaxDigits, 0), Try: checked}
	}
	return &sql.Cast{X: x.SQL, To: to, Try: checked}
}

package lower

import (
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

func init() {
	registerNumbers(Funcs{
		fn.Round: func(c *Call) sql.Expr { return c.lowerRounding(fn.HalfAway) },
		fn.Trunc: func(c *Call) sql.Expr { return c.lowerRounding(fn.TowardZero) },
		fn.Ceil:  func(c *Call) sql.Expr { return c.lowerCeilOrFloor("CEILING") },
		fn.Floor: func(c *Call) sql.Expr { return c.lowerCeilOrFloor("FLOOR") },
	})
}

// convertDoubleToDecimal converts a double to a decimal with every digit that affects rounding to fractionDigits, within the maximum
// precision.
func (c *Call) convertDoubleToDecimal(double sql.Expr, integerDigits, fractionDigits int) Arg {
	scale := ComputeDigitsScale(integerDigits, fractionDigits)
	t := value.DecimalType(value.MaxDigits, scale)
	if c.ExactAnyDecimal {
		t = value.AnyDecimal
	}
	return NewComputedArg(sql.ShareAs("decimal", c.Numbers.Digits(double, scale)), t)
}

// ComputeDigitsScale returns the scale that keeps every digit of a double that affects rounding to fractionDigits, and leaves
// integerDigits within the maximum precision.
func ComputeDigitsScale(integerDigits, fractionDigits int) int {
	return max(min(fractionDigits+value.DoubleDigits, value.MaxDigits-integerDigits), 0)
}

// buildRoundingScale converts precision to an integer clamped to ±fn.MaxRoundingScale.
func (c *Call) buildRoundingScale(x, precision Arg) Arg {
	if precision.Constant && !precision.Value.IsNull() {
		return NewConstantArg(value.Int(int64(fn.GetRoundingScale(precision.Value))))
	}
	fractionDigits := c.Apply(fn.Round, precision, NewConstantArg(value.Int(0))).SQL
	lowerBound, upperBound := sql.Int(-fn.MaxRoundingScale), sql.Int(fn.MaxRoundingScale)
	if x.Type.IsBounded() { // an engine could add zeros, which would show in text
		upperBound = sql.Int(int64(x.Type.Scale))
	}
	fractionDigits = sql.If(sql.OpLt.Of(fractionDigits, lowerBound), lowerBound, sql.If(sql.OpGt.Of(fractionDigits, upperBound), upperBound, fractionDigits))
	return NewComputedArg(sql.ShareAs("scale", sql.CastTo(fractionDigits, value.IntegerType)), value.IntegerType)
}

func (c *Call) lowerRounding(direction fn.Rounding) sql.Expr {
	x, fractionDigits := c.Args[0], c.buildRoundingScale(c.Args[0], c.Args[1])
	switch {
	case x.Type.Kind == value.Double:
		return c.roundDouble(x.SQL, fractionDigits, direction)
	case x.Type.IsBounded() && fractionDigits.Constant && int(fractionDigits.Value.Float()) >= x.Type.Scale:
		if x.Type.Kind < c.Type.Kind { // the precision was folded after the call was typed
			return c.promoteOperand(x)
		}
		return x.SQL
	case c.Type.IsInteger():
		return sql.CastTo(c.Numbers.Round(x, fractionDigits, direction), c.Type)
	}
	return c.Numbers.Round(x, fractionDigits, direction)
}

func (c *Call) roundDouble(x sql.Expr, fractionDigits Arg, direction fn.Rounding) sql.Expr {
	if scale := int(fractionDigits.Value.Float()); fractionDigits.Constant && c.usesRoundingHelper(scale) {
		return c.roundDoubleByHelper(x, scale, direction)
	}
	return c.roundDoubleDigits(x, fractionDigits, direction)
}

// roundDoubleDigits rounds the first 15 digits of x.
func (c *Call) roundDoubleDigits(x sql.Expr, fractionDigits Arg, direction fn.Rounding) sql.Expr {
	round := func(x sql.Expr, fractionDigits Arg) sql.Expr {
		return sql.CastTo(c.Numbers.Round(c.convertDoubleToDecimal(x, 1, int(fractionDigits.Value.Float())), fractionDigits, direction), value.DoubleType)
	}
	// A double that overflows the decimal has no significant digit at that scale.
	switch n := int(fractionDigits.Value.Float()); {
	case c.ExactAnyDecimal:
		return round(x, fractionDigits)
	case fractionDigits.Constant && n >= -value.DoubleDigits && n < value.MaxDigits-value.DoubleDigits:
		return sql.Call("COALESCE", round(x, fractionDigits), x)
	}
	unit := sql.ShareAs("unit", sql.Call("POWER", castToDouble(NewConstantArg(value.Int(10))), fractionDigits.SQL))
	moderate := x
	if c.Numbers.OverflowRaises {
		moderate = sql.If(sql.OpLt.Of(buildAbs(x), NewNumeral("1e200")), x, nil)
	}
	scaled := sql.OpDivide.Of(round(sql.ShareAs("scaled", sql.OpMultiply.Of(moderate, unit)), NewConstantArg(value.Int(0))), unit)
	return sql.Call("COALESCE", scaled, sql.If(sql.IsNotNull(fractionDigits.SQL), x, nil))
}

func (c *Call) lowerCeilOrFloor(name string) sql.Expr {
	switch x := c.Args[0]; {
	case x.Type.IsIntegral():
		return x.SQL
	case x.Type.Kind != value.Double:
		return c.buildCeilOrFloor(name, x)
	case c.usesRoundingHelper(0):
		return c.callRoundingHelper(name, x.SQL, 0, func(c *Call, _ sql.Expr) sql.Expr { return c.roundDigitsToInteger(name, c.Args[0]) })
	default:
		return c.roundDigitsToInteger(name, x)
	}
}

func (c *Call) buildCeilOrFloor(name string, x Arg) sql.Expr {
	if c.Numbers.RoundToInteger != nil {
		return c.Numbers.RoundToInteger(name, x, c.Type)
	}
	return sql.Call(name, x.SQL)
}

// roundDigitsToInteger applies CEILING or FLOOR to the first 15 digits of the double x.
func (c *Call) roundDigitsToInteger(name string, x Arg) sql.Expr {
	digits := c.convertDoubleToDecimal(x.SQL, 1, 0).SQL
	if c.ExactAnyDecimal {
		return sql.CastTo(sql.Call(name, digits), value.DoubleType)
	}
	// Floating-point error cannot affect a double that underflows or overflows the decimal.
	return sql.Call("COALESCE", sql.CastTo(sql.Call(name, sql.Call("NULLIF", digits, sql.Int(0))), value.DoubleType), c.buildCeilOrFloor(name, x))
}

// WidenForCarry casts a bounded number to a decimal with one more integer digit.
func WidenForCarry(x Arg) sql.Expr {
	if x.Type.Kind == value.Decimal && x.Type.Precision == value.MaxDigits && x.Type.Scale > 0 {
		return x.SQL
	}
	return sql.CastTo(x.SQL, value.DecimalType(min(x.Type.Precision+1, value.MaxDigits), x.Type.Scale))
}

// RoundToVariableScale rounds to a non-constant scale, for an engine that rounds a decimal only to a constant one.
func RoundToVariableScale(x, fractionDigits Arg, round func(fractionDigits Arg) sql.Expr) sql.Expr {
	choice := &sql.Case{Operand: sql.Call("LEAST", fractionDigits.SQL, sql.Int(int64(x.Type.Scale))), Else: sql.Int(0)}
	// Without a common type, unifying the branches would reduce their scale.
	common := value.DecimalType(min(x.Type.Precision+1, value.MaxDigits), x.Type.Scale)
	for n := x.Type.Scale; n >= -x.Type.IntegerDigits(); n-- {
		choice.Whens = append(choice.Whens, sql.When{Cond: sql.Int(int64(n)), Then: sql.CastTo(round(NewConstantArg(value.Int(int64(n)))), common)})
	}
	return sql.If(sql.And(sql.IsNotNull(x.SQL), sql.IsNotNull(fractionDigits.SQL)), choice, nil)
}

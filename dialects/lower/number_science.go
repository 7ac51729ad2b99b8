package lower

import (
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

func init() {
	native := func(c *Call) sql.Expr { return sql.Call(c.Fn.Name, castToDouble(c.Args[0])) }
	hyperbolic := func(c *Call) sql.Expr { return sql.Call(c.Fn.Name, guardHyperbolicArgument(c)) }
	registerNumbers(Funcs{
		fn.Sin: native, fn.Cos: native, fn.Tan: native, fn.Tanh: native, fn.Sinh: hyperbolic, fn.Cosh: hyperbolic,
		fn.Sqrt: func(c *Call) sql.Expr { return sql.Call("SQRT", c.guardDomain(c.Args[0], sql.OpGe, 0)) },
		fn.Ln:   func(c *Call) sql.Expr { return sql.Call(c.Numbers.Ln, c.guardDomain(c.Args[0], sql.OpGt, 0)) },
		fn.Log: func(c *Call) sql.Expr {
			return sql.OpDivide.Of(c.Apply(fn.Ln, c.Args[1]).SQL, c.guardDivisor(c.Apply(fn.Ln, c.Args[0]).SQL))
		},
		fn.Exp: func(c *Call) sql.Expr {
			x := c.Args[0]
			return sql.If(sql.OpLt.Of(x.SQL, sql.Int(fn.MinExponent)), sql.Int(0), sql.Call("EXP", c.guardDomain(x, sql.OpLe, fn.MaxExponent)))
		},
		fn.Power:        lowerPower,
		fn.Rand:         NewRandLowering(sql.Call("RANDOM")),
		fn.FutureValue:  newAnnuityLowering(fn.ComputeFutureValue[Arg]),
		fn.PresentValue: newAnnuityLowering(fn.ComputePresentValue[Arg]),
		fn.Payment:      newAnnuityLowering(fn.ComputePayment[Arg]),
		fn.Periods:      newAnnuityLowering(fn.ComputePeriods[Arg]),
	})
}

// guardDomain is x as a double, or NULL unless it stands in op to the bound.
func (c *Call) guardDomain(x Arg, op sql.Operator, bound int64) sql.Expr {
	if !c.CanFail {
		return castToDouble(x)
	}
	return sql.If(op.Of(x.SQL, sql.Int(bound)), castToDouble(x), nil)
}

// guardHyperbolicArgument is the argument of SINH or COSH as a double, or NULL if the result would overflow.
func guardHyperbolicArgument(c *Call) sql.Expr {
	x := castToDouble(c.Args[0])
	if c.CanFail {
		x = sql.If(sql.OpLe.Of(buildAbs(x), sql.Int(fn.MaxExponent)), x, nil)
	}
	return sql.ShareAs("in_range", x)
}

// NewRandLowering lowers RAND through an expression that differs from row to row.
func NewRandLowering(random sql.Expr) Func {
	return func(c *Call) sql.Expr {
		if len(c.Args) > 0 {
			return c.Refuse("a seed asks for PowerCenter's own sequence of numbers; leave the seed out")
		}
		return random
	}
}

func lowerPower(c *Call) sql.Expr {
	base, exponent := sql.ShareAs("double", castToDouble(c.Args[0])), castToDouble(c.Args[1])
	zero := sql.Int(0)
	if positive := c.Args[0].Constant && c.Args[0].Value.Sign() > 0; !positive && !c.Args[1].Type.IsIntegral() {
		exponent = sql.If(sql.OpLt.Of(base, zero), castToDouble(c.Apply(fn.Round, c.Args[1], NewConstantArg(value.Int(0)))), exponent)
	}
	exponent = sql.ShareAs("exponent", exponent)
	power := sql.Call("POWER", base, exponent)
	if !c.CanFail {
		return power
	}
	factor := exponent
	if c.Numbers.OverflowRaises && !c.Args[1].Type.IsBounded() {
		factor = sql.Call("LEAST", sql.Call("GREATEST", exponent, NewNumeral("-1e300")), NewNumeral("1e300"))
	}
	size := sql.ShareAs("magnitude", sql.OpMultiply.Of(factor, sql.Call(c.Numbers.Ln, sql.Call("NULLIF", buildAbs(base), zero))))
	finite := sql.OpOr.Of(sql.OpLe.Of(size, sql.Int(fn.MaxExponent)), sql.And(sql.OpEq.Of(base, zero), sql.OpGe.Of(exponent, zero)))
	return sql.If(sql.OpLt.Of(size, sql.Int(fn.MinExponent)), zero, sql.If(finite, power, nil))
}

func newAnnuityLowering(formula fn.Formula[Arg]) Func {
	return func(c *Call) sql.Expr {
		doubles := make([]Arg, len(c.Args))
		for i, arg := range c.Args {
			doubles[i] = NewComputedArg(sql.ShareAs("double", castToDouble(arg)), value.DoubleType)
			if arg.Constant && !arg.Value.IsNull() {
				doubles[i] = NewConstantArg(value.Float(arg.Value.Float()))
			}
		}
		ifZero := func(x, then, otherwise Arg) Arg {
			return NewComputedArg(sql.Share(sql.If(sql.OpEq.Of(x.SQL, sql.Int(0)), then.SQL, otherwise.SQL)), value.DoubleType)
		}
		return formula(fn.Algebra[Arg]{Apply: c.Apply, IfZero: ifZero, One: NewConstantArg(value.Int(1))}, doubles).SQL
	}
}

// AddHyperbolics adds SINH, COSH and TANH, through EXP, to the overrides of an engine that lacks them.
func AddHyperbolics(overrides Funcs) Funcs {
	overrides[fn.Sinh] = wrapNumericLowering(func(c *Call) sql.Expr { return buildSinh(guardHyperbolicArgument(c)) })
	overrides[fn.Cosh] = wrapNumericLowering(func(c *Call) sql.Expr { return buildExponentialMean(sql.OpAdd, guardHyperbolicArgument(c)) })
	overrides[fn.Tanh] = wrapNumericLowering(lowerTanh)
	return overrides
}

func buildExponentialMean(op sql.Operator, x sql.Expr) sql.Expr {
	return sql.OpDivide.Of(op.Of(sql.Call("EXP", x), sql.Call("EXP", &sql.Negative{X: x})), sql.Int(2))
}

// buildSinh takes the series near 0, where the exponentials cancel.
func buildSinh(x sql.Expr) sql.Expr {
	series := sql.OpAdd.Of(x, sql.OpDivide.Of(sql.OpMultiply.Of(x, x, x), sql.Int(6)))
	return sql.If(sql.OpLt.Of(sql.Call("ABS", x), NewNumeral("1e-3")), series, buildExponentialMean(sql.OpSubtract, x))
}

func lowerTanh(c *Call) sql.Expr {
	const saturated = 20 // from here on the result is 1 to every digit
	x := sql.ShareAs("double", castToDouble(c.Args[0]))
	quotient := sql.OpDivide.Of(buildSinh(x), buildExponentialMean(sql.OpAdd, x))
	return sql.If(sql.OpGt.Of(sql.Call("ABS", x), sql.Int(saturated)), sql.Call("SIGN", x), quotient)
}

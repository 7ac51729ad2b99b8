package fn

import (
	"math"

	"github.com/cockroachdb/apd/v3"

	"mapsql/internal/value"
)

// The arithmetic operators, and MOD.
var (
	Add = defineFunction(Function{
		Name: "+", Params: newNumberParams("left", "right"), Type: inferAdditionType,
		Facts: deriveSumFacts, Eval: evalAdd, Assumptions: arithmeticRules,
	})
	Subtract = defineFunction(Function{
		Name: "-", Params: newNumberParams("left", "right"), Type: inferAdditionType,
		Facts: deriveDifferenceFacts, Eval: evalSubtract, Assumptions: arithmeticRules,
	})
	Negate   = defineFunction(Function{Name: "-", Variant: "one number", Params: newNumberParams("value"), Type: inferNegationType, Facts: deriveNegationFacts, Eval: evalNegate})
	Multiply = defineFunction(Function{
		Name: "*", Params: newNumberParams("left", "right"), Type: inferMultiplicationType, Failure: findMultiplicationFailure, Eval: evalMultiply,
		Facts: deriveProductFacts, Assumptions: arithmeticRules,
	})
	Divide = defineFunction(Function{
		Name: "/", Params: newNumberParams("dividend", "divisor"), Type: inferDivisionType, Failure: findDivisionFailure, Eval: evalDivide,
		Facts: deriveQuotientFacts, Assumptions: arithmeticRules,
	})
	Remainder = defineRemainder("%")
	Mod       = defineRemainder("MOD")
)

func inferAdditionType(callSite CallSite) (value.Type, error) {
	a, b := callSite.Args[0].operandType(), callSite.Args[1].operandType()
	kind := max(a.Kind, b.Kind)
	if !a.IsBounded() || !b.IsBounded() {
		return value.Type{Kind: kind}, nil
	}
	integerDigitCount, scale := max(a.IntegerDigits(), b.IntegerDigits())+1, max(a.Scale, b.Scale)
	if integerDigitCount+scale > value.MaxDigits && scale > maxScale {
		return value.AnyDecimal, nil
	}
	return newExactType(kind, integerDigitCount, scale), nil
}

func evalAdd(env Env, args []value.Value) (value.Value, error) {
	return addNumbers(env.Result, args[0], args[1])
}

func evalSubtract(env Env, args []value.Value) (value.Value, error) {
	return addNumbers(env.Result, args[0], negateValue(args[1]))
}

func addNumbers(result value.Type, a, b value.Value) (value.Value, error) {
	if result.Kind == value.Double {
		return checkFinite(a.Float() + b.Float())
	}
	if x, y, scale, ok := alignInt64Scales(a, b); ok && (x+y > x) == (y > 0) {
		return value.Scaled(x+y, scale), nil
	}
	x, y, scale := alignBigScales(a, b)
	return newExactValue(x.Add(x, y), scale), nil
}

// inferNegationType widens a full integer kind, whose least value has no opposite.
func inferNegationType(callSite CallSite) (value.Type, error) {
	t := callSite.Args[0].operandType()
	if !t.IsBounded() {
		return t, nil
	}
	return newExactType(t.Kind, t.IntegerDigits(), t.Scale), nil
}

func evalNegate(_ Env, args []value.Value) (value.Value, error) { return negateValue(args[0]), nil }

func negateValue(v value.Value) value.Value {
	if v.Kind() == value.Double {
		return value.Float(0 - v.Float())
	}
	if digits, scale, small := v.Scaled(); small && digits != math.MinInt64 {
		return value.Scaled(-digits, scale)
	}
	digits, scale := getCoefficient(v)
	return newExactValue(digits.Neg(digits), scale)
}

func inferMultiplicationType(callSite CallSite) (value.Type, error) {
	return inferProductType(callSite.Args[0].operandType(), callSite.Args[1].operandType()), nil
}

func inferProductType(a, b value.Type) value.Type {
	kind := max(a.Kind, b.Kind)
	if !a.IsBounded() || !b.IsBounded() || a.Scale+b.Scale > maxScale {
		return value.Type{Kind: kind}
	}
	integerDigitCount := a.IntegerDigits() + b.IntegerDigits()
	if kind <= value.Integer && integerDigitCount > integerDigits[value.BigInt] {
		return value.BigIntType // two 32-bit factors
	}
	return newExactType(kind, integerDigitCount, a.Scale+b.Scale)
}

// findMultiplicationFailure reports overflow only for a product of two doubles: a bounded factor overflows no realistic value.
func findMultiplicationFailure(callSite CallSite, result value.Type) string {
	bounded := min(callSite.Args[0].getMaxMagnitude(), callSite.Args[1].getMaxMagnitude()) < math.Pow10(value.MaxDigits+1)
	return reportFailureUnless(result.Kind != value.Double || bounded, errOverflow.Error())
}

func evalMultiply(env Env, args []value.Value) (value.Value, error) {
	if env.Result.Kind == value.Double {
		return checkFinite(args[0].Float() * args[1].Float())
	}
	a, aScale, aSmall := args[0].Scaled()
	b, bScale, bSmall := args[1].Scaled()
	if product, fits := multiplyInt64(a, b); fits && aSmall && bSmall {
		return value.Scaled(product, aScale+bScale), nil
	}
	x, xScale := getCoefficient(args[0])
	y, yScale := getCoefficient(args[1])
	return newExactValue(x.Mul(x, y), xScale+yScale), nil
}

// ComputeReciprocal returns 1 / divisor if divisor is an exact constant and the result terminates within maxScale digits.
func ComputeReciprocal(divisor Arg) (value.Value, bool) {
	if !divisor.Constant || !divisor.Type.IsExact() || divisor.Value.Sign() == 0 {
		return value.Null, false
	}
	one, by, _ := alignBigScales(value.Int(1), divisor.Value)
	for fractionDigits := range maxScale + 1 {
		if quotient, rest := new(apd.BigInt).QuoRem(one, by, new(apd.BigInt)); rest.Sign() == 0 {
			return newExactValue(quotient, fractionDigits), true
		}
		one.Mul(one, computeBigPowerOfTen(1))
	}
	return value.Null, false
}

func inferDivisionType(callSite CallSite) (value.Type, error) {
	a, b := callSite.Args[0].operandType(), callSite.Args[1].operandType()
	if reciprocal, ends := ComputeReciprocal(callSite.Args[1]); ends {
		if product := inferProductType(a, reciprocal.Type()); product.IsBounded() {
			return product, nil
		}
	}
	if callSite.Settings.HighPrecision && a.IsExact() && b.IsExact() {
		return value.AnyDecimal, nil
	}
	return value.DoubleType, nil
}

// CanQuotientOverflow reports whether neither operand of a division of doubles has a bound.
func CanQuotientOverflow(dividend, divisor Arg) bool {
	return math.IsInf(min(dividend.getMaxMagnitude(), divisor.getMaxMagnitude()), 1) && divisor.Type.Kind == value.Double
}

func findDivisionFailure(callSite CallSite, result value.Type) string {
	if result.Kind == value.Double && CanQuotientOverflow(callSite.Args[0], callSite.Args[1]) {
		return zeroOrOverflow
	}
	return findZeroDivisorFailure(callSite.Args[1])
}

func findZeroDivisorFailure(divisor Arg) string {
	return reportFailureUnless(divisor.Constant && (divisor.Value.IsNull() || divisor.Value.Sign() != 0) || !divisor.Facts.MayBeFalse(), errZeroDivide.Error())
}

func evalDivide(env Env, args []value.Value) (value.Value, error) {
	switch {
	case args[1].Sign() == 0:
		return value.Null, errZeroDivide
	case env.Result.Kind == value.Double:
		return checkFinite(args[0].Float() / args[1].Float())
	}
	fractionDigits := HighPrecisionDigits
	if env.Result.IsBounded() {
		fractionDigits = env.Result.Scale
	}
	x, y, _ := alignBigScales(args[0], args[1])
	return newExactValue(HalfAway.divide(x.Mul(x, computeBigPowerOfTen(fractionDigits)), y), fractionDigits), nil
}

// RemainderOperand is the type to which operands are rounded when the remainder is a double.
var RemainderOperand = value.DecimalType(value.MaxDigits, maxScale)

func defineRemainder(name string) *Function {
	return defineFunction(Function{
		Name: name, Params: newNumberParams("dividend", "divisor"), Type: inferRemainderType, Eval: evalRemainder, Assumptions: remainderRules,
		Facts: deriveRemainderFacts,
		Failure: func(callSite CallSite, result value.Type) string {
			if result.Kind == value.Double {
				return zeroOrOverflow
			}
			return findZeroDivisorFailure(callSite.Args[1])
		},
	})
}

func inferRemainderType(callSite CallSite) (value.Type, error) {
	a, b := callSite.Args[0].operandType(), callSite.Args[1].operandType()
	if !a.IsBounded() || !b.IsBounded() {
		return value.DoubleType, nil
	}
	scale := max(a.Scale, b.Scale)
	return value.Type{Kind: max(a.Kind, b.Kind, value.Integer), Precision: max(1, min(a.IntegerDigits(), b.IntegerDigits())+scale), Scale: scale}, nil
}

func evalRemainder(env Env, args []value.Value) (value.Value, error) {
	if env.Result.Kind != value.Double {
		return computeExactRemainder(args[0], args[1])
	}
	a, err := fitDecimal(args[0], RemainderOperand)
	if err != nil {
		return value.Null, err
	}
	b, err := fitDecimal(args[1], RemainderOperand)
	if err != nil {
		return value.Null, err
	}
	rest, err := computeExactRemainder(a, b)
	if err != nil {
		return value.Null, err
	}
	return value.Float(rest.Float()), nil
}

func computeExactRemainder(a, b value.Value) (value.Value, error) {
	if b.Sign() == 0 {
		return value.Null, errZeroDivide
	}
	if x, y, scale, ok := alignInt64Scales(a, b); ok {
		return value.Scaled(x%y, scale), nil
	}
	x, y, scale := alignBigScales(a, b)
	return newExactValue(x.Rem(x, y), scale), nil
}

package fn

import (
	"math"
	"strconv"
	"strings"

	"mapsql/internal/value"
)

var numberOrText = Param{Name: "value", Accepts: Number | Text}

// The conversions to numbers. A string converts to its numeric prefix, or 0.
var (
	ToSmallInt = defineToInteger(Function{Name: "TO_SMALLINT", Internal: true}, value.SmallIntType)
	ToInteger  = defineToInteger(Function{Name: "TO_INTEGER", SlowOnText: true}, value.IntegerType)
	ToBigInt   = defineToInteger(Function{Name: "TO_BIGINT", SlowOnText: true}, value.BigIntType)
	ToDecimal  = defineFunction(Function{
		Name: "TO_DECIMAL", SlowOnText: true, Params: []Param{numberOrText, {Name: "scale", Accepts: Number, Optional: true, Constant: true}},
		Assumptions: toDecimalRules, Facts: deriveConversionFacts,
		Type: inferToDecimalType, Failure: newDecimalFailureRule(HighPrecisionDigits), Eval: newDecimalEvaluator(HighPrecisionDigits),
	})
	ToFloat = defineFunction(Function{
		Name: "TO_FLOAT", SlowOnText: true, Params: []Param{numberOrText}, Type: newFixedTypeRule(value.DoubleType), Failure: findToFloatFailure, Eval: evalToFloat,
		Assumptions: []AssumptionRule{toFloatRule}, Facts: deriveConversionFacts,
	})
	IsNumber = defineFunction(Function{
		Name: "IS_NUMBER", SlowOnText: true, Params: []Param{numberOrText}, Type: newFixedTypeRule(value.BooleanType), Eval: evalIsNumber,
	})

	// ToAnyDecimal(value) is text or a double as an exact number, with the places that it has.
	ToAnyDecimal = defineFunction(Function{
		Name: "TO_ANY_DECIMAL", Internal: true, Params: []Param{numberOrText},
		Type: newFixedTypeRule(value.AnyDecimal), Failure: newDecimalFailureRule(AnyDecimalDigits), Eval: newDecimalEvaluator(AnyDecimalDigits),
	})
	// FitDecimal(value, precision, scale) rounds to scale, and fails on too many integer digits.
	FitDecimal = defineFunction(Function{
		Name: "FIT_DECIMAL", Internal: true, Params: append([]Param{numberOrText}, newConstantNumberParams("precision", "scale")...),
		Type: func(callSite CallSite) (value.Type, error) {
			scale := getIntConstant(callSite.Args[2].Value)
			return inferFittedType(callSite.Args[0], getIntConstant(callSite.Args[1].Value)-scale, scale), nil
		},
		Failure: newDecimalFailureRule(value.MaxDigits), Eval: newDecimalEvaluator(value.MaxDigits), Facts: deriveConversionFacts,
	})
	// Widen(value, kind, precision, scale) converts a number to a wider type.
	Widen = defineFunction(Function{
		Name: "WIDEN", Internal: true, Params: append(newNumberParams("value"), newConstantNumberParams("kind", "precision", "scale")...),
		Facts: deriveConversionFacts,
		Type: func(callSite CallSite) (value.Type, error) {
			part := func(i int) int { return getIntConstant(callSite.Args[i].Value) }
			return value.Type{Kind: value.Kind(part(1)), Precision: part(2), Scale: part(3)}, nil
		},
		Eval: func(env Env, args []value.Value) (value.Value, error) {
			if env.Result.Kind == value.Double {
				return value.Float(args[0].Float()), nil
			}
			return args[0], nil
		},
	})
)

// AnyDecimalDigits is the maximum number of integer digits in ToAnyDecimal, since some engines store its result as a double.
const AnyDecimalDigits = 308

func getIntConstant(v value.Value) int { return int(v.Float()) }

// getMaxIntegerDigits bounds the integer digits of a number or numeric string after rounding to scale.
func (a Arg) getMaxIntegerDigits(scale int) int {
	switch t := a.operandType(); {
	case t.Kind == value.String && t.Precision > 0:
		return t.Precision
	case !t.IsBounded():
		return math.MaxInt32
	case t.Scale > scale:
		return t.IntegerDigits() + 1
	default:
		return t.IntegerDigits()
	}
}

// FitsInteger reports whether every value of the argument, once rounded, is in the range of an integer kind.
func FitsInteger(a Arg, kind value.Kind) bool {
	return a.Type.IsInteger() && a.Type.Kind <= kind || a.getMaxIntegerDigits(0) <= integerDigits[kind]
}

// GetIntegerRange returns the minimum and maximum of an integer kind.
func GetIntegerRange(kind value.Kind) (lowerBound, greatest int64) {
	switch kind {
	case value.SmallInt:
		return math.MinInt16, math.MaxInt16
	case value.BigInt:
		return math.MinInt64, math.MaxInt64
	}
	return math.MinInt32, math.MaxInt32
}

func defineToInteger(f Function, full value.Type) *Function {
	f.Params = []Param{numberOrText, newZeroDefaultParam("flag")}
	f.ReturnsInteger, f.Assumptions, f.Facts = true, toIntegerRules, deriveConversionFacts
	f.Type = func(callSite CallSite) (value.Type, error) {
		return value.Type{Kind: full.Kind, Precision: min(callSite.Args[0].getMaxIntegerDigits(0), full.Precision)}, nil
	}
	f.Failure = func(callSite CallSite, _ value.Type) string {
		inRange := isRangeConvertible(callSite.Args[0], func(v value.Value) (value.Value, error) {
			return f.Eval(Env{}, []value.Value{v, value.Bool(false)})
		})
		return reportFailureUnless(inRange || FitsInteger(callSite.Args[0], full.Kind), "integer overflow")
	}
	lowerBound, greatest := GetIntegerRange(full.Kind)
	f.Eval = func(_ Env, args []value.Value) (value.Value, error) {
		direction := HalfAway
		if args[1].IsTrue() {
			direction = TowardZero
		}
		n, fits := direction.RoundToScale(coerceToNumber(args[0]), 0).Int64()
		if !fits || n < lowerBound || n > greatest {
			return value.Null, errOverflow
		}
		return value.Int(n), nil
	}
	return defineFunction(f)
}

func inferToDecimalType(callSite CallSite) (value.Type, error) {
	from := callSite.Args[0]
	if len(callSite.Args) == 1 {
		if t := from.operandType(); t.IsBounded() {
			return inferFittedType(from, HighPrecisionDigits, t.Scale), nil
		}
		return value.AnyDecimal, nil
	}
	scale, isInteger := callSite.Args[1].Value.Int64()
	if !isInteger || scale < 0 || scale > HighPrecisionDigits {
		return value.Type{}, newArgError(1, "the scale must be a whole number from 0 to %d", HighPrecisionDigits)
	}
	return inferFittedType(from, HighPrecisionDigits, int(scale)), nil
}

func inferFittedType(from Arg, integerDigitCount, scale int) value.Type {
	return newExactType(value.Decimal, min(from.getMaxIntegerDigits(scale), integerDigitCount), scale)
}

// newDecimalFailureRule is the Failure of a conversion that allows limit integer digits in an unbounded result.
func newDecimalFailureRule(limit int) func(CallSite, value.Type) string {
	return func(callSite CallSite, result value.Type) string {
		integerDigitCount := limit
		if result.IsBounded() {
			integerDigitCount = result.IntegerDigits()
		}
		inRange := result.IsBounded() && isRangeConvertible(callSite.Args[0], func(v value.Value) (value.Value, error) { return fitDecimal(v, result) })
		return reportFailureUnless(inRange || callSite.Args[0].getMaxIntegerDigits(result.Scale) <= integerDigitCount, "decimal overflow")
	}
}

func newDecimalEvaluator(limit int) func(Env, []value.Value) (value.Value, error) {
	return func(env Env, args []value.Value) (value.Value, error) {
		v := coerceToNumber(args[0])
		if env.Result.IsBounded() {
			return fitDecimal(v, env.Result)
		}
		if v = value.Exact(v.Decimal()); countIntegerDigits(v) > limit {
			return value.Null, errOverflow
		}
		return v, nil
	}
}

func findToFloatFailure(callSite CallSite, _ value.Type) string {
	t := callSite.Args[0].Type
	return reportFailureUnless(t.Kind != value.String || t.Precision > 0 && t.Precision < len("9e308"), errOverflow.Error())
}

func evalToFloat(_ Env, args []value.Value) (value.Value, error) {
	if args[0].Kind() != value.String {
		return value.Float(args[0].Float()), nil
	}
	mantissa, exponent := scanNumericPrefix(args[0].Text())
	f, _ := strconv.ParseFloat(mantissa+exponent, 64) // gives 0 for no digits, and infinity out of range
	return checkFinite(f)
}

func evalIsNumber(_ Env, args []value.Value) (value.Value, error) {
	return value.Bool(args[0].Kind() != value.String || isNumberText(args[0].Text())), nil
}

func isNumberText(text string) bool {
	mantissa, exponent := scanNumericPrefix(text)
	return mantissa != "" && len(mantissa)+len(exponent) == len(strings.Trim(text, " "))
}

// scanNumericPrefix returns the numeric prefix of text, after leading spaces. Both parts are empty if it has no digit.
func scanNumericPrefix(text string) (mantissa, exponent string) {
	text = strings.TrimLeft(text, " ")
	at := 0
	skip := func(chars string, upperBound int) int {
		start := at
		for at < len(text) && at-start < upperBound && strings.IndexByte(chars, text[at]) >= 0 {
			at++
		}
		return at - start
	}
	digits := func() int { return skip("0123456789", len(text)) }
	skip("+-", 1)
	count := digits()
	if skip(".", 1) > 0 {
		count += digits()
	}
	if count == 0 {
		return "", ""
	}
	mantissa = text[:at]
	if skip("eE", 1) > 0 {
		if skip("+-", 1); digits() > 0 {
			exponent = text[len(mantissa):at]
		}
	}
	return mantissa, exponent
}

// coerceToNumber returns a number unchanged, and for a string its exact numeric prefix, ignoring any exponent.
func coerceToNumber(v value.Value) value.Value {
	if v.Kind() != value.String {
		return v
	}
	mantissa, _ := scanNumericPrefix(v.Text())
	integerPart, fraction, _ := strings.Cut(mantissa, ".")
	if digits, err := strconv.ParseInt(integerPart+fraction, 10, 64); err == nil || mantissa == "" {
		return value.Scaled(digits, len(fraction))
	}
	// Digits this far from the point decide nothing but an overflow, and would cost quadratic time.
	const reach = AnyDecimalDigits + 1
	unsigned := strings.TrimLeft(integerPart, "+-0")
	n, _ := value.ParseExact("0" + unsigned[:min(len(unsigned), reach)] + "." + fraction[:min(len(fraction), reach)])
	if mantissa[0] == '-' {
		return negateValue(n)
	}
	return n
}

package fn

import "mapsql/internal/value"

// The functions that keep a number exact.
var (
	Abs  = defineFunction(Function{Name: "ABS", Params: newNumberParams("value"), Type: inferNegationType, Facts: deriveAbsFacts, Eval: evalAbs})
	Sign = defineFunction(Function{
		Name: "SIGN", Params: newNumberParams("value"), Type: newFixedTypeRule(newExactType(value.Integer, 1, 0)), Eval: evalSign,
		ReturnsInteger: true, Assumptions: []AssumptionRule{inexactRule}, Facts: newFixedFactsRule(signFacts),
	})
	Round = defineRounding(Function{Name: "ROUND", Variant: "number"}, HalfAway, newZeroDefaultParam("precision"))
	Trunc = defineRounding(Function{Name: "TRUNC", Variant: "number"}, TowardZero, newZeroDefaultParam("precision"))
	Ceil  = defineRounding(Function{Name: "CEIL"}, Upward)
	Floor = defineRounding(Function{Name: "FLOOR"}, Downward)
)

var signFacts = value.NewConstantFacts(value.Int(-1), value.Int(0), value.Int(1))

func evalAbs(_ Env, args []value.Value) (value.Value, error) {
	if args[0].Sign() < 0 {
		return negateValue(args[0]), nil
	}
	return args[0], nil
}

func evalSign(_ Env, args []value.Value) (value.Value, error) {
	return value.Int(int64(args[0].Sign())), nil
}

// MaxRoundingScale is the maximum absolute scale to which a number can be rounded.
const MaxRoundingScale = 40

// GetRoundingScale reads the precision argument of ROUND or TRUNC.
func GetRoundingScale(precision value.Value) int {
	return min(max(ConvertToPosition(precision), -MaxRoundingScale), MaxRoundingScale)
}

func defineRounding(f Function, direction Rounding, precision ...Param) *Function {
	f.Params, f.Facts = append(newNumberParams("value"), precision...), deriveRoundingFacts
	if f.Assumptions = []AssumptionRule{inexactRule, roundingRangeRule}; direction == HalfAway {
		f.Assumptions = []AssumptionRule{roundingTieRule, roundingRangeRule}
	}
	f.Type = func(callSite CallSite) (value.Type, error) { return inferRoundingType(callSite, direction), nil }
	f.Eval = func(env Env, args []value.Value) (value.Value, error) {
		fractionDigits := 0
		if len(args) > 1 {
			fractionDigits = GetRoundingScale(args[1])
		}
		rounded := direction.RoundToScale(args[0], fractionDigits)
		if env.Result.Kind == value.Double {
			return value.Float(rounded.Float()), nil
		}
		return rounded, nil
	}
	return defineFunction(f)
}

func inferRoundingType(callSite CallSite, direction Rounding) value.Type {
	t := callSite.Args[0].operandType()
	if !t.IsBounded() {
		return t
	}
	scale := 0
	if len(callSite.Args) > 1 {
		scale = t.Scale
		if _, known := callSite.Args[1].getConstantNumber(); known {
			scale = GetRoundingScale(callSite.Args[1].Value)
		} else {
			t.Scale, t.Precision = t.Scale+1, t.Precision+1 // any digit may be lost
		}
	}
	switch {
	case scale >= t.Scale:
		return t
	case direction == TowardZero:
		return newExactType(t.Kind, t.IntegerDigits(), max(scale, 0))
	}
	return newExactType(t.Kind, t.IntegerDigits()+1, max(scale, 0))
}

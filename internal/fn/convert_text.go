package fn

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"mapsql/internal/value"
)

// The conversions of numbers to text.
var (
	// NumberToChar is TO_CHAR of a number, or of text, which it leaves alone.
	NumberToChar = defineFunction(Function{
		Name: "TO_CHAR", Variant: "number", Params: []Param{numberOrText}, Type: inferNumberToCharType, Eval: evalNumberToChar,
		Assumptions: []AssumptionRule{inexactRule}, Facts: deriveNumberTextFacts,
	})
	// NumberToPort(value, length, places) formats a number for a string port: an exact number keeps all its digits and has at least
	// places fractional digits. It is rounded to fit a non-zero length, and truncated only if that is not enough.
	NumberToPort = defineFunction(Function{
		Name: "NUMBER_TO_TEXT", Internal: true, Params: append(newNumberParams("value"), newConstantNumberParams("length", "places")...),
		Type: inferNumberToPortType, Facts: deriveNumberTextFacts, Eval: evalNumberToPort,
	})
	// PadNumberText(text) takes the result of NumberToChar. If that is shorter than value.DoubleDigits and has no
	// exponent, it gets a decimal point and trailing zeros up to PaddedNumberLength.
	PadNumberText = defineFunction(Function{
		Name: "PAD_NUMBER_TEXT", Internal: true, Params: []Param{textParam}, Eval: newStringEvaluator(padNumberText),
		Type: func(callSite CallSite) (value.Type, error) {
			return newStringType(max(getMaxLength(callSite.Args[0]), PaddedNumberLength)), nil
		},
	})
)

// PaddedNumberLength is the length of a double's digits with a decimal point.
const PaddedNumberLength = value.DoubleDigits + len(".")

func padNumberText(text string) string {
	if len(text) >= value.DoubleDigits || strings.Contains(text, "e") {
		return text
	}
	if !strings.Contains(text, ".") {
		text += "."
	}
	return text + strings.Repeat("0", PaddedNumberLength-len(text))
}

// The sizes between which a double is written without an exponent.
const (
	MinPositionalExponent = -16
	MaxPositionalExponent = value.DoubleDigits - 1
)

// DoubleText is the type of a number written as a double is. The longest is a small negative fraction.
var DoubleText = value.StringType(len("-0") - MinPositionalExponent + value.DoubleDigits)

// InferNumberStringType is the type of the text that shows every digit of a number of type t.
func InferNumberStringType(t value.Type) value.Type {
	switch {
	case t.Kind == value.Double:
		return DoubleText
	case t.Kind == value.Boolean:
		return value.StringType(1)
	case !t.IsBounded():
		return value.AnyString
	case t.Scale == 0:
		return value.StringType(len("-") + t.Precision)
	}
	return value.StringType(len("-.") + max(t.IntegerDigits(), 1) + t.Scale)
}

// inferNumberToCharType also encodes the output format, since an evaluator sees no argument types: with high precision off, DoubleText
// selects the format of a double; with it on, Scale is the minimum number of fractional digits.
func inferNumberToCharType(callSite CallSite) (value.Type, error) {
	t := callSite.Args[0].operandType()
	text := InferNumberStringType(t)
	switch {
	case t.Kind == value.String:
		return t, nil
	case callSite.Settings.HighPrecision:
		text.Scale = t.Scale
	case !t.IsBounded() || t.Precision > value.DoubleDigits && (!t.IsInteger() || callSite.Args[0].Constant):
		return DoubleText, nil
	}
	return text, nil
}

func evalNumberToChar(env Env, args []value.Value) (value.Value, error) {
	v := args[0]
	switch {
	case v.Kind() == value.String:
		return v, nil
	case !env.Settings.HighPrecision && env.Result == DoubleText:
		v = value.Float(v.Float())
	case env.Result == value.AnyString:
		v = HalfAway.RoundToScale(v, HighPrecisionDigits-max(countIntegerDigits(v), 0))
	}
	return value.Text(formatNumber(v, env.Result.Scale)), nil
}

func inferNumberToPortType(callSite CallSite) (value.Type, error) {
	number := callSite.Args[0].operandType()
	if scale := getIntConstant(callSite.Args[2].Value); number.IsBounded() && scale > number.Scale {
		number = value.DecimalType(number.IntegerDigits()+scale, scale)
	}
	text, length := InferNumberStringType(number), getIntConstant(callSite.Args[1].Value)
	if length > 0 && (text.Precision == 0 || text.Precision > length) {
		text.Precision = length
	}
	return text, nil
}

func evalNumberToPort(_ Env, args []value.Value) (value.Value, error) {
	v, length := args[0], getIntConstant(args[1])
	text := formatNumber(v, getIntConstant(args[2]))
	if length == 0 || len(text) <= length {
		return value.Text(text), nil
	}
	if point := strings.IndexByte(text, '.'); point >= 0 {
		rounded := HalfAway.RoundToScale(v, min(max(length-point-1, 0), MaxRoundingScale))
		if v.Kind() == value.Double {
			rounded = value.Float(rounded.Float())
		}
		text = formatNumber(rounded, 0)
	}
	return value.Text(text[:min(len(text), length)]), nil
}

// formatNumber formats a double with 15 digits, and an exact number with all digits, padded to fractionDigits.
func formatNumber(v value.Value, fractionDigits int) string {
	if v.Kind() == value.Double {
		mantissa, power, _ := strings.Cut(strconv.FormatFloat(v.Float(), 'e', value.DoubleDigits-1, 64), "e")
		if exponent, _ := strconv.Atoi(power); exponent < MinPositionalExponent || exponent > MaxPositionalExponent {
			return fmt.Sprintf("%se%+04d", strings.TrimSuffix(strings.TrimRight(mantissa, "0"), "."), exponent)
		}
		v = value.Exact(v.Decimal())
	}
	integerPart, fraction, _ := strings.Cut(v.String(), ".")
	fraction = strings.TrimRight(fraction, "0")
	if fraction == "" && fractionDigits == 0 {
		return integerPart
	}
	return integerPart + "." + fraction + strings.Repeat("0", max(fractionDigits-len(fraction), 0))
}

var errBase = errors.New("not a number in that base")

// ConvertBase rewrites an integer from 0 to the greatest bigint.
var ConvertBase = defineFunction(Function{
	Name: "CONVERT_BASE", Params: append([]Param{{Name: "value", Accepts: Text}}, newConstantNumberParams("source_base", "dest_base")...),
	Assumptions: []AssumptionRule{convertBaseRule},
	Type: func(callSite CallSite) (value.Type, error) {
		for i := 1; i <= 2; i++ {
			if base, whole := callSite.Args[i].Value.Int64(); !whole || base < 2 || base > 36 {
				return value.Type{}, newArgError(i, "a base must be a whole number from 2 to 36")
			}
		}
		return value.StringType(len(strconv.FormatInt(math.MaxInt64, getIntConstant(callSite.Args[2].Value)))), nil
	},
	Failure: newFixedFailureRule(errBase.Error()),
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		n, err := strconv.ParseUint(args[0].Text(), getIntConstant(args[1]), 63)
		if err != nil {
			return value.Null, errBase
		}
		return value.Text(strings.ToUpper(strconv.FormatUint(n, getIntConstant(args[2])))), nil
	},
})

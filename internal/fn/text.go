package fn

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"mapsql/internal/value"
)

// MaxPosition is past the end of any text. Positions and lengths beyond it act as it does.
const MaxPosition = 999_999_999

var textParam = Param{Name: "string", Accepts: Text}

// Concat is the || operator. It skips NULL operands.
var Concat = defineFunction(Function{
	Name: "||", Params: []Param{{Name: "string", Accepts: Text, Repeats: true}}, Nulls: NullIfAll,
	Type: newConcatTypeRule(value.String), Facts: deriveConcatFacts, Eval: evalConcat,
})

// ConcatPair is CONCAT, the same as Concat of two.
var ConcatPair = defineFunction(Function{
	Name: "CONCAT", Params: []Param{{Name: "first_string", Accepts: Text}, {Name: "second_string", Accepts: Text}}, Nulls: NullIfAll,
	Type: newConcatTypeRule(value.String), Facts: deriveConcatFacts, Eval: evalConcat,
})

// Truncate keeps the first characters of a string, as a shorter port does.
var Truncate = defineFunction(Function{
	Name: "CUT", Internal: true, Facts: deriveTruncationFacts, Params: []Param{textParam, {Name: "length", Accepts: Number, Constant: true}},
	Type: func(callSite CallSite) (value.Type, error) {
		return newStringType(min(getMaxLength(callSite.Args[0]), ConvertToPosition(callSite.Args[1].Value))), nil
	},
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		return value.Text(truncateString(args[0].Text(), ConvertToPosition(args[1]))), nil
	},
})

// Substr is SUBSTR. A start of 0, or one before the beginning, acts as 1.
var Substr = defineFunction(Function{
	Name:        "SUBSTR",
	Assumptions: []AssumptionRule{substrRule},
	Params:      []Param{textParam, {Name: "start", Accepts: Number}, {Name: "length", Accepts: Number, Optional: true}},
	Type:        inferSubstrType,
	Facts:       deriveSubstrFacts,
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		s, start := args[0].Text(), ConvertToPosition(args[1])
		if start < 0 {
			start += utf8.RuneCountInString(s) + 1
		}
		s = s[len(truncateString(s, start-1)):]
		if len(args) > 2 {
			s = truncateString(s, ConvertToPosition(args[2]))
		}
		return value.Text(s), nil
	},
})

// Length is LENGTH.
var Length = defineFunction(Function{
	Name: "LENGTH", Params: []Param{textParam}, Type: inferPositionType, ReturnsInteger: true, Facts: deriveLengthFacts,
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		return value.Int(int64(utf8.RuneCountInString(args[0].Text()))), nil
	},
})

// ConvertToPosition rounds v and clamps it to ±MaxPosition. It returns 0 for NULL.
func ConvertToPosition(v value.Value) int {
	if v.IsNull() {
		return 0
	}
	return int(min(max(HalfAway.RoundToScale(v, 0).Float(), -MaxPosition), MaxPosition))
}

// getMaxLength bounds the length of a string or binary argument.
func getMaxLength(arg Arg) int {
	switch {
	case arg.Constant && arg.Value.Text() == "":
		return 0
	case arg.Type.Precision == 0:
		return MaxPosition
	}
	return arg.Type.Precision
}

// GetMaxPosition returns an upper bound of ConvertToPosition for arg.
func GetMaxPosition(arg Arg) int {
	switch t := arg.Type; {
	case arg.Constant:
		return ConvertToPosition(arg.Value)
	case t.IsBounded() && t.IntegerDigits() < 9:
		return int(math.Pow10(t.IntegerDigits())) - 1 + min(t.Scale, 1)
	}
	return MaxPosition
}

func newSizedType(kind value.Kind, length int) value.Type {
	if length >= MaxPosition {
		return value.Type{Kind: kind}
	}
	return value.Type{Kind: kind, Precision: max(length, 1)}
}

func newStringType(length int) value.Type { return newSizedType(value.String, length) }

// inferSameLengthType is the type of a function that never lengthens its first argument.
func inferSameLengthType(callSite CallSite) (value.Type, error) {
	return newStringType(getMaxLength(callSite.Args[0])), nil
}

// inferPositionType is the type of a position in the first argument.
func inferPositionType(callSite CallSite) (value.Type, error) {
	return value.Type{Kind: value.Integer, Precision: len(strconv.Itoa(min(getMaxLength(callSite.Args[0]), MaxPosition)))}, nil
}

func newConcatTypeRule(kind value.Kind) func(CallSite) (value.Type, error) {
	return func(callSite CallSite) (value.Type, error) {
		total := 0
		for _, arg := range callSite.Args {
			total += getMaxLength(arg)
		}
		return newSizedType(kind, total), nil
	}
}

func evalConcat(_ Env, args []value.Value) (value.Value, error) {
	var joined strings.Builder
	some := false
	for _, arg := range args {
		some = some || !arg.IsNull()
		joined.WriteString(arg.Text())
	}
	if !some {
		return value.Null, nil
	}
	return value.Text(joined.String()), nil
}

func inferSubstrType(callSite CallSite) (value.Type, error) {
	length := getMaxLength(callSite.Args[0])
	if callSite.Args[1].Constant {
		if start := ConvertToPosition(callSite.Args[1].Value); start < 0 {
			length = min(length, -start)
		} else if start > 0 && length < MaxPosition {
			length -= start - 1
		}
	}
	if len(callSite.Args) > 2 {
		length = min(length, GetMaxPosition(callSite.Args[2]))
	}
	return newStringType(length), nil
}

func truncateString(s string, n int) string {
	if n >= len(s) {
		return s
	}
	for i := range s {
		if n <= 0 {
			return s[:i]
		}
		n--
	}
	return s
}

// newStringEvaluator is the evaluator of a function from one text to another.
func newStringEvaluator(change func(string) string) func(Env, []value.Value) (value.Value, error) {
	return func(_ Env, args []value.Value) (value.Value, error) { return value.Text(change(args[0].Text())), nil }
}

package fn

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"mapsql/internal/value"
)

// MaxPadding is the longest text that LPAD and RPAD make. A greater length in a row acts as this one.
const MaxPadding = 100_000

var (
	spaceDefault = newConstantDefault(value.Text(" "))
	caseFlag     = Param{Name: "CaseFlag", Accepts: Number}
)

// The functions that trim and pad.
var (
	LTrim = defineTrim("LTRIM", strings.TrimLeft)
	RTrim = defineTrim("RTRIM", strings.TrimRight)
	LPad  = definePad("LPAD", func(s, padding string) string { return padding + s })
	RPad  = definePad("RPAD", func(s, padding string) string { return s + padding })
)

func defineTrim(name string, trim func(s, set string) string) *Function {
	return defineFunction(Function{
		Name: name, Params: []Param{textParam, {Name: "trim_set", Accepts: Text, Optional: true, Default: spaceDefault}}, Type: inferSameLengthType,
		Assumptions: []AssumptionRule{trimRule}, Facts: deriveTrimFacts,
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			return value.Text(trim(args[0].Text(), args[1].Text())), nil
		},
	})
}

func definePad(name string, join func(s, padding string) string) *Function {
	return defineFunction(Function{
		Name: name, Nulls: NullOwn, Assumptions: []AssumptionRule{padRule}, Facts: derivePadFacts,
		Params: []Param{textParam, {Name: "length", Accepts: Number}, {Name: "second_string", Accepts: Text, Optional: true, Default: spaceDefault}},
		Type: func(callSite CallSite) (value.Type, error) {
			length := GetMaxPosition(callSite.Args[1])
			if callSite.Args[1].Constant && length > MaxPadding {
				return value.Type{}, newArgError(1, "lengths over %d are not supported", MaxPadding)
			}
			return newStringType(min(length, MaxPadding)), nil
		},
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			if slices.ContainsFunc(args, value.Value.IsNull) || ConvertToPosition(args[1]) < 0 {
				return value.Null, nil
			}
			length, pad := min(ConvertToPosition(args[1]), MaxPadding), args[2].Text()
			s := truncateString(args[0].Text(), length)
			missing := length - utf8.RuneCountInString(s)
			return value.Text(join(s, truncateString(strings.Repeat(pad, missing/max(1, utf8.RuneCountInString(pad))+1), missing))), nil
		},
	})
}

// Reverse is REVERSE.
var Reverse = defineFunction(Function{
	Name: "REVERSE", Params: []Param{textParam}, Type: inferSameLengthType, Facts: deriveSameLengthFacts,
	Eval: newStringEvaluator(func(s string) string {
		chars := []rune(s)
		slices.Reverse(chars)
		return string(chars)
	}),
})

// ReplaceChr is REPLACECHR.
var ReplaceChr = defineFunction(Function{
	Name: "REPLACECHR", Nulls: NullOwn, Assumptions: []AssumptionRule{replaceCaseRule},
	Params: []Param{caseFlag, textParam, {Name: "OldCharSet", Accepts: Text}, {Name: "NewChar", Accepts: Text}},
	Type:   func(callSite CallSite) (value.Type, error) { return newStringType(getMaxLength(callSite.Args[1])), nil },
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		if args[1].IsNull() {
			return value.Null, nil
		}
		set, with := BuildCharSet(args[2].Text(), !args[0].IsTrue()), rune(-1)
		if args[3].Text() != "" {
			with, _ = utf8.DecodeRuneInString(args[3].Text())
		}
		return value.Text(strings.Map(func(r rune) rune {
			if strings.ContainsRune(set, r) {
				return with
			}
			return r
		}, args[1].Text())), nil
	},
})

// ReplaceStr is REPLACESTR. It reads the text once from the left, and at each place tries the old strings in order.
var ReplaceStr = defineFunction(Function{
	Name: "REPLACESTR", Nulls: NullOwn, Assumptions: []AssumptionRule{replaceCaseRule, replaceOrderRule},
	Params: []Param{caseFlag, textParam, {Name: "OldString", Accepts: Text, Repeats: true}, {Name: "NewString", Accepts: Text}},
	Type: func(callSite CallSite) (value.Type, error) {
		last, shortest := len(callSite.Args)-1, MaxPosition
		for _, old := range callSite.Args[2:last] {
			if !old.Constant {
				shortest = 1
			} else if n := getMaxLength(old); n > 0 {
				shortest = min(shortest, n)
			}
		}
		length := getMaxLength(callSite.Args[1])
		return newStringType(length + length/shortest*max(0, getMaxLength(callSite.Args[last])-shortest)), nil
	},
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		if args[1].IsNull() {
			return value.Null, nil
		}
		var replaced strings.Builder
		for s, last := args[1].Text(), len(args)-1; s != ""; {
			consumed, piece := 0, args[last].Text()
			for i := 2; i < last && consumed == 0; i++ {
				consumed = matchPrefix(s, args[i].Text(), !args[0].IsTrue())
			}
			if consumed == 0 {
				_, consumed = utf8.DecodeRuneInString(s)
				piece = s[:consumed]
			}
			replaced.WriteString(piece)
			s = s[consumed:]
		}
		return value.Text(replaced.String()), nil
	},
})

// matchPrefix measures the start of s that matches old, or is 0.
func matchPrefix(s, old string, anyCase bool) int {
	consumed := 0
	for _, expected := range old {
		r, size := utf8.DecodeRuneInString(s[consumed:])
		if size == 0 || r != expected && (!anyCase || !slices.Contains(ListCaseVariants(expected), r)) {
			return 0
		}
		consumed += size
	}
	return consumed
}

const badCharCode = "no character has this code"

// The functions between characters and their codes. Empty text has the code 0.
var (
	ASCII   = defineCharCode("ASCII")
	ChrCode = defineCharCode("CHRCODE")
	Chr     = defineFunction(Function{
		Name: "CHR", Params: []Param{{Name: "numeric_value", Accepts: Number}}, Type: newFixedTypeRule(value.StringType(1)),
		Assumptions: []AssumptionRule{chrRule},
		Failure: func(callSite CallSite, _ value.Type) string {
			code := callSite.Args[0]
			return reportFailureUnless(code.Constant && utf8.ValidRune(rune(ConvertToPosition(code.Value))), badCharCode)
		},
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			if r := rune(ConvertToPosition(args[0])); utf8.ValidRune(r) {
				return value.Text(string(r)), nil
			}
			return value.Null, errors.New(badCharCode)
		},
	})
)

func defineCharCode(name string) *Function {
	return defineFunction(Function{
		Name: name, Params: []Param{textParam}, Type: newFixedTypeRule(value.Int(utf8.MaxRune).Type()),
		ReturnsInteger: true, Assumptions: []AssumptionRule{characterCodeRule},
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			r, _ := utf8.DecodeRuneInString(args[0].Text() + "\x00")
			return value.Int(int64(r)), nil
		},
	})
}

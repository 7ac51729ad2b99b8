package fn

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"mapsql/internal/value"
)

const badOccurrence = "the occurrence must be greater than 0"

// Instr is INSTR. Occurrences may overlap, and empty text is never found.
var Instr = defineFunction(Function{
	Name: "INSTR", Type: inferPositionType, ReturnsInteger: true, Assumptions: []AssumptionRule{instrRule}, Facts: derivePositionFacts,
	Params: []Param{
		textParam, {Name: "search_value", Accepts: Text},
		{Name: "start", Accepts: Number, Optional: true, Default: newConstantDefault(value.Int(1))},
		{Name: "occurrence", Accepts: Number, Optional: true, Default: newConstantDefault(value.Int(1))},
		{Name: "comparison_type", Accepts: Number, Optional: true},
	},
	Failure: func(callSite CallSite, _ value.Type) string {
		nth := callSite.Args[3]
		return reportFailureUnless(nth.Constant && (nth.Value.IsNull() || ConvertToPosition(nth.Value) > 0), badOccurrence)
	},
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		if ConvertToPosition(args[3]) < 1 {
			return value.Null, errors.New(badOccurrence)
		}
		return value.Int(int64(findOccurrence([]rune(args[0].Text()), []rune(args[1].Text()), ConvertToPosition(args[2]), ConvertToPosition(args[3])))), nil
	},
})

func findOccurrence(s, find []rune, start, nth int) int {
	at, step := max(start-1, 0), 1
	if start < 0 {
		at, step = min(len(s)+start, len(s)-len(find)), -1
	}
	for ; len(find) > 0 && at >= 0 && at+len(find) <= len(s); at += step {
		if slices.Equal(s[at:at+len(find)], find) {
			if nth--; nth == 0 {
				return at + 1
			}
		}
	}
	return 0
}

// Spaces contains the characters that IS_SPACES accepts.
const Spaces = "\t\n\v\f\r "

// IsSpaces is IS_SPACES.
var IsSpaces = defineFunction(Function{
	Name: "IS_SPACES", Params: []Param{textParam}, Type: newFixedTypeRule(value.BooleanType),
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		return value.Bool(args[0].Text() != "" && strings.Trim(args[0].Text(), Spaces) == ""), nil
	},
})

// Like is SQL_LIKE. An escape character at the end of the pattern is ignored.
var Like = defineFunction(Function{
	Name:        "SQL_LIKE",
	Assumptions: []AssumptionRule{likeRule},
	Params: []Param{
		textParam, {Name: "pattern", Accepts: Text},
		{Name: "escape_character", Accepts: Text, Optional: true, Constant: true, Default: newConstantDefault(value.Text(""))},
	},
	Type: func(callSite CallSite) (value.Type, error) {
		if escape := callSite.Args[2].Value.Text(); len(escape) > 1 || strings.ContainsAny(escape, "%_") {
			return value.Type{}, newArgError(2, "the escape must be one ASCII character other than %% and _")
		}
		return value.BooleanType, nil
	},
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		re, err := regexp.Compile(convertLikeToRegexp(args[1].Text(), args[2].Text()))
		return value.Bool(err == nil && re.MatchString(args[0].Text())), err
	},
})

func convertLikeToRegexp(like, escape string) string {
	var re strings.Builder
	escaped := false
	for _, r := range like {
		switch {
		case escaped || r >= utf8.RuneSelf || !strings.ContainsRune("%_"+escape, r):
			re.WriteString(regexp.QuoteMeta(string(r)))
			escaped = false
		case r == '%':
			re.WriteString(".*")
		case r == '_':
			re.WriteString(".")
		default:
			escaped = true
		}
	}
	return "(?s)^" + re.String() + "$"
}

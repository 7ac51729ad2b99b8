package sqlserver

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
)

// evaluator computes the string functions that parse a number, as Microsoft documents them, for ASCII strings that are not NULL.
type evaluator struct {
	column   string
	patterns map[string]*regexp.Regexp
}

func (v evaluator) compilePattern(expression string) *regexp.Regexp {
	if v.patterns[expression] == nil {
		v.patterns[expression] = regexp.MustCompile(expression)
	}
	return v.patterns[expression]
}

func (v evaluator) evaluate(e sql.Expr) any {
	switch e := sql.Unwrap(e).(type) {
	case *sql.Column:
		return v.column
	case *sql.Literal:
		if n, ok := e.Value.Int64(); ok {
			return int(n)
		}
		return e.Value.Text()
	case *sql.Collate:
		return v.evaluate(e.X)
	case *sql.NullTest:
		return e.Not
	case *sql.Not:
		return !v.evaluate(e.X).(bool)
	case *sql.Like:
		pattern := strings.NewReplacer(".", `\.`, "%", ".*").Replace(v.evaluate(e.Pattern).(string))
		return v.compilePattern("^" + pattern + "$").MatchString(v.evaluate(e.X).(string))
	case *sql.Case:
		if v.evaluate(e.Whens[0].Cond).(bool) {
			return v.evaluate(e.Whens[0].Then)
		}
		return v.evaluate(e.Else)
	case *sql.Binary:
		switch left := v.evaluate(e.Left).(type) {
		case int:
			return left + v.evaluate(e.Right).(int)
		case string:
			return left + v.evaluate(e.Right).(string)
		case bool:
			return left && e.Op == sql.OpOr || left == (e.Op == sql.OpAnd) && v.evaluate(e.Right).(bool)
		}
	case *sql.Function:
		return v.evaluateCall(e)
	}
	panic(fmt.Sprintf("unsupported expression %#v", e))
}

func (v evaluator) evaluateCall(call *sql.Function) any {
	switch text := v.evaluate(call.Args[0]).(string); call.Name {
	case "TRIM":
		return strings.Trim(text, " ")
	case "LTRIM":
		return strings.TrimLeft(text, " ")
	case "LEFT":
		return text[:min(len(text), v.evaluate(call.Args[1]).(int))]
	case "SUBSTRING":
		rest := text[min(len(text), v.evaluate(call.Args[1]).(int)-1):]
		return rest[:min(len(rest), v.evaluate(call.Args[2]).(int))]
	case "PATINDEX":
		if match := v.compilePattern(strings.Trim(text, "%")).FindStringIndex(v.evaluate(call.Args[1]).(string)); match != nil {
			return match[0] + 1
		}
		return 0
	case "TRANSLATE":
		from, to := v.evaluate(call.Args[1]).(string), v.evaluate(call.Args[2]).(string)
		return strings.Map(func(r rune) rune {
			if i := strings.IndexRune(from, r); i >= 0 {
				return rune(to[i])
			}
			return r
		}, text)
	}
	panic("unsupported function " + call.Name)
}

// TestNumberParsingMatchesPatterns compares the LIKE and PATINDEX forms with the regular expressions of the other dialects.
func TestNumberParsingMatchesPatterns(t *testing.T) {
	t.Parallel()
	inputs := []string{"-1.5e-10", "+.5E+3x", " 12.e7 ", "1e+-1", "-1.2.3", "1e1.1", "1e1e1"}
	for texts := []string{""}; len(texts[0]) <= 4; texts = appendEachSuffix(texts, "1", "-", "+", ".", "e", "E", " ", "x") {
		inputs = append(inputs, texts...)
	}
	column, v := sql.ColumnNamed("c"), evaluator{patterns: map[string]*regexp.Regexp{}}
	isNumber := isNumericString(column)
	for _, v.column = range inputs {
		if actual, expected := v.evaluate(isNumber), v.compilePattern(lower.NumberPattern).MatchString(v.column); actual != expected {
			t.Errorf("IS_NUMBER(%q) is %v, expected %v", v.column, actual, expected)
		}
	}
	for _, form := range []lower.Notation{lower.IntegerNotation, lower.PointNotation, lower.ExponentNotation} {
		prefix := extractNumberPrefix(&lower.Call{Context: &lower.Context{}}, column, form)
		pattern, _ := lower.GetStringLiteral(form.Pattern())
		for _, v.column = range inputs {
			expected := strings.TrimLeft(v.compilePattern(pattern).FindString(v.column), " ")
			if expected == "" {
				expected = "0"
			}
			if actual := v.evaluate(prefix); actual != expected {
				t.Errorf("the prefix of %q in notation %d is %q, expected %q", v.column, form, actual, expected)
			}
		}
	}
}

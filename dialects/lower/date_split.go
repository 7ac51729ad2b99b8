package lower

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/datefmt"
)

// SplitByPattern returns a Dates.Split for an engine with regular expressions. groups returns each captured group or NULL, and may
// label the groups with names.
func SplitByPattern(groups func(text sql.Expr, pattern string, names []string) []sql.Expr, readDigits func(sql.Expr) sql.Expr,
) func(sql.Expr, *datefmt.Format) SplitDateString {
	return func(text sql.Expr, format *datefmt.Format) SplitDateString {
		var names []string
		for _, token := range format.Tokens {
			if token.Field > datefmt.Literal {
				names = append(names, fmt.Sprint(token.Text, "_", len(names)+1))
			}
		}
		return validateDateFields(format, groups(text, BuildDatePattern(format, BuildDateFieldPattern), names), readDigits)
	}
}

// validateDateFields adds the checks that BuildDatePattern omits. substrings has one entry per field, all NULL unless the pattern
// matches.
func validateDateFields(format *datefmt.Format, substrings []sql.Expr, readDigits func(sql.Expr) sql.Expr) SplitDateString {
	split := SplitDateString{IsValid: sql.IsNotNull(substrings[0]), Fields: map[datefmt.Field]sql.Expr{}}
	for _, token := range format.Tokens {
		if token.Field <= datefmt.Literal {
			continue
		}
		field, substring := token.Field, substrings[0]
		split.Fields[field], substrings = substring, substrings[1:]
		var valid sql.Expr
		switch field {
		case datefmt.DayOfYear, datefmt.Julian, datefmt.SecondOfDay:
			valid = BuildFieldRangeTest(readDigits(substring), field)
		case datefmt.WeekdayAbbr, datefmt.WeekdayName:
			valid = IsDateName(substring, field)
		default:
			continue
		}
		split.IsValid = sql.And(split.IsValid, sql.OpOr.Of(sql.IsNull(substring), valid))
	}
	return split
}

// DateRegexps is the syntax of two ASCII classes on an engine with REGEXP_LIKE and REGEXP_SUBSTR whose $ also matches before a final
// newline.
type DateRegexps struct{ Digit, Separator string }

// TranslatePattern converts one of this package's patterns to the engine's syntax.
func (r DateRegexps) TranslatePattern(pattern string) sql.Expr {
	return sql.Text(strings.NewReplacer(`\\`, `\\`, `\$`, `\$`, `\d`, r.Digit, DateSeparator, r.Separator, "$", `\z`).Replace(pattern))
}

// MatchFormat returns a predicate that tests text against BuildDatePattern.
func (r DateRegexps) MatchFormat(text sql.Expr, format *datefmt.Format) sql.Expr {
	return sql.Call("REGEXP_LIKE", text, r.TranslatePattern(BuildDatePattern(format, BuildDateFieldPattern)))
}

// Split returns a Dates.Split that uses no groups: each field starts where the preceding tokens end.
func (r DateRegexps) Split(readDigits func(sql.Expr) sql.Expr) func(sql.Expr, *datefmt.Format) SplitDateString {
	return func(text sql.Expr, format *datefmt.Format) SplitDateString {
		text = sql.ShareAs("valid_text", sql.If(r.MatchFormat(text, format), text, nil))
		var substrings []sql.Expr
		before, position, known, optional := "^", int64(1), true, false
		for _, token := range format.Tokens {
			pattern, width := r.measureToken(token)
			if optional = optional || token.MayEnd; token.Field > datefmt.Literal {
				start := sql.Int(position)
				if !known {
					start = addConstant(sql.Call("CHAR_LENGTH", sql.Call("REGEXP_SUBSTR", text, r.TranslatePattern(before))), 1)
				}
				var substring sql.Expr = sql.Call("SUBSTRING", text, start, sql.Int(width))
				if width == 0 || optional {
					substring = sql.Call("REGEXP_SUBSTR", sql.Call("SUBSTRING", text, start), r.TranslatePattern("^"+pattern))
				}
				substrings = append(substrings, sql.ShareAs(nameDateField(token.Field)+"_text", substring))
			}
			before, position, known = before+pattern, position+width, known && width > 0
		}
		return validateDateFields(format, substrings, readDigits)
	}
}

// measureToken returns the pattern and width of token in a string that matches the format. The width is 0 if it varies.
func (DateRegexps) measureToken(token datefmt.Token) (pattern string, width int64) {
	switch field := token.Field; {
	case field == datefmt.Separator:
		return `\D`, 1
	case field == datefmt.Literal:
		return regexp.QuoteMeta(token.Text), int64(utf8.RuneCountInString(token.Text))
	case token.Fixed:
		return BuildDigitsPattern(token), int64(field.Width())
	case field.IsNumber():
		return BuildDigitsPattern(token), 0
	case field == datefmt.MonthAbbr || field == datefmt.WeekdayAbbr:
		return BuildDateFieldPattern(token), int64(field.Width())
	}
	return "(" + BuildDateFieldPattern(token) + ")", 0
}

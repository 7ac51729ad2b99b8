package lower

import (
	"regexp"
	"slices"
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/datefmt"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// DateParsers contains the helpers that parse a string in a common format. The format is an argument, in which brackets enclose an
// optional suffix; the engine folds whatever is derived from it. All have DateParserParameters.
type DateParsers struct {
	// TryParse returns NULL for an invalid date. Parse raises an error, and may do so while the engine plans.
	TryParse, Parse *Helper
	IsDate          *Helper
}

// DateParserParameters are the parameters of the DateParsers.
var DateParserParameters = []Parameter{StringParameter, FormatParameter}

// FormatParameter is a format for the DateParsers.
var FormatParameter = Parameter{"format", value.AnyString}

// CommonSeparators are the separators in a format for the DateParsers.
const CommonSeparators = " -/:."

// The fields of a format for the DateParsers, in the order in which their symbols are replaced.
var (
	commonDateFields = []datefmt.Field{datefmt.MonthAbbr, datefmt.Year, datefmt.Month, datefmt.Day}
	commonTimeFields = []datefmt.Field{datefmt.Hour24, datefmt.Hour12, datefmt.Minute, datefmt.Second, datefmt.Milli, datefmt.Micro}
	// CommonDateFields lists all of them.
	CommonDateFields = slices.Concat(commonDateFields, commonTimeFields)
)

// NewFunctionGroup returns the lowerings of TO_DATE and IS_DATE, and NewRaisingDateFuncs.
func (p DateParsers) NewFunctionGroup() FunctionGroup {
	group := FunctionGroup{Raising: NewRaisingDateFuncs(), Overrides: Funcs{
		fn.ToDate: newDateParserLowering(p.TryParse, BuildToDate),
		fn.IsDate: newDateParserLowering(p.IsDate, BuildIsDate),
	}}
	group.Raising[fn.ToDate] = func(c *Call) sql.Expr {
		if !c.Primary {
			return RaiseOnNull(c)
		}
		return newDateParserLowering(p.Parse, RaiseOnNull)(c)
	}
	return group
}

func newDateParserLowering(parser *Helper, general Func) Func {
	return func(c *Call) sql.Expr {
		text, tokens := c.Args[0].SQL, slices.Clone(c.DateFormat().Tokens)
		isShortYear := func(t datefmt.Token) bool { return t.Field == datefmt.Year2 || t.Field == datefmt.YearRR }
		index := slices.IndexFunc(tokens, isShortYear)
		expandsYear := c.HasHelpers && (index == 0 || index == len(tokens)-1)
		if expandsYear {
			text = c.CallHelper(expandYearHelper, text, sql.Text(formatCommonTokens(tokens)), c.buildCurrentYear())
			tokens[index].Field = datefmt.Year
		}
		if !isCommonFormat(tokens) {
			return general(c)
		}
		return c.CallHelper(parser, text, sql.Text(formatCommonTokens(tokens)))
	}
}

// isCommonFormat reports whether tokens are a date with a year, optionally followed by a time that starts with the hour.
func isCommonFormat(tokens []datefmt.Token) bool {
	allowed, format := commonDateFields, datefmt.Format{Tokens: tokens}
	for _, token := range tokens {
		if token.Field == datefmt.Hour24 || token.Field == datefmt.Hour12 {
			allowed = commonTimeFields
		}
		if token.Field != datefmt.Separator && !slices.Contains(allowed, token.Field) || token.Field.IsFraction() && token.Fixed {
			return false
		}
	}
	return format.Has(datefmt.Year) && (!format.Has(datefmt.Day) || format.Has(datefmt.Month) || format.Has(datefmt.MonthAbbr))
}

// formatCommonTokens returns the format argument of the DateParsers.
func formatCommonTokens(tokens []datefmt.Token) string {
	var format, closing string
	for _, token := range tokens {
		if token.MayEnd {
			format, closing = format+"[", closing+"]"
		}
		switch {
		case token.Field > datefmt.Literal:
			format += token.Field.Symbol()
		case strings.Contains(CommonSeparators, token.Text):
			format += token.Text
		default:
			format += "/" // a separator matches any other
		}
	}
	return format + closing
}

// expandYearHelper leaves a string without two digits for the year unchanged, which is then no date with four digits either.
var expandYearHelper = &Helper{
	Name: "expand_year", Comment: "Replaces the two-digit year at the start or the end of string by four digits", Result: value.AnyString,
	Parameters: []Parameter{StringParameter, FormatParameter, {"current_year", value.IntegerType}},
	Build: func(c *Call) sql.Expr {
		text, format, two := c.Args[0].SQL, c.Args[1].SQL, sql.Int(2)
		expand := func(digits sql.Expr) sql.Expr {
			return c.CallHelper(fullYearHelper, digits, format, c.Args[2].SQL)
		}
		return c.ChooseByFormat(format, "^(RR|YY)",
			sql.OpConcat.Of(expand(sql.Call("LEFT", text, two)), sql.Call("SUBSTR", text, sql.Int(3))),
			sql.OpConcat.Of(sql.Call("LEFT", text, sql.Int(-2)), expand(sql.Call("RIGHT", text, two))))
	},
}

var fullYearHelper = &Helper{
	Name: "full_year", Comment: "The year that two digits stand for: under RR the one nearest the current century's start", Result: value.AnyString,
	Parameters: []Parameter{{"digits", value.AnyString}, FormatParameter, {"current_year", value.IntegerType}},
	Build: func(c *Call) sql.Expr {
		digits := c.Args[0].SQL
		parseAs := func(field datefmt.Field) sql.Expr {
			return c.expandYearFrom(c.Args[2].SQL, field, sql.ShareAs(nameDateField(field), c.Dates.ReadDigits(digits)))
		}
		year := c.ChooseByFormat(c.Args[1].SQL, "RR", parseAs(datefmt.YearRR), parseAs(datefmt.Year2))
		return sql.If(c.Dates.Search(digits, sql.Text(`^[0-9]{2}$`)), sql.CastTo(year, value.AnyString), digits)
	},
}

// ChooseByFormat returns then if format contains a match of pattern, and otherwise the other expression, which may be nil.
func (c *Call) ChooseByFormat(format sql.Expr, pattern string, then, otherwise sql.Expr) sql.Expr {
	known, isLiteral := GetStringLiteral(format)
	switch {
	case !isLiteral:
		return sql.If(c.Dates.Search(format, sql.Text(pattern)), then, otherwise)
	case regexp.MustCompile(pattern).MatchString(known):
		return then
	case otherwise == nil:
		return sql.Null
	}
	return otherwise
}

// ReplaceInFormat replaces every match of pattern in format. \1 in with is the first group, and a match may require the \b of RE2.
func (c *Call) ReplaceInFormat(format sql.Expr, pattern, with string) sql.Expr {
	if known, ok := GetStringLiteral(format); ok {
		return sql.Text(regexp.MustCompile(pattern).ReplaceAllString(known, strings.ReplaceAll(with, `\1`, "${1}")))
	}
	return BuildStandardReplace(format, sql.Text(strings.ReplaceAll(pattern, `\b`, c.Dates.WordBoundary)), sql.Text(with), true)
}

// DatePatternHelper is the equivalent of BuildDatePattern for the format of the DateParsers.
var DatePatternHelper = &Helper{
	Name: "date_pattern", Comment: "The regular expression for the strings in format, where brackets enclose an optional suffix",
	Parameters: []Parameter{FormatParameter}, Result: value.AnyString,
	Build: func(c *Call) sql.Expr {
		pattern := BuildReplace(BuildReplace(c.Args[0].SQL, "[", "("), "]", ")?")
		pattern = c.ReplaceInFormat(pattern, "[-/:. ]", DateSeparator)
		pattern = BuildReplace(pattern, datefmt.MonthAbbr.Symbol(), "("+strings.ToLower(strings.Join(datefmt.MonthAbbr.Names(), "|"))+")")
		// A field that does not adjoin another number may have one digit.
		for low, digit := range []string{"[0-9]", "[1-9]"} {
			var symbols []string
			for _, field := range CommonDateFields {
				if minValue, _ := field.Range(); field.Width() == 2 && minValue == low {
					symbols = append(symbols, field.Symbol())
				}
			}
			pattern = c.ReplaceInFormat(pattern, `\b(`+strings.Join(symbols, "|")+`)\b`, `(\1|`+digit+")")
		}
		for _, field := range CommonDateFields[1:] {
			pattern = BuildReplace(pattern, field.Symbol(), "("+BuildDateFieldPattern(datefmt.Token{Field: field, Fixed: !field.IsFraction()})+")")
		}
		return ConcatStrings(sql.Text("(?i)^"), pattern, sql.Text("$"))
	},
}

// InvalidDayPatternHelper is the equivalent of BuildInvalidDayPattern for a format of the DateParsers that has a day.
var InvalidDayPatternHelper = &Helper{
	Name: "invalid_day_pattern", Comment: "The regular expression for the strings in format whose day exceeds the length of the month",
	Parameters: []Parameter{FormatParameter}, Result: value.AnyString,
	Build: func(c *Call) sql.Expr {
		date := c.ReplaceInFormat(c.ReplaceInFormat(c.Args[0].SQL, "[^A-Z]*HH.*", ""), "MON", datefmt.Month.Symbol())
		date = c.ReplaceInFormat(date, "[^A-Z]", "[^0-9]")
		fill := func(year, month, day string) sql.Expr {
			return BuildReplace(BuildReplace(BuildReplace(date, "YYYY", year), "MM", month), "DD", day)
		}
		const anyYear, shortMonth, february = `\d{4}`, "(0?[469]|11|apr|jun|sep|nov)", "(0?2|feb)"
		return ConcatStrings(sql.Text("(?i)^("), fill(anyYear, shortMonth, "31"), sql.Text("|"), fill(anyYear, february, "3[01]"), sql.Text("|"),
			fill(commonYear, february, "29"), sql.Text(")"))
	},
}

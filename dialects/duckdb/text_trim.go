package duckdb

import (
	"slices"
	"strings"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/value"
)

// trimHelpers strip spaces from the left end, the right end and both ends.
var trimHelpers = map[lower.TextEnd]*lower.Helper{
	lower.LeftEnd:  newTrimHelper("LTRIM", "STARTS_WITH"),
	lower.RightEnd: newTrimHelper("RTRIM", "ENDS_WITH"),
	bothEnds:       newTrimHelper("TRIM", "STARTS_WITH", "ENDS_WITH"),
}

const bothEnds lower.TextEnd = ""

// newTrimHelper returns a helper that calls function only if one of the functions tests finds a space, because the engine decodes every
// character that it searches.
func newTrimHelper(function string, tests ...string) *lower.Helper {
	return &lower.Helper{
		Name: strings.ToLower(function), Comment: function + " of spaces, which is slow even if there are none",
		Parameters: []lower.Parameter{lower.StringParameter}, Result: value.AnyString,
		Build: func(c *lower.Call) sql.Expr {
			text, space := c.Args[0].SQL, sql.Text(" ")
			var hasSpace sql.Expr = sql.Call(tests[0], text, space)
			for _, test := range tests[1:] {
				hasSpace = sql.OpOr.Of(hasSpace, sql.Call(test, text, space))
			}
			return sql.If(hasSpace, sql.Call(function, text, space), text)
		},
	}
}

// newTrimLowering always passes a set, without which the engine would strip every kind of whitespace.
func newTrimLowering(end lower.TextEnd) lower.Func {
	return func(c *lower.Call) sql.Expr {
		text, set := c.Args[0].SQL, c.Args[1].SQL
		if chars, _ := lower.GetStringLiteral(set); chars != " " || !c.HasHelpers {
			return lower.BuildTrimCall(end, text, set)
		}
		inner, isCall := sql.Unwrap(text).(*sql.Function)
		callsHelperFor := func(end lower.TextEnd) bool { return isCall && inner.Name == sql.HelperPrefix+trimHelpers[end].Name }
		switch {
		case callsHelperFor(end):
			return text
		case slices.ContainsFunc([]lower.TextEnd{lower.LeftEnd, lower.RightEnd, bothEnds}, callsHelperFor):
			return c.CallHelper(trimHelpers[bothEnds], inner.Args...)
		}
		return c.CallHelper(trimHelpers[end], text)
	}
}

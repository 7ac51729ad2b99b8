package sqlserver

import (
	"slices"
	"strings"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/datefmt"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// The primary script leaves conversions to the engine. Each form in this file returns the evaluator's value or raises an error, which
// it may also do for rare valid input.

// newRaisingNumberFuncs returns the forms that leave division by zero and overflow to the engine.
func newRaisingNumberFuncs() lower.Funcs {
	funcs := lower.NewEngineCheckedFuncs()
	for _, f := range []*fn.Function{fn.ToSmallInt, fn.ToInteger, fn.ToBigInt, fn.ToDecimal, fn.FitDecimal} {
		lowerChecked := funcs[f]
		funcs[f] = func(c *lower.Call) sql.Expr {
			// The TRY_CAST in convertDoubleToDecimal would turn an overflow into NULL.
			if x := c.Args[0]; c.Primary && !x.Constant && x.Type.Kind == value.Double && c.Type.IsBounded() {
				digits := value.DecimalType(value.MaxDigits, lower.ComputeDigitsScale(c.Type.IntegerDigits(), c.Type.Scale))
				exact := *c
				exact.Args = slices.Clone(c.Args)
				exact.Args[0] = lower.NewComputedArg(roundToDoubleDigits(sql.CastTo(x.SQL, digits), x.SQL), digits)
				c = &exact
			}
			return lowerChecked(c)
		}
	}
	for _, f := range []*fn.Function{fn.Remainder, fn.Mod} {
		lowerChecked := funcs[f]
		funcs[f] = func(c *lower.Call) sql.Expr {
			if c.Type.Kind == value.Double { // the operands are converted by TRY_CAST
				return lowerGuarded(c)
			}
			return lowerChecked(c)
		}
	}
	funcs[fn.ToFloat] = func(c *lower.Call) sql.Expr {
		if text := c.Args[0]; c.Primary && !text.Constant && text.Type.Kind == value.String {
			return sql.CastTo(validateNumericString(text.SQL, lower.ExponentNotation, sql.Text("0")), c.Type)
		}
		return lowerGuarded(c)
	}
	funcs[fn.ParseNumber] = func(c *lower.Call) sql.Expr {
		if text := c.Args[0]; c.Primary && !text.Constant {
			return sql.CastTo(validateNumericString(text.SQL, lower.PointNotation, invalidateString(text.SQL)), c.Type)
		}
		return lowerGuarded(c)
	}
	return funcs
}

// lowerGuarded returns the form of the fallback script, and raises a row error where that fails.
func lowerGuarded(c *lower.Call) sql.Expr {
	c.Raise = false
	lowering, _ := c.FindLowering(c.Fn)
	return c.RaiseOnFailure(lowering(c))
}

func newRaisingDateFuncs() lower.Funcs {
	funcs := lower.NewRaisingDateFuncs()
	funcs[fn.ToDate] = lowerRaisingToDate
	lowerChecked := funcs[fn.AddToDate]
	funcs[fn.AddToDate] = func(c *lower.Call) sql.Expr {
		date, unit, amount := c.Args[0], fn.GetDateUnit(c.Args[1].Value), c.Args[2]
		// DATEADD accepts an int, which suffices for any number of hours between two dates.
		isWide := amount.Type.Kind > value.Integer
		if !c.Primary || date.Constant && amount.Constant || !amount.Type.IsIntegral() || unit == datefmt.Nanos || isWide && unit > datefmt.Hours {
			return lowerChecked(c)
		}
		if isWide {
			amount.SQL = sql.CastTo(amount.SQL, value.IntegerType)
		}
		return addUnits(date.SQL, unit, amount.SQL)
	}
	return funcs
}

// mayRaiseConversionError reports whether the call may leave the validation of a numeric string in form to CAST. CAST does not
// truncate a fraction, which IntegerNotation requires.
func mayRaiseConversionError(c *lower.Call, form lower.Notation) bool {
	return c.Primary && (c.Raise || !c.CanFail) && form != lower.IntegerNotation
}

// validateNumericString returns text, withoutDigit if it has no digit, or a string that no cast accepts. CAST alone would accept strings whose
// numeric prefix differs, such as "- 1".
func validateNumericString(text sql.Expr, form lower.Notation, withoutDigit sql.Expr) sql.Expr {
	allowed := "-+.0-9"
	if form == lower.ExponentNotation {
		allowed += "eE"
	}
	return &sql.Case{
		Whens: []sql.When{
			{Cond: &sql.Not{X: matchPattern(collateBinary(text), "%[0-9]%")}, Then: withoutDigit},
			{Cond: matchPattern(collateBinary(sql.Call("TRIM", text)), "%[^"+allowed+"]%"), Then: invalidateString(text)},
		},
		Else: text,
	}
}

// invalidateString returns a string that no conversion accepts, or NULL if text is NULL. The engine's error message quotes it.
func invalidateString(text sql.Expr) sql.Expr { return sql.OpAdd.Of(sql.Text("invalid "), text) }

// timeLayouts may follow the date in a string that CONVERT reads.
var timeLayouts = []string{"", " HH24:MI", " HH24:MI:SS", " HH24:MI:SS.MS", " HH24:MI:SS.US"}

// lowerRaisingToDate validates the shape of a string, because CONVERT would accept spaces, times and short years, and leaves the
// ranges of its fields to CONVERT.
func lowerRaisingToDate(c *lower.Call) sql.Expr {
	text, tokens := c.Args[0], c.DateFormat().Tokens
	style, ok := findParseStyle(tokens)
	if !ok || !c.Primary || text.Constant {
		return lowerGuarded(c)
	}
	var hasShape sql.Expr
	if shapes := listDateShapes(tokens); len(shapes) == 1 {
		hasShape = matchPattern(maskDigits(text.SQL, "", ""), shapes[0])
	} else { // IN would ignore trailing spaces
		in := &sql.In{X: maskDigits(text.SQL, " ", "_")}
		for _, shape := range shapes {
			in.List = append(in.List, sql.Text(strings.ReplaceAll(shape, " ", "_")))
		}
		hasShape = in
	}
	validated := sql.If(hasShape, text.SQL, invalidateString(text.SQL))
	return sql.Call("CONVERT", sql.Word(formatType(value.DateTimeType)), validated, sql.Int(style))
}

// findParseStyle returns the style of CONVERT for tokens: a date with an optional time.
func findParseStyle(tokens []datefmt.Token) (int64, bool) {
	for _, candidate := range dateStyles {
		date, _, _ := strings.Cut(candidate.layout, " ")
		for _, clock := range timeLayouts {
			if layout, _ := datefmt.Compile(date + clock); slices.EqualFunc(tokens, layout.Tokens, isSameToken) {
				return candidate.style, true
			}
		}
	}
	return 0, false
}

// listDateShapes returns the common shapes of strings in a format, with 9 for each digit. A month and a day may have one digit if they
// precede the year.
func listDateShapes(tokens []datefmt.Token) []string {
	var complete []string
	shapes, hasYear := []string{""}, false
	for _, token := range tokens {
		if token.MayEnd {
			complete = append(complete, shapes...)
		}
		hasYear = hasYear || token.Field == datefmt.Year
		switch digits := strings.Repeat("9", token.Field.Width()); {
		case token.Field == datefmt.Separator:
			shapes = appendEachSuffix(shapes, token.Text)
		case hasYear || token.Fixed:
			shapes = appendEachSuffix(shapes, digits)
		default:
			shapes = appendEachSuffix(shapes, digits, "9")
		}
	}
	return append(shapes, complete...)
}

package sqlserver

import (
	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
)

// extractNumberPrefix returns the numeric prefix of text in form, or 0. It scans text part by part, because the engine has no regular
// expressions.
func extractNumberPrefix(c *lower.Call, text sql.Expr, form lower.Notation) sql.Expr {
	if mayRaiseConversionError(c, form) {
		return validateNumericString(text, form, sql.Text("0"))
	}
	scanned := sql.Share(collateBinary(sql.OpAdd.Of(sql.Call("LTRIM", text), sql.Text("|")))) // the last character ends every scan
	// extendPrefix returns length, increased by markCount and the digits after those characters if the rest of the string matches pattern.
	extendPrefix := func(length sql.Expr, pattern string, markCount int64, otherwise sql.Expr) sql.Expr {
		skip := func(count int64) sql.Expr {
			return lowerSubstring(scanned, sql.OpAdd.Of(length, sql.Int(count+1)), nil)
		}
		extended := sql.OpAdd.Of(length, findNonDigit(skip(markCount)))
		if markCount > 1 {
			extended = sql.OpAdd.Of(extended, sql.Int(markCount-1))
		}
		return sql.If(matchPattern(skip(0), pattern+"%"), extended, otherwise)
	}
	length := sql.Share(sql.If(matchPattern(scanned, "[-+0-9]%"), findNonDigit(lowerSubstring(scanned, sql.Int(2), nil)), sql.Int(0)))
	if form != lower.IntegerNotation {
		length = sql.Share(extendPrefix(length, ".", 1, length))
	}
	hasDigit := matchPattern(sql.Call("LEFT", scanned, length), "%[0-9]%")
	if form == lower.ExponentNotation {
		length = extendPrefix(length, "[eE][0-9]", 1, extendPrefix(length, "[eE][-+][0-9]", 2, length))
	}
	return sql.If(hasDigit, sql.Call("LEFT", scanned, length), lower.BuildZeroUnlessNull(text))
}

func findNonDigit(text sql.Expr) sql.Expr { return sql.Call("PATINDEX", sql.Text("%[^0-9]%"), text) }

// isNumericString tests the shape of text, in which 9 is any digit, - is either sign, and e is either exponent mark. ISNUMERIC and
// TRY_CAST accept other strings, such as "-" and "1d2".
func isNumericString(text sql.Expr) sql.Expr {
	shape := sql.Share(maskDigits(sql.Call("TRIM", text), "+E", "-e"))
	lacks := func(pattern string) sql.Expr { return &sql.Not{X: matchPattern(shape, pattern)} }
	return sql.And(
		matchPattern(shape, "%9%"), lacks("%[^-.9e]%"),
		lacks("%[^e]-%"),  // a sign is first, or follows the exponent mark
		lacks("%[.e]%.%"), // there is at most one point, in the mantissa
		lacks("%e%e%"), sql.OpOr.Of(lacks("%e%"), matchPattern(shape, "%9%e%9")))
}

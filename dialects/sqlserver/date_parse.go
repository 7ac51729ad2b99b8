package sqlserver

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/datefmt"
	"mapsql/internal/value"
)

// dateSeparator is a class of LIKE: the printable ASCII characters other than letters and digits.
const dateSeparator = "[ -/:-@[-`{-~]"

func readDigits(substring sql.Expr) sql.Expr {
	return &sql.Cast{X: substring, To: value.IntegerType, Try: true}
}

// layoutFields spells the fields in the keys of parseStyles.
var layoutFields = map[datefmt.Field]string{
	datefmt.Separator: "/", datefmt.Year: "YYYY", datefmt.Year2: "YY", datefmt.YearRR: "YY", datefmt.Month: "MM", datefmt.Day: "DD",
}

// parseStyles are the styles of CONVERT by layout, in which "/" represents any separator. A year of two digits is expanded first.
var parseStyles = map[string]int64{"MM/DD/YYYY": 101, "MM/DD/YY": 101, "DD/MM/YYYY": 103, "DD/MM/YY": 103, "YYYY/MM/DD": 111, "YYYYMMDD": 112}

// lowerToDate parses the common layouts with TRY_CONVERT after validating their shape, because it would accept spaces, times and short
// years.
func lowerToDate(c *lower.Call) sql.Expr {
	format := c.DateFormat()
	var layout string
	for _, token := range format.Tokens {
		layout += cmp.Or(layoutFields[token.Field], "?")
	}
	style, ok := parseStyles[layout]
	if !ok || slices.ContainsFunc(format.Tokens, func(token datefmt.Token) bool { return token.MayEnd }) {
		return lower.BuildToDate(c)
	}
	text, hasShape := normalizeDate(c.Args[0].SQL, format, "/")
	if last := format.Tokens[len(format.Tokens)-1].Field; last == datefmt.Year2 || last == datefmt.YearRR {
		// CONVERT would apply the server's cutoff year.
		year := c.ExpandYear(last, readDigits(sql.Call("RIGHT", text, sql.Int(2))))
		text = sql.Call("CONCAT", sql.Call("SUBSTRING", text, sql.Int(1), sql.Call("CHARINDEX", sql.Text("/"), text, sql.Int(4))), year)
	}
	return sql.If(hasShape, sql.Call("TRY_CONVERT", sql.Word(formatType(value.DateTimeType)), text, sql.Int(style)), nil)
}

// allSeparators lists the characters of dateSeparator.
const allSeparators = " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

// normalizeDate replaces each separator of text by separator, and returns a predicate that is true if the result has the shape of
// format. format has only separators and numbers of at most two digits or of a fixed width.
func normalizeDate(text sql.Expr, format *datefmt.Format, separator string) (normalized, hasShape sql.Expr) {
	shapes := []string{""}
	replaced := " " // IN would ignore trailing spaces
	for _, token := range format.Tokens {
		switch digits := strings.Repeat("9", token.Field.Width()); {
		case token.Field == datefmt.Separator:
			shapes, replaced = appendEachSuffix(shapes, separator), strings.ReplaceAll(allSeparators, separator, "")
		case token.Fixed || len(digits) == 1:
			shapes = appendEachSuffix(shapes, digits)
		default:
			shapes = appendEachSuffix(shapes, digits, "9")
		}
	}
	normalized = sql.Share(sql.Call("TRANSLATE", collateBinary(text), sql.Text(replaced), sql.Text(strings.Repeat(separator, len(replaced)))))
	in := &sql.In{X: maskDigits(normalized, "", "")}
	for _, shape := range shapes {
		in.List = append(in.List, sql.Text(shape))
	}
	return normalized, in
}

// maxNameParts is the number of parts that PARSENAME splits a string into.
const maxNameParts = 4

// isDelimitedFormat reports whether format is two to maxNameParts mandatory short numbers, with one separator between each two.
func isDelimitedFormat(format *datefmt.Format) bool {
	tokens := format.Tokens
	for i, token := range tokens {
		isShortNumber := token.Field.IsNumber() && !token.Field.IsFraction() && (token.Fixed || token.Field.Width() <= 2)
		if token.MayEnd || i%2 == 0 && !isShortNumber || i%2 == 1 && token.Field != datefmt.Separator {
			return false
		}
	}
	return len(tokens)%2 == 1 && len(tokens) > 1 && len(tokens) < 2*maxNameParts
}

// splitDelimitedDate splits a string with PARSENAME, which numbers the parts between its periods from the right.
func splitDelimitedDate(text sql.Expr, format *datefmt.Format) lower.SplitDateString {
	normalized, hasShape := normalizeDate(text, format, ".")
	split := lower.SplitDateString{IsValid: hasShape, Fields: map[datefmt.Field]sql.Expr{}}
	for i, token := range format.Tokens {
		if token.Field != datefmt.Separator {
			substring := sql.Call("PARSENAME", normalized, sql.Int(int64(len(format.Tokens)-i+1)/2))
			split.Fields[token.Field] = substring
			split.IsValid = sql.And(split.IsValid, lower.BuildFieldRangeTest(readDigits(substring), token.Field))
		}
	}
	return split
}

// appendEachSuffix returns every concatenation of one of prefixes and one of suffixes.
func appendEachSuffix(prefixes []string, suffixes ...string) (all []string) {
	for _, prefix := range prefixes {
		for _, suffix := range suffixes {
			all = append(all, prefix+suffix)
		}
	}
	return all
}

// maskDigits replaces each digit of text by 9, and each character of from by the corresponding one of to.
func maskDigits(text sql.Expr, from, to string) sql.Expr {
	return sql.Call("TRANSLATE", collateBinary(text), sql.Text("012345678"+from), sql.Text("999999999"+to))
}

// splitDate scans the string field by field, because the engine has no regular expressions.
func splitDate(text sql.Expr, format *datefmt.Format) lower.SplitDateString {
	if isDelimitedFormat(format) {
		return splitDelimitedDate(text, format)
	}
	walk := dateScanner{text: &sql.Collate{X: text, Collation: binary}, offset: 1, substrings: map[datefmt.Field]sql.Expr{}}
	return lower.SplitDateString{IsValid: walk.matchTokens(format.Tokens), Fields: walk.substrings}
}

// dateScanner is at position base + offset, where base is nil until a field's length depends on the string.
type dateScanner struct {
	text, base sql.Expr
	offset     int
	substrings map[datefmt.Field]sql.Expr
}

func (w *dateScanner) buildPosition(ahead int) sql.Expr {
	offset := sql.Int(int64(w.offset + ahead))
	if w.base == nil {
		return offset
	}
	return sql.OpAdd.Of(w.base, offset)
}

func (w *dateScanner) peekChars(ahead, length int) sql.Expr {
	return sql.Call("SUBSTRING", w.text, w.buildPosition(ahead), sql.Int(int64(length)))
}

func (w *dateScanner) consumeChars(length int) sql.Expr {
	substring := w.peekChars(0, length)
	w.offset += length
	return substring
}

func (w *dateScanner) consumeVariableLength(length sql.Expr) sql.Expr {
	substring := sql.Share(sql.Call("SUBSTRING", w.text, w.buildPosition(0), length))
	if w.base != nil {
		length = sql.Share(sql.OpAdd.Of(w.base, length))
	}
	w.base = length
	return substring
}

// countLeadingChars counts the consecutive characters of class at the current position, up to maxCount.
func (w *dateScanner) countLeadingChars(class string, maxCount int) sql.Expr {
	other := sql.Call("PATINDEX", sql.Text("%[^"+class+"]%"), sql.OpAdd.Of(w.peekChars(0, maxCount), sql.Text(".")))
	return sql.Share(sql.OpSubtract.Of(other, sql.Int(1)))
}

func (w *dateScanner) isAtEnd() sql.Expr {
	return sql.OpEq.Of(sql.Call("LEN", sql.OpAdd.Of(w.text, sql.Text("."))), w.buildPosition(0))
}

// matchTokens returns a predicate that matches the rest of the string against tokens.
func (w *dateScanner) matchTokens(tokens []datefmt.Token) sql.Expr {
	ended := w.isAtEnd()
	if len(tokens) == 0 {
		return ended
	}
	first := w.matchToken(tokens[0])
	all := sql.And(first, w.matchTokens(tokens[1:]))
	if tokens[0].MayEnd {
		return sql.OpOr.Of(ended, all)
	}
	return all
}

func (w *dateScanner) matchToken(token datefmt.Token) sql.Expr {
	field := token.Field
	var substring, shaped sql.Expr
	switch {
	case field == datefmt.Separator:
		return &sql.Like{X: w.consumeChars(1), Pattern: sql.Text(dateSeparator)}
	case field == datefmt.Literal:
		return sql.OpEq.Of(w.consumeChars(len(utf16.Encode([]rune(token.Text)))), sql.Text(token.Text))
	case token.Fixed:
		substring = w.consumeChars(field.Width())
		shaped = &sql.Like{X: substring, Pattern: sql.Text(strings.Repeat("[0-9]", field.Width()))}
	case field.IsNumber():
		length := w.countLeadingChars("0-9", field.Width())
		substring, shaped = w.consumeVariableLength(length), sql.OpGt.Of(length, sql.Int(0))
	case field == datefmt.Meridian:
		substring = w.consumeVariableLength(sql.Share(sql.If(sql.OpEq.Of(w.peekChars(1, 1), sql.Text(".")), sql.Int(4), sql.Int(2))))
	default:
		substring = w.consumeVariableLength(w.countLeadingChars("A-Za-z", field.Width()))
	}
	w.substrings[field] = substring
	switch {
	case !field.IsNumber():
		return lower.IsDateName(substring, field)
	case field.IsFraction():
		return shaped
	}
	return sql.And(shaped, lower.BuildFieldRangeTest(readDigits(substring), field))
}

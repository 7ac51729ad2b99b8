package mysql

import (
	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/pattern"
	"mapsql/internal/value"
)

// MySQL changes case in place, and truncates a string at a letter whose other case needs more bytes.

// iotaBelow contains the characters of fn.MultiCharUpperPattern that the engine would change.
const iotaBelow = "ᾀ-ᾇᾐ-ᾗᾠ-ᾧᾳῃῳ"

func lowercaseString(x sql.Expr) sql.Expr {
	x = sql.Call("REPLACE", sql.Call("REPLACE", x, sql.Text("Ⱥ"), sql.Text("ⱥ")), sql.Text("Ⱦ"), sql.Text("ⱦ"))
	return &sql.Function{Name: "LOWER", Args: []sql.Expr{x}, Comment: "LOWER would truncate the string at these two characters"}
}

// uppercaseString reserves space with a dotless i for each character, whose capital is one byte shorter.
func uppercaseString(x sql.Expr) sql.Expr {
	length := countChars(x)
	room := &sql.Function{Name: "REPEAT", Args: []sql.Expr{sql.Text("ı"), length}, Comment: "padding for longer capitals, at which UPPER would truncate the string"}
	roomy := sql.OpConcat.Of(room, maskChars(x, "["+iotaBelow+"]"))
	general := mergeMasked(sql.Call("RIGHT", sql.Call("UPPER", roomy), length), maskChars(x, "[^"+iotaBelow+"]"))
	return sql.If(sql.OpEq.Of(sql.Call("LENGTH", x), length), sql.Call("UPPER", x), general)
}

const wordChar = `[\p{L}\p{Nd}]`

func lowerInitCap(c *lower.Call) sql.Expr {
	const inWord = wordChar + ")" + pattern.AnyChar
	x := c.Args[0].SQL
	return mergeMasked(uppercaseString(sql.ShareAs("initials", maskChars(x, "(?<="+inWord))), lowercaseString(maskChars(x, "(?<!"+inWord)))
}

// lowerInitCapByRows expands the string to one row per character and concatenates them again, because TiDB's patterns have no
// lookbehind.
func lowerInitCapByRows(c *lower.Call) sql.Expr {
	x := c.Args[0]
	if x.Type.Precision == 0 && !x.Constant || x.Type.Precision > maxCharRows {
		return c.Refuse("the string must have a length of at most %d", maxCharRows)
	}
	places, position := sql.Ident{Name: "mapsql_places"}, sql.ColumnNamed("mapsql_place")
	first := &sql.Select{Items: []sql.Item{{Expr: sql.Int(0), Alias: position.Name}}} // so that an empty string has a row
	next := &sql.Select{
		Items: []sql.Item{{Expr: sql.OpAdd.Of(position, sql.Int(1))}},
		From:  &sql.Table{Name: places}, Where: sql.OpLt.Of(position, sql.Int(int64(x.Type.Precision))),
	}
	at := func(position sql.Expr) sql.Expr { return sql.Call("SUBSTR", x.SQL, position, sql.Int(1)) }
	inWord := sql.Call("REGEXP_LIKE", at(sql.OpSubtract.Of(position, sql.Int(1))), sql.Text(wordChar))
	letter := sql.If(inWord, sql.Call("LOWER", at(position)), sql.Call("UPPER", at(position)))
	return &sql.Subquery{Query: &sql.Query{
		With: []sql.CTE{{Name: places, Query: &sql.Query{Body: []*sql.Select{first, next}}, Recursive: true}},
		Body: []*sql.Select{{
			Items: []sql.Item{{Expr: buildStringAggregate(letter, "", []sql.Order{{Expr: position}})}},
			From:  &sql.Table{Name: places}, Where: sql.OpLe.Of(position, countChars(x.SQL)),
		}},
	}}
}

// maxCharRows is the maximum length of a string that is expanded, which costs a row for each character of its precision.
const maxCharRows = 4000

// maskChars replaces each character of x that matches char by NUL.
func maskChars(x sql.Expr, char string) sql.Expr { return lower.ReplaceAll(x, char, sql.Text("\x00")) }

// mergeMasked merges two strings of equal length, each of which is masked where the other is not.
func mergeMasked(a, b sql.Expr) sql.Expr {
	codes := func(x sql.Expr) sql.Expr { return sql.CastNative(convertToUTF32("CONVERT", x), "BINARY") }
	return sql.CastTo(convertToUTF32("CONVERT", sql.Operator{Text: "|", Level: sql.OtherLevel}.Of(codes(a), codes(b))), value.AnyString)
}

package lower

import (
	"fmt"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/pattern"
)

// GroupReference names a group in the replacement of an engine whose patterns are those of a pattern.Library.
// Its methods are the emulations that such engines share.
type GroupReference func(group int) sql.Expr

// FormatDollarReference is the Reference of ICU and Java.
func FormatDollarReference(group int) sql.Expr { return sql.Text(fmt.Sprint("$", group)) }

// ReplaceAll replaces every match of a pattern.
func ReplaceAll(text sql.Expr, pattern string, with sql.Expr) sql.Expr {
	return sql.Call("REGEXP_REPLACE", text, sql.Text(pattern), with)
}

// BuildReplacement escapes text as a literal replacement, except that $n refers to group n of groups, as renumbered by
// pattern.Pattern.TranslateWithGroups.
func (refer GroupReference) BuildReplacement(text sql.Expr, groups ...int) sql.Expr {
	text = BuildReplace(EscapeReplacement(text), "$", `\$`)
	for i, group := range groups {
		old, reference := fmt.Sprint(`\$`, group), refer(i+1)
		if known, ok := GetStringLiteral(reference); ok {
			text = BuildReplace(text, old, known)
		} else {
			text = sql.Call("REPLACE", text, sql.Text(old), reference)
		}
	}
	return text
}

// RemoveGroupReferences is a replacement for a match whose groups are all empty.
func RemoveGroupReferences(text sql.Expr, groups []int) sql.Expr {
	if len(groups) == 0 {
		return text
	}
	digits := ""
	for _, group := range groups {
		digits += fmt.Sprint(group)
	}
	return ReplaceAll(text, `\$`+pattern.FormatClass(digits), sql.Text(""))
}

// Quote is a pattern that matches a string. If the text is not known, it also serves inside a class.
func (refer GroupReference) Quote(text sql.Expr) sql.Expr {
	if known, ok := GetStringLiteral(text); ok {
		return sql.Text(QuotePattern(known, false))
	}
	return ReplaceAll(text, pattern.FormatClass(`\.+*?()|[]{}^$-&:~`), ConcatStrings(sql.Text(`\\`), refer(0)))
}

// BuildClass is a pattern for any one character of a set.
func (refer GroupReference) BuildClass(set sql.Expr) sql.Expr {
	if known, ok := GetStringLiteral(set); ok {
		return sql.Text(pattern.FormatClass(known))
	}
	return sql.If(sql.OpEq.Of(set, sql.Text("")), sql.Text("(?:"+pattern.Never+")"), ConcatStrings(sql.Text("["), refer.Quote(set), sql.Text("]")))
}

// ReplaceChars is Text.ReplaceChars.
func (refer GroupReference) ReplaceChars(text, set, with sql.Expr) sql.Expr {
	return sql.Call("REGEXP_REPLACE", text, refer.BuildClass(set), refer.BuildReplacement(with))
}

// ReplaceAny returns a Text.ReplaceAny. anyCaseOf returns a case-insensitive pattern for a non-constant string.
func (refer GroupReference) ReplaceAny(anyCaseOf func(sql.Expr) sql.Expr) func(*Call, sql.Expr, []Arg, bool, Arg) sql.Expr {
	return func(_ *Call, text sql.Expr, olds []Arg, anyCase bool, with Arg) sql.Expr {
		quote := refer.Quote
		if anyCase {
			quote = anyCaseOf
		}
		return sql.Call("REGEXP_REPLACE", text, BuildAlternation(olds, anyCase, quote), refer.BuildReplacement(with.SQL))
	}
}

// BuildAlternation is a pattern that tries strings in order, and skips the empty ones. quote writes one that is not constant.
func BuildAlternation(texts []Arg, anyCase bool, quote func(sql.Expr) sql.Expr) sql.Expr {
	var parts []sql.Expr
	for _, text := range texts {
		quoted := sql.Text(QuotePattern(text.Value.Text(), anyCase))
		if !text.Constant {
			quoted = GuardEmptyPattern(text.SQL, quote(text.SQL))
		}
		parts = append(parts, sql.Text("|"), quoted)
	}
	return ConcatStrings(parts[1:]...)
}

package lower

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/pattern"
	"mapsql/internal/value"
)

// Regexps contains a dialect's regular expression primitives. They return an error if the engine cannot match as Perl does.
type Regexps struct {
	// Matches tests the entire text.
	Matches func(text Arg, p *pattern.Pattern) (sql.Expr, error)
	// Group returns a group of the first match or of a full match: empty if it did not participate, NULL without a match.
	Group func(text sql.Expr, p *pattern.Pattern, whole bool, group int) (sql.Expr, error)
	// TranslatePattern writes a pattern for Replace, which may refer to the given groups.
	TranslatePattern func(p *pattern.Pattern, groups []int) (pattern.Translation, error)
	// Replace replaces the first match or all. In with, a backslash precedes a group's number or a backslash.
	Replace func(text, pattern, with sql.Expr, all bool) sql.Expr
	// Substitute, if set, is REG_REPLACE instead of those two. with is as the user wrote it, and may refer to the groups.
	Substitute func(text sql.Expr, p *pattern.Pattern, with sql.Expr, groups []int, all bool) (sql.Expr, error)
}

func init() {
	registerLowerings(Funcs{fn.RegMatch: lowerRegMatch, fn.RegExtract: lowerRegExtract, fn.RegReplace: lowerRegReplace, fn.Soundex: lowerSoundex})
}

// BuildStandardReplace calls REGEXP_REPLACE.
func BuildStandardReplace(text, pattern, with sql.Expr, all bool) sql.Expr {
	if all {
		return sql.Call("REGEXP_REPLACE", text, pattern, with, sql.Text("g"))
	}
	return sql.Call("REGEXP_REPLACE", text, pattern, with)
}

func (c *Call) refusePattern(err error) sql.Expr {
	return c.Refuse("%q: %v", c.Args[1].Value.Text(), err)
}

func lowerRegMatch(c *Call) sql.Expr {
	matches, err := c.Text.Regexps.Matches(c.Args[0], fn.GetPattern(c.Args[1].Value))
	if err != nil {
		return c.refusePattern(err)
	}
	return propagateNull(&sql.BoolToInt{Predicate: matches, NeverNull: c.Args[0].NotNull}, c.Args[1])
}

func lowerRegExtract(c *Call) sql.Expr {
	p, groupArg := fn.GetPattern(c.Args[1].Value), c.Args[2]
	choice := &sql.Case{Operand: c.convertPosition(groupArg)}
	for group := range p.GroupCount() + 1 {
		if n, known := getConstantPosition(groupArg); groupArg.Constant && (!known || n != int64(group)) {
			continue
		}
		text, err := c.Text.Regexps.Group(c.Args[0].SQL, p, c.Args[3].Value.IsTrue(), group)
		if err != nil {
			return c.refusePattern(err)
		}
		choice.Whens = append(choice.Whens, sql.When{Cond: sql.Int(int64(group)), Then: text})
	}
	switch {
	case choice.Whens == nil || !c.Args[1].NotNull || !c.Args[3].NotNull:
		if text := c.Args[0]; text.Raises { // Spark drops the condition of a CASE whose results are all NULL
			return sql.Call("NULLIF", text.SQL, text.SQL)
		}
		return sql.CastTo(sql.Null, c.Type)
	case groupArg.Constant:
		return choice.Whens[0].Then
	}
	return forceArgEvaluation(c.Args[0], choice)
}

// maxGroupReference is the highest group that a replacement can name.
const maxGroupReference = 9

func lowerRegReplace(c *Call) sql.Expr {
	p, replacement := fn.GetPattern(c.Args[1].Value), c.Args[2]
	count, _ := getConstantPosition(c.Args[3])
	var groups []int
	literal := replacement.Value.Text()
	for group := 1; group <= min(p.GroupCount(), maxGroupReference); group++ {
		if reference := fmt.Sprint("$", group); !replacement.Constant || strings.Contains(replacement.Value.Text(), reference) {
			groups, literal = append(groups, group), strings.ReplaceAll(literal, reference, "")
		}
	}
	if count > 1 {
		return c.Refuse("the engine replaces the first match or all of them, not %d", count)
	}
	if count < 1 && p.MayMatchEmptyAfterMatch() && (!replacement.Constant || literal != "") {
		return c.Refuse("%q also matches empty text, and whether PowerCenter replaces that after a match is not documented; use + in place of *", p.Source)
	}
	if substitute := c.Text.Regexps.Substitute; substitute != nil {
		changed, err := substitute(c.Args[0].SQL, p, replacement.SQL, groups, count < 1)
		if err != nil {
			return c.refusePattern(err)
		}
		return propagateNull(changed, c.Args[1], c.Args[3])
	}
	written, err := c.Text.Regexps.TranslatePattern(p, groups)
	if err != nil {
		return c.refusePattern(err)
	}
	with := EscapeReplacement(replacement.SQL)
	for _, group := range groups {
		references := ""
		for _, part := range written.Groups[group] {
			if references += fmt.Sprint(`\`, part); part > maxGroupReference {
				return c.Refuse("%q needs more groups than the engine's replacement can name", p.Source)
			}
		}
		with = BuildReplace(with, fmt.Sprint("$", group), references)
	}
	return propagateNull(c.Text.Regexps.Replace(c.Args[0].SQL, sql.Text(written.Text), with, count < 1), c.Args[1], c.Args[3])
}

// EscapeReplacement escapes text as a literal for Regexps.Replace.
func EscapeReplacement(text sql.Expr) sql.Expr { return BuildReplace(text, `\`, `\\`) }

// BuildReplace calls REPLACE, or computes it if text is a literal.
func BuildReplace(text sql.Expr, old, with string) sql.Expr {
	if known, ok := GetStringLiteral(text); ok {
		return sql.Text(strings.ReplaceAll(known, old, with))
	}
	return sql.Call("REPLACE", text, sql.Text(old), sql.Text(with))
}

// QuotePattern returns a regular expression, in the syntax that engines share, that matches text or, with anyCase, all its
// fn.ListCaseVariants.
func QuotePattern(text string, anyCase bool) string {
	var quoted strings.Builder
	for _, r := range text {
		if forms := fn.ListCaseVariants(r); anyCase && len(forms) > 1 {
			quoted.WriteString("[" + string(forms) + "]")
		} else {
			quoted.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return strings.ReplaceAll(quoted.String(), "\x00", `\x00`)
}

// GuardEmptyPattern is a pattern that is computed from a string, or one that matches nothing if the text is NULL or empty.
func GuardEmptyPattern(text, quoted sql.Expr) sql.Expr {
	return sql.If(sql.OpNe.Of(text, sql.Text("")), quoted, sql.Text(pattern.Never))
}

// ConcatStrings is the standard concatenation, with neighbouring literals made one.
func ConcatStrings(parts ...sql.Expr) sql.Expr {
	joined := slices.Clone(parts[:1])
	for _, part := range parts[1:] {
		before, known := GetStringLiteral(joined[len(joined)-1])
		if text, alsoKnown := GetStringLiteral(part); known && alsoKnown {
			joined[len(joined)-1] = sql.Text(before + text)
		} else {
			joined = append(joined, part)
		}
	}
	return sql.OpConcat.Of(joined[0], joined[1:]...)
}

func lowerSoundex(c *Call) sql.Expr {
	replace := func(text sql.Expr, pattern, with string) sql.Expr {
		return c.Text.Regexps.Replace(text, sql.Text(pattern), sql.Text(with), true)
	}
	const small, capitals = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters := sql.ShareAs("letters", sql.Call("NULLIF",
		sql.Call("TRANSLATE", replace(c.Args[0].SQL, "[^A-Za-z]", ""), sql.Text(small), sql.Text(capitals)), sql.Text("")))
	// A leading H or W is given a vowel's code, so that the first code is always the first letter's.
	codes := sql.Call("TRANSLATE", replace(letters, "^[HW]", "A"), sql.Text(fn.SoundexLetters), sql.Text(fn.SoundexCodes))
	single := replace(codes, "(1)1*|(2)2*|(3)3*|(4)4*|(5)5*|(6)6*", `\1\2\3\4\5\6`)
	sound := c.Text.Join.Of(sql.Call("LEFT", letters, sql.Int(1)), BuildReplace(c.Text.Substring(single, sql.Int(2), nil), "0", ""))
	return c.Text.Pad(RightEnd, sound, sql.Int(4), NewConstantArg(value.Text("0")), c.Type)
}

package postgres

import (
	"slices"
	"strings"
	"unicode/utf8"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/pattern"
)

var (
	matches = sql.Operator{Text: "~", Level: sql.OtherLevel}
	differs = sql.Operator{Text: "!~", Level: sql.OtherLevel}
)

// collateMatchInput prepares a string for matching against a pattern. Only word boundaries depend on its collation.
func collateMatchInput(text sql.Expr, written string) sql.Expr {
	if strings.Contains(written, `\y`) || strings.Contains(written, `\Y`) {
		return collateC(text)
	}
	return text
}

func lowerFullMatch(text lower.Arg, p *pattern.Pattern) (sql.Expr, error) {
	written, err := p.TranslateToAdvanced(true)
	return matches.Of(collateMatchInput(text.SQL, written.Text), sql.Text(written.Text)), err
}

func extractMatchGroup(text sql.Expr, p *pattern.Pattern, whole bool, group int) (sql.Expr, error) {
	written, err := p.TranslateToAdvanced(whole, group)
	if err != nil {
		return nil, err
	}
	match := sql.ShareAs("match", sql.Call("REGEXP_MATCH", collateMatchInput(text, written.Text), sql.Text(written.Text)))
	var parts []sql.Expr
	for _, part := range written.Groups[group] {
		parts = append(parts, &sql.Index{X: match, At: sql.Int(int64(part))})
	}
	if written.Optional {
		return sql.If(sql.IsNotNull(match), sql.Call("CONCAT", parts...), nil), nil
	}
	return sql.OpConcat.Of(parts[0], parts[1:]...), nil
}

func buildSearchPattern(p *pattern.Pattern, groups []int) (pattern.Translation, error) {
	return p.TranslateToAdvanced(false, groups...)
}

func replaceMatches(text, pattern, with sql.Expr, all bool) sql.Expr {
	written, _ := lower.GetStringLiteral(pattern)
	return lower.BuildStandardReplace(collateMatchInput(text, written), pattern, with, all)
}

// quotePattern returns a pattern that matches a string literally.
func quotePattern(text lower.Arg, ignoreCase bool) sql.Expr {
	if known, ok := lower.GetStringLiteral(text.SQL); ok {
		return sql.Text(lower.QuotePattern(known, ignoreCase))
	}
	return lower.BuildStandardReplace(text.SQL, sql.Text("[!-/:-@[-`{-~]"), sql.Text(`\\\&`), true)
}

func findOccurrence(_ *lower.Call, text sql.Expr, find lower.Arg, nth sql.Expr) sql.Expr {
	if lower.IsFirstOccurrence(nth) {
		return sql.Call("STRPOS", text, find.SQL)
	}
	searchPattern := quotePattern(find, false)
	if find.Type.Precision != 1 {
		searchPattern = lower.ConcatStrings(sql.Text("(?="), searchPattern, sql.Text(")")) // so that occurrences may overlap
	}
	return sql.Call("REGEXP_INSTR", text, searchPattern, sql.Int(1), nth)
}

// replaceAny excludes each old string where an earlier, shorter one matches, because the engine prefers the longest.
func replaceAny(_ *lower.Call, text sql.Expr, olds []lower.Arg, ignoreCase bool, with lower.Arg) sql.Expr {
	byFlag := ignoreCase && slices.ContainsFunc(olds, func(old lower.Arg) bool { return !old.Constant })
	var each, parts []sql.Expr
	for i, old := range olds {
		if each = append(each, quotePattern(old, ignoreCase && !byFlag)); !old.Constant {
			each[i] = sql.ShareAs("pattern", lower.GuardEmptyPattern(old.SQL, each[i]))
		}
		parts = append(parts, sql.Text("|"))
		for j, earlier := range olds[:i] {
			if mayBePrefix(earlier, old) {
				parts = append(parts, sql.Text("(?!"), each[j], sql.Text(")"))
			}
		}
		parts = append(parts, each[i])
	}
	anyOld, replacement := lower.ConcatStrings(parts[1:]...), lower.EscapeReplacement(with.SQL)
	if byFlag {
		return collateC(sql.Call("REGEXP_REPLACE", collateUnicode(text), collateUnicode(anyOld), collateUnicode(replacement), sql.Text("gi")))
	}
	return lower.BuildStandardReplace(text, anyOld, replacement, true)
}

// mayBePrefix reports whether a match of first could be the start of a longer match of second.
func mayBePrefix(first, second lower.Arg) bool {
	if !first.Constant || !second.Constant {
		return true
	}
	fold := func(arg lower.Arg) string { return strings.ToLower(strings.ToUpper(arg.Value.Text())) }
	return strings.HasPrefix(fold(second), fold(first)) && utf8.RuneCountInString(fold(first)) < utf8.RuneCountInString(fold(second))
}

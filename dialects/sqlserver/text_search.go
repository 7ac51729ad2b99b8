package sqlserver

import (
	"errors"
	"slices"
	"strings"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/pattern"
	"mapsql/internal/value"
)

// findOccurrence searches again after each match. It appends enough copies of find that no search fails.
func findOccurrence(c *lower.Call, text sql.Expr, find lower.Arg, nth sql.Expr) sql.Expr {
	if lower.IsFirstOccurrence(nth) {
		return sql.Call("CHARINDEX", find.SQL, collateBinary(text))
	}
	copies := sql.Call("REPLICATE", widenString(find.SQL, value.StringType(find.Type.Precision*lower.MaxSearches)), nth)
	extended := collateBinary(sql.Share(sql.OpAdd.Of(collateBinary(sql.CastTo(text, value.AnyString)), copies)))
	return c.FindOccurrenceIteratively("CHARINDEX", text, extended, find.SQL, nth)
}

func replaceSubstring(text, old, with sql.Expr) sql.Expr {
	return sql.Call("REPLACE", collateBinary(text), old, with)
}

// replaceChars first translates each character to the first of set, because TRANSLATE cannot delete one.
func replaceChars(text, set, with sql.Expr) sql.Expr {
	var first sql.Expr = sql.Call("LEFT", set, sql.Int(1))
	if known, ok := lower.GetStringLiteral(set); ok {
		chars := []rune(known)
		if first = sql.Text(string(chars[0])); slices.Max(chars) > lastSingleUnit {
			for _, r := range chars[1:] { // TRANSLATE would split a surrogate pair
				text = replaceSubstring(text, sql.Text(string(r)), first)
			}
			return replaceSubstring(text, first, with)
		}
	}
	return sql.Call("REPLACE", sql.Call("TRANSLATE", collateBinary(text), set, sql.Call("REPLICATE", first, countChars(set))), first, with)
}

// lastSingleUnit is the last code point that UTF-16 encodes in one unit. Unicode reserves it for internal use.
const lastSingleUnit = 0xFFFF

// replaceAny replaces each case variant of each old string by a marker, in order. That equals one pass from the left, unless one can
// start inside a match of a later one.
func replaceAny(c *lower.Call, text sql.Expr, olds []lower.Arg, ignoreCase bool, with lower.Arg) sql.Expr {
	var all []string
	for _, old := range olds {
		if !old.Constant {
			return c.Refuse("old strings must be constants if there are several, or if case is ignored")
		}
		for _, variant := range listCaseVariants(old.Value.Text(), ignoreCase) {
			if !slices.Contains(all, variant) {
				all = append(all, variant)
			}
		}
	}
	if len(all) > lower.MaxSearches {
		return c.Refuse("the old strings have more than %d case variants, and no collation ignores only case", lower.MaxSearches)
	}
	mark := lowerChar(sql.Int(lastSingleUnit))
	text = collateBinary(text)
	for i, old := range all {
		for _, later := range all[i+1:] {
			if startsWithin(old, later) {
				return c.Refuse("%q and %q can overlap, and the engine replaces one string at a time", old, later)
			}
		}
		text = sql.Call("REPLACE", text, sql.Text(old), mark)
	}
	return sql.Call("REPLACE", text, mark, with.SQL)
}

// listCaseVariants returns the case variants of a string, but stops once there are too many.
func listCaseVariants(text string, ignoreCase bool) []string {
	if !ignoreCase {
		return []string{text}
	}
	all := []string{""}
	for _, r := range text {
		var longer []string
		for _, start := range all[:min(len(all), lower.MaxSearches+1)] {
			for _, form := range fn.ListCaseVariants(r) {
				longer = append(longer, start+string(form))
			}
		}
		all = longer
	}
	return all
}

// startsWithin reports whether a match of inner can start after the first character of a match of outer.
func startsWithin(inner, outer string) bool {
	for i := range outer {
		if i > 0 && (strings.HasPrefix(outer[i:], inner) || strings.HasPrefix(inner, outer[i:])) {
			return true
		}
	}
	return false
}

func matchPattern(text sql.Expr, pattern string) sql.Expr {
	return &sql.Like{X: text, Pattern: sql.Text(pattern)}
}

// lowerLike escapes brackets, which the engine would parse as a class.
func lowerLike(c *lower.Call, text, pattern sql.Expr, escape string) sql.Expr {
	written, known := lower.GetStringLiteral(pattern)
	switch {
	case known && escape == "":
		pattern = sql.Text(strings.ReplaceAll(written, "[", "[[]"))
	case escape == "":
		pattern = replaceSubstring(pattern, sql.Text("["), sql.Text("[[]"))
	case known:
		pattern = sql.Text(strings.NewReplacer(escape+escape, escape+escape, escape+"[", escape+"[", "[", escape+"[").Replace(written))
		return &sql.Like{X: collateBinary(text), Pattern: pattern, Escape: sql.Text(escape)}
	default:
		return c.Refuse("with an escape the pattern must be a constant that does not end in it")
	}
	return &sql.Like{X: collateBinary(text), Pattern: pattern}
}

var errBeyondLike = errors.New(noRegexps + ", and LIKE cannot test a pattern with several open-ended repeats")

func lowerFullMatch(text lower.Arg, p *pattern.Pattern) (sql.Expr, error) {
	shapes, ok := p.ListShapes()
	if !ok {
		return nil, errBeyondLike
	}
	tests := make([]sql.Expr, len(shapes))
	for i, shape := range shapes {
		if tests[i] = matchShape(text.SQL, shape); tests[i] == nil {
			return nil, errors.New("LIKE cannot test for a character 0 or past U+FFFF, and limits the length of a pattern")
		}
	}
	return sql.OpOr.Of(tests[0], tests[1:]...), nil
}

// matchShape returns a LIKE predicate for shape, or nil if LIKE cannot express it.
func matchShape(text sql.Expr, shape pattern.Shape) sql.Expr {
	possible := true
	classes := func(sets ...pattern.Set) string {
		var written strings.Builder
		for _, set := range sets {
			class, ok := formatLikeClass(set)
			possible = possible && ok && written.Len() < maxNvarchar/4
			written.WriteString(class)
		}
		return written.String()
	}
	isLike := func(written string) sql.Expr {
		test := &sql.Like{X: collateBinary(text), Pattern: sql.Text(written)}
		if strings.Contains(written, likeEscape) {
			test.Escape = sql.Text(likeEscape)
		}
		return test
	}
	test := isLike(classes(shape.Head...))
	if shape.MaxCount != 0 {
		skip := func(count int) string { return strings.Repeat("_", count) }
		test = isLike(classes(shape.Head...) + skip(shape.MinCount) + "%" + classes(shape.Tail...))
		if others := (pattern.Set{Ranges: shape.Middle.Ranges, Negated: !shape.Middle.Negated}); others.Ranges != nil || others.Negated {
			test = sql.And(test, &sql.Not{X: isLike(skip(len(shape.Head)) + "%" + classes(others) + "%" + skip(len(shape.Tail)))})
		}
		if shape.MaxCount != pattern.Unlimited {
			test = sql.And(test, sql.OpLe.Of(countChars(text), sql.Int(int64(len(shape.Head)+shape.MaxCount+len(shape.Tail)))))
		}
	}
	if !possible {
		return nil
	}
	return test
}

const likeEscape = "!"

func formatLikeClass(set pattern.Set) (string, bool) {
	if set.Ranges == nil {
		return "_", set.Negated
	}
	possible := true
	member := func(r rune, special string) string {
		possible = possible && r > 0 && r <= lastSingleUnit
		if strings.ContainsRune(special+likeEscape, r) {
			return likeEscape + string(r)
		}
		return string(r)
	}
	class := "["
	if r, single := set.GetSingleRune(); single {
		class = member(r, "%_[")
		return class, possible
	} else if set.Negated {
		class += "^"
	}
	for _, r := range set.Ranges {
		if class += member(r.Low, "^-]"); r.High > r.Low {
			class += "-" + member(r.High, "^-]")
		}
	}
	return class + "]", possible
}

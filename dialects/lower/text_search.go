package lower

import (
	"slices"
	"strings"
	"unicode/utf8"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

func init() {
	registerLowerings(Funcs{
		fn.Instr: lowerInstr,
		fn.Like:  lowerLike,
		fn.IsSpaces: func(c *Call) sql.Expr {
			return c.Apply(fn.RegMatch, c.Args[0], NewConstantArg(value.Text(`[\t-\r ]+`))).SQL
		},
	})
}

func lowerInstr(c *Call) sql.Expr {
	text, find, start := c.Args[0], c.Args[1], c.Args[2]
	found := c.findOccurrence(start, c.clampToInteger(c.Args[3], 1, fn.MaxPosition))
	needed := c.Args[4:]
	switch needle, known := GetStringLiteral(find.SQL); {
	case known && (needle == "" || c.Text.isUnrepresentable(find.Value) && !c.Text.isUnrepresentable(text.Value)):
		found, needed = sql.Int(0), c.Args
	case !known:
		found = sql.If(sql.OpEq.Of(c.Text.Length(find.SQL), sql.Int(0)), propagateNull(sql.Int(0), text, start, c.Args[3]), found)
	}
	if c.CanFail {
		found = sql.If(sql.OpGt.Of(c.convertPosition(c.Args[3]), sql.Int(0)), found, nil)
	}
	return propagateNull(found, needed...)
}

func (c *Call) findOccurrence(start Arg, nth sql.Expr) sql.Expr {
	at, known := getConstantPosition(start)
	forward := func() sql.Expr { return c.searchForward(c.clampToInteger(start, 1, fn.MaxPosition), nth) }
	backward := func() sql.Expr { return c.searchBackward(c.clampToInteger(start, -fn.MaxPosition, -1), nth) }
	switch {
	case !known:
		return sql.If(sql.OpLt.Of(c.convertPosition(start), sql.Int(0)), backward(), forward())
	case at < 0:
		return backward()
	}
	return forward()
}

func (c *Call) searchForward(start, nth sql.Expr) sql.Expr {
	text, find := c.Args[0].SQL, c.Args[1]
	if needle, known := GetStringLiteral(find.SQL); known {
		find.SQL = c.buildSearchLiteral(needle)
	}
	skipped := sql.OpSubtract.Of(start, sql.Int(1))
	if n, known := getIntLiteral(start); known && n == 1 {
		return c.Text.Occurrence(c, text, find, nth)
	} else if known {
		skipped = sql.Int(n - 1)
	}
	found := sql.ShareAs("found_at", c.Text.Occurrence(c, sql.ShareAs("suffix", c.Text.Substring(text, start, nil)), find, nth))
	return sql.If(sql.OpEq.Of(found, sql.Int(0)), sql.Int(0), sql.OpAdd.Of(found, skipped))
}

// searchBackward searches the reverse of the text up to the end of the last occurrence that could count.
func (c *Call) searchBackward(start, nth sql.Expr) sql.Expr {
	text, find := c.Args[0].SQL, c.Args[1]
	size, reversed := c.Text.Length(find.SQL), NewComputedArg(sql.ShareAs("reversed", c.Text.Reverse(find.SQL)), find.Type)
	shift := func(x sql.Expr) sql.Expr { return sql.OpAdd.Of(sql.OpSubtract.Of(x, size), sql.Int(2)) }
	if needle, known := GetStringLiteral(find.SQL); known {
		chars := []rune(needle)
		slices.Reverse(chars)
		size, reversed = sql.Int(int64(len(chars))), NewConstantArg(value.Text(string(chars)))
		reversed.SQL = c.buildSearchLiteral(string(chars))
		shift = func(x sql.Expr) sql.Expr { return addConstant(x, int64(2-utf8.RuneCountInString(needle))) }
	}
	if n, known := getIntLiteral(start); !known || n != -1 {
		end := sql.ShareAs("end", sql.OpAdd.Of(c.Text.Length(text), size, start))
		text = sql.ShareAs("prefix", sql.Call("LEFT", text, sql.If(sql.OpLt.Of(end, sql.Int(0)), sql.Int(0), end)))
	}
	found := sql.ShareAs("found_at", c.Text.Occurrence(c, sql.ShareAs("reversed", c.Text.Reverse(text)), reversed, nth))
	return sql.If(sql.OpEq.Of(found, sql.Int(0)), sql.Int(0), shift(sql.OpSubtract.Of(c.Text.Length(text), found)))
}

// lowerLike adds a character to both sides if the pattern may end in its escape, which would be an error.
func lowerLike(c *Call) sql.Expr {
	text, pattern, escape := c.Args[0].SQL, c.Args[1].SQL, c.Args[2].Value.Text()
	if written, known := GetStringLiteral(pattern); escape != "" && (!known || strings.HasSuffix(written, escape)) {
		end := sql.Text(".")
		if escape == "." {
			end = sql.Text(",")
		}
		text, pattern = c.Text.Join.Of(text, end), c.Text.Join.Of(pattern, end)
	}
	return propagateNull(&sql.BoolToInt{Predicate: c.Text.Like(c, text, pattern, escape)}, c.Args[2])
}

// IsFirstOccurrence reports whether the number of an occurrence is the constant 1.
func IsFirstOccurrence(nth sql.Expr) bool {
	n, known := getIntLiteral(nth)
	return known && n == 1
}

// FindOccurrenceByPrefix implements Text.Occurrence with INSTR and SUBSTRING_INDEX, which returns the prefix before an occurrence.
func FindOccurrenceByPrefix(c *Call, text sql.Expr, find Arg, nth sql.Expr) sql.Expr {
	if IsFirstOccurrence(nth) {
		return sql.Call("INSTR", text, find.SQL)
	}
	before := sql.ShareAs("prefix_length", c.Text.Length(sql.Call("SUBSTRING_INDEX", text, find.SQL, nth)))
	return sql.If(sql.OpEq.Of(before, c.Text.Length(text)), sql.Int(0), sql.OpAdd.Of(before, sql.Int(1)))
}

// BuildLikeWithoutEscape is for an engine whose LIKE always has an escape, by default the backslash.
func BuildLikeWithoutEscape(text, pattern sql.Expr) sql.Expr {
	return &sql.Like{X: text, Pattern: BuildReplace(pattern, `\`, `\\`)}
}

// MaxSearches limits the calls that one function nests.
const MaxSearches = 32

// FindOccurrenceIteratively is Text.Occurrence through search(find, text, start), called again after each find.
// extended is the text followed by nth copies of find, so that no search fails and starts over.
func (c *Call) FindOccurrenceIteratively(search string, text, extended, find, nth sql.Expr) sql.Expr {
	steps, known := getIntLiteral(nth)
	if !known || steps > MaxSearches {
		return c.Refuse("the occurrence must be a constant of at most %d", MaxSearches)
	}
	var at sql.Expr = sql.Call(search, find, extended)
	for range steps - 1 {
		at = sql.Call(search, find, extended, sql.OpAdd.Of(at, sql.Int(1)))
	}
	at = sql.ShareAs("found_at", at)
	return sql.If(sql.OpGt.Of(sql.OpAdd.Of(at, c.Text.Length(find)), sql.OpAdd.Of(c.Text.Length(text), sql.Int(1))), sql.Int(0), at)
}

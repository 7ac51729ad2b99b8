package lower

import (
	"slices"
	"strings"
	"unicode/utf8"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

func init() {
	registerLowerings(Funcs{
		fn.LTrim: newTrimLowering(LeftEnd), fn.RTrim: newTrimLowering(RightEnd), fn.LPad: newPadLowering(LeftEnd), fn.RPad: newPadLowering(RightEnd),
		fn.ReplaceChr: dispatchOnCaseFlag(lowerReplaceChr), fn.ReplaceStr: dispatchOnCaseFlag(lowerReplaceStr),
	})
}

func newTrimLowering(end TextEnd) Func {
	return func(c *Call) sql.Expr {
		set := c.Args[1]
		if text, known := GetStringLiteral(set.SQL); known {
			set.SQL = c.buildSearchLiteral(text)
		}
		return c.Text.Trim(end, c.Args[0].SQL, set)
	}
}

// pullTrimAboveCase rewrites UPPER(LTRIM(x)) as LTRIM(UPPER(x)), and likewise LOWER and RTRIM. It returns nil for any other call, and
// unless only spaces are trimmed.
func pullTrimAboveCase(e *scalar.Call) *scalar.Call {
	if e.Fn != fn.Upper && e.Fn != fn.Lower {
		return nil
	}
	trim, ok := e.Args[0].(*scalar.Call)
	if !ok || trim.Fn != fn.LTrim && trim.Fn != fn.RTrim {
		return nil
	}
	if set, isConstant := trim.Args[1].(*scalar.Const); !isConstant || set.Value.Text() != " " {
		return nil
	}
	inner, outer := *e, *trim
	inner.Args, outer.Args = trim.Args[:1], []scalar.Expr{&inner, trim.Args[1]}
	return &outer
}

// IsSingleSpace reports whether a is the constant ' '.
func (a Arg) IsSingleSpace() bool { return a.Constant && a.Value.Text() == " " }

// buildStandardTrim is Text.Trim for an engine whose LTRIM and RTRIM accept a set, and by default strip only spaces.
func buildStandardTrim(end TextEnd, text sql.Expr, set Arg) sql.Expr {
	if set.IsSingleSpace() {
		return BuildTrimCall(end, text)
	}
	return BuildTrimCall(end, text, set.SQL)
}

// BuildTrimCall calls LTRIM or RTRIM, or one TRIM instead of both with the same constant set.
func BuildTrimCall(end TextEnd, text sql.Expr, set ...sql.Expr) sql.Expr {
	name := string(end) + "TRIM"
	inner, ok := sql.Unwrap(text).(*sql.Function)
	if ok && !hasFromClause(inner) && slices.Contains([]string{"LTRIM", "RTRIM", "TRIM"}, inner.Name) && slices.EqualFunc(inner.Args[1:], set, isSameStringLiteral) {
		if inner.Name == name {
			return inner
		}
		return sql.Call("TRIM", inner.Args...)
	}
	return sql.Call(name, append([]sql.Expr{text}, set...)...)
}

// OpFrom joins what a TRIM strips to its text.
var OpFrom = sql.Operator{Text: "FROM", Level: sql.OrLevel}

// BuildTrimFrom is the standard TRIM(LEADING what FROM text), or TRAILING.
func BuildTrimFrom(end TextEnd, text, what sql.Expr) sql.Expr {
	side := "LEADING"
	if end == RightEnd {
		side = "TRAILING"
	}
	return sql.Call("TRIM", OpFrom.Of(sql.Call(side, what), text))
}

func hasFromClause(call *sql.Function) bool {
	return slices.ContainsFunc(call.Args, func(arg sql.Expr) bool {
		from, ok := arg.(*sql.Binary)
		return ok && from.Op == OpFrom
	})
}

func isSameStringLiteral(a, b sql.Expr) bool {
	first, known := GetStringLiteral(a)
	second, alsoKnown := GetStringLiteral(b)
	return known && alsoKnown && first == second
}

func newPadLowering(end TextEnd) Func {
	return func(c *Call) sql.Expr {
		length := c.clampToInteger(c.Args[1], -1, fn.MaxPadding)
		if n, known := getConstantPosition(c.Args[1]); !known || n < 0 {
			length = sql.ShareAs("length", sql.Call("NULLIF", length, sql.Int(-1)))
		} else if c.Args[2].NotNull {
			return c.Text.Pad(end, c.Args[0].SQL, length, c.Args[2], c.Type)
		}
		return forceArgEvaluation(c.Args[0], c.Text.Pad(end, c.Args[0].SQL, length, c.Args[2], c.Type))
	}
}

// BuildStandardPad calls LPAD or RPAD.
func BuildStandardPad(end TextEnd, text, length sql.Expr, pad Arg, _ value.Type) sql.Expr {
	return sql.Call(string(end)+"PAD", text, length, pad.SQL)
}

// TruncateIfPadEmpty returns padded, or text truncated to length where pad is empty.
func TruncateIfPadEmpty(text, length sql.Expr, pad Arg, padded sql.Expr) sql.Expr {
	if known, _ := GetStringLiteral(pad.SQL); known != "" {
		return padded
	}
	return sql.If(sql.OpEq.Of(pad.SQL, sql.Text("")), sql.Call("LEFT", text, length), padded)
}

// dispatchOnCaseFlag lowers a function that is case-sensitive if its first argument is true.
func dispatchOnCaseFlag(lowering func(c *Call, anyCase bool) sql.Expr) Func {
	return func(c *Call) sql.Expr {
		if flag := c.Args[0]; flag.Constant {
			return lowering(c, !flag.Value.IsTrue())
		}
		return sql.If(&sql.IntToBool{X: c.Args[0].SQL}, lowering(c, false), lowering(c, true))
	}
}

// coalesceToEmpty reads NULL as empty text.
func coalesceToEmpty(arg Arg) Arg {
	switch {
	case arg.NotNull:
		return arg
	case arg.Constant:
		return NewConstantArg(value.Text(""))
	}
	arg.SQL, arg.NotNull = sql.ShareAs("or_empty", sql.Call("COALESCE", arg.SQL, sql.Text(""))), true
	return arg
}

func lowerReplaceChr(c *Call, anyCase bool) sql.Expr {
	text, set, replacement := c.Args[1].SQL, coalesceToEmpty(c.Args[2]), coalesceToEmpty(c.Args[3])
	with := sql.Expr(sql.Call("LEFT", replacement.SQL, sql.Int(1)))
	if replacement.Constant {
		_, size := utf8.DecodeRuneInString(replacement.Value.Text())
		with = sql.Text(replacement.Value.Text()[:size])
	}
	switch {
	case set.Constant:
		set.SQL = c.buildSearchLiteral(fn.BuildCharSet(set.Value.Text(), anyCase))
	case anyCase:
		set.SQL = sql.ShareAs("char_set", c.Text.Join.Of(set.SQL, c.Text.Upper(set.SQL), c.Text.Lower(set.SQL)))
	}
	if chars, known := GetStringLiteral(set.SQL); known && chars == "" {
		return text
	} else if utf8.RuneCountInString(chars) == 1 {
		return c.Text.Replace(text, set.SQL, with)
	}
	return c.Text.ReplaceChars(text, set.SQL, with)
}

// translateChars is for an engine whose TRANSLATE drops the characters that have no counterpart.
func translateChars(text, set, with sql.Expr) sql.Expr {
	chars, knownSet := GetStringLiteral(set)
	if char, known := GetStringLiteral(with); known && (knownSet || char == "") {
		return sql.Call("TRANSLATE", text, set, sql.Text(strings.Repeat(char, utf8.RuneCountInString(chars))))
	}
	return sql.Call("TRANSLATE", text, set, sql.Call("REPEAT", with, sql.Call("LENGTH", set)))
}

func lowerReplaceStr(c *Call, anyCase bool) sql.Expr {
	last := len(c.Args) - 1
	olds := slices.DeleteFunc(slices.Clone(c.Args[2:last]), func(old Arg) bool {
		return old.Constant && (old.Value.Text() == "" || c.Text.isUnrepresentable(old.Value))
	})
	if len(olds) == 0 {
		return c.Args[1].SQL
	}
	anyCase = anyCase && slices.ContainsFunc(olds, func(old Arg) bool {
		return !old.Constant || strings.ContainsFunc(old.Value.Text(), func(r rune) bool { return len(fn.ListCaseVariants(r)) > 1 })
	})
	text, with := c.Text.Widen(c.Args[1].SQL, c.Type), coalesceToEmpty(c.Args[last])
	switch {
	case len(olds) > 1 || anyCase:
		return c.Text.ReplaceAny(c, text, olds, anyCase, with)
	case olds[0].Constant:
		return c.Text.Replace(text, c.buildSearchLiteral(olds[0].Value.Text()), with.SQL)
	}
	return c.Text.Replace(text, coalesceToEmpty(olds[0]).SQL, with.SQL)
}

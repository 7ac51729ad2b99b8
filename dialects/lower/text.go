package lower

import (
	"slices"
	"strings"
	"unicode/utf8"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// Text contains a dialect's string primitives. Each returns NULL for a NULL argument.
type Text struct {
	FunctionGroup
	// Join concatenates non-NULL strings.
	Join sql.Operator
	// JoinNonNull concatenates strings, and skips NULLs.
	JoinNonNull func(parts []sql.Expr) sql.Expr
	// Widen casts a string where necessary, so that a function of it can return type t.
	Widen func(text sql.Expr, t value.Type) sql.Expr
	// Length counts characters, including trailing spaces.
	Length func(text sql.Expr) sql.Expr
	// Substring returns count characters, or the rest if count is nil. from is at least 1 and count at least 0.
	Substring func(text, from, count sql.Expr) sql.Expr
	// Upper and Lower map each character as the evaluator does.
	Upper, Lower func(text sql.Expr) sql.Expr
	// TrimsAfterChangingCase enables pullTrimAboveCase, for an Upper and a Lower that evaluate their argument several times.
	TrimsAfterChangingCase bool
	// Reverse turns the characters around.
	Reverse func(text sql.Expr) sql.Expr
	// Trim strips the characters of a set from one end of a string.
	Trim func(end TextEnd, text sql.Expr, set Arg) sql.Expr
	// Pad pads or truncates text to length, which is from 0 to t's precision. An empty pad only truncates.
	Pad func(end TextEnd, text, length sql.Expr, pad Arg, t value.Type) sql.Expr
	// Occurrence returns the position of the nth (at least 1) occurrence of find, counting overlaps, or 0. The result is unspecified
	// for an empty find.
	Occurrence func(c *Call, text sql.Expr, find Arg, nth sql.Expr) sql.Expr
	// Replace replaces one text, and changes nothing if that is empty.
	Replace func(text, old, with sql.Expr) sql.Expr
	// ReplaceChars turns each character of a set into with, which is one character or none.
	ReplaceChars func(text, set, with sql.Expr) sql.Expr
	// ReplaceAny is REPLACESTR. No constant among the olds is NULL or empty, and with is not NULL.
	ReplaceAny func(c *Call, text sql.Expr, olds []Arg, anyCase bool, with Arg) sql.Expr
	// Char is the character of a valid code, and Code the code of the first character, or 0.
	Char, Code func(sql.Expr) sql.Expr
	// Like matches exactly. The escape may be empty, and does not end the pattern.
	Like func(c *Call, text, pattern sql.Expr, escape string) sql.Expr
	// SupportsNUL is set if strings may contain the NUL character.
	SupportsNUL bool

	Regexps Regexps
	Bytes   Bytes
}

// TextEnd is an end of a string, as the first letter of the functions that act on it.
type TextEnd string

// The ends.
const (
	LeftEnd  TextEnd = "L"
	RightEnd TextEnd = "R"
)

// NewStandardText returns the primitives in the syntax that most engines share.
func NewStandardText() Text {
	return Text{
		FunctionGroup: FunctionGroup{Overrides: Funcs{}},
		Join:          sql.OpConcat, JoinNonNull: buildConcatCall,
		Widen:  func(text sql.Expr, _ value.Type) sql.Expr { return text },
		Length: NewUnaryPrimitive("LENGTH"), Upper: NewUnaryPrimitive("UPPER"), Lower: NewUnaryPrimitive("LOWER"), Reverse: NewUnaryPrimitive("REVERSE"),
		Char: NewUnaryPrimitive("CHR"), Code: NewUnaryPrimitive("ASCII"),
		Substring: func(text, from, count sql.Expr) sql.Expr {
			if count == nil {
				return sql.Call("SUBSTR", text, from)
			}
			return sql.Call("SUBSTR", text, from, count)
		},
		Trim: buildStandardTrim, Pad: BuildStandardPad, ReplaceChars: translateChars,
		Replace: func(text, old, with sql.Expr) sql.Expr { return sql.Call("REPLACE", text, old, with) },
	}
}

// NewUnaryPrimitive is the primitive that calls a function of one argument.
func NewUnaryPrimitive(name string) func(sql.Expr) sql.Expr {
	return func(x sql.Expr) sql.Expr { return sql.Call(name, x) }
}

func init() {
	registerLowerings(Funcs{
		fn.Concat:     lowerConcat,
		fn.ConcatPair: lowerConcat,
		fn.Truncate:   func(c *Call) sql.Expr { return sql.Call("LEFT", c.Args[0].SQL, c.convertLength(c.Args[1])) },
		fn.Substr:     lowerSubstr,
		fn.Length:     func(c *Call) sql.Expr { return c.Text.Length(c.Args[0].SQL) },
		fn.Upper:      func(c *Call) sql.Expr { return c.Text.Upper(c.Args[0].SQL) },
		fn.Lower:      func(c *Call) sql.Expr { return c.Text.Lower(c.Args[0].SQL) },
		fn.Reverse:    func(c *Call) sql.Expr { return c.Text.Reverse(c.Args[0].SQL) },
		fn.ASCII:      func(c *Call) sql.Expr { return c.Text.Code(c.Args[0].SQL) },
		fn.ChrCode:    func(c *Call) sql.Expr { return c.Text.Code(c.Args[0].SQL) },
		fn.Chr:        lowerChr,
	})
}

// maxConcatArgs is the maximum argument count that every engine's CONCAT accepts.
const maxConcatArgs = 100

func lowerConcat(c *Call) sql.Expr {
	var parts []sql.Expr
	notNullCount := 0
	for _, arg := range c.Args {
		parts = append(parts, arg.SQL)
		if arg.NotNull {
			notNullCount++
		}
	}
	anyNotNull := sql.IsNotNull(sql.Call("COALESCE", parts...))
	parts = slices.Concat([]sql.Expr{c.Text.Widen(parts[0], c.Type)}, parts[1:])
	switch {
	case notNullCount == len(parts) || len(parts) == 1:
		return c.Text.Join.Of(parts[0], parts[1:]...)
	case notNullCount > 0:
		return c.Text.JoinNonNull(parts)
	}
	return sql.If(anyNotNull, c.Text.JoinNonNull(parts), nil)
}

// JoinWithoutSeparator is JoinNonNull for an engine whose CONCAT does not skip NULL.
func JoinWithoutSeparator(parts []sql.Expr) sql.Expr {
	return sql.Call("CONCAT_WS", slices.Concat([]sql.Expr{sql.Text("")}, parts)...)
}

func buildConcatCall(parts []sql.Expr) sql.Expr {
	if len(parts) > maxConcatArgs {
		return buildConcatCall(slices.Concat([]sql.Expr{buildConcatCall(parts[:maxConcatArgs])}, parts[maxConcatArgs:]))
	}
	return sql.Call("CONCAT", parts...)
}

func lowerSubstr(c *Call) sql.Expr {
	text := c.Args[0].SQL
	var count sql.Expr
	if len(c.Args) > 2 {
		count = c.convertLength(c.Args[2])
	}
	start, known := getConstantPosition(c.Args[1])
	switch {
	case known && start >= 0:
		return c.Text.Substring(text, sql.Int(max(start, 1)), count)
	case known && count == nil:
		return sql.Call("RIGHT", text, sql.Int(-start))
	case known:
		return sql.Call("LEFT", sql.Call("RIGHT", text, sql.Int(-start)), count)
	}
	if mayCountFromEnd, _ := c.findExceededLimits(c.Args[1], 0, fn.MaxPosition); !mayCountFromEnd {
		return c.Text.Substring(text, c.clampToInteger(c.Args[1], 1, fn.MaxPosition), count)
	}
	at := c.convertPosition(c.Args[1])
	fromEnd := sql.OpAdd.Of(c.Text.Length(text), at)
	return c.Text.Substring(text, &sql.Case{
		Whens: []sql.When{
			{Cond: sql.OpGt.Of(at, sql.Int(0)), Then: at},
			{Cond: sql.OpOr.Of(sql.OpEq.Of(at, sql.Int(0)), sql.OpLt.Of(fromEnd, sql.Int(0))), Then: sql.Int(1)},
		},
		Else: sql.OpAdd.Of(fromEnd, sql.Int(1)),
	}, count)
}

// The codes that UTF-16 keeps for itself.
const firstSurrogate, lastSurrogate = 0xD800, 0xDFFF

func lowerChr(c *Call) sql.Expr {
	code, lowest := c.convertPosition(c.Args[0]), int64(1)
	if c.Text.SupportsNUL {
		lowest = 0
	}
	if n, known := getConstantPosition(c.Args[0]); known && (n < lowest || c.CanFail) {
		return sql.CastTo(sql.Null, c.Type)
	} else if known {
		return c.Text.Char(code)
	}
	valid := sql.And(
		&sql.Between{X: code, Low: sql.Int(lowest), High: sql.Int(utf8.MaxRune)},
		&sql.Not{X: &sql.Between{X: code, Low: sql.Int(firstSurrogate), High: sql.Int(lastSurrogate)}})
	return sql.If(valid, c.Text.Char(code), nil)
}

// buildSearchLiteral returns a literal to search for, without NUL characters if the engine does not support them.
func (c *Call) buildSearchLiteral(text string) sql.Expr {
	if !c.Text.SupportsNUL {
		text = strings.ReplaceAll(text, "\x00", "")
	}
	return sql.Text(text)
}

// isUnrepresentable reports whether v is a string with a NUL character that the engine does not support.
func (t *Text) isUnrepresentable(v value.Value) bool {
	return !t.SupportsNUL && v.Kind() == value.String && strings.Contains(v.Text(), "\x00")
}

// canRepresentLiterals reports whether the engine can represent every literal in x.
func (t *Text) canRepresentLiterals(x sql.Expr) bool {
	holds, seen := true, map[sql.Expr]bool{}
	var visit func(sql.Expr)
	visit = func(x sql.Expr) {
		if literal, ok := x.(*sql.Literal); ok && t.isUnrepresentable(literal.Value) {
			holds = false
		} else if !seen[x] {
			seen[x] = true
			sql.VisitChildren(x, visit)
		}
	}
	visit(x)
	return holds
}

// getConstantPosition returns the position or length in arg if it is a non-NULL constant.
func getConstantPosition(arg Arg) (int64, bool) {
	if !arg.Constant || arg.Value.IsNull() {
		return 0, false
	}
	return int64(fn.ConvertToPosition(arg.Value)), true
}

// convertPosition is the SQL equivalent of fn.ConvertToPosition.
func (c *Call) convertPosition(arg Arg) sql.Expr {
	return c.clampToInteger(arg, -fn.MaxPosition, fn.MaxPosition)
}

// convertLength is a position that is at least 0.
func (c *Call) convertLength(arg Arg) sql.Expr { return c.clampToInteger(arg, 0, fn.MaxPosition) }

// clampToInteger rounds arg to an integer and clamps it to the range low to high.
func (c *Call) clampToInteger(arg Arg, low, high int64) sql.Expr {
	if n, known := getConstantPosition(arg); known {
		return sql.Int(max(low, min(n, high)))
	}
	if arg.Constant {
		return sql.CastTo(sql.Null, value.IntegerType)
	}
	if c.HasHelpers && arg.Type.Kind == value.Decimal && fn.GetMaxPosition(arg.Arg) == fn.MaxPosition && low == -fn.MaxPosition && high == fn.MaxPosition {
		return sql.ShareAs("position", c.CallHelper(newPositionHelper(), arg.SQL))
	}
	return c.buildClamp(arg, low, high)
}

func newPositionHelper() *Helper {
	return &Helper{
		Name: "to_position", Comment: "A decimal as a position or a length in a string", Parameters: []Parameter{{"n", anyExactNumber}}, Result: value.IntegerType,
		Build: func(c *Call) sql.Expr { return c.buildClamp(c.Args[0], -fn.MaxPosition, fn.MaxPosition) },
	}
}

func (c *Call) buildClamp(arg Arg, low, high int64) sql.Expr {
	integer := arg.SQL
	if !arg.Type.IsIntegral() {
		integer = c.Apply(fn.Round, arg, NewConstantArg(value.Int(0))).SQL
	}
	if arg.Type.Kind > value.Integer {
		integer = sql.CastTo(integer, value.IntegerType)
	}
	mayBeBelow, mayBeAbove := c.findExceededLimits(arg, low, high)
	moved := &sql.Case{Else: integer}
	if mayBeBelow {
		moved.Whens = append(moved.Whens, sql.When{Cond: sql.OpLt.Of(arg.SQL, sql.Int(low)), Then: sql.Int(low)})
	}
	if mayBeAbove {
		moved.Whens = append(moved.Whens, sql.When{Cond: sql.OpGt.Of(arg.SQL, sql.Int(high)), Then: sql.Int(high)})
	}
	if moved.Whens == nil {
		return sql.ShareAs("position", integer)
	}
	return sql.ShareAs("position", moved)
}

// BuildSameLengthUpper implements UPPER with an engine function that is correct except for fn.MultiCharUpperPattern. It translates text
// by a copy without those characters.
func BuildSameLengthUpper(text sql.Expr, upper func(sql.Expr) sql.Expr) sql.Expr {
	others := sql.Call("REGEXP_REPLACE", text, sql.Text(fn.MultiCharUpperPattern), sql.Text(""), sql.Text("g"))
	return sql.Call("TRANSLATE", text, others, upper(others))
}

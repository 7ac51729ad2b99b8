package sqlserver

import (
	"reflect"
	"strings"

	"mapsql/dialects/lower"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// Every collation pads strings with spaces before it compares them. The forms in this file make trailing spaces significant.

// terminator is appended to both operands of an equality. It is a varchar, so that it does not convert a long varchar operand to an
// nvarchar, which would truncate it.
var terminator = sql.Word("'.'")

// emptyString is the second argument of a NULLIF that adaptEmptyToNull rewrites once its first argument is inlined.
var emptyString = sql.Word("N''")

// buildStringKeys returns the keys of a grouping or, if ordered, of a sort. A sort key ends with a character that is lower than a
// space, a tab or a line break.
func buildStringKeys(text sql.Expr, ordered bool) []sql.Expr {
	if ordered {
		return []sql.Expr{sql.OpAdd.Of(collateBinary(text), lowerChar(sql.Int(1)))}
	}
	return []sql.Expr{collateBinary(text), sql.Call("DATALENGTH", text)}
}

func decodeSortKey(key sql.Expr) sql.Expr {
	return sql.Call("LEFT", key, sql.OpSubtract.Of(sql.Call("LEN", key), sql.Int(1)))
}

// compareStrings applies op, which is = or <>. It cannot compare DATALENGTH, which differs between a varchar and an equal nvarchar.
func compareStrings(op sql.Operator, a, b lower.Arg) sql.Expr {
	if a.Constant {
		a, b = b, a
	}
	constant, isConstant := lower.GetStringLiteral(b.SQL)
	switch {
	case isConstant && constant == "":
		return op.Of(sql.Call("DATALENGTH", a.SQL), sql.Int(0))
	case isConstant && isLiteralPattern(constant):
		// LIKE does not pad its operands if one of them is an nvarchar.
		var match sql.Expr = &sql.Like{X: collateBinary(a.SQL), Pattern: b.SQL}
		if op == sql.OpNe {
			match = &sql.Not{X: match}
		}
		return match
	}
	return op.Of(appendTerminator(collateBinary(a.SQL), a.Type), appendTerminator(b.SQL, b.Type))
}

func appendTerminator(text sql.Expr, t value.Type) sql.Expr {
	if t.Precision > 0 {
		text = widenString(text, t)
	}
	return sql.OpAdd.Of(text, terminator)
}

// isLiteralPattern reports whether text is a valid LIKE pattern that matches only itself.
func isLiteralPattern(text string) bool {
	return len(text) < maxNvarchar && !strings.ContainsAny(text, "%_[\x00")
}

// trailingSpacePattern matches a string that ends with a space.
var trailingSpacePattern = sql.Text("% ")

// lowerIn uses IN for a list of string constants without trailing spaces, which no string with one equals.
func lowerIn(c *lower.Call) sql.Expr {
	subject := c.Args[0]
	in := &sql.In{X: collateBinary(subject.SQL)}
	for _, arg := range c.Args[1:] {
		if _, isConstant := lower.GetStringLiteral(arg.SQL); !isConstant || !lacksTrailingSpace(arg.SQL) {
			return lower.BuildIn(c)
		}
		in.List = append(in.List, arg.SQL)
	}
	if len(in.List) <= 2 { // two comparisons are as short
		return lower.BuildIn(c)
	}
	return &sql.BoolToInt{Predicate: sql.And(in, &sql.Not{X: &sql.Like{X: in.X, Pattern: trailingSpacePattern}}), NeverNull: subject.NotNull}
}

func lowerNullIf(c *lower.Call) sql.Expr {
	if constant, ok := lower.GetStringLiteral(c.Args[1].SQL); ok && constant == "" && !c.Args[0].Constant {
		return sql.Call("NULLIF", c.Args[0].SQL, emptyString)
	}
	return lower.BuildNullIf(c)
}

// adaptEmptyToNull returns text, or NULL if it is empty. NULLIF alone would also return NULL for a string of spaces.
func adaptEmptyToNull(text sql.Expr) sql.Expr {
	if lacksTrailingSpace(text) {
		return sql.Call("NULLIF", adaptCollate(&sql.Collate{X: text, Collation: binary}), sql.Text(""))
	}
	if _, isColumn := text.(*sql.Column); isColumn {
		return sql.If(sql.OpGt.Of(sql.Call("DATALENGTH", text), sql.Int(0)), text, sql.Null)
	}
	// STUFF evaluates text once, and returns NULL if its start is past the end of text.
	return sql.Call("STUFF", text, sql.Int(1), sql.Int(0), sql.Text(""))
}

// adaptStringPredicate removes the parts of a predicate that handle trailing spaces, where its strings have none or they are irrelevant.
func adaptStringPredicate(e *sql.Binary) sql.Expr {
	left, isLeftBinary := e.Left.(*sql.Binary)
	right, isRightBinary := e.Right.(*sql.Binary)
	if isLeftBinary && isRightBinary && left.Right == terminator && right.Right == terminator &&
		lacksTrailingSpace(left.Left) && lacksTrailingSpace(right.Left) {
		return e.Op.Of(left.Left, right.Left)
	}
	if not, ok := e.Right.(*sql.Not); ok && e.Op == sql.OpAnd {
		if like, ok := not.X.(*sql.Like); ok && like.Pattern == trailingSpacePattern && lacksTrailingSpace(like.X) {
			return e.Left // the IN that lowerIn built, which is unknown for the same NULL
		}
	}
	if text := findCountedString(e.Left); text != nil && e.Op.Level == sql.CompareLevel && reflect.DeepEqual(e.Right, sql.Int(0)) {
		return e.Op.Of(sql.Call("DATALENGTH", text), e.Right)
	}
	return e
}

// findCountedString returns the argument of the call of countChars that returned length, or nil.
func findCountedString(length sql.Expr) sql.Expr {
	if call, ok := length.(*sql.Function); ok && call.Name == "LEN" {
		replace, ok := call.Args[0].(*sql.Function)
		if ok && replace.Name == "REPLACE" && reflect.DeepEqual(replace.Args[1:], []sql.Expr{sql.Text(" "), sql.Text(".")}) {
			if collated, ok := replace.Args[0].(*sql.Collate); ok {
				return collated.X
			}
			return replace.Args[0]
		}
	}
	return nil
}

// adaptLike replaces a LIKE without wildcards by an equality, if neither operand has a trailing space.
func adaptLike(e *sql.Like) sql.Expr {
	pattern, isConstant := lower.GetStringLiteral(e.Pattern)
	if isConstant && e.Escape == nil && isLiteralPattern(pattern) && lacksTrailingSpace(e.Pattern) && lacksTrailingSpace(e.X) {
		return sql.OpEq.Of(e.X, e.Pattern)
	}
	return e
}

// lacksTrailingSpace reports whether no value of the string text ends with a space.
func lacksTrailingSpace(text sql.Expr) bool {
	switch e := text.(type) {
	case *sql.Literal:
		constant, _ := lower.GetStringLiteral(e)
		return !strings.HasSuffix(constant, " ")
	case *sql.Collate:
		return lacksTrailingSpace(e.X)
	case *sql.Function:
		switch e.Name {
		case "RTRIM", "TRIM":
			set, isBinary := e.Args[0].(*sql.Binary)
			return !isBinary || set.Op != lower.OpFrom
		case "UPPER", "LOWER", "LTRIM", "NULLIF":
			return lacksTrailingSpace(e.Args[0])
		}
	}
	return false
}

// newLogic avoids GREATEST and IS NOT DISTINCT FROM, which require SQL Server 2022. Where the common type of two decimals has more than
// 38 digits, the engine reduces the scale.
func newLogic() lower.Logic {
	return lower.Logic{
		FunctionGroup:   lower.FunctionGroup{Overrides: lower.Funcs{fn.In: lowerIn, fn.NullIf: lowerNullIf}},
		CompareStrings:  compareStrings,
		RoundsToCompare: true,
	}
}

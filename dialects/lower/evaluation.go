package lower

import (
	"slices"
	"unicode"

	"mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// forceErrorEvaluation enforces the package's guarantee on argument evaluation. Where a lowering's guards could skip an error-raising
// argument, an IS NULL test evaluates it first.
func (c *Call) forceErrorEvaluation(call *scalar.Call, sql sqltree.Expr) sqltree.Expr {
	if c.Fn.Nulls != fn.NullIfAny && c.Fn.Nulls != fn.NullIfFirst || c.Type.Kind == value.Boolean {
		return sql
	}
	operator := !unicode.IsLetter(rune(c.Fn.Name[0])) && c.Fn.Nulls == fn.NullIfAny
	forced := &sqltree.Case{Else: sql}
	for i, arg := range slices.Backward(c.Args) {
		// The test of a later argument could skip this one too.
		if arg.Raises && (i == 0 || operator) &&
			(forced.Whens != nil || slices.ContainsFunc(call.Args[i+1:], mayFoldToNull) || !alwaysEvaluates(sql, arg.SQL)) {
			forced.Whens = slices.Insert(forced.Whens, 0, sqltree.When{Cond: sqltree.IsNull(arg.SQL), Then: sqltree.Null})
		}
	}
	if forced.Whens == nil {
		return sql
	}
	return forced
}

// mayFoldToNull reports whether an engine could fold e to NULL at planning time, as with CHOOSE(0, a) or LPAD(a, -1), and then
// eliminate the enclosing call.
func mayFoldToNull(e scalar.Expr) bool {
	return scalar.Any(e, func(part scalar.Expr) bool {
		call, ok := part.(*scalar.Call)
		return ok && call.Fn.Nulls == fn.NullOwn && call.T.Kind != value.Boolean
	})
}

// forceArgEvaluation makes the engine evaluate arg before sql, which is NULL where arg is but may be computed without it.
func forceArgEvaluation(arg Arg, sql sqltree.Expr) sqltree.Expr {
	if !arg.Raises {
		return sql
	}
	return sqltree.If(sqltree.IsNotNull(arg.SQL), sql, nil)
}

// alwaysEvaluates reports whether evaluating root always evaluates part.
func alwaysEvaluates(root, part sqltree.Expr) bool {
	known := map[sqltree.Expr]bool{sqltree.Unwrap(part): true, nil: false}
	var needs func(sqltree.Expr) bool
	needs = func(e sqltree.Expr) bool {
		e = sqltree.Unwrap(e)
		answer, seen := known[e]
		if !seen {
			answer = needsOperand(e, needs)
			known[e] = answer
		}
		return answer
	}
	return needs(root)
}

func needsOperand(e sqltree.Expr, needs func(sqltree.Expr) bool) bool {
	switch e := e.(type) {
	case *sqltree.Case:
		rest := needs(e.Else)
		for _, when := range slices.Backward(e.Whens) {
			rest = needs(when.Cond) || rest && needs(when.Then)
		}
		return rest || needs(e.Operand)
	case *sqltree.Binary:
		if e.Op == sqltree.OpAnd || e.Op == sqltree.OpOr {
			return needs(e.Left) && needs(e.Right)
		}
	case *sqltree.Function:
		if e.Name == "COALESCE" {
			return needs(e.Args[0])
		}
		if e.Helper != nil && e.Helper.Body != nil {
			return helperNeedsOperand(e, needs)
		}
	case *sqltree.In:
		return needs(e.X)
	case *sqltree.Between:
		return needs(e.X)
	case *sqltree.Subquery, *sqltree.Exists:
		return false
	}
	// DuckDB skips the operands after one that is NULL throughout a batch of rows.
	found, reached := false, true
	sqltree.VisitChildren(e, func(child sqltree.Expr) {
		found = found || reached && needs(child)
		_, literal := sqltree.Unwrap(child).(*sqltree.Literal)
		reached = reached && literal
	})
	return found
}

// helperNeedsOperand reports whether the body of a helper always evaluates an argument for which needs is true.
func helperNeedsOperand(call *sqltree.Function, needs func(sqltree.Expr) bool) bool {
	var inBody func(sqltree.Expr) bool
	inBody = func(e sqltree.Expr) bool {
		if column, ok := sqltree.Unwrap(e).(*sqltree.Column); ok {
			index := slices.IndexFunc(call.Helper.Parameters, func(p sqltree.HelperParameter) bool { return p.Name == column.Name.Name })
			return index >= 0 && needs(call.Args[index])
		}
		return e != nil && needsOperand(sqltree.Unwrap(e), inBody)
	}
	return inBody(call.Helper.Body)
}

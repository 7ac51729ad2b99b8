package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// InlineErrorTests makes a filter test for a row error itself instead of reading its message, so that a load does not compute a message
// that it never writes.
//
//	FILTER ISNULL(e) (e := IIF(ISNULL(q) AND NOT ISNULL(x), 'overflow'))  ->  FILTER NOT ISNULL(q) OR ISNULL(x)
func InlineErrorTests(p *plan.Plan, _ Options) bool {
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		switch n := node.(type) {
		case *plan.Filter:
			inlined := *n
			if inlined.Cond = inlineErrorTests(n.Cond, n.Input); inlined.Cond != n.Cond {
				return &inlined
			}
		case *plan.Project:
			if tested := testDivisors(p, n); !slices.Equal(tested, n.Projections) && plan.IsLarge(n) {
				return &plan.Project{Origin: n.Origin, Input: n.Input, Projections: tested}
			}
		default:
		}
		return node
	})
}

// The size of the largest error message that inlineErrorTests replaces by its conditions, and that size for a large table.
const (
	maxInlinedTestSize      = 24
	maxLargeInlinedTestSize = 120
)

// inlineErrorTests rewrites each conjunct of cond that requires an error message of input to be NULL. For a large table, it also
// rewrites the opposite test, so that only the rejected rows compute their message.
func inlineErrorTests(cond scalar.Expr, input plan.Node) scalar.Expr {
	if call, isCall := cond.(*scalar.Call); isCall && call.Fn == fn.And {
		return scalar.MapChildren(call, func(conjunct scalar.Expr) scalar.Expr { return inlineErrorTests(conjunct, input) })
	}
	operand, isNegated := matchNullTest(cond)
	message, isCase := plan.FindProjectedExpr(operand, input).(*scalar.Case)
	if !isCase || !scalar.IsNullConst(message.Else) || len(message.Whens) == 0 {
		return cond
	}
	if size := scalar.CountNodes(message); size > maxLargeInlinedTestSize || (isNegated || size > maxInlinedTestSize) && !plan.IsLarge(input) {
		return cond
	}
	var valid, failed scalar.Expr
	for _, when := range message.Whens {
		negated := negateErrorTest(when.Cond)
		if text, constant := when.Then.(*scalar.Const); negated == nil || !constant || text.Value.IsNull() {
			return cond
		}
		valid, failed = scalar.And(valid, negated), scalar.Or(failed, when.Cond)
	}
	if isNegated {
		return failed
	}
	return valid
}

// matchNullTest returns the operand of cond if that is ISNULL or its negation, and otherwise nil.
func matchNullTest(cond scalar.Expr) (operand scalar.Expr, isNegated bool) {
	if not, ok := cond.(*scalar.Call); ok && not.Fn == fn.Not {
		cond, isNegated = not.Args[0], true
	}
	if call, ok := cond.(*scalar.Call); ok && call.Fn == fn.IsNull {
		return call.Args[0], isNegated
	}
	return nil, false
}

// negateErrorTest returns the condition that cond is not true, if cond is a conjunction of NULL tests of columns and comparisons
// with 0. It returns nil for any other.
func negateErrorTest(cond scalar.Expr) (negated scalar.Expr) {
	conjuncts := scalar.SplitConjuncts(cond)
	for _, conjunct := range conjuncts {
		call, _ := conjunct.(*scalar.Call)
		switch operand, isNegated := matchNullTest(conjunct); {
		case scalar.IsColumnOrConst(operand) && isNegated:
			negated = scalar.Or(negated, call.Args[0])
		case scalar.IsColumnOrConst(operand):
			negated = scalar.Or(negated, scalar.Not(conjunct))
		case call != nil && call.Fn == fn.Equal && scalar.IsSame(call.Args[1], scalar.Int(0)) && !scalar.IsVolatile(call):
			if negated = scalar.Or(negated, scalar.Apply(fn.NotEqual, call.Args...)); !hasNotNullTest(conjuncts, call.Args[0]) {
				negated = scalar.Or(negated, scalar.IsNull(call.Args[0]))
			}
		default:
			return nil
		}
	}
	return negated
}

func hasNotNullTest(conjuncts []scalar.Expr, operand scalar.Expr) bool {
	return slices.ContainsFunc(conjuncts, func(conjunct scalar.Expr) bool { return scalar.IsSame(conjunct, scalar.IsNotNull(operand)) })
}

// testDivisors returns the projections of n, whose error messages test a divisor for 0 instead of the quotient for NULL. The query for
// the rejected rows then needs no division.
func testDivisors(p *plan.Plan, n *plan.Project) []plan.Projection {
	return lists.Map(n.Projections, func(def plan.Projection) plan.Projection {
		if message, isCase := def.Expr.(*scalar.Case); isCase && scalar.IsNullConst(message.Else) {
			def.Expr = scalar.MapChildren(message, func(part scalar.Expr) scalar.Expr { return testDivisor(p, n, part) })
		}
		return def
	})
}

// testDivisor rewrites cond if it tests that a quotient is NULL although its operands are not.
func testDivisor(p *plan.Plan, n *plan.Project, cond scalar.Expr) scalar.Expr {
	conjuncts := scalar.SplitConjuncts(cond)
	operand, isNegated := matchNullTest(conjuncts[0])
	division, isCall := plan.FindProjectedExpr(operand, n).(*scalar.Call)
	if isNegated || !isCall || division.Fn != fn.Divide || division.Failure != fn.ZeroDivisorFailure || division.OnFailure != scalar.ReturnNull {
		return cond
	}
	for _, arg := range division.Args {
		if !scalar.IsNeverNull(arg, p.IsNotNull) && !hasNotNullTest(conjuncts, arg) {
			return cond
		}
	}
	if conjuncts[0] = scalar.Equal(division.Args[1], scalar.Int(0)); scalar.IsVolatile(division) || scalar.CanFail(division) {
		return cond
	}
	return scalar.And(conjuncts...)
}

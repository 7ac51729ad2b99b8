package sqltree

import "mapsql/internal/value"

// desugarExpr replaces the nodes that have no syntax of their own in the dialect, and simplifies negations.
func (p *printer) desugarExpr(e Expr) Expr {
	switch e := Unwrap(e).(type) {
	case *IntToBool:
		if converted, ok := Unwrap(e.X).(*BoolToInt); ok {
			return p.desugarExpr(converted.Predicate)
		}
		return OpNe.Of(e.X, Int(0))
	case *BoolToInt:
		switch {
		case p.Boolean == BooleanIsInteger:
			return p.desugarExpr(e.Predicate)
		case p.Boolean == BooleanByCast:
			return CastTo(e.Predicate, value.IntegerType)
		case e.NeverNull:
			return p.desugarExpr(If(e.Predicate, Int(1), Int(0)))
		}
		return &Case{Whens: []When{{e.Predicate, Int(1)}, {&Not{e.Predicate}, Int(0)}}}
	case *Binary:
		if e.Op == OpConcat && p.Concat == ConcatByFunction {
			return Call("CONCAT", flattenConcat(e)...)
		}
		if cond := matchFlag(e.Left); cond != nil && e.Op == OpEq && isInt(e.Right, 0) && p.Boolean != BooleanByCase {
			return opIsNot.Of(cond, Word("TRUE"))
		}
		if e.Op == OpEq && isLiteral(e.Left) && !isLiteral(e.Right) {
			return &Binary{OpEq, e.Right, e.Left}
		}
		return e
	case *NullTest:
		if cond := matchNullFlag(e.X); cond != nil && p.Boolean != BooleanByCase {
			if e.Not {
				return opIs.Of(cond, Word("TRUE"))
			}
			return opIsNot.Of(cond, Word("TRUE"))
		}
		return e
	case *Case:
		return p.desugarCase(e)
	case *Not:
		switch test := p.desugarExpr(e.X).(type) {
		case *Not:
			return p.desugarExpr(test.X)
		case *NullTest:
			return &NullTest{test.X, !test.Not}
		case *Binary:
			if opposite, ok := oppositeComparisons[test.Op]; ok {
				return &Binary{opposite, test.Left, test.Right}
			}
		}
		return e
	default:
		return e
	}
}

// desugarCase returns a CASE with two results as IIF, where the dialect has it.
func (p *printer) desugarCase(e *Case) Expr {
	if _, continues := Unwrap(e.Else).(*Case); !p.HasIIF || e.Operand != nil || len(e.Whens) != 1 || e.Else == nil || continues {
		return e
	}
	return Call("IIF", simplifyCondition(e.Whens[0].Cond), e.Whens[0].Then, e.Else)
}

var (
	opIs, opIsNot = Operator{"IS", CompareLevel}, Operator{"IS NOT", CompareLevel}

	oppositeComparisons = map[Operator]Operator{
		OpEq: OpNe, OpNe: OpEq, OpLt: OpGe, OpGe: OpLt, OpGt: OpLe, OpLe: OpGt, opIs: opIsNot, opIsNot: opIs,
	}
)

func flattenConcat(e Expr) []Expr {
	if both, ok := Unwrap(e).(*Binary); ok && both.Op == OpConcat {
		return append(flattenConcat(both.Left), flattenConcat(both.Right)...)
	}
	return []Expr{e}
}

// simplifyCondition simplifies a predicate in a context where false and NULL are equivalent, by removing conversions to an integer and
// back.
func simplifyCondition(e Expr) Expr {
	switch e := Unwrap(e).(type) {
	case *Binary:
		if e.Op == OpAnd || e.Op == OpOr {
			return &Binary{e.Op, simplifyCondition(e.Left), simplifyCondition(e.Right)}
		}
		if cond := matchFlag(e.Left); cond != nil && (e.Op == OpEq && isInt(e.Right, 1) || e.Op == OpNe && isInt(e.Right, 0)) {
			return cond
		}
	case *IntToBool:
		switch x := Unwrap(e.X).(type) {
		case *BoolToInt:
			return simplifyCondition(x.Predicate)
		case *Case:
			if cond := matchFlag(x); cond != nil {
				return cond
			}
		}
	}
	return e
}

// matchFlag returns c if e is CASE WHEN c THEN 1 ELSE 0 END, and otherwise nil.
func matchFlag(e Expr) Expr {
	if x, ok := Unwrap(e).(*Case); ok && x.Operand == nil && len(x.Whens) == 1 && isInt(x.Whens[0].Then, 1) && isInt(x.Else, 0) {
		return simplifyCondition(x.Whens[0].Cond)
	}
	return nil
}

// matchNullFlag returns c if e is CASE WHEN c THEN constant END and the constant is not NULL, and otherwise nil.
func matchNullFlag(e Expr) Expr {
	if x, ok := Unwrap(e).(*Case); ok && x.Operand == nil && len(x.Whens) == 1 && x.Else == nil {
		if literal, ok := Unwrap(x.Whens[0].Then).(*Literal); ok && !literal.Value.IsNull() {
			return simplifyCondition(x.Whens[0].Cond)
		}
	}
	return nil
}

func isLiteral(e Expr) bool {
	_, ok := Unwrap(e).(*Literal)
	return ok
}

func isInt(e Expr, n int64) bool {
	literal, ok := Unwrap(e).(*Literal)
	return ok && literal.Value == value.Int(n)
}

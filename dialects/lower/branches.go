package lower

import (
	"reflect"
	"slices"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

var comparisons = []*fn.Function{fn.Equal, fn.NotEqual, fn.Less, fn.LessOrEqual, fn.Greater, fn.GreaterOrEqual}

// pushComparisonIntoCase rewrites 'a' = IIF(c, 'b') as IIF(c, FALSE). It returns nil unless all strings are constants and the ELSE is
// NULL.
func pushComparisonIntoCase(e *scalar.Call) *scalar.Case {
	side := slices.IndexFunc(e.Args, func(arg scalar.Expr) bool {
		choice, ok := arg.(*scalar.Case)
		return ok && choice.T.Kind == value.String && len(choice.Whens) > 0
	})
	if side < 0 || !slices.Contains(comparisons, e.Fn) {
		return nil
	}
	choice := e.Args[side].(*scalar.Case)
	if !scalar.IsNullConst(choice.Else) {
		return nil
	}
	compared := &scalar.Case{Else: scalar.Null(e.T), T: e.T}
	for _, when := range choice.Whens {
		branch := *e
		branch.Args = slices.Clone(e.Args)
		branch.Args[side] = when.Then
		result, constant := scalar.FoldTop(&branch).(*scalar.Const)
		if !constant {
			return nil
		}
		compared.Whens = append(compared.Whens, scalar.When{Cond: when.Cond, Then: result})
	}
	return compared
}

// factorCaseOperand rewrites a CASE whose conditions all compare one operand with a literal, as those of DECODE do, as CASE operand
// WHEN literal. A CASE in the ELSE would no longer be printed as further branches, so such a choice is returned unchanged.
func factorCaseOperand(choice *sql.Case) *sql.Case {
	if _, continues := sql.Unwrap(choice.Else).(*sql.Case); continues || len(choice.Whens) < 2 {
		return choice
	}
	factored := &sql.Case{Else: choice.Else}
	for _, when := range choice.Whens {
		operand, literal := splitLiteralEquality(when.Cond)
		if operand == nil || factored.Operand != nil && !reflect.DeepEqual(operand, factored.Operand) {
			return choice
		}
		factored.Operand, factored.Whens = operand, append(factored.Whens, sql.When{Cond: literal, Then: when.Then})
	}
	return factored
}

// splitLiteralEquality returns the sides of a lowered condition operand = literal, or nils.
func splitLiteralEquality(condition sql.Expr) (operand, literal sql.Expr) {
	switch e := sql.Unwrap(condition).(type) {
	case *sql.IntToBool:
		if converted, ok := sql.Unwrap(e.X).(*sql.BoolToInt); ok {
			return splitLiteralEquality(converted.Predicate)
		}
	case *sql.Binary:
		if _, isLiteral := e.Right.(*sql.Literal); isLiteral && e.Op == sql.OpEq {
			return e.Left, e.Right
		}
	}
	return nil, nil
}

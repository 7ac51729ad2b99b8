package querygen

import (
	"slices"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// maxCaseDepth returns how deep an expression may nest CASE, or 0 for no limit. One level is reserved for an enclosing aggregate.
func maxCaseDepth(ctx *Context) int { return max(ctx.Dialect.Limits.MaxCaseDepth-1, 0) }

// isWithinLimits reports whether the engine accepts f with its operands inlined.
func (s *selectBuilder) isWithinLimits(f loweredExpr) bool {
	limits := s.Dialect.Limits
	if (limits.NoGroupedSubquery && s.grouped || s.hasComputedKey) && contains(f.expr, func(q *sql.Subquery) bool { return contains(q, matchAny[*sql.ColumnRef]) }) {
		return false
	}
	inlines := slices.ContainsFunc(f.references, func(id plan.ID) bool { return s.columns[id].size > 0 })
	return limits.MaxCaseDepth == 0 || !inlines || computeCaseDepth(s.resolveRefs(f.expr)) <= maxCaseDepth(s.Context)
}

// canAggregate reports whether the engine accepts the column id of s as the argument of an aggregate.
func (s *selectBuilder) canAggregate(id plan.ID) bool {
	return id == 0 || !s.Dialect.Limits.NoGroupedSubquery || !contains(s.columns[id].expr, matchAny[*sql.Subquery])
}

func matchAny[T sql.Expr](T) bool { return true }

func contains[T sql.Expr](e sql.Expr, test func(T) bool) bool {
	part, found := e.(T)
	found = found && test(part)
	sql.VisitChildren(e, func(child sql.Expr) { found = found || contains(child, test) })
	return found
}

// computeCaseDepth returns an upper bound on the CASE nesting depth of e as printed.
func computeCaseDepth(e sql.Expr) (depth int) {
	switch e := unwrapPredicate(e).(type) {
	case *sql.Case:
		sql.VisitChildren(flattenCase(e), func(child sql.Expr) { depth = max(depth, computeCaseDepth(child)) })
		return depth + 1
	case *sql.BoolToInt:
		return computeCaseDepth(e.Predicate) + 1
	default:
		sql.VisitChildren(e, func(child sql.Expr) { depth = max(depth, computeCaseDepth(child)) })
		return depth
	}
}

// unwrapPredicate returns e without Shared marks, and the original predicate if e converts one to an integer and back.
func unwrapPredicate(e sql.Expr) sql.Expr {
	if holds, ok := sql.Unwrap(e).(*sql.IntToBool); ok {
		if truth, ok := sql.Unwrap(holds.X).(*sql.BoolToInt); ok {
			return unwrapPredicate(truth.Predicate)
		}
	}
	return sql.Unwrap(e)
}

// flattenCase merges the branches of a CASE in the ELSE of e into a copy of e, as the printer does.
func flattenCase(e *sql.Case) *sql.Case {
	root := &sql.Case{Operand: e.Operand, Whens: slices.Clone(e.Whens), Else: e.Else}
	for {
		rest, ok := sql.Unwrap(root.Else).(*sql.Case)
		if !ok || e.Operand != nil || rest.Operand != nil {
			return root
		}
		root.Whens, root.Else = append(root.Whens, rest.Whens...), rest.Else
	}
}

// splitDeepCases splits the expressions that nest CASE deeper than the engine allows.
func splitDeepCases(ctx *Context, name string, exprs []loweredExpr) []loweredExpr {
	s := caseSplitter{maxDepth: maxCaseDepth(ctx) - 1, newColumn: func() plan.ID { return ctx.Plan.NewColumn(name+"_part", value.Type{}, false) }}
	for _, f := range exprs {
		if maxCaseDepth(ctx) > 0 && computeCaseDepth(f.expr) > maxCaseDepth(ctx) {
			f = newLoweredExpr(f.id, s.limitDepth(f.expr, s.maxDepth, nil))
		}
		s.formulas = append(s.formulas, f)
	}
	return s.formulas
}

// caseSplitter moves inner CASE expressions into columns of their own. Each is NULL in the rows that would not have reached it, so that
// it raises no error for them.
type caseSplitter struct {
	maxDepth  int
	newColumn func() plan.ID
	formulas  []loweredExpr
}

// limitDepth returns e with at most maxDepth levels of CASE. A row does not reach e if one of skips, tested in order, is true.
func (s *caseSplitter) limitDepth(e sql.Expr, maxDepth int, skips []sql.Expr) sql.Expr {
	if computeCaseDepth(e) <= maxDepth {
		return e
	}
	switch e := unwrapPredicate(e).(type) {
	case *sql.Subquery: // its subexpressions read the subquery's own rows
		return s.extractExpr(e, skips)
	case *sql.BoolToInt:
		if maxDepth == 0 {
			return s.extractExpr(s.limitDepth(e, s.maxDepth, skips), skips)
		}
		return &sql.BoolToInt{Predicate: s.limitDepth(e.Predicate, maxDepth-1, skips), NeverNull: e.NeverNull}
	case *sql.Case:
		if maxDepth == 0 {
			return s.extractExpr(s.limitDepth(e, s.maxDepth, skips), skips)
		}
		return s.limitBranchDepth(flattenCase(e), maxDepth-1, skips)
	default:
		call, isCall := e.(*sql.Function)
		return sql.MapChildren(e, func(child sql.Expr) sql.Expr {
			child = s.limitDepth(child, maxDepth, skips)
			if isCall && call.Name == "COALESCE" {
				skips = append(slices.Clip(skips), sql.IsNotNull(child))
			}
			return child
		})
	}
}

func (s *caseSplitter) limitBranchDepth(e *sql.Case, maxDepth int, skips []sql.Expr) sql.Expr {
	if e.Operand != nil {
		e.Operand = s.limitDepth(e.Operand, maxDepth, skips)
	}
	for i, when := range e.Whens {
		when.Cond = s.limitDepth(when.Cond, maxDepth, skips)
		taken := when.Cond
		if e.Operand != nil {
			taken = sql.OpEq.Of(e.Operand, when.Cond)
		}
		passed := sql.OpEq.Of(sql.If(taken, sql.Int(1), sql.Int(0)), sql.Int(0))
		e.Whens[i] = sql.When{Cond: when.Cond, Then: s.limitDepth(when.Then, maxDepth, append(slices.Clip(skips), passed))}
		skips = append(slices.Clip(skips), taken)
	}
	if e.Else != nil {
		e.Else = s.limitDepth(e.Else, maxDepth, skips)
	}
	return e
}

func (s *caseSplitter) extractExpr(e sql.Expr, skips []sql.Expr) sql.Expr {
	if len(skips) > 0 {
		guarded := &sql.Case{Else: e}
		for _, skip := range skips {
			guarded.Whens = append(guarded.Whens, sql.When{Cond: skip, Then: sql.Null})
		}
		e = guarded
	}
	part := newLoweredExpr(s.newColumn(), e)
	s.formulas = append(s.formulas, part)
	return &sql.ColumnRef{ID: int32(part.id)}
}

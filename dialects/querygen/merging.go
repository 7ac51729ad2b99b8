package querygen

import (
	"slices"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/lists"
	"mapsql/planner/plan"
)

// mergeSize is the greatest size of a column that moves into the SELECT of a later transformation. A larger one stays in a CTE that is
// named after its own.
const mergeSize = 16

// mergeComputations reports whether what s computes for the required columns is small enough to be part of the next transformation's
// SELECT. If so, s no longer belongs to the transformation that computed it.
func (s *selectBuilder) mergeComputations(required plan.ColumnSet) bool {
	if s.hasComputation && !s.isFinal() && !s.volatile {
		s.hasComputation = slices.ContainsFunc(s.listColumns(required), func(id plan.ID) bool {
			column := s.columns[id]
			return column.size > mergeSize || column.size > 0 && (column.comment != "" || column.slow)
		})
	}
	return !s.hasComputation
}

// isRepeatable reports whether the expression of column may be written several times, in any clause of s. One that reads no row is not,
// because some engines reject it as a key.
func (s *selectBuilder) isRepeatable(column *selectColumn) bool {
	if column.size == 0 {
		return true
	}
	countsRows := func(word *sql.Keyword) bool { return word.Word == "*" }
	return s.isCheap(column) && (contains(column.expr, matchAny[*sql.Column]) || contains(column.expr, countsRows))
}

// isCheap reports whether column is short, and may be evaluated several times.
func (s *selectBuilder) isCheap(column *selectColumn) bool {
	return column.size <= smallSize && !column.windowed && !column.slow && !s.volatile && column.weight <= maxSlowRecomputeWeight &&
		!containsSubquery(column.expr)
}

// isRepeatedOnlyByHelper reports whether the column id is cheap, and is written only once: in f, as an argument that a helper function
// evaluates several times.
func (s *selectBuilder) isRepeatedOnlyByHelper(id plan.ID, f loweredExpr, uses map[plan.ID]int) bool {
	if !s.isCheap(s.columns[id]) || f.size > inlineSize {
		return false
	}
	mentionCount := 0
	contains(f.expr, func(ref *sql.ColumnRef) bool {
		if plan.ID(ref.ID) == id {
			mentionCount++
		}
		return mentionCount > 1
	})
	return mentionCount == 1 && uses[id] == len(lists.Filter(f.references, func(read plan.ID) bool { return read == id }))
}

func containsSubquery(e sql.Expr) bool {
	return contains(e, matchAny[*sql.Subquery]) || contains(e, matchAny[*sql.Exists])
}

// isGroupableExpr reports whether the column can be a key of GROUP BY. The engine finds a computed key in the select list by its text,
// and the printer merges an operator, a CASE or a predicate with the expression around it.
func (e *selectColumn) isGroupableExpr() bool {
	switch e.expr.(type) {
	case *sql.Function, *sql.Cast, *sql.Extract:
		return true
	default:
		return e.size == 0
	}
}

// canWriteInPlace reports whether a condition of HAVING or QUALIFY can contain the expressions of the columns that it reads.
func (s *selectBuilder) canWriteInPlace(cond loweredExpr, uses map[plan.ID]int) bool {
	return !s.volatile && s.isWithinLimits(cond) && !slices.ContainsFunc(cond.references, func(id plan.ID) bool {
		column := s.columns[id]
		return !s.isRepeatable(column) && (uses[id] > 1 || column.size > mergeSize || column.comment != "")
	})
}

// canAddToHaving reports whether cond can filter the groups of s.
func (s *selectBuilder) canAddToHaving(cond loweredExpr, uses map[plan.ID]int) bool {
	if !s.grouped || s.windowed || !s.canWriteInPlace(cond, uses) {
		return false
	}
	resolved := s.resolveRefs(cond.expr)
	return !containsSubquery(resolved) && s.readsOnlyGroupedColumns(resolved)
}

// readsOnlyGroupedColumns reports whether each column that e reads outside an aggregate is itself a key of s. MySQL does not find the
// column of a computed key in HAVING.
func (s *selectBuilder) readsOnlyGroupedColumns(e sql.Expr) bool {
	if _, isColumn := e.(*sql.Column); isColumn {
		return slices.Contains(s.groupBy, e)
	}
	isGrouped := true
	if !slices.Contains(s.aggregates, e) {
		sql.VisitChildren(e, func(child sql.Expr) { isGrouped = isGrouped && s.readsOnlyGroupedColumns(child) })
	}
	return isGrouped
}

// canAddToQualify reports whether cond can filter the results of the window functions of s.
func (s *selectBuilder) canAddToQualify(cond loweredExpr, uses map[plan.ID]int) bool {
	return s.Dialect.HasQualify && s.windowed && !s.grouped && s.canWriteInPlace(cond, uses) && !containsSubquery(s.resolveRefs(cond.expr)) &&
		slices.ContainsFunc(cond.references, func(id plan.ID) bool { return s.columns[id].windowed })
}

package querygen

import (
	"slices"
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/lists"
	"mapsql/planner/plan"
)

const (
	// maxAppliedWeight is the greatest weight of a value that CROSS APPLY names. The engine may evaluate it again for each use, so a
	// heavier one goes into a CTE, which can be an optimization barrier.
	maxAppliedWeight = 400
	// smallAppliedSize replaces smallSize for a subexpression where CROSS APPLY can name it, which is shorter than a CTE.
	smallAppliedSize = 4
)

// supportsApply reports whether the dialect names a value by CROSS APPLY.
func supportsApply(ctx *Context) bool { return ctx.Dialect.Syntax.Lateral == sql.LateralByApply }

// deservesName reports whether part, which an expression uses more than once, is named rather than repeated.
func deservesName(ctx *Context, part loweredExpr) bool {
	return part.size > smallSize || supportsApply(ctx) && (part.size > smallAppliedSize || part.calls > 1)
}

// isRecomputable reports whether the dialect names e without an optimization barrier, however often it is used.
func isRecomputable(ctx *Context, e *selectColumn) bool {
	return supportsApply(ctx) && e.weight <= maxAppliedWeight
}

// hasJoin reports whether s reads more than one relation, counting a CROSS APPLY.
func (s *selectBuilder) hasJoin() bool {
	_, isJoin := s.from.(*sql.Join)
	return isJoin
}

// nameOperands returns a SELECT in which the computed columns that exprs read are column references: s with a CROSS APPLY, or else a
// SELECT of the retained columns of s as a CTE.
func (s *selectBuilder) nameOperands(exprs []loweredExpr, retained plan.ColumnSet) *selectBuilder {
	var operands plan.ColumnSet
	for _, f := range exprs {
		operands.Add(f.references...)
	}
	ids := lists.Filter(s.listColumns(operands), func(id plan.ID) bool { return s.columns[id].size > 0 })
	needsCTE := func(id plan.ID) bool { // an aggregate in a subquery could not read the left side of the APPLY
		return !isRecomputable(s.Context, s.columns[id]) || contains(s.columns[id].expr, matchAny[*sql.Subquery])
	}
	// FROM precedes WHERE, so a value would also be computed for the rows that s excludes, where it may raise an error.
	if s.isFinal() || s.where != nil || s.workTable != nil || len(ids) == 0 || slices.ContainsFunc(ids, needsCTE) {
		return s.closeAsCTE(retained)
	}
	aliases, name := s.AllocateAliases(ids), s.cteNames.Allocate("calc")
	if s.readsAnyName(aliases) {
		s.qualifyColumns()
	}
	values := &sql.Select{}
	for i, id := range ids {
		e := s.columns[id]
		values.Items = append(values.Items, sql.Item{Expr: e.expr, Alias: aliases[i], Comment: e.comment, Origin: e.origin})
		s.columns[id] = &selectColumn{expr: &sql.Column{Table: name, Name: aliases[i]}, weight: e.weight, inlinedSize: e.inlinedSize}
	}
	s.from = &sql.Join{Kind: sql.LateralJoin, Left: s.from, Right: &sql.Derived{Query: &sql.Query{Body: []*sql.Select{values}}, Alias: name}}
	s.markComputation(s.owner)
	return s
}

// readsAnyName reports whether s reads a column of its relations that has one of names.
func (s *selectBuilder) readsAnyName(names []sql.Ident) bool {
	return slices.ContainsFunc(s.sources, func(from *fromItem) bool {
		return slices.ContainsFunc(from.columns, func(column *sql.Column) bool {
			return slices.ContainsFunc(names, func(name sql.Ident) bool { return strings.EqualFold(name.Name, column.Name.Name) })
		})
	})
}

package querygen

import (
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/catalog"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// omitAssignmentCasts removes from the select items of an INSERT each cast of a number to the type that the catalog reports for its
// column. The assignment rounds the number, and raises an error for an overflow, as the cast does. The rule drop-insert-casts cannot
// remove a cast that rounds, because only its lowering determines whether the engine's CAST does the rounding.
func omitAssignmentCasts(ctx *Context, step *plan.Step, effect *plan.Insert, query *sql.Query) {
	if !ctx.Dialect.AssignsNumbersByCast || effect.Table.Metadata == nil || len(query.Body) > 1 || len(query.OrderBy) > 0 {
		return
	}
	items := query.Body[0].Items
	for i, column := range effect.Columns {
		if cast, ok := items[i].Expr.(*sql.Cast); ok && castsToColumnType(ctx, cast, column) && narrowsNumber(plan.FindProjectedExpr(ctx.Plan.Ref(step.Columns[i]), step.Input)) {
			items[i].Expr = cast.X
		}
	}
}

func castsToColumnType(ctx *Context, cast *sql.Cast, column catalog.Column) bool {
	name := cast.Native
	if name == "" {
		name = ctx.Dialect.Syntax.TypeName(cast.To)
	}
	return !cast.Try && strings.EqualFold(name, column.NativeType)
}

// narrowsNumber reports whether the lowering of e, which may be nil, casts a number to a type that it may not fit.
func narrowsNumber(e scalar.Expr) bool {
	cast := plan.MatchNarrowingCast(e)
	if cast == nil {
		return false
	}
	// The lowering may merge the cast with one that converts a string to an unbounded decimal.
	_, isColumn := cast.Args[0].(*scalar.Column)
	return isColumn || cast.Args[0].Type() != value.AnyDecimal
}

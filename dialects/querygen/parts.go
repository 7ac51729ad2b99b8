package querygen

import (
	"reflect"
	"slices"

	sql "mapsql/dialects/sqltree"
	"mapsql/planner/plan"
)

// partsBySize contains the subexpressions that the ports of one projection have hoisted so far.
type partsBySize map[int][]loweredExpr

// dropDuplicateParts returns port, which is hoisted subexpressions followed by the port's own expression, without the subexpressions
// that equal an earlier one.
func (known partsBySize) dropDuplicateParts(port []loweredExpr) (distinct []loweredExpr) {
	replacements := map[plan.ID]plan.ID{}
	var replace func(sql.Expr) sql.Expr
	replace = func(e sql.Expr) sql.Expr {
		if ref, ok := e.(*sql.ColumnRef); ok && replacements[plan.ID(ref.ID)] != 0 {
			return &sql.ColumnRef{ID: int32(replacements[plan.ID(ref.ID)])}
		}
		return sql.MapChildren(e, replace)
	}
	for i, f := range port {
		if len(replacements) > 0 {
			f.expr = replace(f.expr)
			f.references = newLoweredExpr(f.id, f.expr).references
		}
		if i < len(port)-1 && !f.volatile {
			isEqual := func(earlier loweredExpr) bool {
				return slices.Equal(earlier.references, f.references) && reflect.DeepEqual(earlier.expr, f.expr)
			}
			if j := slices.IndexFunc(known[f.size], isEqual); j >= 0 {
				replacements[f.id] = known[f.size][j].id
				continue
			}
			known[f.size] = append(known[f.size], f)
		}
		distinct = append(distinct, f)
	}
	return distinct
}

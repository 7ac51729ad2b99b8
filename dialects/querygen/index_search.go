package querygen

import (
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// storedString is an indexed string column of a table, under its own collation. A comparison in binary cannot use the index. It implies
// the comparison under that collation, which is therefore added to it.
type storedString struct {
	read   sql.Expr
	column catalog.Column
	table  plan.Table
}

// newStoredString returns nil unless the added comparison lets the engine search an index of table for column, to which read refers.
func newStoredString(ctx *Context, table plan.Table, read sql.Expr, column catalog.Column) *storedString {
	roundTrips := ctx.Dialect.RoundTripsStrings
	if roundTrips == nil || !column.Indexed || !column.IsLinguistic() || !roundTrips(column) || column.Storage == catalog.Other {
		return nil
	}
	return &storedString{read, column, table}
}

// newStoredKey is newStoredString for the key at index of step, an update or a delete.
func newStoredKey(st *Statement, step *plan.Step, read sql.Expr, index int) *storedString {
	keys, matchKind := getMatchKeys(step)
	key, id := keys[index], step.Columns[index]
	if matchKind != plan.ByKey || st.IsCollated(id) || getComparands(step)[key.ID] != nil || st.Plan.Column(id).Type.Kind != value.String {
		return nil
	}
	return newStoredString(st.Context, *step.WrittenTable(), read, key.Column)
}

func (c *storedString) buildEquality(ctx *Context, x sql.Expr) sql.Expr {
	x = stripCollation(x)
	if _, isCast := x.(*sql.Cast); !isCast { // a NULL has no character set
		x = sql.CastTo(x, value.AnyString)
	}
	return sql.OpEq.Of(c.read, ctx.Dialect.CollateAsColumn(x, c.column))
}

// buildIndexedJoinTest returns the comparison that key implies for the stored string on its right, or nil.
func (s *selectBuilder) buildIndexedJoinTest(key plan.JoinKey) sql.Expr {
	stored, matchesNull := s.columns[key.Right].stored, key.NullSafe && !s.Plan.IsNotNull(key.Left) && !s.Plan.IsNotNull(key.Right)
	if stored == nil || matchesNull || s.IsCollated(key.Left) || s.Plan.Column(key.Left).Type.Kind != value.String {
		return nil
	}
	return stored.buildEquality(s.Context, s.columns[key.Left].expr)
}

// buildIndexedFilterTests returns the comparisons that cond implies for the stored strings of large tables that it equates with
// constants, or nil.
func (s *selectBuilder) buildIndexedFilterTests(cond scalar.Expr) (tests sql.Expr) {
	call, ok := cond.(*scalar.Call)
	if !ok || call.Fn != fn.And && call.Fn != fn.Equal {
		return nil
	}
	for i, arg := range call.Args {
		if call.Fn == fn.And {
			tests = sql.And(tests, s.buildIndexedFilterTests(arg))
			continue
		}
		column, isColumn := arg.(*scalar.Column)
		if !isColumn || s.columns[column.ID] == nil {
			continue
		}
		if stored, other := s.columns[column.ID].stored, call.Args[1-i]; stored != nil && plan.IsLargeTable(stored.table) && other.Type().Kind == value.String {
			if x := s.Lower.LowerValue(other, other.Type()); isConstant(x) {
				tests = sql.And(tests, stored.buildEquality(s.Context, x))
			}
		}
	}
	return tests
}

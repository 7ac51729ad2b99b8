package lowertest_test

import (
	"testing"

	"mapsql/dialects"
	"mapsql/dialects/lower"
	"mapsql/dialects/sqltree"
	"mapsql/internal/diag"
	"mapsql/internal/fn"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/internal/testutil/enginetest"
	"mapsql/internal/testutil/lowertest"
	"mapsql/internal/value"
)

func TestMain(m *testing.M) { enginetest.Main(m) }

func newStrictHarness(t *testing.T) *lowertest.Harness {
	h := lowertest.New(t)
	h.MustNotRaise = true
	return h
}

func renameColumn(name string, column lowertest.Column) lowertest.Column {
	column.Name = name
	return column
}

// lowerToSQL is an expression as a job's SQL has it. A test is written as a condition.
func lowerToSQL(t *testing.T, dialectName, text string, columns ...lowertest.Column) (string, diag.List) {
	t.Helper()
	dialect, err := dialects.Lookup(dialectName)
	if err != nil {
		t.Fatal(err)
	}
	h := &lowertest.Harness{Settings: fn.Settings{DateFormat: model.DefaultDateFormat}}
	ctx, e := &lower.Context{FunctionLowerings: dialect.Functions}, h.Parse(t, text, columns...)
	if len(columns) > 0 { // or nothing would be left for the engine
		e = scalar.Fold(e)
	}
	sql := ctx.LowerValue(e, value.AnyString)
	if e.Type().Kind == value.Boolean {
		sql = &sqltree.IntToBool{X: sql}
	}
	return dialect.Syntax.FormatExpr(nameColumns(sql, columns)), ctx.DrainRefusals()
}

func nameColumns(e sqltree.Expr, columns []lowertest.Column) sqltree.Expr {
	if reference, ok := e.(*sqltree.ColumnRef); ok {
		return sqltree.ColumnNamed(columns[reference.ID].Name)
	}
	return sqltree.MapChildren(e, func(child sqltree.Expr) sqltree.Expr { return nameColumns(child, columns) })
}

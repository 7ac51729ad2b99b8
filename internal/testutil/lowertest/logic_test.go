package lowertest_test

import (
	"testing"

	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/testutil/lowertest"
	"mapsql/internal/value"
)

var (
	integers = lowertest.NewColumn("i", value.IntegerType, "NULL", "0", "1", "2", "-3", "2147483647")
	decimals = lowertest.NewColumn("n", value.DecimalType(7, 2), "NULL", "0", "0.10", "0.50", "1", "2.49", "-3")
	doubles  = lowertest.NewColumn("f", value.DoubleType, "NULL", "0", "0.1", "1.5", "-3", "1e300")
	texts    = lowertest.NewColumn("s", value.StringType(5), "NULL", "", " ", "a", "a ", "A", "B", "é", "_")
	dates    = lowertest.NewColumn("d", value.DateTimeType, "NULL", "0001-01-01", "2024-02-29 12:00:00.000001", "2024-02-29 12:00:00")
)

// listComparablePairs returns pairs of columns a and b whose values can be compared.
func listComparablePairs() (pairs [][]lowertest.Column) {
	wide := lowertest.NewColumn("", value.DecimalType(30, 0), "NULL", "1", "100000000000000000000000000000")
	fine := lowertest.NewColumn("", value.DecimalType(20, 18), "NULL", "1", "0.000000000000000001")
	big := lowertest.NewColumn("", value.BigIntType, "NULL", "1", "9223372036854775807", "9223372036854775806")
	for _, pair := range [][2]lowertest.Column{
		{integers, integers}, {integers, decimals}, {decimals, doubles}, {doubles, integers}, {big, big}, {big, decimals},
		{wide, fine}, {texts, texts}, {dates, dates},
	} {
		pairs = append(pairs, lowertest.CrossJoin(renameColumn("a", pair[0]), renameColumn("b", pair[1])))
	}
	return pairs
}

func TestComparisonsAgreeWithEngines(t *testing.T) {
	h := lowertest.New(t)
	for _, columns := range listComparablePairs() {
		for _, text := range []string{
			"a = b", "a != b", "a < b", "a <= b", "a > b", "a >= b", "GREATEST(a, b)", "LEAST(a, b, a)", "IN(a, b)", "IN(a, NULL, b)",
			"INDEXOF(a, b, a)", "DECODE(a, b, 'same', NULL, 'null', 'other')", "IIF(a < b, a, b)", "CHOOSE(2, a, b)",
		} {
			h.CheckWithLiterals(t, text, columns...)
		}
		for _, f := range []*fn.Function{fn.Coalesce, fn.NullIf, fn.NotDistinct, fn.MaxNonNull, fn.MinNonNull} {
			call, err := scalar.NewCall(h.Settings, f, &scalar.Column{ID: 0, T: columns[0].Type}, &scalar.Column{ID: 1, T: columns[1].Type})
			if err != nil {
				t.Fatal(err)
			}
			h.Compare(t, f.Name, call, columns...)
		}
	}
}

func TestConditionsAgreeWithEngines(t *testing.T) {
	h := lowertest.New(t)
	h.MustNotRaise = true
	for _, text := range []string{
		"i AND n", "i OR n OR f", "NOT f", "NOT i = n", "NOT (i = n) AND f", "ISNULL(i) = FALSE", "(i > n) = TRUE", "(i > n) <> 1", "(i > n) != 0",
		"ISNULL(i > n)", "IIF(n, i)", "IIF(i, NULL, NULL)", "DECODE(TRUE, i > 1, 1, n, 2.5, f)", "CHOOSE(n, 'a', 'b')", "CHOOSE(f, 1, 2.5)",
		"CHOOSE(i, 'a', NULL)", "IN(n, 0.1, 1)", "IIF(i = 0, ERROR('zero'), i)", "i = 1 AND ERROR('one')", "i = 1 OR ERROR('other') OR n",
		"ERROR('always') AND i", "GREATEST(IIF(i = 1, ERROR('one'), 5), n)",
	} {
		h.Check(t, text, lowertest.CrossJoin(integers, decimals, doubles)...)
	}
}

func TestSimpleComparisonsLowerToSimpleSQL(t *testing.T) {
	for _, test := range []struct{ dialect, text, expected string }{
		{"postgres", "i = n AND s = 'x'", "i = n AND s = 'x'"},
		{"postgres", "s < 'x' OR ISNULL(i) = FALSE", `s COLLATE "C" < 'x' OR i IS NOT NULL`},
		{"duckdb", "s < 'x' AND IN(i, 1, 2)", "s < 'x' AND i IN (1, 2)"},
		{"sqlserver", "i >= n", "i >= n"},
		{"sqlserver", "s = 'x'", "s COLLATE Latin1_General_100_BIN2 LIKE N'x'"},
		{"sqlserver", "s = 'x%'", "s COLLATE Latin1_General_100_BIN2 + '.' = N'x%' + '.'"},
		{"sqlserver", "s != ''", "DATALENGTH(s) <> 0"},
	} {
		if actual, _ := lowerToSQL(t, test.dialect, test.text, integers, decimals, texts); actual != test.expected {
			t.Errorf("%s on %s:\n got %s\nwant %s", test.text, test.dialect, actual, test.expected)
		}
	}
}

package lowertest_test

import (
	"testing"

	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/testutil/lowertest"
	"mapsql/internal/value"
)

var simplifiedColumns = []lowertest.Column{
	{Name: "x", Type: value.IntegerType}, {Name: "y", Type: value.IntegerType}, {Name: "price", Type: value.DecimalType(5, 2)},
	{Name: "s", Type: value.StringType(10)}, {Name: "d", Type: value.DateTimeType}, {Name: "flag", Type: value.StringType(1)},
}

var flagProver = scalar.Prover{Columns: func(id scalar.ColumnID) value.Facts {
	if simplifiedColumns[id].Name == "flag" {
		return value.NewConstantFacts(value.Text("0"), value.Text("1"))
	}
	return value.Facts{}
}}

func parseForSimplification(t *testing.T, text string) scalar.Expr {
	h := &lowertest.Harness{Settings: fn.Settings{DateFormat: "MM/DD/YYYY"}}
	return scalar.Fold(h.Parse(t, text, simplifiedColumns...))
}

func TestSimplifyCondition(t *testing.T) {
	t.Parallel()
	// An empty string is a near miss, which must not change.
	for condition, expected := range map[string]string{
		"x > 0 AND y > 0 AND x > 0":      "x > 0 AND y > 0",
		"x > 0 OR (x > 0 AND y > 0)":     "x > 0",
		"NOT ISNULL(x) AND x > 5":        "x > 5",
		"x > 1 AND x > 5":                "x > 5",
		"x > 5 AND x < 3":                "FALSE",
		"x > 5 OR x <= 5":                "",
		"IIF(x > y, 1, 0) <> 0":          "x > y",
		"IIF(ISNULL(x), 'Y', 'N') = 'N'": "NOT ISNULL(x)",
		"IIF(x > y, 1, 0) = 0":           "",
		"SIGN(price) = -1":               "price < 0",
		"ISNULL(UPPER(s))":               "ISNULL(s)",
		"IIF(flag, 1, 0)":                "flag = '1'",
		"flag = 'Y'":                     "FALSE",
		"IIF(s, x, y)":                   "",
		"price > 1000":                   "", // the type is only a claim
		"y / x > 1 AND 1 = 0":            "y / x > 1 AND FALSE",
		"RAND() < 0.5 AND RAND() < 0.5":  "",
	} {
		e := parseForSimplification(t, condition)
		actual := flagProver.SimplifyCondition(e)
		if expected == "" && actual != e || expected != "" && !scalar.IsSame(actual, parseForSimplification(t, expected)) {
			t.Errorf("%s: the result is not %q", condition, expected)
		}
	}
}

func TestSimplifyDropsProvedFailures(t *testing.T) {
	t.Parallel()
	for text, expected := range map[string]bool{
		"ADD_TO_DATE(SYSDATE, 'DD', -1)":                                false,
		"ADD_TO_DATE(TRUNC(SYSDATE), 'MM', GET_DATE_PART(d, 'MM'))":     false,
		"ADD_TO_DATE(d, 'DD', -1)":                                      true,
		"ADD_TO_DATE(SYSDATE, 'DD', x)":                                 true,
		"IIF(x = 0, 0, y / x)":                                          false,
		"x <> 0 AND y / x > 1":                                          false,
		"y / IIF(x = 0, 1, x)":                                          false,
		"y / (LENGTH(s) + 1)":                                           false,
		"IIF(x = 1 OR IN(x, 2, 3), y / x)":                              false,
		"IIF(y = 1 OR IN(x, 2, 3), y / x)":                              true,
		"IIF(y = 0, 0, y / x)":                                          true,
		"IIF(x >= 0, y / x)":                                            true,
		"TO_INTEGER(DATE_DIFF(SYSDATE, d, 'DD'))":                       false,
		"TO_INTEGER(DATE_DIFF(SYSDATE, d, 'SS'))":                       true,
		"IIF(IS_DATE(s, 'YYYYMMDD'), TO_DATE(s, 'YYYYMMDD'))":           false,
		"IIF(x > 0 AND IS_DATE(s, 'YYYYMMDD'), TO_DATE(s, 'YYYYMMDD'))": false,
		"IIF(x > 0 OR IS_DATE(s, 'YYYYMMDD'), TO_DATE(s, 'YYYYMMDD'))":  true,
		"IIF(IS_DATE(s, 'DDMMYYYY'), TO_DATE(s, 'YYYYMMDD'))":           true,
	} {
		if actual := scalar.CanFail(flagProver.Simplify(parseForSimplification(t, text))); actual != expected {
			t.Errorf("%s: CanFail is %v, expected %v", text, actual, expected)
		}
	}
}

func TestSimplifyDropsRedundantCalls(t *testing.T) {
	t.Parallel()
	nullIfEmpty := func(text string) scalar.Expr {
		return scalar.Apply(fn.NullIf, parseForSimplification(t, text), scalar.Text(""))
	}
	truncate := func(text string) scalar.Expr {
		return scalar.Apply(fn.Truncate, parseForSimplification(t, text), scalar.Int(2))
	}
	for i, test := range []struct {
		e        scalar.Expr
		call     *fn.Function
		expected bool
	}{
		{nullIfEmpty("TO_CHAR(d, 'YYYY-MM')"), fn.NullIf, false},
		{nullIfEmpty("'#' || s"), fn.NullIf, false},
		{nullIfEmpty("RTRIM(flag || s)"), fn.NullIf, true},
		{truncate("IIF(x >= 0 AND x <= 99, TO_CHAR(x), '--')"), fn.Truncate, false},
		{truncate("IIF(x <= 99, TO_CHAR(x), '--')"), fn.Truncate, true},
		{parseForSimplification(t, "IIF(ISNULL(x), y, x)"), fn.IsNull, false},
		{parseForSimplification(t, "IIF(ISNULL(price), 1 / y, price)"), fn.IsNull, true},
		{parseForSimplification(t, "IIF(IS_DATE(s), TO_DATE(s), d)"), fn.IsDate, false},
		{parseForSimplification(t, "IIF(NOT IS_DATE(s), d, TO_DATE(s))"), fn.IsDate, true},
	} {
		actual := scalar.Any(flagProver.Simplify(test.e), func(part scalar.Expr) bool {
			call, ok := part.(*scalar.Call)
			return ok && call.Fn == test.call
		})
		if actual != test.expected {
			t.Errorf("case %d: the presence of %s is %v, expected %v", i, test.call.Name, actual, test.expected)
		}
	}
}

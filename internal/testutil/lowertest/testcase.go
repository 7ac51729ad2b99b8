package lowertest

import (
	"flag"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

	"mapsql/dialects/lower"
	"mapsql/dialects/sqltree"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// The limits of one test case on one engine.
const (
	maxFailures    = 3
	maxQuotedBytes = 3000
)

var exhaustive = flag.Bool("exhaustive", false, "try every point of the large grids, and more of the rows that raise")

// IsExhaustive reports whether the long form of each test is asked for.
func IsExhaustive() bool { return *exhaustive }

// IsSampled reports whether to try a point of a grid: every other one along each axis, or all if Exhaustive.
func IsSampled(row, column int) bool { return IsExhaustive() || (row+column)%2 == 0 }

// getMaxErrorRows limits the rows that get a query of their own, because they raise.
func getMaxErrorRows() int {
	if IsExhaustive() {
		return 30
	}
	return 2
}

// testCase is one expression over one set of rows.
type testCase struct {
	*Harness
	t                 testing.TB
	label             string
	columns           []Column
	pooledNames       []string
	fallback, primary scalar.Expr

	expected, expectedFallback, mustRaise []Outcome
	failureCount                          int
}

func (tc *testCase) reportFailure(row int, sql compiledExpr, format string, args ...any) {
	tc.t.Helper()
	if tc.failureCount++; tc.failureCount <= maxFailures {
		tc.t.Errorf("%s%s: %s\n%.*s", tc.label, describeRow(tc.columns, row), fmt.Sprintf(format, args...), maxQuotedBytes, sql)
	}
}

func (tc *testCase) checkEvaluatorType(t value.Type) bool {
	tc.t.Helper()
	for row, outcome := range tc.expectedFallback {
		if outcome.Err != nil {
			tc.reportFailure(row, compiledExpr{}, "a call that is declared unable to fail gives %v", outcome)
		} else if !fitsType(outcome.Value, t) {
			tc.reportFailure(row, compiledExpr{}, "the evaluator returns %v, which is no %s of precision %d and scale %d", outcome, t.Kind, t.Precision, t.Scale)
		}
	}
	return tc.failureCount == 0
}

// lowerForms returns the SQL for an engine. One that is not connected may refuse.
func (tc *testCase) lowerForms(e *engine) (fallback, primary compiledExpr, ok bool) {
	tc.t.Helper()
	defer func() {
		if cause := recover(); cause != nil {
			tc.t.Errorf("%s: lowering it for %s panics: %v\n%.*s", tc.label, e.Name, cause, maxQuotedBytes, debug.Stack())
		}
	}()
	ctx := &lower.Context{FunctionLowerings: e.Functions, Now: tc.Now, InInsert: true, HasHelpers: e.Syntax.Helpers != sqltree.NoHelperFunctions && !tc.ExpandsHelpers}
	fallbackTree := ctx.LowerValue(tc.fallback, value.AnyString)
	ctx.Primary = true
	primaryTree := ctx.LowerValue(tc.primary, value.AnyString)
	if refusals := ctx.DrainRefusals(); len(refusals) > 0 {
		if e.mayRefuse {
			tc.Refused[e.Name] = append(tc.Refused[e.Name], fmt.Sprintf("%s: %v", tc.label, refusals[0]))
		} else if !tc.MayRefuse && e.conn != nil {
			tc.t.Errorf("%s: %v", tc.label, refusals[0])
		}
		return compiledExpr{}, compiledExpr{}, false
	}
	if err := e.defineHelpers(fallbackTree, primaryTree); err != nil {
		tc.t.Errorf("%s on %s: %v", tc.label, e.Name, err)
	}
	names := e.listColumnNames(tc.columns)
	if e.pooled {
		tc.pooledNames = names
	}
	fallback, primary = printForms(e.Syntax, names, fallbackTree, primaryTree)
	if e.Check != nil {
		if err := e.Check(e.FormatStatement(e.buildSelect([]compiledExpr{fallback, primary}, e.buildInputRelation(tc), nil))); err != nil {
			tc.t.Errorf("%s: %s does not accept the SQL: %v\n%.*s", tc.label, e.Name, err, maxQuotedBytes, fallback)
		}
	}
	return fallback, primary, true
}

// probe is one form of a test case's SQL, and the rows in which it must return a value.
type probe struct {
	*testCase
	form     string
	formula  compiledExpr
	rows     []int
	expected []Outcome // by row of the table
}

const fallbackForm, primaryForm = "fallback", "primary"

// buildProbes returns the probes, and the rows in which the primary form must raise.
func (tc *testCase) buildProbes(fallback, primary compiledExpr) (probes []probe, failing []int) {
	var all, clean []int
	for row, outcome := range tc.expected {
		if all = append(all, row); outcome.Err == nil {
			clean = append(clean, row)
		} else if tc.mustRaise[row].Err != nil {
			failing = append(failing, row)
		}
	}
	probes = []probe{{tc, fallbackForm, fallback, all, tc.expectedFallback}}
	if primary.sql != fallback.sql && len(clean) > 0 {
		probes = append(probes, probe{tc, primaryForm, primary, clean, tc.expected})
	}
	return probes, failing
}

func (tc *testCase) runOnEngine(e *engine, fallback, primary compiledExpr) {
	tc.t.Helper()
	tc.failureCount = 0
	if err := e.loadRows(tc.columns); err != nil {
		tc.t.Fatalf("%s: loading %s: %v", tc.label, e.Name, err)
	}
	probes, failing := tc.buildProbes(fallback, primary)
	for _, q := range probes {
		if e.pooled {
			e.enqueueProbe(q)
		} else {
			q.runSeparately(e)
		}
	}
	for i := 0; i < len(failing); i += 1 + len(failing)/getMaxErrorRows() {
		tc.expectError(e, primary, failing[i])
	}
}

func (tc *testCase) expectError(e *engine, primary compiledExpr, row int) {
	tc.t.Helper()
	if actual, raised := e.queryExpectingError(tc, primary, row); !raised {
		tc.reportFailure(row, primary, "the primary form returns %s on %s, but the evaluator returns %v", formatValue(actual.values[0]), e.Name, tc.expected[row])
	}
}

func (q probe) runSeparately(e *engine) {
	q.t.Helper()
	switch row, err := q.bisectRows(e); {
	case err == nil:
	case q.form == fallbackForm:
		q.reportFailure(row, q.formula, "the fallback form raises on %s: %v", e.Name, err)
	default:
		q.reportUnexpectedError(e, q.formula, row, err)
	}
}

func (tc *testCase) reportUnexpectedError(e *engine, sql compiledExpr, row int, err error) {
	tc.t.Helper()
	if _, invalid := e.query(tc, sql, nil); tc.MustNotRaise || invalid != nil && !scalar.Any(tc.primary, failsOnConstants) {
		tc.reportFailure(row, sql, "the primary form raises on %s: %v", e.Name, err)
		return
	}
	message, _, _ := strings.Cut(err.Error(), "\n")
	tc.t.Logf("%s%s: a clean row raises on %s: %s", tc.label, describeRow(tc.columns, row), e.Name, message)
}

// failsOnConstants reports whether an engine may raise e's error while it plans, before any row.
func failsOnConstants(e scalar.Expr) bool {
	return scalar.CanFail(e) && !scalar.Any(e, func(part scalar.Expr) bool {
		_, column := part.(*scalar.Column)
		return column
	})
}

// bisectRows compares the rows that do not raise, and returns the first that does.
func (q probe) bisectRows(e *engine) (int, error) {
	q.t.Helper()
	budget := 8 + 4*getMaxErrorRows()
	var compare func(rows []int) (int, error)
	compare = func(rows []int) (int, error) {
		q.t.Helper()
		budget--
		actual, err := e.query(q.testCase, q.formula, rows)
		if err == nil {
			q.compareRows(e, rows, actual)
			return 0, nil
		}
		if len(rows) == 1 || budget <= 0 {
			return rows[0], err
		}
		row, err := compare(rows[:len(rows)/2])
		if later, laterErr := compare(rows[len(rows)/2:]); err == nil {
			return later, laterErr
		}
		return row, err
	}
	return compare(q.rows)
}

func (q probe) compareRows(e *engine, rows []int, actual resultColumn) {
	q.t.Helper()
	t := q.primary.Type()
	// A wider exact type does no harm, but a narrower one could overflow or divide as an integer.
	physical, kind := e.Functions.PhysicalType(t), actual.kind
	if e.hasOnlyInt64 && (kind == value.SmallInt || kind == value.Integer) {
		kind = value.BigInt
	}
	if physical.IsNumber() && (strings.HasPrefix(actual.typeName, "UNSIGNED") || (kind == value.Double) != (physical.Kind == value.Double) || physical.Kind > value.Integer && kind < physical.Kind) {
		q.reportFailure(rows[0], q.formula, "the %s form is a %s on %s, but its type is %s", q.form, actual.typeName, e.Name, physical)
	}
	for i, row := range rows {
		if !IsEqual(actual.values[i], q.expected[row].Value, !t.IsBounded()) {
			q.reportFailure(row, q.formula, "the %s form returns %s on %s, but the evaluator returns %v", q.form, formatValue(actual.values[i]), e.Name, q.expected[row])
		}
	}
}

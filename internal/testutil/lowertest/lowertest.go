// Package lowertest checks that the SQL of an expression gives what the evaluator gives.
//
//	func TestMain(m *testing.M) { enginetest.Main(m) }
//
//	h := lowertest.New(t)
//	h.Check(t, "SUBSTR('abc', -2)")
//	h.Check(t, "a / b", lowertest.CrossJoin(lowertest.NewColumn("a", value.IntegerType, "7", "NULL"), lowertest.NewColumn("b", value.DoubleType, "0", "2"))...)
package lowertest

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"mapsql/dialects"
	"mapsql/internal/expression"
	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/internal/testutil/enginetest"
	"mapsql/internal/value"
)

// Harness contains a connection to each installed engine. Copy it to change its options.
type Harness struct {
	Settings fn.Settings
	Now      time.Time
	// MayRefuse lets DuckDB and PostgreSQL refuse an expression. The other dialects always may.
	MayRefuse bool
	// MustNotRaise fails the test, instead of logging, where the primary form raises on a valid row.
	MustNotRaise bool
	// ExpandsHelpers lowers as for a remote database, where no helper function is defined.
	ExpandsHelpers bool
	// Refused lists what those others have refused, by the dialect's name.
	Refused map[string][]string

	engines []*engine
}

// New connects to the engines until the test ends.
func New(t testing.TB) *Harness {
	t.Helper()
	h := &Harness{Settings: fn.Settings{DateFormat: model.DefaultDateFormat}, Now: time.Date(2024, 5, 17, 13, 45, 56, 789012000, time.UTC)}
	h.Refused = map[string][]string{}
	for _, server := range enginetest.AllEngines(t) {
		h.engines = append(h.engines, connectEngine(t, server))
	}
	if enginetest.IsEnabled("tidb") && (h.findEngine("mysql") != nil || !enginetest.IsEnabled("mysql")) {
		h.engines = append(h.engines, connectEngine(t, enginetest.TiDB(t)))
	}
	t.Cleanup(func() {
		for _, e := range h.engines {
			if refused := h.Refused[e.Name]; len(refused) > 0 {
				t.Logf("%s refused %d expressions, first %s", e.Name, len(refused), refused[0])
			}
		}
	})
	return h
}

func (h *Harness) findEngine(name string) *engine {
	for _, e := range h.engines {
		if e.Name == name {
			return e
		}
	}
	return nil
}

// Outcome is the evaluator's result for one row.
type Outcome struct {
	Value value.Value
	Err   error
}

// Check runs CheckWithColumns and CheckWithLiterals.
func (h *Harness) Check(t testing.TB, text string, columns ...Column) []Outcome {
	t.Helper()
	moved, literal := h.CheckWithColumns(t, text, columns...), h.CheckWithLiterals(t, text, columns...)
	for row := range min(len(moved), len(literal)) {
		if a, b := moved[row], literal[row]; (a.Err == nil) != (b.Err == nil) || !IsEqual(a.Value, b.Value, true) {
			t.Errorf("%s%s: the evaluator returns %v with the literals in columns, and %v without", text, describeRow(columns, row), a, b)
		}
	}
	return literal
}

// CheckWithColumns compares the engines with the evaluator after moving the literals into columns, so that nothing
// is known of them but their types. Those stay that a function needs when compiling, and defaults.
func (h *Harness) CheckWithColumns(t testing.TB, text string, columns ...Column) []Outcome {
	t.Helper()
	e := h.Parse(t, text, columns...)
	if e == nil {
		return nil
	}
	m := &literalExtractor{columns: slices.Clip(columns)}
	if e = m.extractLiterals(e); m.err != nil {
		t.Errorf("%s: with its literals in columns: %v", text, m.err)
		return nil
	}
	return h.Compare(t, text+" (literals in columns)", e, m.columns...)
}

// CheckWithLiterals compares the engines with the evaluator, leaving the literals in the SQL.
func (h *Harness) CheckWithLiterals(t testing.TB, text string, columns ...Column) []Outcome {
	t.Helper()
	e := h.Parse(t, text, columns...)
	if e == nil {
		return nil
	}
	return h.Compare(t, text, e, columns...)
}

// Parse checks text without folding. A column's ID is its position. It returns nil after failing the test.
func (h *Harness) Parse(t testing.TB, text string, columns ...Column) scalar.Expr {
	t.Helper()
	node := &model.Node{}
	for _, column := range columns {
		node.Ports = append(node.Ports, &model.Port{Node: node, Name: column.Name, Type: column.Type, Input: true})
	}
	checker := expression.NewChecker(&model.Job{Settings: model.Settings{HighPrecision: h.Settings.HighPrecision, DateFormat: h.Settings.DateFormat}}, nil)
	checker.Unfolded = true
	e, err := checker.Check(text, expression.Scope{Node: node, Port: func(port *model.Port) scalar.Expr {
		return &scalar.Column{ID: scalar.ColumnID(slices.Index(node.Ports, port)), T: port.Type}
	}})
	if err != nil {
		t.Errorf("%v", err)
	}
	return e
}

// Compare is CheckWithLiterals for an expression that is already typed, such as a call of an internal function.
func (h *Harness) Compare(t testing.TB, label string, e scalar.Expr, columns ...Column) []Outcome {
	t.Helper()
	return h.runTestCase(t, label, e, columns, (*testCase).runOnEngine)
}

// runTestCase evaluates and lowers e, and passes its SQL for each engine to run.
func (h *Harness) runTestCase(t testing.TB, label string, e scalar.Expr, columns []Column, run func(tc *testCase, e *engine, fallback, primary compiledExpr)) []Outcome {
	t.Helper()
	trial := &testCase{Harness: h, t: t, label: label, columns: columns, fallback: rewriteFailuresToNull(e), primary: rewriteFailuresToErrors(e, isAnyArgument)}
	trial.expected = h.evaluate(e, columns)
	trial.expectedFallback, trial.mustRaise = trial.expected, trial.expected
	if scalar.CanFail(e) {
		trial.expectedFallback, trial.mustRaise = h.evaluate(trial.fallback, columns), h.evaluate(rewriteFailuresToErrors(e, isAlwaysEvaluated), columns)
	}
	if !trial.checkEvaluatorType(e.Type()) {
		return trial.expected
	}
	asked := map[string]string{}
	for _, dialect := range dialects.All() {
		if !enginetest.IsEnabled(dialect.Name) {
			continue
		}
		e := cmp.Or(h.findEngine(dialect.Name), &engine{Dialect: dialect, engineConfig: engineConfigs[dialect.Name]})
		fallback, primary, lowered := trial.lowerForms(e)
		if !lowered || e.conn == nil {
			continue
		}
		if asked[e.Name] = fallback.String() + primary.String(); asked[e.Name] != asked[e.sharesServerWith] {
			run(trial, e, fallback, primary)
		}
	}
	return trial.expected
}

func (h *Harness) evaluate(e scalar.Expr, columns []Column) []Outcome {
	outcomes := make([]Outcome, countRows(columns))
	var row int
	evaluator := scalar.Evaluator{Now: h.Now, Column: func(id scalar.ColumnID) value.Value { return columns[id].Values[row] }}
	for row = range outcomes {
		outcomes[row].Value, outcomes[row].Err = evaluator.Eval(e)
	}
	return outcomes
}

// WithoutEngine returns a harness that runs nothing on one of the engines.
func (h *Harness) WithoutEngine(name string) *Harness {
	others := *h
	others.engines = lists.Filter(h.engines, func(e *engine) bool { return e.Name != name })
	return &others
}

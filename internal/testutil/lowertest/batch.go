package lowertest

import (
	"testing"

	"mapsql/dialects/sqltree"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// probesPerQuery is about where a longer query stops being cheaper, as one that raises has to be split.
const probesPerQuery = 32

// Batch compares many expressions over the same rows, in few queries.
type Batch struct {
	harness *Harness
	t       testing.TB
	columns []Column
	pending map[*engine][]probe
	// Compared counts the expressions sent to each engine, by engine name.
	Compared map[string]int
}

// NewBatch loads the rows. Use h for nothing else until Finish.
func (h *Harness) NewBatch(t testing.TB, columns ...Column) *Batch {
	t.Helper()
	for _, e := range h.engines {
		if err := e.loadRows(columns); err != nil {
			t.Fatalf("loading %s: %v", e.Name, err)
		}
	}
	return &Batch{harness: h, t: t, columns: columns, pending: map[*engine][]probe{}, Compared: map[string]int{}}
}

// Compare is Harness.Compare, but may leave the engines' part to Finish, and tries only one of the rows that raise.
func (b *Batch) Compare(label string, e scalar.Expr) []Outcome {
	b.t.Helper()
	return b.harness.runTestCase(b.t, label, e, b.columns, func(tc *testCase, e *engine, fallback, primary compiledExpr) {
		b.Compared[e.Name]++
		if e.pooled {
			tc.runOnEngine(e, fallback, primary)
			return
		}
		probes, failing := tc.buildProbes(fallback, primary)
		if len(failing) > 0 {
			tc.expectError(e, primary, failing[b.Compared[e.Name]%len(failing)])
		}
		if b.pending[e] = append(b.pending[e], probes...); len(b.pending[e]) >= probesPerQuery {
			b.flush(e)
		}
	})
}

// Finish runs the pending probes.
func (b *Batch) Finish() {
	for _, e := range b.harness.engines {
		b.flush(e)
	}
}

func (b *Batch) flush(e *engine) {
	if len(b.pending[e]) > 0 {
		runBatch(e, b.pending[e])
	}
	b.pending[e] = nil
}

func runBatch(e *engine, probes []probe) {
	if len(probes) == 1 {
		probes[0].runSeparately(e)
		return
	}
	formulas, testCases := make([]compiledExpr, len(probes)), make([]*testCase, len(probes))
	for i, q := range probes {
		if formulas[i], testCases[i] = q.formula, q.testCase; len(q.rows) < len(q.expected) {
			formulas[i].tree = sqltree.If(buildRowFilter(q.rows, q.columns), q.formula.tree, nil)
		}
	}
	results, err := e.queryCheckingWarnings(e.buildSelect(formulas, e.buildInputRelation(testCases...), nil))
	if err != nil {
		runBatch(e, probes[:len(probes)/2])
		runBatch(e, probes[len(probes)/2:])
		return
	}
	for i, q := range probes {
		asked := resultColumn{typeName: results[i].typeName, kind: results[i].kind, values: make([]value.Value, len(q.rows))}
		for at, row := range q.rows {
			asked.values[at] = results[i].values[row]
		}
		q.compareRows(e, q.rows, asked)
	}
}

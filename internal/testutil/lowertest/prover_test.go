package lowertest_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/testutil/lowertest"
	"mapsql/internal/testutil/randomexpr"
	"mapsql/internal/value"
)

// correlatedForms repeat the subexpressions $n, $t, $d and $c, as the guards of a mapping do. Independent operands would prove nothing.
var correlatedForms = []string{
	"IIF($n = 0, <N>, <N> / $n)", "IIF($n > 0 AND $c, MOD(<N>, $n), <N>)", "$n <> 0 AND <N> / $n > 1", "$n = 0 OR <N> / $n > 1",
	"<N> / IIF($n = 0, 1, $n)", "IIF($n >= 0 AND $n < 100, TO_INTEGER($n * 1000), $n)", "IIF($n < 2, $n > 1, $n >= 2.5)",
	"IIF(ISNULL($n), <N>, $n)", "IIF(NOT ISNULL($t), RTRIM($t), <T>)", "IIF(ISNULL(UPPER($t)), NULL, $t)", "IIF($n = 1, NULL, $n)",
	"IIF($t = '', NULL, $t)", "IIF(IS_DATE($t, 'YYYYMMDD'), TO_DATE($t, 'YYYYMMDD'), <D>)", "IIF(NOT IS_DATE($t), <D>, TO_DATE($t))",
	"IIF(IS_DATE($t, 'YYYYMMDD') = 0, NULL, TO_DATE($t, 'YYYYMMDD'))", "IIF($c AND IS_DATE($t, 'YYYYMMDD'), TO_DATE($t, 'YYYYMMDD'))",
	"$c AND <C> AND $c", "$c OR (<C> AND $c)", "NOT ($c AND NOT $c)", "IIF($c, IIF($c, <N>, <N>), IIF(NOT $c, <N>, <N>))",
	"IIF($c, 1, 0) = 0", "IIF($c, 'Y', 'N') <> 'N'", "IIF($c, 2, NULL) > 1", "SIGN($n) = -1", "DECODE(SIGN($n), 1, <N>, 0, <N>, $n)",
	"DECODE($t, 'a', LENGTH($t), '', <N>, <N> / LENGTH($t))", "SUBSTR($t, 1, 2) || SUBSTR($t, 3)", "NOT ISNULL($n) AND $n > <N>",
	"IIF(IN($n, 1, 2, NULL), <N> / $n, $n)", "($n = 1 OR $n = 2.5) AND $n > 0", "IIF($t = 'a' OR IN($t, '12', ''), LENGTH($t) < 3)",
	"$n > 1 AND $n > 0", "$n <= 1 OR $n > 1", "IIF($d < SYSDATE, ADD_TO_DATE(TRUNC(SYSDATE), {unit}, $n), $d)",
	"ADD_TO_DATE(LAST_DAY(SYSDATE), {unit}, LENGTH($t))", "TO_INTEGER(DATE_DIFF($d, <D>, {unit}))", "IIF($n > -9 AND $n < 9, TO_CHAR($n), 'x')",
}

// generateCorrelated returns an expression in one of correlatedForms, or nil after failing the test.
func generateCorrelated(t *testing.T, h *lowertest.Harness, random *rand.Rand) (label string, e scalar.Expr) {
	generator := randomexpr.Generator{Random: random, Ports: randomPorts, FullLanguage: true}
	expand := func(form string) string { return generator.ExpandForm(form, random.IntN(2)) }
	number := expand(randomexpr.PickOne(random, []string{"+<N>", "+<N>", "<Q>"}))
	repeated := strings.NewReplacer("$n", "("+number+")", "$t", expand("<T>"), "$d", expand("<D>"), "$c", expand("<C>"))
	label = repeated.Replace(expand(randomexpr.PickOne(random, correlatedForms)))
	h.Settings.HighPrecision = random.IntN(3) == 0
	return label, h.Parse(t, label, randomColumns...)
}

func evaluateRow(e scalar.Expr, columns []lowertest.Column, row int) lowertest.Outcome {
	evaluator := scalar.Evaluator{
		Now:    time.Date(2024, 5, 31, 6, 7, 8, 0, time.UTC),
		Column: func(id scalar.ColumnID) value.Value { return columns[id].Values[row] },
	}
	v, err := evaluator.Eval(e)
	return lowertest.Outcome{Value: v, Err: err}
}

// describeColumns returns a prover that knows the values of every second column.
func describeColumns(columns []lowertest.Column, parity int) scalar.Prover {
	facts := make([]value.Facts, len(columns))
	for i := parity; i < len(columns); i += 2 {
		facts[i] = value.NewConstantFacts(columns[i].Values...)
	}
	return scalar.Prover{Columns: func(id scalar.ColumnID) value.Facts { return facts[id] }}
}

func TestProverAgreesWithEvaluator(t *testing.T) {
	t.Parallel()
	h, random := &lowertest.Harness{Settings: fn.Settings{DateFormat: "MM/DD/YYYY"}}, rand.New(rand.NewPCG(*expressionSeed, 2))
	total, simplifiedCount := 8**expressionCount, 0
	for i := 0; i < total && !t.Failed(); i++ {
		generate := generateExpression
		if i%2 == 0 {
			generate = generateCorrelated
		}
		label, e := generate(t, h, random)
		if e == nil || scalar.IsVolatile(e) {
			continue
		}
		columns := generateRows(random)
		prover := describeColumns(columns, random.IntN(2))
		checkFacts(t, label, prover, e, columns)
		if checkSimplification(t, label, prover, e, columns) {
			simplifiedCount++
		}
	}
	if !t.Failed() && simplifiedCount < total/4 {
		t.Errorf("only %d of %d expressions were simplified", simplifiedCount, total)
	}
}

// checkFacts requires that the facts of every subexpression of e allow its value in each row.
func checkFacts(t *testing.T, label string, prover scalar.Prover, e scalar.Expr, columns []lowertest.Column) {
	for _, child := range scalar.Children(e) {
		checkFacts(t, label, prover, child, columns)
	}
	for _, prover.TrustsTypes = range []bool{false, true} {
		facts := prover.Derive(e)
		for row := range randomRowCount {
			if actual := evaluateRow(e, columns, row); !facts.Allows(actual.Value) && !t.Failed() && actual.Err == nil {
				t.Errorf("%s: a subexpression is %v in row %d, which its facts %+v exclude", label, actual, row, facts)
			}
		}
	}
}

// checkSimplification requires the same type, values and errors of e after simplification, and reports whether that changed e.
func checkSimplification(t *testing.T, label string, prover scalar.Prover, e scalar.Expr, columns []lowertest.Column) bool {
	simplified, condition := prover.Simplify(e), e
	if simplified.Type() != e.Type() {
		t.Errorf("%s: simplification changed the type %v to %v", label, e.Type(), simplified.Type())
	}
	if e.Type().IsNumber() {
		condition = prover.SimplifyCondition(e)
	}
	for row := range randomRowCount {
		expected := evaluateRow(e, columns, row)
		if actual := evaluateRow(simplified, columns, row); !isSameOutcome(actual, expected) {
			t.Errorf("%s is %v in row %d, and simplified it is %v", label, expected, row, actual)
		}
		if actual := evaluateRow(condition, columns, row); (actual.Err == nil) != (expected.Err == nil) || actual.Value.IsTrue() != expected.Value.IsTrue() {
			t.Errorf("%s is %v in row %d, and as a simplified condition it is %v", label, expected, row, actual)
		}
		// The engine may evaluate a call without a guard for any row, whatever branch encloses it.
		if scalar.Any(simplified, func(part scalar.Expr) bool {
			return !scalar.CanFail(part) && evaluateRow(part, columns, row).Err != nil
		}) &&
			!scalar.Any(e, func(part scalar.Expr) bool {
				return !scalar.CanFail(part) && evaluateRow(part, columns, row).Err != nil
			}) {
			t.Errorf("%s: a call that lost its guard fails in row %d", label, row)
		}
	}
	return simplified != e
}

func isSameOutcome(a, b lowertest.Outcome) bool {
	return (a.Err == nil) == (b.Err == nil) && lowertest.IsEqual(a.Value, b.Value, false)
}

// TestSimplifiedExpressionsOnEngines runs the forms that only simplification creates, such as a call without its guard.
func TestSimplifiedExpressionsOnEngines(t *testing.T) {
	h := lowertest.New(t)
	for table := range uint64(max(*expressionCount/expressionsPerTable, 1)) {
		random := rand.New(rand.NewPCG(*expressionSeed, table))
		t.Run(fmt.Sprint(table), func(t *testing.T) {
			columns := generateRows(random)
			batch, prover := h.NewBatch(t, columns...), describeColumns(columns, int(table%2))
			for range expressionsPerTable {
				label, e := generateCorrelated(t, h, random)
				if e == nil {
					continue
				}
				h.MayRefuse = h.Settings.HighPrecision || strings.Contains(label, "CRC32")
				batch.Compare(label, prover.Simplify(e))
			}
			batch.Finish()
		})
	}
}

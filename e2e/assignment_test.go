package e2e

import (
	"strings"
	"testing"

	"mapsql/internal/testutil/enginetest"
)

const narrowingMapping = `mapsql: 1
sources:
  sales: {columns: {id: integer, amount: 'decimal(8,3)'}}
targets:
  totals: {columns: {id: integer, amount: 'decimal(4,2)'}}
`

func TestInsertOmitsCastToKnownColumnType(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, engine enginetest.Engine) {
		w := newProject(t, "m.yaml", narrowingMapping)
		executeSQL(t, engine, "CREATE TABLE sales (id integer, amount decimal(8,3)); CREATE TABLE totals (id integer, amount decimal(4,2));"+
			"INSERT INTO sales VALUES (1, 1.005), (2, -1.005)")
		w.expectExit("compile m.yaml --dialect "+engine.Name, 0, "(4,2))")
		if actual := w.expectExit("compile m.yaml --db "+engine.URL, 0); strings.Contains(actual.stdout, "CAST(") {
			t.Errorf("expected no cast:\n%s", actual)
		}
		w.expectExit("run m.yaml --quiet --db "+engine.URL, 0)
		expectRows(t, engine, "totals", "1, 1.01", "2, -1.01")

		executeSQL(t, engine, "DELETE FROM totals; INSERT INTO sales VALUES (3, 99.995)")
		w.expectExit("run m.yaml --quiet --db "+engine.URL, 0)
		expectRows(t, engine, "totals", "1, 1.01", "2, -1.01")
	})
}

const filteredCastMapping = `mapsql: 1
sources:
  sales: {columns: {id: integer, amount: 'decimal(8,3)'}}
steps: [{filter: small, condition: amount > 0 AND amount < 50}]
targets:
  totals: {columns: {id: integer, amount: 'decimal(4,2)'}}
`

func TestPrimaryScriptCastsOnlyFilteredRows(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, engine enginetest.Engine) {
		w := newProject(t, "m.yaml", filteredCastMapping)
		executeSQL(t, engine, "CREATE TABLE sales (id integer, amount decimal(8,3)); CREATE TABLE totals (id integer, amount decimal(4,2));"+
			"INSERT INTO sales VALUES (1, 1.005), (2, 99999), (3, -99999)")
		actual := w.expectExit("run m.yaml --quiet --show-sql --db "+engine.URL, 0, "Primary script")
		if strings.Contains(actual.stdout, "TRY_CAST") || strings.Contains(actual.stdout, "CASE") {
			t.Errorf("expected no overflow guard:\n%s", actual)
		}
		expectRows(t, engine, "totals", "1, 1.01")
	})
}

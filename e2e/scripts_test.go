package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"mapsql/internal/testutil/enginetest"
)

// copyMapping has one script, because none of its rows can fail.
const copyMapping = "mapsql: 1\nmapping: m\nsources: {S: {columns: {N: integer}}}\ntargets: [T]\n"

// divisionMapping has two scripts, because a row can divide by zero.
const divisionMapping = `mapsql: 1
mapping: m
sources: {S: {columns: {N: integer}}}
steps: [{expression: EXP, ports: {RATIO: 12 / N}}]
targets: [T]
`

const primaryHeader, fallbackHeader = "-- Primary script", "-- Fallback script"

func TestScriptFlagSelectsTheScript(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "two.yaml", divisionMapping, "one.yaml", copyMapping, "setup.sql", "CREATE TABLE S (N integer); INSERT INTO S VALUES (4)")
	w.expectExit("run two.yaml --db d.duckdb --setup setup.sql --create-tables --show-sql", 0, primaryHeader)
	w.expectExit("run two.yaml --dry-run --show-sql", 0, primaryHeader, "write the table T")
	for _, database := range []string{"", " --db d.duckdb", " --dialect spark"} {
		primary := w.expectExit("compile two.yaml"+database, 0, primaryHeader)
		if strings.Contains(primary.stdout, "rejects") || w.expectExit("compile two.yaml --script primary"+database, 0) != primary {
			t.Errorf("the default is not only the primary script: %s", primary)
		}
		w.expectExit("compile two.yaml --script fallback"+database, 0, fallbackHeader, "Rows that EXP rejects")
		w.expectExit("explain two.yaml"+database, 0, "Script: primary")
		w.expectExit("explain two.yaml --script fallback"+database, 0, "Script: fallback", "Reject")
	}
	only := w.expectExit("compile one.yaml", 0)
	if strings.Contains(strings.ToLower(only.stdout), "fallback") || w.expectExit("compile one.yaml --script fallback", 0) != only {
		t.Errorf("a job with one script prints %s", only)
	}
	w.expectExit("compile two.yaml --script both", exitUsage, "primary or fallback")

	var printed struct {
		Jobs []struct{ Script, SQL string }
	}
	requireNoError(t, json.Unmarshal([]byte(w.expectExit("compile two.yaml --json", 0).stdout), &printed))
	if job := printed.Jobs[0]; job.Script != "primary" || !strings.Contains(job.SQL, primaryHeader) {
		t.Errorf("the job is %+v", job)
	}
}

func TestGoldenDirectoryKeepsTheFallbackScript(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "m.yaml", divisionMapping)
	w.expectExit("compile m.yaml --out sql", 0, "sql/m.sql\nsql/m.fallback.sql\n")
	w.expectExit("diff m.yaml --golden sql", 0, "No change in 2 golden files")

	w.writeFile("sql/m.fallback.sql", w.readFile("sql/m.fallback.sql")+"-- edited\n")
	w.expectExit("diff m.yaml --golden sql", exitFailed, "changed: sql/m.fallback.sql", "only in the fallback script")
	w.removePath("sql/m.fallback.sql")
	if actual := w.expectExit("diff m.yaml --golden sql", exitFailed, "missing: sql/m.fallback.sql"); strings.Contains(actual.stderr, "upgrade") {
		t.Errorf("a deleted file is reported as an old directory: %s", actual)
	}
	w.expectExit("diff m.yaml --golden sql --update", 0, "added: sql/m.fallback.sql")

	w.writeFile("m.yaml", strings.Replace(divisionMapping, "12 / N", "NOPE", 1))
	w.expectExit("diff m.yaml --golden sql --update", exitFailed, "refused")
	w.expectFiles("sql", "m.fallback.sql", "m.sql")

	w.writeFile("m.yaml", copyMapping)
	w.expectExit("diff m.yaml --golden sql", exitFailed, "leftover: sql/m.fallback.sql", "changed: sql/m.sql")
	w.expectExit("compile m.yaml --out sql", 0)
	w.expectFiles("sql", "m.sql")
}

func TestGoldenDirectoryOfFallbackScriptsGetsUpgradeHint(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "m.yaml", divisionMapping)
	w.expectExit("compile m.yaml --out sql --script fallback", 0)
	w.expectFiles("sql", "m.sql")
	w.expectExit("diff m.yaml --golden sql --script fallback", 0)
	w.expectExit("diff m.yaml --golden sql", exitFailed, "missing: sql/m.fallback.sql", "To upgrade, run --update once")
	w.expectExit("diff m.yaml --golden sql --update", 0)
	w.expectExit("diff m.yaml --golden sql", 0)
}

// lookupMapping has the precondition that K is unique in R. Otherwise the order of the matches is assumed.
const lookupMapping = `mapsql: 1
mapping: m
sources: {S: {columns: {ID: integer}}}
steps: [{lookup: LKP, table: R, columns: {K: integer, V: integer}, condition: K = ID, on_multiple: first}]
targets: {T: {columns: [ID, V]}}
`

func TestRunNamesTheViolatedPrecondition(t *testing.T) {
	t.Parallel()
	runOnAllEngines(t, func(t *testing.T, engine enginetest.Engine) {
		w := newWorkspace(t, "m.yaml", lookupMapping)
		executeSQL(t, engine, `CREATE TABLE S (ID integer); INSERT INTO S VALUES (1);
			CREATE TABLE R (K integer, V integer); INSERT INTO R VALUES (1, 20), (1, 10); CREATE TABLE T (ID integer, V integer)`)
		w.expectExit("run m.yaml --db "+engine.URL, 0,
			"The fallback script ran, because the data violates the precondition LKP_unique", "Assumes: LKP depends on row order")
		expectRows(t, engine, "T", formatRow([]any{1, 10}))
		expectUserTables(t, engine, "r", "s", "t")
	})
}

func TestAssessListsPreconditionsApartFromReasons(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "m.yaml", lookupMapping)
	w.expectExit("assess m.yaml --fail-on assumes", 0, "exact ", "Precondition LKP_unique: ", "If a precondition is violated, assumes: LKP depends on row order")
	var printed struct {
		Jobs []struct {
			Reasons             []struct{ Code string }
			Preconditions       []struct{ Name string }
			FallbackAssumptions []struct{ Code string } `json:"fallback_assumptions"`
		}
	}
	requireNoError(t, json.Unmarshal([]byte(w.expectExit("assess m.yaml --json", 0).stdout), &printed))
	if actual, expected := fmt.Sprint(printed.Jobs), "[{[] [{LKP_unique}] [{row-order}]}]"; actual != expected {
		t.Errorf("the jobs are %s, expected %s", actual, expected)
	}
}

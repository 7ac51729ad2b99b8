package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"mapsql/internal/testutil/enginetest"
)

// buildMapping returns a mapping that adds the port M, computed by expression, to the rows of n.csv and writes them to target.
func buildMapping(name, expression, target string) string {
	return fmt.Sprintf(`mapsql: 1
mapping: %s
sources:
  NUMBERS:
    file: {name: n.csv}
    columns: {N: integer}
steps:
  - expression: EXP
    ports:
      M: %s
targets:
  RESULT:
    %s
    columns: {N: integer, M: integer}
`, name, expression, target)
}

const (
	toFile  = "file: {name: result.csv}"
	toTable = "truncate: true"
)

func TestUsageErrorExitsWithCode2(t *testing.T) {
	t.Parallel()
	w := newProject(t, "a.yaml", buildMapping("m_a", "N + 1", toFile), "b.yaml", buildMapping("m_b", "N + 2", toFile), "bad.yaml", "version: 1\ndbb: x\n")
	for line, fragment := range map[string]string{
		"":                                    "a command is needed",
		"compil":                              "compile",
		"completion tcsh":                     "unknown command",
		"compile":                             "needs a PATH",
		"compile a.yaml --nope":               "--nope",
		"compile a.yaml --dialect oracle":     "duckdb, postgres",
		"compile a.yaml --param x":            "NAME=VALUE",
		"compile a.yaml --select m_z":         "matches no",
		"compile a.yaml --create-tables":      "needs --db",
		"compile a.yaml --project bad.yaml":   "bad.yaml:2: unknown key dbb",
		"compile . --db x --dialect postgres": "--db is a duckdb database",
		"diff a.yaml":                         "--golden",
		"run .":                               "--select",
		"run a.yaml --connection x":           "NAME=URL",
		"run a.yaml --show-rows -1":           "--show-rows",
	} {
		if actual := w.expectExit(line, exitUsage, fragment, "--help"); actual.stdout != "" {
			t.Errorf("%s prints %q", line, actual.stdout)
		}
	}
	w.expectExit("compile gone.xml", exitFailed, "gone.xml")
}

func TestHelpVersionAndCompletion(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.expectExit("run --help", 0, "Examples:", "--source-dir DIR")
	w.expectExit("version", 0, w.expectExit("--version", 0, "mapsql ").stdout)
	w.expectExit("completion bash", 0, "__start_mapsql")
	w.expectExit("__complete compile --dialect p", 0, "postgres")
}

func TestARefusedJobDoesNotStopTheOthers(t *testing.T) {
	t.Parallel()
	w := newProject(t, "a.yaml", buildMapping("m_a", "N + 1", toTable), "b.yaml", buildMapping("m_b", "NN + 1", toTable), "c.yaml", buildMapping("m_c", "N + 1", toTable))
	w.expectExit("compile .", exitFailed, "-- m_a (duckdb)", "-- m_c (duckdb)", "m_b is refused", "b.yaml", "NN + 1", "^^", "refused 1 of 3 jobs")
	w.expectExit("compile . --out sql", exitFailed)
	w.expectFiles("sql", "m_a.fallback.sql", "m_a.sql", "m_c.fallback.sql", "m_c.sql")
	w.expectExit("ddl . --dialect postgres --select m_[ac]", 0, "CREATE TABLE RESULT")

	var document struct {
		Jobs []struct {
			Mapping, SQL string
			Refused      bool
			Reasons      []struct{ Port string }
		}
	}
	requireNoError(t, json.Unmarshal([]byte(w.expectExit("compile . --json", exitFailed).stdout), &document))
	if jobs := document.Jobs; len(jobs) != 3 || jobs[0].SQL == "" || !jobs[1].Refused || jobs[1].Reasons[0].Port != "M" || jobs[2].Mapping != "m_c" {
		t.Errorf("got %+v", jobs)
	}
}

func TestJSONIsOneObjectOnSuccessAndFailure(t *testing.T) {
	t.Parallel()
	w := newProject(t, "a.yaml", buildMapping("m_a", "N + 1", toFile))
	for line, code := range map[string]int{
		"compile .": 0, "ddl .": 0, "run . --show-sql --show-rows 1": 0, "version": 0, "diff . --golden none": exitFailed,
		"run . --source-dir none": exitFailed, "compile gone.xml": exitFailed, "diff .": exitUsage,
	} {
		var document map[string]json.RawMessage
		requireNoError(t, json.Unmarshal([]byte(w.expectExit(line+" --json", code).stdout), &document))
		if _, failed := document["error"]; failed != (code != 0) {
			t.Errorf("%s: got %s", line, document)
		}
	}
}

func TestDiff(t *testing.T) {
	t.Parallel()
	w := newProject(t, "a.yaml", buildMapping("m_a", "N + 1", toTable), "b.yaml", buildMapping("m_b", "N + 1", toTable))
	w.expectExit("diff . --golden sql", exitFailed, "missing: sql/m_a.sql", "missing: sql/m_b.sql")
	w.expectExit("diff . --golden sql --update", 0, "added: sql/m_a.sql")
	w.expectExit("diff . --golden sql", 0, "No change in 4 golden files")

	w.writeFile("a.yaml", buildMapping("m_a", "N + 77", toTable))
	if actual := w.expectExit("diff . --golden sql", exitFailed, "changed: sql/m_a.sql", "\n@@", "\n-", "\n+", "77"); strings.Contains(actual.stdout, "\x1b") {
		t.Error("output to a pipe contains color codes")
	}
	w.expectExit("diff . --golden sql --select m_a --update", 0, "updated: sql/m_a.sql")
	w.writeFile("b.yaml", buildMapping("m_b", "NN", toTable))
	w.expectExit("diff . --golden sql --update", exitFailed, "m_b is refused")
	w.expectFiles("sql", "m_a.fallback.sql", "m_a.sql", "m_b.fallback.sql", "m_b.sql")

	w.writeFile("sql/mine.sql", "SELECT 1")
	w.expectExit("diff a.yaml --golden sql", exitFailed, "leftover: sql/m_b.sql", "leftover: sql/mine.sql")
	w.expectExit("diff a.yaml --golden sql --update", 0, "removed: sql/m_b.sql")
	w.expectFiles("sql", "m_a.fallback.sql", "m_a.sql", "mine.sql")
}

func TestRunShowsSQLRowsAndRejects(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, engine enginetest.Engine) {
		w := newProject(t, "a.yaml", buildMapping("m_a", "N * 10", toTable), "setup.sql", "CREATE TABLE other (n integer);\nCREATE TABLE result (n integer, m integer);")
		w.setVariable("MAPSQL_DB", engine.URL)
		w.expectExit("run a.yaml --setup setup.sql --show-sql --show-rows 1", 0,
			"BEGIN", "-- Empty RESULT", "COMMIT;", "RESULT, first 1 row:", "  1  10\n", "m_a committed in", "RESULT", " 2 ", "NUMBERS rejected 1 row: see rejects")
		review := w.expectExit("compile a.yaml", 0, "-- m_a ("+engine.Name+")")
		sql := strings.ToUpper(review.stdout)
		if inserts := strings.Count(sql, "\nINSERT INTO RESULT") + strings.Count(sql, "\nCOPY RESULT"); inserts != 1 {
			t.Errorf("the text would load %d times:\n%s", inserts, review)
		}
		w.expectExit("compile a.yaml --dialect sqlserver", 0, "-- m_a (sqlserver)")
		w.expectExit("run a.yaml --setup setup.sql", exitFailed, "--setup setup.sql", "already exists")
	})
}

func TestRunCreatesNoDatabaseFileUnlessNeeded(t *testing.T) {
	t.Parallel()
	w := newProject(t, "a.yaml", buildMapping("m_a", "N * 10", toFile), "b.yaml", buildMapping("m_b", "N * 10", toTable),
		"mapsql.yaml", "version: 1\ntarget-dir: out\ncreate-tables: true\n")
	w.expectExit("run a.yaml --show-rows 5", 0, "RESULT, 2 rows:", "  3  30\n")
	w.expectExit("run b.yaml --db :memory: --show-rows 5", 0, "RESULT, 2 rows:", "  3  30\n")
	w.removePath("rejects")
	w.expectFiles(".", "a.yaml", "b.yaml", "mapsql.yaml", "n.csv", "out/result.csv")
	if actual := w.readFile("out/result.csv"); actual != "1,10\n3,30\n" {
		t.Errorf("got %q", actual)
	}
}

func TestPasswordsAreRedactedInOutput(t *testing.T) {
	t.Parallel()
	w := newProject(t, "a.yaml", buildMapping("m_a", "N", toTable))
	missing := strings.Replace(strings.Replace(enginetest.Postgres(t).URL, "@", ":hunter2@", 1), "?", "_gone?", 1)
	w.setVariable("MAPSQL_DB", missing)
	for _, line := range []string{
		"run a.yaml", "run a.yaml --json", "compile a.yaml --json", "run --help", "run a.yaml " + missing, missing,
		"run a.yaml --connection " + missing, "run a.yaml --db x" + missing, "run a.yaml --select " + missing,
	} {
		if actual := w.runMapsql(strings.Fields(line)...); strings.Contains(actual.String(), "hunter2") || actual.code == 0 && line != "run --help" {
			t.Errorf("%s: %s", line, actual)
		}
	}
}

func TestShowSQLPrintsTheExecutedScript(t *testing.T) {
	t.Parallel()
	for expression, isFallback := range map[string]bool{"10 / N": false, "10 / (N - 1)": true} {
		w := newProject(t, "a.yaml", buildMapping("m_a", expression, toTable))
		w.writeFile("n.csv", "1\n2\n")
		shown := w.expectExit("run a.yaml --db :memory: --create-tables --show-sql", 0, "INSERT INTO")
		if actual := strings.Contains(shown.stdout, "Rows that EXP rejects"); actual != isFallback {
			t.Errorf("%s: the fallback script is shown: %t, expected %t\n%s", expression, actual, isFallback, shown)
		}
	}
}

func TestVerifyMatchesWhenAVariableOverflowsOnBothSides(t *testing.T) {
	t.Parallel()
	w := newProject(t, "a.yaml", buildMapping("m_a", "SETVARIABLE($$V, 100000)", toFile)+`variables: {$$V: {type: "decimal(3,0)", aggregation: max}}`)
	w.expectExit("verify a.yaml", 0, "match", "on both sides")
}

func TestVerifySupportsIncrementalAggregationWithoutPersistedGroups(t *testing.T) {
	t.Parallel()
	w := newProject(t, "a.yaml", `mapsql: 1
settings: {incremental_aggregation: true, treat_rows_as: update}
sources: {NUMBERS: {file: n.csv, columns: {N: integer}}}
steps: [{aggregator: AGG, group_by: N, ports: {MEAN: AVG(N)}}]
targets: {RESULT: {key: N}}`)
	w.expectExit("verify a.yaml --create-tables", 0, "match (rows: 2")
	w.expectExit("run a.yaml --create-tables", 0, "committed")
	w.expectExit("verify a.yaml", exitFailed, "refused", "saved groups")
}

package runner

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/internal/catalog"
	"mapsql/internal/engine"
	"mapsql/internal/state"
	"mapsql/internal/testutil/enginetest"
)

// explainMapping stages rows, reads a missing file, has persistent state, truncates, and has user SQL.
const explainMapping = `
sources:
  S: {columns: {ID: integer, N: integer}}
  F: {file: missing.csv, columns: {ID: integer}}
steps:
  - {aggregator: AGG, from: S, group_by: ID, ports: {N: SUM(N)}}
  - {sequence: SEQ}
targets:
  T: {from: AGG, columns: {ID: integer, N: integer}, truncate: true, pre_sql: DELETE FROM s WHERE id = 1}
  AGAIN: {from: AGG, table: t, columns: {ID: integer, N: integer}}
  OUT: {from: F, inputs: {LINE: SEQ.NEXTVAL}, file: out.csv}`

// explain returns the compiler's and the engines' plans for the primary script of the mapping in text.
func (e *multiDBFixture) explain(text string) (*compiler.Explanation, []EnginePlan) {
	e.t.Helper()
	explanation, err := Explain(e.t.Context(), e.parseJob(text), e.Options, compiler.Scripts.Primary)
	if err != nil {
		e.t.Fatal(err)
	}
	return explanation.Plans, explanation.EnginePlans
}

func TestExplainReturnsEnginePlansWithoutSideEffects(t *testing.T) {
	t.Parallel()
	enginetest.RunOnAllEngines(t, func(t *testing.T, on enginetest.Engine) {
		dir := t.TempDir()
		e := &multiDBFixture{t: t, Options: Options{DB: on.URL, SourceDir: dir, TargetDir: dir, RejectDir: dir}}
		e.exec(on, `CREATE TABLE s (id integer, n integer); INSERT INTO s VALUES (1, 10), (2, 20);
			CREATE TABLE t (id integer, n integer); INSERT INTO t VALUES (7, 7)`)
		explanation, plans := e.explain(explainMapping)
		if !slices.Contains(explanation.Script.Rules, "stage-shared") {
			t.Errorf("the rules are %v", explanation.Script.Rules)
		}
		var readsSource, readsStage bool
		for _, plan := range plans {
			// Where temporary tables have a name prefix, none can substitute for the state table.
			excused := strings.HasPrefix(plan.SQL, "TRUNCATE") || strings.Contains(plan.SQL, state.Name.Table) && (on.Name == "sqlserver" || on.Name == "spark")
			// MySQL cannot read and write a temporary table in one statement.
			excused = excused || on.Name == "mysql" && strings.HasPrefix(plan.SQL, "INSERT INTO "+state.Name.Table)
			if plan.Plan == "" && !excused {
				t.Errorf("no plan for %s: %s", plan.SQL, plan.MissingReason)
			}
			readsSource = readsSource || plan.Plan != "" && slices.Contains(plan.Transformations, "AGG")
			readsStage = readsStage || plan.Plan != "" && plan.AfterStages && slices.Contains(plan.Transformations, "AGAIN")
		}
		if !readsSource || !readsStage {
			t.Errorf("the plans are %+v", plans)
		}

		db := enginetest.Open(t, on)
		var sum int
		if err := db.QueryRow("SELECT (SELECT SUM(n) FROM s) + (SELECT SUM(n) FROM t)").Scan(&sum); err != nil || sum != 37 {
			t.Errorf("the tables add up to %d, %v", sum, err)
		}
		db.Close()
		dsn, _ := engine.ParseDSN(on.URL)
		conn, err := engine.Open(t.Context(), dsn)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if table, err := conn.Catalog(t.Context()).Table(catalog.Name{Table: state.Name.Table}); table != nil || err != nil {
			t.Errorf("the table of saved state is %v, %v", table, err)
		}
		if files, _ := os.ReadDir(dir); len(files) > 0 {
			t.Errorf("it has written %v", files)
		}
	})
}

// A rollback does not reset a sequence, so its value shows whether a query ran.
func TestExplainRunsNoQueryForAStage(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, on enginetest.Engine) {
		e := &multiDBFixture{t: t, Options: Options{DB: on.URL}}
		e.exec(on, "CREATE SEQUENCE q; CREATE VIEW s AS SELECT CAST(nextval('q') AS integer) AS id, 1 AS n; CREATE TABLE t (id integer, n integer)")
		_, plans := e.explain(strings.Replace(explainMapping, "DELETE FROM s WHERE id = 1", `"INSERT INTO t SELECT id, n FROM s"`, 1))
		if len(plans) == 0 {
			t.Fatal("no statement has a plan")
		}
		e.expectRows(on, "SELECT CAST(nextval('q') AS text)", "1")
	})
}

func TestExplainQueriesEachDatabase(t *testing.T) {
	t.Parallel()
	runOnEngineCombinations(t, 1, func(e *multiDBFixture) {
		e.exec(e.src, "CREATE TABLE s (n integer)")
		e.exec(e.dwh, "CREATE TABLE t (n integer)")
		_, plans := e.explain("sources: {S: {connection: SRC, columns: {N: integer}}}\ntargets: [T]")
		if len(plans) != 2 || plans[0].Database != "connection src" || plans[0].Plan == "" || plans[1].Plan == "" || !plans[1].AfterStages {
			e.t.Errorf("the plans are %+v", plans)
		}
	})
}

func TestExplainLeavesNoTargetThatItPlansFor(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, on enginetest.Engine) {
		e := &multiDBFixture{t: t, Options: Options{DB: on.URL, CreateTables: true}}
		e.exec(on, "CREATE TABLE s (n integer)")
		_, plans := e.explain("sources: {S: {columns: {N: integer}}}\ntargets: [T]")
		if len(plans) != 1 || plans[0].Plan == "" || plans[0].AfterStages {
			t.Errorf("the plans are %+v", plans)
		}
		e.expectRows(on, "SELECT table_name FROM information_schema.tables WHERE table_name IN ('s', 't', 'T')", "s")
	})
}

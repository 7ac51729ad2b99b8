package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler/yaml"
	"mapsql/internal/model"
	"mapsql/internal/script"
	"mapsql/internal/testutil/enginetest"
)

// multiDBFixture has a database for each of the connections SRC, REF and --db.
type multiDBFixture struct {
	t             *testing.T
	src, ref, dwh enginetest.Engine
	Options
}

// runOnEngineCombinations runs test with each of the first varied databases on DuckDB and on PostgreSQL, and with one of them on MySQL.
// The others are DuckDB files.
func runOnEngineCombinations(t *testing.T, varied int, test func(e *multiDBFixture)) {
	if testing.Short() {
		t.Skip("creates three databases for each combination")
	}
	var combinations [][]string
	for pattern := range 1 << varied {
		names := []string{"duckdb", "duckdb", "duckdb"}
		for i := range varied {
			if pattern>>i&1 == 1 {
				names[i] = "postgres"
			}
		}
		combinations = append(combinations, names)
	}
	for _, names := range append(combinations, []string{"mysql", "duckdb", "duckdb"}, []string{"duckdb", "mysql", "duckdb"}) {
		t.Run(fmt.Sprintf("source %s, target %s, lookup %s", names[0], names[1], names[2]), func(t *testing.T) {
			open := map[string]func(testing.TB) enginetest.Engine{"duckdb": enginetest.DuckDB, "postgres": enginetest.Postgres, "mysql": enginetest.MySQL}
			e, dir := &multiDBFixture{t: t, src: open[names[0]](t), dwh: open[names[1]](t), ref: open[names[2]](t)}, t.TempDir()
			e.Options = Options{DB: e.dwh.URL, Connections: map[string]string{"SRC": e.src.URL, "REF": e.ref.URL}, TargetDir: dir, RejectDir: dir}
			test(e)
		})
	}
}

func (e *multiDBFixture) exec(on enginetest.Engine, statements string) {
	e.t.Helper()
	enginetest.Execute(e.t, on, statements)
}

// expectRows compares the sorted strings that query returns with expected.
func (e *multiDBFixture) expectRows(on enginetest.Engine, query, expected string) {
	e.t.Helper()
	db := enginetest.Open(e.t, on)
	defer db.Close()
	aggregateQuery := "SELECT COALESCE(string_agg(v, ' ' ORDER BY v), '') FROM (" + query + ") q (v)"
	if on.Name == "mysql" {
		aggregateQuery = "SET sql_mode = 'PIPES_AS_CONCAT'; SELECT COALESCE(GROUP_CONCAT(v ORDER BY v SEPARATOR ' '), '') FROM (" + query + ") q (v)"
	}
	var actual string
	if err := db.QueryRow(aggregateQuery).Scan(&actual); err != nil || actual != expected {
		e.t.Errorf("%s returned %q, %v; expected %q", query, actual, err, expected)
	}
}

func (e *multiDBFixture) parseJob(text string) *model.Job {
	e.t.Helper()
	set, err := yaml.Parse("m.yaml", []byte("mapsql: 1\n"+text))
	if err != nil {
		e.t.Fatal(err)
	}
	return set.Jobs[0]
}

func (e *multiDBFixture) run(text string) *Result {
	e.t.Helper()
	result, err := RunJob(e.t.Context(), e.parseJob(text), e.Options)
	if err != nil {
		scripts, _ := CompileScripts(e.t.Context(), e.parseJob(text), e.Options)
		e.t.Fatalf("%v\n%s", err, scripts)
	}
	return result
}

// expectPushdown checks that every script has a query on SRC that contains all words, and is read-only there.
func (e *multiDBFixture) expectPushdown(text string, words ...string) {
	e.t.Helper()
	scripts, err := CompileScripts(e.t.Context(), e.parseJob(text), e.Options)
	if err != nil {
		e.t.Fatal(err)
	}
	for _, s := range scripts {
		pushed := slices.ContainsFunc(s.Steps, func(step script.Step) bool {
			return step.Database == "connection src" && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(step.SQL, word) })
		})
		if !pushed || slices.ContainsFunc(s.RemoteDatabases(), func(database script.Database) bool {
			return database.Writes || database.Dialect != "mysql" && !strings.HasSuffix(database.Begin, "READ ONLY")
		}) {
			e.t.Errorf("no read-only query on the source has %q:\n%s", words, s)
		}
	}
}

func TestSourceLookupAndTargetOnThreeDatabases(t *testing.T) {
	t.Parallel()
	const mapping = `
sources:
  SALES: {table: t, connection: SRC, columns: {STORE: integer, PRICE: "decimal(10,2)"}}
steps:
  - {filter: FIL, condition: PRICE > 1}
  - {aggregator: AGG, group_by: STORE, ports: {TOTAL: SUM(PRICE)}}
  - {lookup: LKP, table: t, connection: REF, columns: {ID: integer, NAME: string(9)}, condition: ID = STORE}
targets:
  T: {truncate: true, columns: {STORE: integer, TOTAL: "decimal(12,2)", NAME: string(9)}}`
	runOnEngineCombinations(t, 3, func(e *multiDBFixture) {
		e.exec(e.src, "CREATE TABLE t (store integer, price numeric(10,2)); INSERT INTO t VALUES (1, 2.25), (1, 3.5), (1, 0.5), (2, 7), (3, 9), (4, 1)")
		e.exec(e.ref, "CREATE TABLE t (id integer, name varchar(9)); INSERT INTO t VALUES (1, 'né'), (1, 'né'), (2, ''), (4, 'x')")
		e.CreateTables = true
		e.run(mapping)
		e.expectRows(e.dwh, "SELECT store || ':' || total || ':' || COALESCE(name, 'null') FROM T", "1:5.75:né 2:7.00: 3:9.00:null")
		e.expectPushdown(mapping, "WHERE", "GROUP BY")
	})
}

func TestOrderAndRowErrorsCrossDatabases(t *testing.T) {
	t.Parallel()
	const mapping = `
sources:
  S: {connection: SRC, columns: {N: integer, D: integer}}
steps:
  - {sequence: SEQ}
  - {expression: EXP, from: S, inputs: {K: SEQ.NEXTVAL}, ports: {Q: {type: integer, expression: 600 / D}}}
targets:
  T: {columns: {N: integer, K: bigint, Q: integer}}`
	runOnEngineCombinations(t, 2, func(e *multiDBFixture) {
		// The rows fill several pages and several batches, and are stored in descending order of n.
		var rows strings.Builder
		for n := 5000; n > 1; n-- {
			fmt.Fprintf(&rows, "(%d, 3), ", n)
		}
		e.exec(e.src, "CREATE TABLE s (n integer, d integer); INSERT INTO s VALUES "+rows.String()+"(1, 0)")
		e.CreateTables = true
		if result := e.run(mapping); len(result.Rejects) != 1 || result.Rejects[0].Rejected != 1 {
			e.t.Errorf("one row divides by zero, but the rejects are %v", result.Rejects)
		}
		e.expectRows(e.dwh, "SELECT (n + k) || ':' || q || ':' || COUNT(*) FROM T GROUP BY n + k, q", "5001:200:4999")
	})
}

func TestPersistentVariableFiltersAtTheSource(t *testing.T) {
	t.Parallel()
	const mapping = `
variables:
  $$LAST: {type: integer, initial: 1}
sources:
  S: {connection: SRC, columns: {N: integer}}
steps:
  - {qualifier: SQ, where: N > $$LAST}
  - {expression: EXP, ports: {M: "SETMAXVARIABLE($$LAST, N)"}}
targets:
  T: {connection: REF, columns: {N: integer, M: integer}}`
	runOnEngineCombinations(t, 2, func(e *multiDBFixture) {
		e.Connections["REF"], e.DB, e.CreateTables = e.dwh.URL, e.ref.URL, true
		e.exec(e.src, "CREATE TABLE s (n integer); INSERT INTO s VALUES (1), (2), (3)")
		e.run(mapping)
		e.exec(e.src, "INSERT INTO s VALUES (0), (4)")
		e.run(mapping)
		e.expectRows(e.dwh, "SELECT n || '' FROM T", "2 3 4")
		e.expectRows(e.dwh, "SELECT COUNT(*) || '' FROM mapsql_state", "1")
		e.expectPushdown(mapping, "WHERE", "$$LAST")
		if _, err := os.Stat(e.DB); err == nil {
			e.t.Error("--db was made, though the job does not use it")
		}
	})
}

func TestTargetsOnTwoDatabasesCommitTogether(t *testing.T) {
	t.Parallel()
	const mapping = `
settings: {treat_rows_as: update, stop_on_errors: 1}
sources:
  S: {columns: {ID: integer, N: integer}}
targets:
  FAR:
    {from: S, table: t, connection: SRC, columns: {ID: integer, N: integer}, key: ID, on_update: update_else_insert,
     pre_sql: DELETE FROM t WHERE id = 9, post_sql: UPDATE t SET n = n + 1}
  NEAR: {from: S, table: t, columns: {ID: integer, N: integer}, key: ID, on_update: insert, truncate: true}
  COPY: {from: S, file: copy.csv}`
	const rows = "SELECT id || ':' || n FROM t"
	runOnEngineCombinations(t, 2, func(e *multiDBFixture) {
		e.exec(e.src, "CREATE TABLE t (id integer PRIMARY KEY, n integer); INSERT INTO t VALUES (1, 0), (5, 0), (9, 0)")
		e.exec(e.dwh, `CREATE TABLE t (id integer, n integer CHECK (n < 100)); INSERT INTO t VALUES (7, 7);
			CREATE TABLE s (id integer, n integer); INSERT INTO s VALUES (1, 10), (2, 200)`)
		_, err := RunJob(e.t.Context(), e.parseJob(mapping), e.Options)
		expectError(e.t, err, "NEAR")
		e.expectRows(e.src, rows, "1:0 5:0 9:0")
		e.expectRows(e.dwh, rows, "7:7")
		if left, _ := filepath.Glob(filepath.Join(e.TargetDir, "*copy*")); len(left) > 0 {
			e.t.Errorf("the failed job left %q", left)
		}

		e.exec(e.dwh, "UPDATE s SET n = 20 WHERE id = 2")
		if far := e.run(mapping).Target("FAR"); far.Updated != 1 || far.Inserted != 1 {
			e.t.Errorf("FAR counts %+v, want one update and one insert", far)
		}
		e.expectRows(e.src, rows, "1:11 2:21 5:1")
		e.expectRows(e.dwh, rows, "1:10 2:20")
	})
}

func TestPartialCommitErrorNamesCommittedDatabases(t *testing.T) {
	t.Parallel()
	e := &multiDBFixture{t: t, src: enginetest.DuckDB(t), dwh: enginetest.Postgres(t)}
	e.Options = Options{DB: e.dwh.URL, Connections: map[string]string{"SRC": e.src.URL}, RejectDir: t.TempDir(), CreateTables: true}
	e.exec(e.dwh, `CREATE TABLE s (n integer PRIMARY KEY); INSERT INTO s VALUES (1);
		CREATE TABLE parent (n integer PRIMARY KEY); CREATE TABLE near (n integer REFERENCES parent INITIALLY DEFERRED)`)
	_, err := RunJob(t.Context(), e.parseJob("sources: {S: {columns: {N: integer}}}\ntargets: {FAR: {from: S, connection: SRC}, NEAR: S}"), e.Options)
	expectError(t, err, "connection src", "had committed")
	e.expectRows(e.src, "SELECT n || '' FROM far", "1")
	e.expectRows(e.dwh, "SELECT n || '' FROM near", "")
}

func TestExactNumbersSurviveATransferOrFailIt(t *testing.T) {
	t.Parallel()
	const mapping = "sources: {S: {connection: SRC, columns: {N: \"decimal(25,2)\"}}}\ntargets: {T: {truncate: true}}"
	runOnEngineCombinations(t, 2, func(e *multiDBFixture) {
		e.CreateTables = true
		e.exec(e.src, "CREATE TABLE s (n numeric(25,2)); INSERT INTO s VALUES (12345678901234567890123.45), (-0.01)")
		e.run(mapping)
		e.expectRows(e.dwh, "SELECT replace(n || '', '-', 'minus') FROM T", "12345678901234567890123.45 minus0.01")
		if e.src.Name != "postgres" || e.dwh.Name != "duckdb" {
			return
		}
		e.exec(e.src, "ALTER TABLE s ALTER n TYPE numeric")
		e.run(mapping) // the source rounds to the target's scale
		e.expectRows(e.dwh, "SELECT n || '' FROM t WHERE n > 0", "12345678901234567890123.45")
		sources, _, _ := strings.Cut(mapping, "targets")
		_, err := RunJob(e.t.Context(), e.parseJob(sources+`steps:
  - {lookup: LKP, table: t, inputs: {K: N}, columns: {N: "decimal(25,2)"}, condition: N = K}
targets: {U: {columns: {N: "decimal(25,2)"}}}`), e.Options)
		expectError(e.t, err, "12345678901234567890123.45", "more digits")
	})
}

func TestTableModifiedThroughSecondConnectionIsRejected(t *testing.T) {
	t.Parallel()
	e := &multiDBFixture{t: t, dwh: enginetest.Postgres(t)}
	e.Options = Options{DB: e.dwh.URL, Connections: map[string]string{"SRC": e.dwh.URL + "&application_name=reader"}, RejectDir: t.TempDir()}
	e.exec(e.dwh, "CREATE TABLE s (n integer); INSERT INTO s VALUES (1), (2); CREATE TABLE t (n integer)")
	const mapping = "sources: {S: {connection: SRC, columns: {N: integer}}}\ntargets: {T: {%s: DELETE FROM s WHERE n = 1}}"
	_, err := RunJob(t.Context(), e.parseJob(fmt.Sprintf(mapping, "pre_sql")), e.Options)
	expectError(t, err, "through another connection")
	e.run(fmt.Sprintf(mapping, "post_sql"))
	e.expectRows(e.dwh, "SELECT n || '' FROM t", "1 2")
}

func TestPassThroughSQLRunsOnDatabaseOfItsDialect(t *testing.T) {
	t.Parallel()
	e := &multiDBFixture{t: t, src: enginetest.Postgres(t), dwh: enginetest.DuckDB(t)}
	e.Options = Options{DB: e.dwh.URL, Connections: map[string]string{"SRC": e.src.URL}, RejectDir: t.TempDir(), CreateTables: true}
	e.exec(e.src, "CREATE TABLE s (n integer); INSERT INTO s VALUES (1), (2)")
	e.run(`
sources: {S: {connection: {name: SRC, database: postgres}, columns: {N: integer}}}
steps:
  - {qualifier: SQ, query: SELECT n + pg_column_size(n) FROM s, post_sql: DELETE FROM s WHERE n = 1}
targets: {T: SQ}`)
	e.expectRows(e.dwh, "SELECT n || '' FROM t", "5 6")
	e.expectRows(e.src, "SELECT n || '' FROM s", "2")
}

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mapsql/internal/lists"
	"mapsql/internal/testutil/enginetest"
	"mapsql/runner"
)

// keyMapping is a format string. Its arguments are the database of the target's definition and additional target options.
const keyMapping = `mapsql: 1
settings: {treat_rows_as: data_driven}
sources:
  S: {file: in.csv, columns: {OP: integer, K: string(9), V: integer}}
steps:
  - {update_strategy: U, operation: OP}
targets:
  t: {key: K, defined_for: %s, columns: {K: string(9), V: integer}%s}
`

func TestKeysCompareAsInTheDefinitionsDatabase(t *testing.T) {
	t.Parallel()
	const upsert = ", on_update: update_else_insert"
	for _, c := range []struct {
		database, options, input, expectedRows string
		unmatched                              int64
	}{
		{"oracle", "", "1,abc,2\n2,del,\n", "ABC,1 DEL,1", 2},
		{"mysql", "", "1,abc,2\n1,Abc,3\n2,del,\n1,abc ,4\n", "ABC,3", 1},
		{"sqlserver", "", "1,abc,2\n1,Abc ,3\n2,del  ,\n", "ABC,3", 0},
		{"mysql", upsert, "1,abc,2\n1,new,3\n1,NEW,4\n", "ABC,2 DEL,1 new,4", 0},
		{"sqlserver", upsert, "2,abc,\n1,aBc,5\n1,abC,6\n", "aBc,6 DEL,1", 0},
	} {
		t.Run(c.database+c.options, func(t *testing.T) {
			t.Parallel()
			runOnTransactionalEngines(t, func(t *testing.T, engine enginetest.Engine) {
				collation := map[string]string{"mysql": " COLLATE utf8mb4_0900_ai_ci"}[engine.Name]
				executeSQL(t, engine, "CREATE TABLE t (k varchar(9)"+collation+" PRIMARY KEY, v integer); INSERT INTO t VALUES ('ABC', 1), ('DEL', 1)")
				w := newLoadWorkspace(t, fmt.Sprintf(keyMapping, c.database, c.options), c.input)
				w.expectVerified(engine, 0)
				result := w.runLoad(engine)
				if rows := formatRows(t, engine, "SELECT k, v FROM t ORDER BY lower(k)"); rows != c.expectedRows || result.Targets[0].Unmatched != c.unmatched {
					t.Errorf("the table has %q after %+v, expected %q and %d unmatched", rows, result.Targets[0], c.expectedRows, c.unmatched)
				}
				isEmulated := c.database != "oracle" && c.database != engine.Name
				if strings.Contains(fmt.Sprint(result.Assumptions), "sql-ignore-case") != isEmulated {
					t.Errorf("the assumptions are %v", result.Assumptions)
				}
			})
		})
	}
}

func TestMySQLComparesItsOwnKeysByTheirCollation(t *testing.T) {
	t.Parallel()
	engine := enginetest.MySQL(t)
	executeSQL(t, engine, "CREATE TABLE t (k varchar(9) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY, v integer);"+
		"CREATE TABLE s (k varchar(9) COLLATE utf8mb4_0900_bin PRIMARY KEY, v integer); INSERT INTO s VALUES ('cafe', 1), ('café', 2)")
	w := newLoadWorkspace(t, `mapsql: 1
settings: {treat_rows_as: update}
sources:
  s: {columns: {K: string(9), V: integer}}
targets:
  t: {key: K, defined_for: mysql, on_update: update_else_insert}
`, "")
	// The two keys are one under the table's collation, which the precondition must use too.
	result := w.runLoad(engine)
	if formatRows(t, engine, "SELECT k, v FROM t") != "cafe,2" || len(result.RolledBack) != 1 || result.RolledBack[0].Precondition == nil {
		t.Errorf("the table has %q after %+v", formatRows(t, engine, "SELECT k, v FROM t"), result.RolledBack)
	}
}

func TestNativeKeyColumnsAreComparedDirectly(t *testing.T) {
	t.Parallel()
	for dialect, expected := range map[string]string{"mysql": "WHERE t.K = ", "sqlserver": "WHERE t.K = "} {
		w := newLoadWorkspace(t, fmt.Sprintf(keyMapping, dialect, ""), "")
		if out := w.runMapsql("compile", "m.yaml", "--dialect", dialect); !strings.Contains(out.stdout, expected) {
			t.Errorf("%s lacks %q: %s", dialect, expected, out)
		}
	}
}

func TestRowCountsAreAttributedToTheirTargetInstance(t *testing.T) {
	t.Parallel()
	runOnAllEngines(t, func(t *testing.T, engine enginetest.Engine) {
		executeSQL(t, engine, "CREATE TABLE tally (id integer, n integer); INSERT INTO tally VALUES (-1, 0), (1, 0), (2, 0)")
		w := newLoadWorkspace(t, `mapsql: 1
sources:
  S: {file: in.csv, columns: {id: integer}}
steps:
  - {router: R, groups: {low: id < 0, high: id > 0}}
  - {update_strategy: U1, from: R.low, operation: DD_UPDATE}
  - {expression: X1, ports: {n: 1}}
  - {update_strategy: U2, from: R.high, operation: DD_UPDATE}
  - {expression: X2, ports: {n: 2}}
targets:
  LOW: {from: X1, table: tally, key: id}
  HIGH: {from: X2, table: tally, key: id}
`, "1\n2\n3\n-7\n-8\n")
		counts := lists.Map(w.runLoad(engine).Targets, func(target *runner.TargetResult) string {
			return fmt.Sprint(target.Instance, " ", target.Updated, target.Unmatched)
		})
		if expected := "[LOW 0 2 HIGH 2 1]"; fmt.Sprint(counts) != expected {
			t.Errorf("the updated and unmatched rows are %v, expected %s", counts, expected)
		}
	})
}

func TestSummaryCountsUnmatchedRows(t *testing.T) {
	t.Parallel()
	const override = `, update_override: "UPDATE t SET v = :TU.V WHERE k = :TU.K"`
	for _, options := range []string{"", override} {
		enginetest.RunOnDefaultEngines(t, func(t *testing.T, engine enginetest.Engine) {
			executeSQL(t, engine, "CREATE TABLE t (k varchar(9), v integer); INSERT INTO t VALUES ('a', 1), ('b', 1)")
			w := newLoadWorkspace(t, fmt.Sprintf(keyMapping, "oracle", options), "1,a,2\n1,x,2\n1,,2\n2,b,\n2,b,\n")
			out := w.runMapsql("run", "m.yaml", "--db", engine.URL)
			if summary := strings.Join(strings.Fields(out.stdout), " "); !strings.Contains(summary, "Deleted Unmatched Rejected") || !strings.Contains(summary, " 0 1 1 3 0 ") {
				t.Errorf("%s: %s", options, out)
			}
		})
	}
}

func TestRejectFilesHaveConstantColumns(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, engine enginetest.Engine) {
		executeSQL(t, engine, "CREATE TABLE badges (id integer NOT NULL, kind varchar(1))")
		w := newLoadWorkspace(t, `mapsql: 1
sources:
  S: {file: in.csv, columns: {id: integer, n: integer}}
steps:
  - {expression: X, ports: {kind: "'K'"}}
  - {expression: Y, ports: {checked: "IIF(n < 0, ERROR('negative'), kind)"}}
targets:
  badges: {columns: {id: integer, kind: string(1), checked: string(1)}}
`, "1,1\n,1\n2,-1\n")
		executeSQL(t, engine, "ALTER TABLE badges ADD COLUMN checked varchar(1)")
		result := w.runLoad(engine)
		for _, path := range []string{result.Targets[0].RejectFile, result.Rejects[0].RejectFile} {
			if rejects := w.readFile(path); !strings.Contains(rejects, ",kind") || !strings.Contains(rejects, ",K") {
				t.Errorf("%s lacks the constant:\n%s", path, rejects)
			}
		}
	})
}

func TestAnUpdateMatchesOnlyAnEarlierInsert(t *testing.T) {
	t.Parallel()
	for _, database := range []string{"oracle", "mysql"} {
		runOnTransactionalEngines(t, func(t *testing.T, engine enginetest.Engine) {
			executeSQL(t, engine, "CREATE TABLE t (k varchar(9), v integer); INSERT INTO t VALUES ('old', 1)")
			mapping := strings.Replace(fmt.Sprintf(keyMapping, database, ""), "operation: OP", `operation: "IIF(OP = 1, DD_UPDATE, DD_INSERT)"`, 1)
			w := newLoadWorkspace(t, mapping, "1,old,2\n1,new,2\n0,new,3\n1,new,4\n0,,5\n1,,6\n1,none,7\n")
			if target := w.runLoad(engine).Targets[0]; target.Unmatched != 3 {
				t.Errorf("%s: expected 3 unmatched rows: %+v", database, target)
			}
		})
	}
}

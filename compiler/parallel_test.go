package compiler_test

import (
	"slices"
	"strings"
	"testing"

	"mapsql/internal/testutil/enginetest"
	"mapsql/internal/value"
	"mapsql/runner"
)

// Real workers run these scripts. Each query is handwritten, and returns the expected rows with their insertion number, or with 0 if
// the mapping defines no order.
func TestParallelStagesOnPostgreSQL(t *testing.T) {
	skipIfShort(t)
	e := enginetest.Postgres(t)
	enginetest.Execute(t, e, `CREATE TABLE sales (id integer PRIMARY KEY, a integer, code varchar(9), x integer NOT NULL, sold timestamp);
		CREATE TABLE t (n numeric, m text);
		INSERT INTO sales SELECT i, NULLIF(i % 30000, 7), NULLIF((ARRAY['a', 'B'])[1 + i % 2] || i % 50000, 'a8'), i % 10,
			timestamp '2022-12-30' + NULLIF(i % 50000, 9) * interval '17 minute' FROM generate_series(1, 210000) i;
		CREATE TABLE heads AS SELECT NULLIF(i, 5) AS k, i % 3 AS kind FROM generate_series(1, 31000) i; ANALYZE`)
	const source = "  SALES: {columns: {ID: integer, A: integer, CODE: string(9), X: integer, SOLD: datetime}}"
	const joined = `
  HEADS: {columns: {K: integer, KIND: integer}}
steps:
  - {aggregator: AGG, from: SALES, group_by: A, ports: {S: SUM(ID)}}
  - {joiner: JNR, from: HEADS, master: AGG, condition: A = K, type: master_outer}`
	const groups = " FROM heads LEFT JOIN (SELECT a, SUM(id) s FROM sales GROUP BY a) g ON a = k"
	groupByFormat := func(format string) string {
		return "\nsteps:\n  - {expression: EXP, ports: {M: \"TO_CHAR(SOLD, '" + format + "')\"}}\n  - {aggregator: AGG, group_by: M, ports: {N: SUM(ID)}}"
	}
	for _, c := range []struct {
		rule, steps, query string
		isSorted           bool
	}{
		{"split-by-range", joined + "\n  - {expression: EXP, ports: {N: S, M: TO_CHAR(K)}}", "SELECT s, k::text, 0" + groups, false},
		{
			"split-by-range", joined + "\n  - {aggregator: TOTAL, group_by: KIND, ports: {N: SUM(S), M: TO_CHAR(COUNT(K))}}",
			"SELECT SUM(s), COUNT(k)::text, 0" + groups + " GROUP BY kind", false,
		},
		{
			"split-by-range", `
steps:
  - {sorter: SRT, by: [A, ID]}
  - {expression: EXP, ports: {v: {type: bigint, variable: "DECODE(A, v_a, v + X, X)"}, v_a: {type: integer, variable: A}, N: v, M: TO_CHAR(ID)}}`,
			"SELECT SUM(x) OVER (PARTITION BY a ORDER BY id), id::text, ROW_NUMBER() OVER (ORDER BY a, id) FROM sales", true,
		},
		{
			"assert-valid-parameters", `
parameters: {$$SINCE: {type: string(10), initial: "2024-01-05"}}
steps:
  - {expression: EXP, keep: X, ports: {N: "IIF(TO_DATE($$SINCE, 'YYYY-MM-DD') < SYSDATE, ID, 0)", M: CODE}}
  - {filter: FIL, condition: X = 3}`,
			"SELECT id, code, 0 FROM sales WHERE x = 3", false,
		},
		{
			"sort-in-stage", `
steps:
  - {expression: EXP, keep: [], ports: {N: "MOD(ID, 10)", M: UPPER(CODE)}}
  - {sorter: SRT, by: [M, N], distinct: true}`,
			`SELECT x, UPPER(code), ROW_NUMBER() OVER (ORDER BY UPPER(code) COLLATE "C", x) FROM sales GROUP BY x, UPPER(code)`, true,
		},
		{
			"split-by-range", `
steps:
  - {expression: EXP, keep: [], ports: {N: X, M: CODE}}
  - {sorter: SRT, by: [M, N], distinct: true}`,
			`SELECT x, code, ROW_NUMBER() OVER (ORDER BY code COLLATE "C", x) FROM sales GROUP BY code, x`, true,
		},
		{"group-by-period", groupByFormat("YYYY"), "SELECT SUM(id), TO_CHAR(sold, 'YYYY'), 0 FROM sales GROUP BY 2", false},
		{"group-by-period", groupByFormat("MM/YYYY"), "SELECT SUM(id), TO_CHAR(sold, 'MM/YYYY'), 0 FROM sales GROUP BY 2", false},
		{"group-by-period", groupByFormat("YYYYMMDD"), "SELECT SUM(id), TO_CHAR(sold, 'YYYYMMDD'), 0 FROM sales GROUP BY 2", false},
		{"stage-for-parallelism", groupByFormat("YYYY-DD"), "SELECT SUM(id), TO_CHAR(sold, 'YYYY-DD'), 0 FROM sales GROUP BY 2", false},
		{
			"hash-few-groups", `
steps:
  - {expression: FIRST_HALF, from: SALES, keep: [ID, X], ports: {M: "'first'"}}
  - {expression: SECOND_HALF, from: SALES, keep: [ID, X], ports: {M: "'second'"}}
  - {union: UNI, from: [FIRST_HALF, SECOND_HALF]}
  - {aggregator: AGG, group_by: [M, X], ports: {N: SUM(ID)}}`,
			"SELECT SUM(id), m, 0 FROM sales, (VALUES ('first'), ('second')) v (m) GROUP BY m, x", false,
		},
		{
			"split-by-range", `
steps:
  - {aggregator: AGG, group_by: A, ports: {M: TO_CHAR(SUM(ID))}}
  - {filter: FIL, condition: M <> '0'}
  - {expression: EXP, ports: {v: {type: integer, variable: v + 1}, N: v}}`,
			"SELECT ROW_NUMBER() OVER (ORDER BY a), SUM(id)::text, 0 FROM sales GROUP BY a", false,
		},
		{
			"check-in-aggregates", `
steps:
  - {expression: EXP, ports: {Q: ID / (X + 1)}}
  - {aggregator: AGG, group_by: A, ports: {N: "SUM(IIF(X = 3 AND Q > 100, 1, 0))", M: TO_CHAR(COUNT(*))}}`,
			"SELECT COUNT(*) FILTER (WHERE x = 3 AND id > 400), COUNT(*)::text, 0 FROM sales GROUP BY a", false,
		},
	} {
		enginetest.Execute(t, e, "DROP TABLE t; CREATE TABLE t (n numeric, m text, position serial)")
		job := parseJob(t, source+c.steps+"\ntargets: {T: {columns: [N, M]}}")
		options := runner.Options{DB: e.URL, RejectDir: t.TempDir()}
		if scripts, err := runner.CompileScripts(t.Context(), job, options); err != nil || !slices.Contains(scripts[0].Rules, c.rule) {
			t.Fatalf("%s has not fired: %v\n%s", c.rule, err, scripts)
		}
		if result, err := runner.RunJob(t.Context(), job, options); err != nil || result.UsedFallback {
			t.Fatalf("%s ends with %v, %+v", c.query, err, result)
		}
		actual := "SELECT n, m, 0 FROM t"
		if c.isSorted {
			actual = "SELECT n, m, position FROM t"
		}
		difference := strings.NewReplacer("$actual", actual, "$expected", c.query).
			Replace("SELECT COUNT(*) FROM (($actual EXCEPT ALL $expected) UNION ALL ($expected EXCEPT ALL $actual)) d")
		if count := querySortedRows(t, e, difference, []value.Type{value.BigIntType}); count != "0" {
			t.Errorf("%s rows differ from those of %s", count, c.query)
		}
	}
}

// The aggregate reads the quotient of no row whose divisor is zero, yet those rows must be rejected.
func TestRowErrorBelowAggregateOnPostgreSQL(t *testing.T) {
	skipIfShort(t)
	e := enginetest.Postgres(t)
	enginetest.Execute(t, e, `CREATE TABLE sales AS SELECT i AS id, i % 2 AS a, CASE WHEN i = 77 THEN 0 ELSE 1 END AS x FROM generate_series(1, 210000) i;
		CREATE TABLE t (n integer); ANALYZE`)
	job := parseJob(t, `  SALES: {columns: {ID: integer, A: integer, X: integer}}
steps:
  - {expression: EXP, ports: {Q: ID / X}}
  - {aggregator: AGG, group_by: A, ports: {N: "SUM(IIF(X = 3, Q, 1))"}}
targets: {T: {columns: [N]}}`)
	options := runner.Options{DB: e.URL, RejectDir: t.TempDir()}
	if scripts, err := runner.CompileScripts(t.Context(), job, options); err != nil || !slices.Contains(scripts[0].Rules, "check-in-aggregates") {
		t.Fatalf("check-in-aggregates has not fired: %v\n%s", err, scripts)
	}
	if result, err := runner.RunJob(t.Context(), job, options); err != nil || !result.UsedFallback {
		t.Fatalf("the job ends with %v, %+v, expected the fallback script", err, result)
	}
	if actual := querySortedRows(t, e, "SELECT SUM(n) FROM t", []value.Type{value.BigIntType}); actual != "209999" {
		t.Errorf("the groups have %s rows, expected 209999", actual)
	}
}

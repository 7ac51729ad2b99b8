package compiler_test

import (
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/dialects"
	"mapsql/internal/testutil/enginetest"
	"mapsql/internal/testutil/testcatalog"
	"mapsql/internal/value"
	"mapsql/runner"
)

const previousRowMapping = `
steps:
  - {sorter: SRT, from: ORDERS, by: A}
  - {expression: EXP, ports: {v_before: {type: integer, variable: v_now}, v_now: {type: integer, variable: STORE}, N: v_before}}
  - {filter: FIL, condition: N <> STORE}
targets: {T: {columns: [N]}}`

func TestMemoryBudget(t *testing.T) {
	t.Parallel()
	const large, small = "targets: {T: ORDERS}", "targets: {T: LINES}"
	for _, c := range []struct {
		dialect, mapping string
		memory           int64
		expected         string
	}{
		{"postgres", large, 0, "work_mem = '8192kB'"},
		{"postgres", small, 1 << 30, "work_mem = '32768kB'"},
		{"duckdb", small, 1 << 30, "memory_limit = '1073741824B'"},
		{"mysql", small, 1 << 30, "sort_buffer_size = 268435456"},
	} {
		dialect, _ := dialects.Lookup(c.dialect)
		if text := compileJob(t, c.mapping, compiler.Options{Dialect: dialect, Catalog: testcatalog.Catalog{}, Memory: c.memory}).String(); !strings.Contains(text, c.expected) {
			t.Errorf("no %s in\n%s", c.expected, text)
		}
	}
	if text := compileJob(t, small, compiler.Options{Catalog: testcatalog.Catalog{}}).String(); strings.Contains(text, "work_mem") {
		t.Errorf("a small job changes the settings:\n%s", text)
	}
}

// Real workers run the split scripts here. The expected rows come from handwritten SQL, and stale statistics change none.
func TestLargeTablesOnPostgreSQL(t *testing.T) {
	skipIfShort(t)
	e := enginetest.Postgres(t)
	enginetest.Execute(t, e, `CREATE TABLE orders (id integer, a integer, store integer); CREATE TABLE t (n numeric);
		INSERT INTO orders SELECT i, NULLIF(i % 30000, 7), i % 1000 / 990 FROM generate_series(1, 210000) i;
		CREATE TABLE shops AS SELECT i AS k, i + 10 AS n FROM generate_series(1, 100) i; ANALYZE`)
	const source = "  BIG: {table: orders, columns: {ID: integer, A: integer, STORE: integer}}"
	const lagged = "SELECT n FROM (SELECT store, LAG(store, 1, 0) OVER (ORDER BY a, ctid) n FROM orders) l WHERE n <> store"
	const lookup = "\nsteps: [{lookup: LKP, from: BIG, table: SHOPS, columns: {K: integer, N: integer}, condition: K = A}, {filter: FIL, condition: N > 0}]\ntargets: {T: {columns: [N]}}"
	const found = "SELECT n FROM orders JOIN (SELECT DISTINCT k, n FROM shops) s ON COALESCE(k, -1) = COALESCE(a, -1)"
	const ranked = "\nsteps: [{rank: RNK, from: BIG, top: 2, by: ID, group_by: A, index: N}]\ntargets: {T: {columns: [N]}}"
	const compared = `
  SHOPS: {columns: {K: integer}}
steps:
  - {joiner: JNR, from: BIG, master: SHOPS, condition: K = A, type: full_outer}
  - {filter: FIL, condition: ISNULL(K) AND STORE = 1 OR ISNULL(ID)}
  - {expression: EXP, ports: {N: "IIF(ISNULL(ID), K, ID)"}}
targets: {T: {columns: [N]}}`
	grouped := func(measure string) string {
		return "\nsteps: [{aggregator: AGG, from: BIG, group_by: A, ports: {N: " + measure + "}}]\ntargets: {T: {columns: [N]}}"
	}
	previous := strings.Replace(previousRowMapping, "ORDERS", "BIG", 1)
	for _, c := range []struct {
		rule, change, mapping, query string
		fallsBack                    bool
	}{
		{"split-by-range", "", grouped("SUM(ID)"), "SELECT SUM(id) FROM orders GROUP BY a", false},
		{"split-by-range", "", grouped("MEDIAN(ID)"), "SELECT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY id)::numeric FROM orders GROUP BY a", false},
		{"split-by-range", "", previous, lagged, false},
		{"split-by-range", "", ranked, "SELECT n FROM (SELECT RANK() OVER (PARTITION BY a ORDER BY id DESC) n FROM orders) r WHERE n <= 2", false},
		{"split-by-range", "", compared, "SELECT COALESCE(id, k) FROM orders FULL JOIN shops ON k = a WHERE k IS NULL AND store = 1 OR id IS NULL", false},
		{"assert-unique-lookups", "", lookup, found, false},
		{"assert-unique-lookups", "INSERT INTO shops TABLE shops;", lookup, found, true},
		{"expect-keys", "ANALYZE shops;", lookup, found, false},
		{"expect-keys", "INSERT INTO shops VALUES (NULL, 5);", lookup, found, true},
		{"split-by-range", "DELETE FROM orders WHERE a BETWEEN 10000 AND 20000;", previous, lagged, true},
	} {
		enginetest.Execute(t, e, c.change+"TRUNCATE t")
		mapping, options := parseJob(t, source+c.mapping), runner.Options{DB: e.URL, RejectDir: t.TempDir()}
		if scripts, err := runner.CompileScripts(t.Context(), mapping, options); err != nil || !slices.Contains(scripts[0].Rules, c.rule) {
			t.Fatalf("%s has not fired: %v\n%s", c.rule, err, scripts)
		}
		result, err := runner.RunJob(t.Context(), mapping, options)
		if err != nil || result.UsedFallback != c.fallsBack {
			t.Fatalf("%s ends with %v, %+v", c.query, err, result)
		}
		wrong := "SELECT COUNT(*) FROM ((TABLE t EXCEPT ALL " + c.query + ") UNION ALL (" + c.query + " EXCEPT ALL TABLE t)) d"
		if count := querySortedRows(t, e, wrong, []value.Type{value.BigIntType}); count != "0" || result.Targets[0].Inserted == 0 {
			t.Errorf("%s of %d rows differ from those of %s", count, result.Targets[0].Inserted, c.query)
		}
	}
}

// A string is truncated at its port although the statistics, collected before the pre-SQL, show none that is too long.
func TestStringLongerThanStatistics(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	for _, c := range []struct {
		added, expected string
		fallsBack       bool
	}{{"äöü", "äöü", false}, {"wxyz", "wxy", true}} {
		e := enginetest.DuckDB(t)
		enginetest.Execute(t, e, "CREATE TABLE notes AS SELECT 'abc' AS memo FROM range(210000); CREATE TABLE t (memo varchar)")
		mapping := parseJob(t, `  NOTES: {columns: {MEMO: string(3)}}
targets: {T: {from: NOTES, pre_sql: "INSERT INTO notes VALUES ('`+c.added+`')"}}`)
		options := runner.Options{DB: e.URL, RejectDir: t.TempDir()}
		if scripts, err := runner.CompileScripts(t.Context(), mapping, options); err != nil || !slices.Contains(scripts[0].Rules, "expect-short-text") {
			t.Fatalf("the rule has not fired: %v\n%s", err, scripts)
		}
		result, err := runner.RunJob(t.Context(), mapping, options)
		if err != nil || result.UsedFallback != c.fallsBack {
			t.Fatalf("%s ends with %v, %+v", c.added, err, result)
		}
		if actual := querySortedRows(t, e, "SELECT memo FROM t WHERE memo <> 'abc'", []value.Type{value.AnyString}); actual != c.expected {
			t.Errorf("%s is loaded as %s", c.added, actual)
		}
	}
}

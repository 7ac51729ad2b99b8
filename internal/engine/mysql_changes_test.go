package engine_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/compiler/yaml"
	"mapsql/dialects/mysql"
	"mapsql/internal/testutil/enginetest"
	"mapsql/internal/value"
)

// The server's count of scanned rows distinguishes one scan of the target from one scan for each changed row.
func TestMySQLScansAChangedTableOnceAtMost(t *testing.T) {
	const rows, changed = 1000, 200
	conn := openConn(t, enginetest.MySQL(t))
	scanned := func() int {
		count, err := strconv.Atoi(queryAsString(t, conn,
			"SELECT CAST(variable_value AS SIGNED) FROM performance_schema.session_status WHERE variable_name = 'Handler_read_rnd_next'", value.BigIntType))
		if err != nil {
			t.Fatal(err)
		}
		return count
	}
	for _, c := range []struct {
		column, port, fromNumber string
		indexesTheRows           bool
	}{
		{"VARCHAR(12) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY", "string(12)", "i", false},
		{"VARCHAR(12) COLLATE utf8mb4_0900_ai_ci", "string(12)", "i", true},
		{"DATE PRIMARY KEY", "datetime", "DATE '2000-01-01' + INTERVAL i DAY", true},
		{"INT", "integer", "i", true},
		{"INT CHECK (K > 0)", "integer", "i", false},
		{"VARCHAR(12) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY CHECK (K <> '')", "string(12)", "i", false},
		{"INT PRIMARY KEY", "integer", "i", false},
		{"VARCHAR(12) COLLATE utf8mb4_0900_bin PRIMARY KEY", "string(12)", "i", false},
	} {
		for operation, expected := range map[string]string{"DD_UPDATE": "1000 200", "DD_DELETE": "800 0"} {
			what := operation + " by " + c.column
			exec(t, conn, "DROP TABLE IF EXISTS S, T")
			exec(t, conn, "CREATE TABLE T (K "+c.column+", N INT)")
			exec(t, conn, fmt.Sprintf("INSERT INTO T WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < %d) SELECT %s, 0 FROM r", rows, c.fromNumber))
			exec(t, conn, fmt.Sprintf("CREATE TABLE S AS SELECT K, 1 AS N FROM T LIMIT %d", changed))
			set, err := yaml.Parse("m.yaml", fmt.Appendf(nil, `mapsql: 1
sources: {S: {columns: {K: %s, N: integer}}}
steps: [{update_strategy: UPD, operation: %s}]
targets: {T: {key: K}}`, c.port, operation))
			if err != nil {
				t.Fatalf("%s: %v", what, err)
			}
			compiled, err := compiler.Compile(set.Jobs[0], compiler.Options{Dialect: mysql.Dialect(), Catalog: conn.Catalog(t.Context())})
			if err != nil {
				t.Fatalf("%s: %v", what, err)
			}
			before, indexes := scanned(), false
			for _, step := range compiled.Steps {
				exec(t, conn, step.SQL)
				indexes = indexes || strings.Contains(step.SQL, "indexes these rows")
			}
			// With a CHECK, updates are applied in batches, whose statements have no such comment.
			if count := scanned() - before; count > 10*rows || indexes != c.indexesTheRows && !strings.Contains(c.column, "CHECK") {
				t.Errorf("%s scans %d rows, and indexing the given ones is %v", what, count, indexes)
			}
			expectString(t, what, queryAsString(t, conn, "SELECT COUNT(*), SUM(N) FROM T", value.BigIntType, value.BigIntType), expected)
		}
	}
}

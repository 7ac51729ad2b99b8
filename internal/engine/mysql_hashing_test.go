package engine_test

import (
	"regexp"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/compiler/yaml"
	"mapsql/dialects/mysql"
	"mapsql/internal/testutil/enginetest"
	"mapsql/internal/value"
)

func TestMySQLHashesSmallKeyedTables(t *testing.T) {
	conn := openConn(t, enginetest.MySQL(t), "CREATE TABLE SALES (ID INT PRIMARY KEY, SHOP INT)", "CREATE TABLE SHOPS (K INT PRIMARY KEY, N INT)",
		"CREATE TABLE FEW LIKE SALES", "CREATE TABLE T (ID INT, N INT)",
		"INSERT INTO SALES WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 4000) SELECT i, NULLIF(i % 4, 0) FROM r",
		"INSERT INTO SHOPS VALUES (1, 10), (2, 1), (7, 100)", "INSERT INTO FEW SELECT * FROM SALES WHERE ID <= 8", "ANALYZE TABLE SALES, SHOPS, FEW")
	const (
		join   = "{joiner: STEP, from: SALES, master: SHOPS, condition: K = SHOP}"
		lookup = "{lookup: STEP, from: SALES, table: SHOPS, columns: {K: integer, N: integer}, condition: K = SHOP}"
	)
	for _, c := range []struct{ what, step, old, edit, hashed, rows string }{
		{"a join", join, "", "", "SHOPS", "2000 11000"},
		{"a join the other way", join, "from: SALES, master: SHOPS", "from: SHOPS, master: SALES", "SHOPS", "2000 11000"},
		{"a lookup", lookup, "", "", "SHOPS", "4000 11000"},
		{"few searches", lookup, "SALES", "FEW", "", "8 22"},
		{"no key", join, "K = SHOP", "N = SHOP", "", "1000 1000"},
		{"a range", lookup, "K = SHOP", "K > SHOP", "", "4000 201000"},
		{"a filter", join, "{joiner: STEP, from: SALES, master: SHOPS", "{filter: FIL, from: SHOPS, condition: K = 1}, {joiner: STEP, from: SALES, master: FIL", "", "1000 10000"},
		{"groups", join, "{joiner: STEP, from: SALES", "{aggregator: AGG, from: SALES, group_by: SHOP, keep: ID}, {joiner: STEP", "", "2 11"},
	} {
		steps, sources := strings.Replace(c.step, c.old, c.edit, 1), ""
		for _, source := range []string{"SALES: {columns: {ID: integer, SHOP: integer}}", "FEW: {columns: {ID: integer, SHOP: integer}}", "SHOPS: {columns: {K: integer, N: integer}}"} {
			if name, _, _ := strings.Cut(source, ":"); strings.Contains(steps, "from: "+name) || strings.Contains(steps, "master: "+name) {
				sources += "  " + source + "\n"
			}
		}
		set, err := yaml.Parse("m.yaml", []byte("mapsql: 1\nsources:\n"+sources+"steps: ["+steps+"]\ntargets: {T: {from: STEP, columns: [ID, N]}}"))
		if err != nil {
			t.Fatalf("%s: %v", c.what, err)
		}
		compiled, err := compiler.Compile(set.Jobs[0], compiler.Options{Dialect: mysql.Dialect(), Catalog: conn.Catalog(t.Context())})
		if err != nil {
			t.Fatalf("%s: %v", c.what, err)
		}
		exec(t, conn, "DELETE FROM T")
		hashed := ""
		for _, step := range compiled.Steps {
			exec(t, conn, step.SQL)
			for _, hint := range regexp.MustCompile(`(\w+) AS \w+ USE INDEX`).FindAllStringSubmatch(step.SQL, -1) {
				hashed += hint[1]
			}
		}
		expectString(t, c.what, hashed, c.hashed)
		expectString(t, c.what, queryAsString(t, conn, "SELECT COUNT(*), SUM(N) FROM T", value.BigIntType, value.BigIntType), c.rows)
	}
}

package engine_test

import (
	"fmt"
	"testing"

	"mapsql/internal/catalog"
	"mapsql/internal/testutil/enginetest"
)

func TestDuckDBCatalogReflectsChangesOnOneConnection(t *testing.T) {
	conn := newPoolFixture(t, enginetest.DuckDB(t)).openConn()
	defer conn.Close()
	for _, test := range []struct{ statement, expected string }{
		{"CREATE TABLE t (a integer, b integer)", "keys [], checks 0, referenced false, rows 0"},
		{"INSERT INTO t VALUES (1, 1), (2, 2)", "keys [], checks 0, referenced false, rows 2"},
		{"CREATE UNIQUE INDEX i ON t (a)", "keys [[a]], checks 0, referenced false, rows 2"},
		{"DROP INDEX i; CREATE UNIQUE INDEX i ON t (b)", "keys [[b]], checks 0, referenced false, rows 2"},
		{"DROP INDEX i; CREATE INDEX i ON t (b)", "keys [], checks 0, referenced false, rows 2"},
		{"DROP INDEX i; ALTER TABLE t ADD PRIMARY KEY (a)", "keys [[a]], checks 0, referenced false, rows 2"},
		{"ALTER TABLE t RENAME a TO c", "keys [[c]], checks 0, referenced false, rows 2"},
		{"CREATE TABLE child (n integer REFERENCES t (c))", "keys [[c]], checks 0, referenced true, rows 2"},
		{"DROP TABLE child", "keys [[c]], checks 0, referenced false, rows 2"},
		{"BEGIN; CREATE OR REPLACE TABLE t (a integer CHECK (a > 0))", "keys [], checks 1, referenced false, rows 0"},
		{"ROLLBACK", "keys [[c]], checks 0, referenced false, rows 2"},
		{"CREATE TEMPORARY TABLE t (d integer UNIQUE)", "keys [[d]], checks 0, referenced false, rows 0"},
		{"DROP TABLE temp.t; CREATE SCHEMA other; CREATE TABLE other.t (e integer UNIQUE)", "keys [[c]], checks 0, referenced false, rows 2"},
		{"USE other", "keys [[e]], checks 0, referenced false, rows 0"},
	} {
		if err := conn.Exec(t.Context(), test.statement); err != nil {
			t.Fatalf("%s: %v", test.statement, err)
		}
		table, err := conn.Catalog(t.Context()).Table(catalog.Name{Table: "T"})
		if err != nil || table == nil {
			t.Fatalf("after %s the table is %v (%v)", test.statement, table, err)
		}
		actual := fmt.Sprintf("keys %v, checks %d, referenced %t, rows %d", table.UniqueKeys, len(table.Constraints.Checks), table.Referenced, table.Rows)
		if actual != test.expected {
			t.Errorf("after %s the table has %s, expected %s", test.statement, actual, test.expected)
		}
	}
}

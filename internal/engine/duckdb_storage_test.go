package engine

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mapsql/internal/catalog"
	"mapsql/internal/value"
)

// openDuckDBFile creates a database with setup, and opens it again so that its catalog is read from the file.
func openDuckDBFile(t *testing.T, setup string) *Conn {
	t.Helper()
	dsn, err := ParseDSN(filepath.Join(t.TempDir(), "test.duckdb"))
	if err != nil {
		t.Fatal(err)
	}
	conn, err := Open(t.Context(), dsn)
	if err == nil {
		err = conn.Exec(t.Context(), setup)
		conn.Close()
	}
	if err == nil {
		conn, err = Open(t.Context(), dsn)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func queryDuckDBString(t *testing.T, conn *Conn, query string) string {
	t.Helper()
	var lines []string
	if err := conn.Query(t.Context(), query, []value.Type{value.AnyString}, func(row []value.Value) error {
		lines = append(lines, row[0].Text())
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(lines, "\n")
}

func TestDuckDBTruncateKeepsCatalog(t *testing.T) {
	const catalogQuery = `
		SELECT CAST((schema_name, sql, comment) AS VARCHAR) FROM duckdb_tables()
		UNION ALL SELECT CAST((schema_name, sql, comment) AS VARCHAR) FROM duckdb_indexes()
		UNION ALL SELECT CAST((table_name, column_name, data_type, comment) AS VARCHAR) FROM duckdb_columns() WHERE NOT internal
		UNION ALL SELECT CAST((table_name, constraint_name, constraint_text) AS VARCHAR) FROM duckdb_constraints()
		UNION ALL SELECT sql FROM duckdb_views() WHERE NOT internal
		UNION ALL SELECT sql FROM duckdb_triggers()
		UNION ALL SELECT sequence_name FROM duckdb_sequences()
		ORDER BY 1`
	const largeRowCount = 100_000
	const keyed = "CREATE TABLE t (id integer PRIMARY KEY, n integer);"
	for _, c := range []struct {
		name, schema, setup string
		rowCount            int
		isRecreated         bool
	}{
		{"indexes and comments", "", `CREATE TABLE t (id integer, n integer CHECK (n > 0), "it's" varchar COLLATE nocase DEFAULT 'a;b', next integer AS (id + 1));
			CREATE UNIQUE INDEX t_id ON t (id); CREATE INDEX "t n" ON t ((n + 1)); CREATE VIEW v AS FROM t;
			COMMENT ON TABLE t IS 'it''s'; COMMENT ON COLUMN t."it's" IS ''; COMMENT ON INDEX "t n" IS 'index';`, largeRowCount, true},
		{"schema", "Stage", `CREATE SCHEMA "Stage"; CREATE TABLE "Stage".t (id integer PRIMARY KEY, n integer);` + keyed, largeRowCount, true},
		{"small table", "", keyed, 10, false},
		{"trigger", "", keyed + "CREATE TABLE log (n integer); CREATE TRIGGER logged AFTER INSERT ON t FOR EACH STATEMENT INSERT INTO log VALUES (1);", largeRowCount, false},
		{"sequence", "", "CREATE SEQUENCE s; CREATE TABLE t (id integer PRIMARY KEY, n integer DEFAULT nextval('s'));", largeRowCount, false},
		{"foreign key", "", "CREATE TABLE parent (n integer PRIMARY KEY); CREATE TABLE t (id integer PRIMARY KEY, n integer REFERENCES parent);", largeRowCount, false},
		{"macro", "", "CREATE MACRO one() AS 1; CREATE TABLE t (id integer PRIMARY KEY, n integer DEFAULT one());", largeRowCount, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			name := catalog.Name{Schema: c.schema, Table: "T"}
			conn := openDuckDBFile(t, fmt.Sprintf("%s INSERT INTO %s (id) FROM range(%d)", c.setup, name, c.rowCount))
			execute := func(statement string) {
				if err := conn.Exec(t.Context(), statement); err != nil {
					t.Fatal(err)
				}
			}
			const oidQuery = "SELECT CAST(table_oid AS VARCHAR) FROM duckdb_tables() ORDER BY 1"
			expected, oids := queryDuckDBString(t, conn, catalogQuery), queryDuckDBString(t, conn, oidQuery)
			for _, commits := range []bool{false, true} {
				execute("BEGIN")
				if err := conn.Truncate(t.Context(), name, "TRUNCATE "+name.String()); err != nil {
					t.Fatal(err)
				}
				if isRecreated := queryDuckDBString(t, conn, oidQuery) != oids; isRecreated != c.isRecreated {
					t.Errorf("isRecreated = %t, expected %t", isRecreated, c.isRecreated)
				}
				execute("INSERT INTO " + name.String() + " (id) VALUES (1), (2)")
				expectedRowCount := c.rowCount
				if commits {
					expectedRowCount = 2
					execute("COMMIT")
				} else {
					if conn.Exec(t.Context(), "INSERT INTO "+name.String()+" (id) VALUES (1)") == nil {
						t.Fatal("a duplicate key was inserted")
					}
					execute("ROLLBACK")
				}
				if actual := queryDuckDBString(t, conn, "SELECT CAST(count(*) AS VARCHAR) FROM "+name.String()); actual != fmt.Sprint(expectedRowCount) {
					t.Errorf("the table has %s rows, expected %d", actual, expectedRowCount)
				}
				if actual := queryDuckDBString(t, conn, catalogQuery); actual != expected {
					t.Errorf("the catalog is\n%s\nexpected\n%s", actual, expected)
				}
			}
		})
	}
}

func TestDuckDBStatistics(t *testing.T) {
	conn := openDuckDBFile(t, `CREATE TABLE t AS
		SELECT i AS id, NULLIF(i % 5, 0) AS kind, repeat('x', i % 7) AS code, [i] AS items FROM range(20000) r(i); CREATE TABLE empty (n integer)`)
	tables := conn.Catalog(t.Context())
	readStatistics := func(name string) map[string]catalog.ColumnStatistics {
		table, err := tables.Table(catalog.Name{Table: name})
		if err != nil {
			t.Fatal(err)
		}
		return tables.(catalog.StatisticsProvider).Statistics(table).Columns
	}
	columns := readStatistics("t")
	if id := columns["id"]; id.Distinct != 0 || id.HasNull {
		t.Errorf("id: got %+v, expected no estimate and no NULL", id)
	}
	if kind := columns["kind"]; kind.Distinct < 3 || kind.Distinct > 6 || !kind.HasNull {
		t.Errorf("kind: got %+v, expected about 4 values and NULL", kind)
	}
	if code := columns["code"]; code.MaxLength != 6 {
		t.Errorf("code: got %+v, expected a MaxLength of 6", code)
	}
	if empty := readStatistics("empty"); len(empty) > 0 {
		t.Errorf("an empty table has the statistics %+v", empty)
	}
}

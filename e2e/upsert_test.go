package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"mapsql/internal/testutil/enginetest"
)

const upsertMapping = `mapsql: 1
mapping: m
settings: {treat_rows_as: update}
sources:
  DELTA: {columns: {ID: integer, QTY: integer, NOTE: string(9)}}
targets:
  STOCK: {key: ID, on_update: update_else_insert}
`

// upsertTables has a changed row, two unchanged rows, a row that becomes NULL and a new row in delta.
const upsertTables = `CREATE TABLE delta (id integer, qty integer, note varchar(9));
	INSERT INTO delta VALUES (1, 7, NULL), (2, 0, NULL), (3, 0, 'a'), (4, NULL, NULL), (0, 5, 'new');
	CREATE TABLE stock (id integer PRIMARY KEY, qty integer, note varchar(9));
	INSERT INTO stock SELECT i, 0, CASE WHEN i = 3 THEN 'a' END FROM generate_series(1, 10000) AS i; ANALYZE stock;`

func TestUpsertOnPostgres(t *testing.T) {
	t.Parallel()
	const rows = "0:5:new 1:7 2:0 3:0:a 4 5:0"
	type counts struct{ Inserted, Updated, Rejected int }
	for name, test := range map[string]struct {
		setup, flags                    string
		usesConflict                    bool
		expectedRows, expectedRewritten string
		expectedCounts                  counts
	}{
		"unchanged rows": {"", "", true, rows, "0 1 4", counts{1, 4, 0}},
		"without rule":   {"", "--without-rule skip-unchanged-rows", true, rows, "0 1 2 3 4", counts{1, 4, 0}},
		"repeated key":   {"INSERT INTO delta VALUES (1, 0, NULL)", "", true, "0:5:new 1:0 2:0 3:0:a 4 5:0", "0 1 2 3 4", counts{1, 4, 0}},
		"NULL key":       {"INSERT INTO delta VALUES (NULL, 1, NULL)", "", true, rows, "0 1 2 3 4", counts{1, 4, 1}},
		"violated CHECK": {"ALTER TABLE stock ADD CHECK (qty < 6)", "", true, "0:5:new 1:0 2:0 3:0:a 4 5:0", "0 2 3 4", counts{1, 3, 1}},
		"sequence": {"CREATE SEQUENCE numbers; ALTER TABLE stock ADD number integer; ALTER TABLE stock ALTER number SET DEFAULT nextval('numbers')",
			"", false, rows, "0 1 2 3 4", counts{1, 4, 0}},
		"trigger": {`CREATE FUNCTION do_nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
			CREATE TRIGGER audit AFTER UPDATE ON stock FOR EACH ROW EXECUTE FUNCTION do_nothing()`, "", false, rows, "0 1 2 3 4", counts{1, 4, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := stateFixture{newWorkspace(t, "m.yaml", upsertMapping), enginetest.Postgres(t)}
			executeSQL(t, s.engine, upsertTables+test.setup)
			if actual := s.expectOutput(0, "", "compile", "m.yaml").stdout; strings.Contains(actual, "ON CONFLICT") != test.usesConflict {
				t.Errorf("expected ON CONFLICT: %t, got\n%s", test.usesConflict, actual)
			}
			var summary struct{ Jobs []struct{ Targets []counts } }
			output := s.expectOutput(0, "", strings.Fields("run m.yaml --json "+test.flags)...).stdout
			requireNoError(t, json.Unmarshal([]byte(output), &summary))
			if actual := summary.Jobs[0].Targets[0]; actual != test.expectedCounts {
				t.Errorf("the counts are %+v, expected %+v", actual, test.expectedCounts)
			}
			for query, expected := range map[string]string{
				"SELECT string_agg(concat_ws(':', id, qty, note), ' ' ORDER BY id) FROM stock WHERE id <= 5":                  test.expectedRows,
				"SELECT string_agg(id::text, ' ' ORDER BY id) FROM stock WHERE xmin <> (SELECT xmin FROM stock WHERE id = 5)": test.expectedRewritten,
			} {
				if actual := queryRows(t, s.engine, query)[0][0]; actual != expected {
					t.Errorf("%s returns %q, expected %q", query, actual, expected)
				}
			}
		})
	}
}

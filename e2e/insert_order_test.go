package e2e

import (
	"testing"

	"mapsql/internal/testutil/enginetest"
)

func TestLargeInsertIsSortedUnlessTheTableNumbersItsRows(t *testing.T) {
	t.Parallel()
	const mapping = "mapsql: 1\nsources:\n  S: {columns: {ID: integer, CODE: integer}}\ntargets: [T]\n"
	for name, test := range map[string]struct{ extraColumn, expectedFirstID string }{
		"sorted":   {"", "60007"},
		"numbered": {", number serial", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := stateFixture{newWorkspace(t, "m.yaml", mapping), enginetest.Postgres(t)}
			executeSQL(t, s.engine, `CREATE TABLE s (id integer PRIMARY KEY, code integer);
				INSERT INTO s SELECT i, i * 7919 % 60007 FROM generate_series(1, 60007) AS i; ANALYZE s;
				CREATE TABLE t (id integer, code integer PRIMARY KEY`+test.extraColumn+")")
			s.expectOutput(0, "", "run", "m.yaml")
			s.expectQueryResult("SELECT id FROM t WHERE ctid = '(0,1)'", test.expectedFirstID)
			s.expectQueryResult("SELECT count(*) FROM t JOIN s USING (id, code)", "60007")
		})
	}
}

package e2e

import (
	"testing"

	"mapsql/internal/testutil/enginetest"
)

const exportMapping = `mapsql: 1
mapping: m
parameters:
  $$MIN_ID: {type: integer, initial: 1}
sources:
  S: {columns: {ID: integer, DAY_TEXT: string(10)}}
steps:
  - {filter: FIL, condition: ID > $$MIN_ID}
  - {expression: EXP, keep: ID, ports: {SOLD_YEAR: "GET_DATE_PART(TO_DATE(DAY_TEXT, 'YYYY-MM-DD'), 'YYYY')"}}
targets:
  T: {file: {name: t.csv}}
`

func TestExportFromReadOnlyPostgres(t *testing.T) {
	t.Parallel()
	engine := enginetest.Postgres(t)
	s := stateFixture{newWorkspace(t, "m.yaml", exportMapping), engine}
	executeSQL(t, engine, `CREATE TABLE s (id integer, day_text varchar(10)); INSERT INTO s VALUES (1, '2023-01-02'), (2, '2024-02-29')`)
	executeSQL(t, engine, `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = on', current_database()); END $$`)
	s.expectOutput(0, "Scan on s", "explain", "m.yaml")
	s.expectOutput(0, "1 match", "verify", "m.yaml")
	s.expectOutput(0, "", "run", "m.yaml")
	if actual, expected := s.readFile("t.csv"), "2,2024\n"; actual != expected {
		t.Errorf("t.csv contains %q, expected %q", actual, expected)
	}
}

func TestSavedStateWithoutTemporaryPrivilege(t *testing.T) {
	t.Parallel()
	engine := enginetest.Postgres(t)
	s := stateFixture{newWorkspace(t, "m.yaml", watermarkMapping), engine}
	executeSQL(t, engine, `CREATE TABLE s (id integer, sold timestamp); CREATE TABLE t (id integer, latest timestamp);
		INSERT INTO s VALUES (1, '2024-01-01'), (2, '2024-02-03 04:05:06')`)
	executeSQL(t, engine, `DO $$ BEGIN EXECUTE format('REVOKE TEMPORARY ON DATABASE %I FROM PUBLIC, CURRENT_USER', current_database()); END $$`)
	for _, expectedCount := range []string{"1", "0"} {
		s.expectOutput(0, "", "run", "m.yaml")
		s.expectQueryResult("SELECT count(*) FROM t", expectedCount)
		s.expectState("m/$$LAST_SOLD=2024-02-03 04:05:06.000000")
	}
}

package e2e

import (
	"slices"
	"strings"
	"testing"

	"mapsql/internal/testutil/enginetest"
)

// parameterMapping reads a parameter of each type in expressions, and others as literals of Oracle SQL.
const parameterMapping = `mapsql: 1
mapping: m
parameters:
  $$REGION: {type: string(5)}
  $$MIN_ID: {type: integer}
  $$SINCE: {type: string(10)}
  $$YEAR: {type: string(4)}
  $$RATE: {type: "decimal(5,2)"}
  $$LOADED: {type: datetime}
  $$ORDER: {type: string(5)}
  $$FORMAT: {type: string(10), initial: YYYY}
sources:
  S: {defined_for: oracle, columns: {ID: integer, REGION: string(5), SOLD: datetime, SOLD_YEAR: integer}}
steps:
  - qualifier: SQ
    where: REGION = '$$REGION' AND ID > $$MIN_ID AND SOLD >= TO_DATE('$$SINCE', 'YYYY-MM-DD') AND SOLD_YEAR = TO_NUMBER('$$YEAR')
  - expression: EXP
    keep: ID
    ports:
      AMOUNT: ID * $$RATE
      LOADED: $$LOADED
      NOTE: IIF($$ORDER = 'first', TO_CHAR(SOLD, $$FORMAT), $$ORDER)
targets:
  T:
    columns: {ID: integer, AMOUNT: "decimal(9,2)", LOADED: datetime, NOTE: string(10)}
    truncate: true
    post_sql: DELETE FROM T WHERE ID < 0; UPDATE T SET NOTE = '$$REGION' WHERE NOTE IS NULL
    defined_for: oracle
`

// withParameters appends a value for each parameter of parameterMapping to args. Those in overrides take precedence.
func withParameters(args []string, overrides ...string) []string {
	defaults := []string{"REGION=WEST", "MIN_ID=1", "SINCE=2024-02-01", "YEAR=2024", "RATE=0.07", "LOADED=03/04/2025 05:06:07", "ORDER=first"}
	for _, assignment := range append(defaults, overrides...) {
		args = append(args, "--param", assignment)
	}
	return args
}

func TestParameterValueChangesOneLine(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "m.yaml", parameterMapping)
	for _, dialect := range []string{"duckdb", "postgres", "sqlserver", "mysql", "tidb", "spark"} {
		compileLines := func(overrides ...string) []string {
			result := w.runMapsql(withParameters([]string{"compile", "m.yaml", "--dialect", dialect}, overrides...)...)
			if result.code != 0 {
				t.Fatalf("%s with %v: %s", dialect, overrides, result)
			}
			return strings.Split(result.stdout, "\n")
		}
		original := compileLines()
		for _, override := range []string{
			"REGION=NORTH", "REGION=", "MIN_ID=-70000", "SINCE=1999-12-31", "SINCE=", "YEAR=7", "YEAR=", "RATE=120", "RATE=", "LOADED=01/01/2000", "ORDER=last",
		} {
			actual := compileLines(override)
			changed := slices.DeleteFunc(slices.Clone(actual), func(line string) bool { return slices.Contains(original, line) })
			if len(actual) != len(original) || len(changed) != 1 {
				t.Errorf("%s with %s: expected one changed line, got %q", dialect, override, changed)
			}
		}
	}
}

func TestParametersHaveTheirValues(t *testing.T) {
	t.Parallel()
	runOnAllEngines(t, func(t *testing.T, engine enginetest.Engine) {
		w := newWorkspace(t, "m.yaml", parameterMapping)
		executeSQL(t, engine, `CREATE TABLE s (id integer, region varchar(5), sold timestamp, sold_year integer);
			CREATE TABLE t (id integer, amount decimal(9,2), loaded timestamp, note varchar(10));
			INSERT INTO s VALUES (1, 'WEST', TIMESTAMP '2024-03-01 00:00:00', 2024), (2, 'WEST', TIMESTAMP '2024-02-01 00:00:00', 2024),
				(3, 'WEST', TIMESTAMP '2024-01-31 23:59:59', 2024), (4, 'west', TIMESTAMP '2024-03-01 00:00:00', 2024),
				(5, 'WEST', TIMESTAMP '2024-03-01 00:00:00', 2023)`)
		run := func(expectedCode int, overrides ...string) {
			t.Helper()
			if result := w.runMapsql(withParameters([]string{"run", "m.yaml", "--db", engine.URL}, overrides...)...); result.code != expectedCode {
				t.Fatalf("with %v: expected exit %d, got %s", overrides, expectedCode, result)
			}
		}
		run(0)
		expectRows(t, engine, "t", `2, 0.14, "2025-03-04 05:06:07", "2024"`)
		run(1, "SINCE=2024-02-30")
		expectRows(t, engine, "t", `2, 0.14, "2025-03-04 05:06:07", "2024"`)
		run(0, "REGION=west", "RATE=", "LOADED=", "ORDER=")
		expectRows(t, engine, "t", `4, NULL, NULL, "west"`)
		run(0, "MIN_ID=-1", "ORDER=it's")
		expectRows(t, engine, "t", `1, 0.07, "2025-03-04 05:06:07", "it's"`, `2, 0.14, "2025-03-04 05:06:07", "it's"`)
		run(0, "YEAR=")
		expectRows(t, engine, "t")
	})
}

// conversionMapping parses a saved string in SQL and a parameter in expressions. Only a constant can be divided exactly on every engine.
const conversionMapping = `mapsql: 1
mapping: m
settings: {high_precision: true}
parameters:
  $$DAY: {type: string(10), initial: 2024-02-29}
  $$SHARE: {type: integer, initial: 1}
variables:
  $$PERIOD: {type: string(4), initial: "1"}
sources:
  S: {defined_for: oracle, columns: {PERIOD: integer}}
steps:
  - {qualifier: SQ, where: PERIOD = TO_NUMBER('$$PERIOD')}
  - expression: EXP
    keep: []
    ports:
      NEXT_PERIOD: SETVARIABLE($$PERIOD, TO_CHAR(PERIOD + 1))
      LOADED: IIF(IS_DATE($$DAY, 'YYYY-MM-DD'), TO_DATE($$DAY, 'YYYY-MM-DD'))
      NOTE: "'' || $$SHARE / 4"
targets:
  T: {columns: {NEXT_PERIOD: string(4), LOADED: datetime, NOTE: string(10)}, truncate: true}
`

func TestConvertedParametersAndSavedValues(t *testing.T) {
	t.Parallel()
	runOnAllEngines(t, func(t *testing.T, engine enginetest.Engine) {
		s := stateFixture{newWorkspace(t, "m.yaml", conversionMapping), engine}
		executeSQL(t, engine, `CREATE TABLE s (period integer); CREATE TABLE t (next_period varchar(4), loaded timestamp, note varchar(10));
			INSERT INTO s VALUES (1), (2)`)
		s.expectOutput(0, "2024-02-29", "compile", "m.yaml")
		s.expectOutput(0, "", "run", "m.yaml")
		expectRows(t, engine, "t", `"2", "2024-02-29 00:00:00", "0.25"`)
		s.expectOutput(0, "", "run", "m.yaml", "--param", "DAY=2023-02-29")
		expectRows(t, engine, "t", `"3", NULL, "0.25"`)
		s.expectOutput(0, "", "state", "set", "m/$$PERIOD", "x", "m.yaml")
		s.expectOutput(1, "", "run", "m.yaml")
		expectRows(t, engine, "t", `"3", NULL, "0.25"`)
	})
}

const watermarkMapping = `mapsql: 1
mapping: m
variables:
  $$LAST_SOLD: {type: datetime, initial: 01/01/2024}
sources:
  S: {defined_for: sqlserver, columns: {ID: integer, SOLD: datetime}}
steps:
  - {qualifier: SQ, where: SOLD > '$$LAST_SOLD'}
  - {expression: EXP, keep: ID, ports: {LATEST: "SETMAXVARIABLE($$LAST_SOLD, SOLD)"}}
targets:
  T: {columns: {ID: integer, LATEST: datetime}, truncate: true}
`

// PowerCenter pastes a date variable into SQL without its fractional seconds, and a NULL as the empty string, which SQL Server reads as
// 1900-01-01.
func TestSavedDateInSQLLosesItsFraction(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, engine enginetest.Engine) {
		s := stateFixture{newWorkspace(t, "m.yaml", watermarkMapping), engine}
		executeSQL(t, engine, `CREATE TABLE s (id integer, sold timestamp); CREATE TABLE t (id integer, latest timestamp);
			INSERT INTO s VALUES (1, '2024-01-01'), (2, '2024-02-03 04:05:06'), (3, '2024-02-03 04:05:06.25'), (4, '1899-12-31')`)
		for _, expected := range []string{"2, 2, 3", "1, 3, 3"} {
			s.expectOutput(0, "", "run", "m.yaml")
			s.expectQueryResult("SELECT count(*), min(id), max(id) FROM t", expected)
			s.expectState("m/$$LAST_SOLD=2024-02-03 04:05:06.250000")
		}
		s.expectOutput(0, "", "state", "set", "m/$$LAST_SOLD", "<null>", "m.yaml")
		s.expectOutput(0, "", "run", "m.yaml")
		s.expectQueryResult("SELECT count(*), min(id), max(id) FROM t", "3, 1, 3")
	})
}

package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/dialects/sqlserver"
	"mapsql/internal/testutil/enginetest"
	"mapsql/runner"
)

// writeCase is a load of t (id, a, note), which starts with the rows (1, 10, 'x') and (2, 20, 'y'), from changes (id, a).
type writeCase struct {
	name           string
	mapping        string
	changes        string // the rows of the source
	setup          string
	expected       string
	expectedCounts string // inserted/updated/deleted/unmatched of each target
	fallsBack      bool
}

const (
	updateMapping = `
settings: {treat_rows_as: update}
targets: {T: {from: CHANGES, key: ID}}`

	deleteMapping = `
settings: {treat_rows_as: delete}
targets: {T: {from: CHANGES, key: ID}}`

	upsertMapping = `
settings: {treat_rows_as: update}
targets: {T: {from: CHANGES, key: ID, on_update: update_else_insert}}`

	changeLogMapping = `
steps: [{update_strategy: UPD, from: CHANGES, operation: "DECODE(A, 0, DD_DELETE, 1, DD_INSERT, DD_UPDATE)"}]
targets: {T: {key: ID}}`

	// The key of a type 1 dimension is the source's.
	type1Mapping = `
steps:
  - {lookup: LKP, from: CHANGES, table: t, inputs: {NEW_ID: ID, NEW_A: A}, columns: {ID: integer}, condition: ID = NEW_ID}
  - {router: RTR, groups: {new: ISNULL(ID) OR NEW_A = 0, known: NOT ISNULL(ID) OR NEW_A = 1}}
  - {update_strategy: UPD, from: RTR.known, operation: DD_UPDATE}
targets:
  ADDED: {table: t, from: RTR.new, inputs: {ID: NEW_ID, A: NEW_A}, columns: [ID, A], key: ID}
  CHANGED: {table: t, from: UPD, inputs: {ID: NEW_ID, A: NEW_A}, columns: [ID, A], key: ID}`

	// A type 2 dimension closes the row that has the source's A, and adds a row with the source's ID.
	type2Mapping = `
steps:
  - {lookup: LKP, from: CHANGES, table: t, inputs: {NEW_ID: ID, NEW_A: A}, columns: {ID: integer, A: integer}, condition: A = NEW_A}
  - {router: RTR, groups: {add: "TRUE", close: A > 0}}
  - {expression: EXP, from: RTR.close, keep: ID, ports: {NOTE: "'closed'"}}
  - {update_strategy: UPD, operation: DD_UPDATE}
targets:
  ADDED: {table: t, from: RTR.add, inputs: {ID: NEW_ID, A: NEW_A}, columns: [ID, A], key: ID}
  CLOSED: {table: t, from: UPD, columns: [ID, NOTE], key: ID}`

	uniqueID = "CREATE UNIQUE INDEX t_id ON t (id)"
)

var writeCases = []writeCase{
	{
		name: "updates count those without a row", mapping: updateMapping, changes: "(1, 11), (3, 33), (NULL, 4), (NULL, 5)",
		expected: "1,11,x 2,20,y", expectedCounts: "0/1/0/3",
	},
	{
		name: "an update changes each row with its key", mapping: updateMapping, changes: "(1, 11), (3, 33)", setup: "INSERT INTO t VALUES (1, 0, 'z')",
		expected: "1,11,x 1,11,z 2,20,y", expectedCounts: "0/2/0/1",
	},
	{
		name: "the last of two updates remains", mapping: updateMapping, changes: "(1, 11), (1, 12)",
		expected: "1,12,x 2,20,y", expectedCounts: "0/1/0/0", fallsBack: true,
	},
	{
		name: "deletes count those without a row", mapping: deleteMapping, changes: "(1, 0), (3, 0)",
		expected: "2,20,y", expectedCounts: "0/0/1/1",
	},
	{
		name: "the second delete of a key finds no row", mapping: deleteMapping, changes: "(1, 0), (1, 0)",
		expected: "2,20,y", expectedCounts: "0/0/1/1", fallsBack: true,
	},
	{
		name: "upserts", mapping: upsertMapping, changes: "(1, 11), (3, 33), (NULL, 4), (NULL, 5)", setup: "INSERT INTO t VALUES (1, 0, 'z')",
		expected: "1,11,x 1,11,z 2,20,y 3,33, ,4, ,5,", expectedCounts: "3/2/0/0",
	},
	{
		name: "an upsert updates what an earlier one inserted", mapping: upsertMapping, changes: "(3, 33), (3, 34)",
		expected: "1,10,x 2,20,y 3,34,", expectedCounts: "1/0/0/0", fallsBack: true,
	},
	{
		name: "a change log repeats keys without the fallback script", mapping: changeLogMapping, changes: "(1, 0), (1, 1), (3, 1), (3, 0)",
		expected: "1,1, 2,20,y", expectedCounts: "1/0/1/0",
	},
	{
		name: "type 1", mapping: type1Mapping, changes: "(1, 11), (3, 33)", setup: uniqueID,
		expected: "1,11,x 2,20,y 3,33,", expectedCounts: "1/0/0/0 0/1/0/0",
	},
	{
		name: "type 1 updates before it inserts for the same row", mapping: type1Mapping, changes: "(1, 0), (3, 1)",
		expected: "1,0,x 1,0, 2,20,y 3,1,", expectedCounts: "2/0/0/0 0/1/0/1",
	},
	{
		name: "type 1 updates what an earlier row inserted", mapping: type1Mapping, changes: "(3, 33), (3, 1)",
		expected: "1,10,x 2,20,y 3,1, 3,1,", expectedCounts: "2/0/0/0 0/0/0/0", fallsBack: true,
	},
	{
		name: "type 2", mapping: type2Mapping, changes: "(3, 10), (4, 40)",
		expected: "1,10,closed 2,20,y 3,10, 4,40,", expectedCounts: "2/0/0/0 0/1/0/0",
	},
	{
		name: "type 2 with an enforced key", mapping: type2Mapping, changes: "(3, 10), (4, 40)", setup: uniqueID,
		expected: "1,10,closed 2,20,y 3,10, 4,40,", expectedCounts: "2/0/0/0 0/1/0/0",
	},
	{
		name: "type 2 closes what an earlier row inserted", mapping: type2Mapping, changes: "(1, 40), (3, 10)",
		expected: "1,10,closed 1,40,closed 2,20,y 3,10,", expectedCounts: "2/0/0/0 0/1/0/0", fallsBack: true,
	},
	{
		name: "type 2 rejects an insert of an enforced key that it closes", mapping: type2Mapping, changes: "(1, 40), (3, 10)", setup: uniqueID,
		expected: "1,10,closed 2,20,y 3,10,", expectedCounts: "1/0/0/0 0/1/0/0", fallsBack: true,
	},
	{
		name: "type 2 counts a looked-up key that is NULL", mapping: type2Mapping, changes: "(3, 30)", setup: "INSERT INTO t VALUES (NULL, 30, 'z')",
		expected: "1,10,x 2,20,y 3,30, ,30,z", expectedCounts: "1/0/0/0 0/0/0/1", fallsBack: true,
	},
}

func TestDirectWrites(t *testing.T) {
	t.Parallel()
	enginetest.RunOnAllEngines(t, func(t *testing.T, e enginetest.Engine) {
		for n, c := range writeCases {
			if isSampled(e, n) && (e.Name != "spark" || c.setup != uniqueID) {
				t.Run(c.name, func(t *testing.T) { c.checkWrites(t, e) })
			}
		}
	})
}

func TestInsertOfUniqueValueThatLaterRowReleases(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, writeCase{
		mapping: changeLogMapping, changes: "(3, 1), (2, 0), (4, 1)",
		setup: `DROP TABLE t; CREATE TABLE t (id integer PRIMARY KEY, a integer, note varchar(9) DEFAULT 'y', UNIQUE (a, note));
			INSERT INTO t VALUES (1, 10, 'x'), (2, 1, 'y')`,
		expected: "1,10,x 4,1,y", expectedCounts: "1/0/1/0",
	}.checkWrites)
}

func (c writeCase) checkWrites(t *testing.T, e enginetest.Engine) {
	enginetest.Execute(t, e, `DROP TABLE IF EXISTS t; CREATE TABLE t (id integer, a integer, note varchar(9)); INSERT INTO t VALUES (1, 10, 'x'), (2, 20, 'y');
		DROP TABLE IF EXISTS changes; CREATE TABLE changes (id integer, a integer); INSERT INTO changes VALUES `+c.changes+";"+c.setup)
	job := parseJob(t, "\n  CHANGES: {columns: {ID: integer, A: integer}}"+c.mapping)
	result, err := runner.RunJob(t.Context(), job, runner.Options{DB: e.URL, RejectDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if actual := querySortedRows(t, e, "SELECT id, a, note FROM t", typesOfT); actual != c.expected {
		t.Errorf("t has %q, expected %q", actual, c.expected)
	}
	var counts []string
	for _, target := range result.Targets {
		counts = append(counts, fmt.Sprintf("%d/%d/%d/%d", target.Inserted, target.Updated, target.Deleted, target.Unmatched))
	}
	if actual := strings.Join(counts, " "); actual != c.expectedCounts {
		t.Errorf("the counts are %q, expected %q", actual, c.expectedCounts)
	}
	if result.UsedFallback != c.fallsBack {
		t.Errorf("UsedFallback is %t, expected %t: %v", result.UsedFallback, c.fallsBack, result.RolledBack)
	}
}

// A second read of the clock could send a row to both groups, or to neither.
func TestRouterGroupsReadOneStartTime(t *testing.T) {
	t.Parallel()
	text := compileJob(t, `
  EVENTS: {columns: {DUE: datetime}}
steps: [{router: RTR, from: EVENTS, groups: {past: DUE < SYSDATE}}]
targets: {PAST: {from: RTR.past}, FUTURE: {from: RTR.DEFAULT}}`, compiler.Options{Primary: true, Dialect: sqlserver.Dialect()}).String()
	if strings.Count(text, "SYSDATETIME()") != 1 || !strings.Contains(text, "DECLARE @start_time datetime2(6) = SYSDATETIME()") ||
		strings.Count(text, "DUE < @start_time") != 2 {
		t.Errorf("expected both conditions to read one variable:\n%s", text)
	}
}

func TestLookupIntegerThatExceedsItsPort(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, e enginetest.Engine) {
		enginetest.Execute(t, e, shopRows+"; CREATE TABLE sizes (id integer, n integer); INSERT INTO sizes VALUES (1, 32767), (2, -32768)")
		mapping := `
steps:
  - {lookup: LKP, from: ORDERS, table: sizes, inputs: {ORDER_ID: ID}, columns: {ID: integer, N: smallint}, condition: ID = ORDER_ID}
  - {expression: EXP, keep: [ORDER_ID, N]}`
		rowCase{mapping: mapping, expected: "1,32767 2,-32768 3,"}.checkRows(t, e)
		enginetest.Execute(t, e, "INSERT INTO sizes VALUES (9, 32768)") // no order matches it
		rowCase{mapping: mapping, expected: "1,32767 2,-32768 3,", rejected: 1}.checkRows(t, e)
	})
}

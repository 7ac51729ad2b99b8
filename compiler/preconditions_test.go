package compiler_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/dialects/spark"
	"mapsql/dialects/sqlserver"
	"mapsql/internal/lists"
	"mapsql/internal/script"
	"mapsql/internal/testutil/enginetest"
	"mapsql/runner"
)

// The sources are FACTS, which has the keys 1, 2 and NULL, and DIM, which each case fills.
const (
	factSource      = "  FACTS: {columns: {ID: integer, K: integer}}\n"
	dimensionSource = "  DIM: {columns: {DK: integer, LO: integer, HI: integer, V: integer}, key: DK}\n"
)

const preconditionTables = `
CREATE TABLE facts (id integer PRIMARY KEY, k integer);
INSERT INTO facts VALUES (1, 1), (2, 2), (3, NULL);
ANALYZE facts;
CREATE TABLE dim (dk integer, lo integer, hi integer, v integer)`

// preconditionRun is the rows of DIM, with the lines that the mapping must write for them, derived by hand.
type preconditionRun struct {
	rows, expected string
	violates       bool
}

var preconditionCases = []struct {
	name, steps, precondition string
	runs                      []preconditionRun
}{
	{
		name: "unique key", precondition: "LKP_unique",
		steps: `[{lookup: LKP, from: FACTS, table: dim, condition: DK = K, on_multiple: last, columns: {DK: {type: integer, output: false}, V: {type: integer, default: -1}}, keep: ID}]`,
		runs: []preconditionRun{
			{rows: "(1, 0, 0, 10), (2, 0, 0, NULL)", expected: "1,10 2, 3,-1"},
			{rows: "(1, 0, 0, 10), (1, 0, 0, 11)", expected: "1,11 2,-1 3,-1", violates: true},
			{rows: "(1, 0, 0, 10), (NULL, 0, 0, 30)", expected: "1,10 2,-1 3,30", violates: true},
		},
	},
	{
		name: "NULL in the second column of a key", precondition: "LKP_unique",
		steps: `[{lookup: LKP, from: FACTS, table: dim, condition: DK = ID AND LO = K, columns: {DK: {type: integer, output: false}, LO: {type: integer, output: false}, V: integer}, keep: ID}]`,
		runs: []preconditionRun{
			{rows: "(1, 1, 0, 10), (1, 2, 0, 11)", expected: "1,10 2, 3,"},
			{rows: "(1, 1, 0, 10), (3, NULL, 0, 30)", expected: "1,10 2, 3,30", violates: true},
		},
	},
	{
		name: "only the filtered rows must be unique", precondition: "LKP_unique",
		steps: `[{lookup: LKP, from: FACTS, table: dim, where: LO = 1, condition: DK = K, on_multiple: first, columns: {DK: {type: integer, output: false}, LO: {type: integer, output: false}, V: integer}, keep: ID}]`,
		runs: []preconditionRun{
			{rows: "(1, 0, 0, 9), (1, 1, 0, 10), (NULL, 0, 0, 8)", expected: "1,10 2, 3,"},
			{rows: "(1, 1, 0, 9), (1, 1, 0, 10)", expected: "1,9 2, 3,", violates: true},
		},
	},
	{
		name: "only the rows of a constant input must be unique", precondition: "LKP_unique",
		steps: `
  - {expression: EXP, from: FACTS, ports: {FLAG: "7"}}
  - {lookup: LKP, table: dim, condition: LO = FLAG, on_multiple: first, columns: {LO: {type: integer, output: false}, V: integer}, keep: ID}`,
		runs: []preconditionRun{
			{rows: "(1, 0, 0, 1), (2, 0, 0, 2), (3, NULL, 0, 3), (4, 7, 0, 4)", expected: "1,4 2,4 3,4"},
			{rows: "(1, 7, 0, 5), (4, 7, 0, 4)", expected: "1,4 2,4 3,4", violates: true},
		},
	},
	{
		name: "several matches are a row error", precondition: "LKP_unique",
		steps: `[{lookup: LKP, from: FACTS, table: dim, condition: DK = K, on_multiple: error, columns: {DK: {type: integer, output: false}, V: integer}, keep: ID}]`,
		runs: []preconditionRun{
			{rows: "(1, 0, 0, 10), (2, 0, 0, 20)", expected: "1,10 2,20 3,"},
			{rows: "(1, 0, 0, 10), (1, 0, 0, 11), (2, 0, 0, 20)", expected: "2,20 3,", violates: true},
		},
	},
	{
		name: "staged query", precondition: "LKP_unique",
		steps: `[{lookup: LKP, from: FACTS, table: dim, query: "SELECT DISTINCT DK, V FROM dim", condition: DK = K, on_multiple: first, columns: {DK: {type: integer, output: false}, V: integer}, keep: ID}]`,
		runs: []preconditionRun{
			{rows: "(1, 0, 0, 10), (1, 1, 1, 10)", expected: "1,10 2, 3,"},
			{rows: "(1, 0, 0, 10), (1, 1, 1, 9)", expected: "1,9 2, 3,", violates: true},
		},
	},
	{
		name: "half-open ranges", precondition: "LKP_disjoint",
		steps: `[{lookup: LKP, from: FACTS, table: dim, condition: LO <= K AND HI > K, on_multiple: first, columns: {LO: {type: integer, output: false}, HI: {type: integer, output: false}, V: {type: integer, default: -1}}, keep: ID}]`,
		runs: []preconditionRun{
			{rows: "(0, 1, 2, 10), (0, 2, 3, 20), (0, NULL, NULL, 30)", expected: "1,10 2,20 3,-1"},
			{rows: "(0, 1, 3, 10), (0, 1, 1, 20), (0, 2, 2, 21), (0, 2, 0, 22), (0, 2, NULL, 30)", expected: "1,10 2,10 3,-1"},
			{rows: "(0, 0, 9, 10), (0, 1, NULL, 30), (0, 2, 3, 20)", expected: "1,10 2,10 3,-1", violates: true},
		},
	},
	{
		name: "closed ranges within a key", precondition: "LKP_disjoint",
		steps: `[{lookup: LKP, from: FACTS, table: dim, condition: DK = K AND LO <= ID AND HI >= ID, on_multiple: first, columns: {DK: {type: integer, output: false}, LO: {type: integer, output: false}, HI: {type: integer, output: false}, V: integer}, keep: ID}]`,
		runs: []preconditionRun{
			{rows: "(1, 0, 1, 10), (1, 2, 3, 11), (2, 0, 9, 20)", expected: "1,10 2,20 3,"},
			{rows: "(1, 0, 1, 10), (1, 1, 3, 11)", expected: "1,10 2, 3,", violates: true},
			{rows: "(NULL, 0, 9, 30)", expected: "1, 2, 3,30", violates: true},
		},
	},
	{
		name: "declared key", precondition: "DIM_key",
		steps: `[{aggregator: AGG, from: DIM, group_by: DK, ports: {S: SUM(LO)}, keep: [DK, V]}]`,
		runs: []preconditionRun{
			{rows: "(1, 1, 0, 10), (2, 2, 0, 20)", expected: "1,10,1 2,20,2"},
			{rows: "(1, 1, 0, 10), (1, 2, 0, 20)", expected: "1,20,3", violates: true},
			{rows: "(NULL, 1, 0, 10), (2, 2, 0, 20)", expected: "2,20,2 ,10,1", violates: true},
		},
	},
	{
		name: "constant port", precondition: "AGG_constant",
		steps: `[{aggregator: AGG, from: DIM, group_by: HI, ports: {S: SUM(LO)}, keep: [HI, V]}]`,
		runs: []preconditionRun{
			{rows: "(1, 1, 5, 10), (2, 2, 5, 10), (3, 4, 6, NULL), (4, 4, 6, NULL)", expected: "5,10,3 6,,8"},
			{rows: "(1, 1, 5, 10), (2, 2, 5, NULL)", expected: "5,,3", violates: true},
		},
	},
	{
		name: "constant port without groups", precondition: "AGG_constant",
		steps: `[{aggregator: AGG, from: DIM, ports: {S: SUM(LO)}, keep: [V]}]`,
		runs: []preconditionRun{
			{rows: "(1, 1, 5, 10), (2, 2, 6, 10)", expected: "10,3"},
			{rows: "(1, 1, 5, 10), (2, 2, 6, 9)", expected: "9,3", violates: true},
		},
	},
}

func TestViolatedPreconditionsRunTheFallbackScript(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, e enginetest.Engine) {
		enginetest.Execute(t, e, preconditionTables)
		for _, c := range preconditionCases {
			t.Run(c.name, func(t *testing.T) {
				source := dimensionSource
				if strings.Contains(c.steps, "from: FACTS") {
					source = factSource
				}
				job := parseJob(t, source+"steps: "+c.steps+"\ntargets: {T: {file: t.csv}}")
				for _, run := range c.runs {
					enginetest.Execute(t, e, "TRUNCATE TABLE dim;\nINSERT INTO dim VALUES "+run.rows)
					directory := t.TempDir()
					result, err := runner.RunJob(t.Context(), job, runner.Options{DB: e.URL, TargetDir: directory, RejectDir: directory})
					if err != nil {
						t.Fatal(err)
					}
					written, err := os.ReadFile(filepath.Join(directory, "t.csv"))
					if err != nil {
						t.Fatal(err)
					}
					if actual := strings.Join(strings.Fields(string(written)), " "); actual != run.expected {
						t.Errorf("for the rows %s it writes %q, expected %q", run.rows, actual, run.expected)
					}
					violated := slices.ContainsFunc(result.RolledBack, func(attempt runner.RolledBackAttempt) bool {
						return attempt.Precondition != nil && strings.EqualFold(attempt.Precondition.Name, c.precondition)
					})
					if violated != run.violates || result.UsedFallback != run.violates {
						t.Errorf("for the rows %s it rolled back %+v, expected a violation of %s: %t", run.rows, result.RolledBack, c.precondition, run.violates)
					}
				}
			})
		}
	})
}

func listPreconditionNames(s *script.Script) []string {
	return lists.Map(s.ListPreconditions(), func(p script.Precondition) string { return p.Name })
}

func TestOnlyUsedPreconditionsAreAssertedOnce(t *testing.T) {
	t.Parallel()
	const lookup = `table: dim, columns: {DK: {type: integer, output: false}, V: integer}`
	for steps, expected := range map[string][]string{
		`[{expression: EXP, from: ORDERS, keep: NOTE}]`:                                                               nil,
		`[{lookup: LKP, from: ORDERS, ` + lookup + `, condition: DK = STORE, keep: ID}, {expression: EXP, keep: ID}]`: nil,
		`[{aggregator: AGG, from: LINES, group_by: ID, keep: A}]`:                                                     nil,
		`[{aggregator: AGG, from: LINES, group_by: ID, ports: {S: SUM(A)}, keep: [A]}]`:                               nil,
		`[{aggregator: AGG, from: ORDERS, group_by: STORE, ports: {N: COUNT(*)}, keep: [ID]}]`:                        nil,
		`[{sorter: SRT, from: LINES, by: B}, {aggregator: AGG, group_by: ID, ports: {S: SUM(B)}, keep: [A]}]`:         nil,
		`[{aggregator: AGG, from: ORDERS, group_by: STORE, ports: {N: COUNT(*)}, keep: NOTE}]`:                        {"AGG_constant"},
		`[{aggregator: AGG, from: ORDERS, group_by: ID, keep: NOTE}]`:                                                 {"ORDERS_key"},
		`
  - {lookup: LKP1, from: LINES, ` + lookup + `, condition: DK = A, keep: B}
  - {lookup: LKP2, table: dim, columns: {DK: integer, LO: integer}, condition: DK = B, keep: V}`: {"LKP1_unique"},
	} {
		compiled := compileJob(t, "steps: "+steps+"\ntargets: [T]", compiler.Options{Primary: true})
		if actual := listPreconditionNames(compiled); !slices.Equal(actual, expected) {
			t.Errorf("the steps %s have the preconditions %q, expected %q:\n%s", steps, actual, expected, compiled)
		}
	}
}

const uniqueLookup = `
steps: [{lookup: LKP, from: ORDERS, table: dim, columns: {DK: {type: integer, output: false}, V: integer}, condition: DK = STORE, on_multiple: error, keep: ID}]
`

func TestUniqueLookupIsOneJoin(t *testing.T) {
	t.Parallel()
	compiled := compileJob(t, uniqueLookup+"targets: [T]", compiler.Options{Primary: true})
	text := compiled.String()
	if !strings.Contains(text, "HAVING COUNT(DK) <> 1") || !strings.Contains(text, "LEFT JOIN dim") || strings.Contains(text, "CASE") ||
		strings.Contains(text, "WITH") || strings.Contains(text, "stage_") || len(compiled.Assumptions) > 0 {
		t.Errorf("expected one assertion and a join of the table:\n%s", text)
	}
}

func TestAssertionReadsTheRowsThatTheLoadReads(t *testing.T) {
	t.Parallel()
	text := compileJob(t, uniqueLookup+`targets: {T: {pre_sql: "DELETE FROM dim WHERE V = 0"}}`, compiler.Options{Primary: true}).String()
	if deletion := strings.Index(text, "DELETE FROM dim"); deletion < 0 || strings.Index(text, "HAVING COUNT") < deletion {
		t.Errorf("expected the assertion after the pre-SQL:\n%s", text)
	}
	text = compileJob(t, uniqueLookup+"targets: [T]", compiler.Options{Primary: true, Dialect: sqlserver.Dialect()}).String()
	if strings.Count(text, "WITH (HOLDLOCK)") != 1 {
		t.Errorf("expected the assertion to hold its locks:\n%s", text)
	}
	text = compileJob(t, uniqueLookup+"targets: [T]", compiler.Options{Primary: true, Dialect: spark.Dialect()}).String()
	if strings.Count(text, "FROM dim")+strings.Count(text, "JOIN dim") != 1 {
		t.Errorf("expected one scan of the lookup's table on an engine without a snapshot or locks:\n%s", text)
	}
}

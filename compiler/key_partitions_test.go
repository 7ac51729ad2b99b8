package compiler_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mapsql/internal/testutil/enginetest"
	"mapsql/runner"
)

// keyedCase is a mapping over the table ENTRIES, whose expected lines are derived by hand.
type keyedCase struct {
	name, steps string
	fires       bool
	runs        []preconditionRun // each row is (ID, K, S, X)
}

func buildKeyedSteps(sorter, ports string) string {
	return "\n  - {sorter: SRT, from: ENTRIES, " + sorter + "}\n  - {expression: EXP, keep: ID, ports: {" + ports + "}}"
}

const previousK, previousS = `v_k: {type: integer, variable: K}`, `v_s: {type: string(5), variable: S}`

var keyedCases = []keyedCase{
	{
		name: "total from an opening value", fires: true,
		steps: buildKeyedSteps("by: [K, ID]", `v: {type: integer, variable: "IIF(K = v_k, v + X, 100 + X)"}, `+previousK+", N: v"),
		runs: []preconditionRun{
			{rows: "(1, 1, '', 1), (2, 2, '', 2), (3, 1, '', 3), (4, 2, '', NULL), (5, 2, '', 5), (6, 3, '', 6)", expected: "1,101 3,104 2,102 4, 5, 6,106"},
			{rows: "(1, 0, '', 1), (2, 0, '', 2), (3, 1, '', 3)", expected: "1,1 2,3 3,103"},
			{rows: "(1, -1, '', 1), (2, 0, '', 2), (3, 0, '', 3)", expected: "1,101 2,102 3,105", violates: true},
			{rows: "(1, 1, '', 1), (2, NULL, '', 2), (3, NULL, '', 3)", expected: "1,101 2,102 3,103", violates: true},
		},
	},
	{
		name: "flag variable and an inequality", fires: true,
		steps: buildKeyedSteps("by: [S, ID]", `v_new: {type: string(1), variable: "IIF(S != v_s, 'Y', 'N')"}, `+
			`v: {type: integer, variable: "IIF(v_new = 'Y', 7, v) - X"}, `+previousS+", N: v"),
		runs: []preconditionRun{
			{rows: "(1, 0, 'a', 1), (2, 0, 'A', 2), (3, 0, 'a', 3), (4, 0, 'a ', 4), (5, 0, '', 5)", expected: "5,-5 2,5 1,6 3,3 4,3"},
			{rows: "(1, 0, 'a', 1), (2, 0, NULL, 2)", expected: "1,6 2,4", violates: true},
		},
	},
	{
		name: "DECODE matches NULL keys", fires: true,
		steps: buildKeyedSteps("by: [K, ID]", `v: {type: integer, variable: "DECODE(K, v_k, v + 1, 1)"}, `+previousK+", N: v"),
		runs:  []preconditionRun{{rows: "(1, -1, '', 0), (2, 0, '', 0), (3, 0, '', 0), (4, NULL, '', 0), (5, NULL, '', 0)", expected: "1,1 2,1 3,2 4,1 5,2"}},
	},
	{
		name: "counters for one key and for two", fires: true,
		steps: buildKeyedSteps("by: [K, S, ID]", `v: {type: integer, variable: "IIF(S = v_s AND K = v_k, v + 1, 1)"}, `+
			`w: {type: integer, variable: "IIF(K = v_k, w + 1, 1)"}, `+previousK+", "+previousS+", N: v, M: w"),
		runs: []preconditionRun{{rows: "(1, 1, 'a', 0), (2, 1, 'b', 0), (3, 1, 'b', 0), (4, 2, 'b', 0)", expected: "1,1,1 2,1,2 3,2,3 4,1,1"}},
	},
	{
		name: "previous value and last known value", fires: true,
		steps: buildKeyedSteps("by: [K, ID]", `d: {type: integer, variable: "IIF(K = v_k, ID - v_id, NULL)"}, `+
			`v: {type: integer, variable: "IIF(ISNULL(X), IIF(K = v_k, v, -1), X)"}, v_id: {type: integer, variable: ID}, `+previousK+", N: d, M: v"),
		runs: []preconditionRun{{rows: "(1, 1, '', 5), (4, 1, '', NULL), (2, 2, '', NULL), (7, 2, '', 6), (9, 2, '', NULL)", expected: "1,,5 4,3,5 2,,-1 7,5,6 9,2,6"}},
	},
	{
		name:  "previous value across keys",
		steps: buildKeyedSteps("by: [K, ID]", `d: {type: integer, variable: "IIF(K = v_k, 0, v_k)"}, `+previousK+", N: d"),
		runs:  []preconditionRun{{rows: "(1, 4, '', 0), (2, 4, '', 0), (3, 5, '', 0)", expected: "1,0 2,0 3,4"}},
	},
	{
		name:  "key that is not sorted first",
		steps: buildKeyedSteps("by: [ID, K]", `v: {type: integer, variable: "IIF(K = v_k, v + 1, 1)"}, `+previousK+", N: v"),
		runs:  []preconditionRun{{rows: "(1, 1, '', 0), (2, 2, '', 0), (3, 1, '', 0), (4, 1, '', 0)", expected: "1,1 2,1 3,1 4,2"}},
	},
	{
		name:  "case-insensitive sort",
		steps: buildKeyedSteps("by: [S, ID], ignore_case: true", `v: {type: integer, variable: "IIF(S = v_s, v + 1, 1)"}, `+previousS+", N: v"),
		runs:  []preconditionRun{{rows: "(1, 0, 'a', 0), (2, 0, 'A', 0), (3, 0, 'a', 0), (4, 0, 'a', 0)", expected: "1,1 2,1 3,1 4,2"}},
	},
}

func TestVariablesThatRestartForEachKey(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, e enginetest.Engine) {
		enginetest.Execute(t, e, "CREATE TABLE entries (id integer PRIMARY KEY, k integer, s varchar(5), x integer)")
		for _, c := range keyedCases {
			t.Run(c.name, func(t *testing.T) {
				job := parseJob(t, "  ENTRIES: {columns: {ID: integer, K: integer, S: string(5), X: integer}}\nsteps:"+c.steps+"\ntargets: {T: {file: t.csv}}")
				enginetest.Execute(t, e, "TRUNCATE TABLE entries")
				scripts, err := runner.CompileScripts(t.Context(), job, runner.Options{DB: e.URL})
				if err != nil || slices.Contains(scripts[0].Rules, "partition-by-key") != c.fires {
					t.Fatalf("expected partition-by-key to fire: %t; error: %v\n%s", c.fires, err, scripts)
				}
				for _, run := range c.runs {
					enginetest.Execute(t, e, "TRUNCATE TABLE entries;\nINSERT INTO entries VALUES "+run.rows)
					directory := t.TempDir()
					result, err := runner.RunJob(t.Context(), job, runner.Options{DB: e.URL, TargetDir: directory, RejectDir: directory})
					if err != nil {
						t.Fatalf("%s: %v", run.rows, err)
					}
					written, err := os.ReadFile(filepath.Join(directory, "t.csv"))
					// Statistics that show the violation keep the primary script from relying on the precondition.
					if actual := strings.Join(strings.Fields(string(written)), " "); err != nil || actual != run.expected || result.UsedFallback && !run.violates {
						t.Errorf("%s: wrote %q, expected %q; used the fallback script: %t; error: %v", run.rows, actual, run.expected, result.UsedFallback, err)
					}
				}
			})
		}
	})
}

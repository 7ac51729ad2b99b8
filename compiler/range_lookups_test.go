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

func TestLookupOfTheNearestBound(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, e enginetest.Engine) {
		enginetest.Execute(t, e, preconditionTables+`;
INSERT INTO dim VALUES (1, 0, 0, 10), (1, 1, 0, 12), (1, 1, 0, 11), (1, 5, 0, 13), (1, NULL, 0, 14), (2, 3, 0, 20), (NULL, 2, 0, 30)`)
		for _, c := range []struct {
			comparison, policy, expected string
			fires                        bool
		}{
			{"<=", "last", "1,12 2, 3,30", true},
			{"<", "last", "1,10 2, 3,30", true},
			{">=", "first", "1,11 2,20 3,", true},
			{">", "first", "1,13 2,20 3,", true},
			{"<=", "first", "1,10 2, 3,30", false},
		} {
			job := parseJob(t, factSource+"steps: [{lookup: LKP, from: FACTS, table: dim, condition: DK = K AND LO "+c.comparison+" ID, on_multiple: "+c.policy+
				", columns: {DK: {type: integer, output: false}, LO: {type: integer, output: false}, V: integer}, keep: ID}]\ntargets: {T: {file: t.csv}}")
			directory := t.TempDir()
			options := runner.Options{DB: e.URL, TargetDir: directory, RejectDir: directory}
			if scripts, err := runner.CompileScripts(t.Context(), job, options); err != nil || slices.Contains(scripts[0].Rules, "derive-range-ends") != c.fires {
				t.Fatalf("expected derive-range-ends to fire: %t; error: %v\n%s", c.fires, err, scripts)
			}
			if _, err := runner.RunJob(t.Context(), job, options); err != nil {
				t.Fatal(err)
			}
			written, err := os.ReadFile(filepath.Join(directory, "t.csv"))
			if actual := strings.Join(strings.Fields(string(written)), " "); err != nil || actual != c.expected {
				t.Errorf("%s, %s: wrote %q, expected %q; error: %v", c.comparison, c.policy, actual, c.expected, err)
			}
		}
	})
}

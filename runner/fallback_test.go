package runner

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mapsql/compiler"
	"mapsql/internal/model"
	"mapsql/internal/script"
)

// newLargeJob returns a job that stages many rows. Its primary script then fails if isDirty, and its fallback script runs lastSteps.
func newLargeJob(isDirty bool, lastSteps ...script.Step) fakeCompiler {
	stage := script.Step{SQL: "CREATE TEMPORARY TABLE many AS SELECT * FROM generate_series(1, 200000)", Action: &script.Materialize{}}
	return func(_ *model.Job, opts compiler.Options) []script.Step {
		switch {
		case !opts.Primary:
			return append([]script.Step{stage, newInsertStep("SELECT 2")}, lastSteps...)
		case isDirty:
			return []script.Step{stage, newInsertStep("SELECT 1"), failingStep}
		}
		return []script.Step{stage, newInsertStep("SELECT 1")}
	}
}

// expectScripts runs the job, and checks whether its primary script was rolled back and whether its fallback script committed.
func (s *fixture) expectScripts(job fakeCompiler, expectedRollbacks int, expectedFallback bool) {
	s.Helper()
	if result := s.mustRun(job); len(result.RolledBack) != expectedRollbacks || result.UsedFallback != expectedFallback {
		s.Fatalf("%d rollbacks, fallback %t; expected %d and %t", len(result.RolledBack), result.UsedFallback, expectedRollbacks, expectedFallback)
	}
}

func TestLargeJobStartsWithTheFallbackUntilItRejectsNoRow(t *testing.T) {
	runOnEachEngine(t, func(s *fixture) {
		dirty, clean := newLargeJob(true, newRejectStep("EXP", "SELECT 'bad', 'x'")), newLargeJob(false)
		s.expectScripts(dirty, 1, true)
		s.expectScripts(dirty, 0, true)
		s.expectScripts(clean, 0, true)
		s.expectScripts(clean, 0, false)
	})
}

func TestLargeJobRetriesAViolatedPrecondition(t *testing.T) {
	runOnEachEngine(t, func(s *fixture) {
		s.expectScripts(newLargeJob(true), 1, true)
		for range skipsAfterPrecondition {
			s.expectScripts(newLargeJob(false), 0, true)
		}
		s.expectScripts(newLargeJob(false), 0, false)
	})
}

func TestCorruptFallbackHintIsIgnored(t *testing.T) {
	runOnEachEngine(t, func(s *fixture) {
		s.expectScripts(newLargeJob(true), 1, true)
		hints, _ := filepath.Glob("rejects/f/m/.fallback-*")
		if len(hints) != 1 {
			s.Fatalf("found the hints %q, expected one", hints)
		}
		if err := os.WriteFile(hints[0], []byte(`{"remaining_runs": 3, `), 0o600); err != nil {
			s.Fatal(err)
		}
		s.expectScripts(newLargeJob(false), 0, false)
	})
}

func TestSmallJobAlwaysStartsWithThePrimary(t *testing.T) {
	runOnEachEngine(t, func(s *fixture) {
		for range 2 {
			s.expectScripts(appendToPrimary(failingStep, newInsertStep("SELECT 1")), 1, true)
		}
	})
}

// A sequence counts the executions of the shared step, since no rollback undoes nextval.
func TestFallbackReusesSharedStepsUnderASavepoint(t *testing.T) {
	runOnEachEngine(t, func(s *fixture) {
		if dialect, _ := s.Dialect(); dialect != "postgres" {
			return
		}
		s.query("CREATE SEQUENCE executions; SELECT ''")
		shared := newInsertStep("SELECT nextval('executions')")
		for _, c := range []struct {
			primaryOnly  script.Step
			expectedRows string
		}{
			{newInsertStep("SELECT 100"), "0,1,200"},
			{newRejectStep("EXP", "SELECT 'bad', 'x'"), "0,2,200"}, // a savepoint cannot undo a rejected row
		} {
			s.query("DELETE FROM t WHERE n > 0; ALTER SEQUENCE executions RESTART; SELECT ''")
			result := s.mustRun(func(_ *model.Job, opts compiler.Options) []script.Step {
				if opts.Primary {
					return []script.Step{shared, c.primaryOnly, failingStep}
				}
				return []script.Step{shared, newInsertStep("SELECT 200")}
			})
			if rows := s.query("SELECT string_agg(n::text, ',' ORDER BY n) FROM t"); rows != c.expectedRows {
				s.Errorf("t has the rows %s, expected %s", rows, c.expectedRows)
			}
			isPrimary := func(attempt RolledBackAttempt) bool { return attempt.Primary }
			if result.Target("T").Inserted != 2 || len(result.Statements) != 2 || len(result.Rejects) != 0 || !slices.ContainsFunc(result.RolledBack, isPrimary) {
				s.Errorf("the result is %+v with the target %+v, expected only the counts of the fallback script", result, result.Target("T"))
			}
		}
	})
}

package runner

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"mapsql/internal/script"
	"mapsql/planner/plan"
)

// The number of runs that skip the primary script before one tries it again. The fallback script shows when the rejected rows have
// gone, but not when the data satisfies a precondition again.
const (
	skipsAfterRejects      = 20
	skipsAfterPrecondition = 4
)

// fallbackHint records that a large job has needed its fallback script, so that its next runs start with that. It is a file in the
// job's reject directory. It only saves time, so every error in reading or writing it is ignored.
type fallbackHint struct {
	RemainingRuns int  `json:"remaining_runs"`
	HadRejects    bool `json:"had_rejects"`
}

func (r *jobRun) getHintPath() string {
	return filepath.Join(r.newAttempt().rejects.Directory(), ".fallback-"+string(r.ownerID())+".json")
}

// applyFallbackHint selects the fallback script if the job has a hint, and returns that.
func (r *jobRun) applyFallbackHint() (hint fallbackHint) {
	data, err := os.ReadFile(r.getHintPath())
	if err != nil || json.Unmarshal(data, &hint) != nil || hint.RemainingRuns <= 0 {
		return fallbackHint{}
	}
	r.retry.SelectFallback()
	r.progress.Log("starting with the fallback script, which an earlier run needed")
	return hint
}

// updateFallbackHint writes or removes the hint after s has committed. previous is the hint that the run started with.
func (r *jobRun) updateFallbackHint(previous fallbackHint, s *script.Script, result *Result) {
	hasRejects := len(result.Rejects) > 0 || slices.ContainsFunc(result.Targets, func(target *TargetResult) bool { return target.Rejected > 0 })
	var hint fallbackHint
	switch {
	case !s.Fallback || previous.HadRejects && !hasRejects:
	case previous.RemainingRuns > 0:
		hint = fallbackHint{RemainingRuns: min(previous.RemainingRuns, skipsAfterRejects) - 1, HadRejects: previous.HadRejects}
	case !s.ReadsLargeTable && !slices.ContainsFunc(result.Statements, hasManyRows):
	case hasRejects:
		hint = fallbackHint{RemainingRuns: skipsAfterRejects, HadRejects: true}
	default:
		hint = fallbackHint{RemainingRuns: skipsAfterPrecondition}
	}
	switch path := r.getHintPath(); {
	case hint.RemainingRuns > 0:
		data, _ := json.Marshal(hint)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		_ = os.WriteFile(path, data, 0o600)
	case previous.RemainingRuns > 0:
		_ = os.Remove(path)
	}
}

func hasManyRows(statement Statement) bool {
	return statement.Rows != nil && *statement.Rows >= plan.MinLargeTableRows
}

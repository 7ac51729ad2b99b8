package runner

import (
	"cmp"

	"mapsql/internal/script"
	"mapsql/runner/executor"
)

// Result describes a committed job.
type Result struct {
	Job      string `json:"job"` // its path
	Folder   string `json:"folder"`
	Workflow string `json:"workflow"`
	Mapping  string `json:"mapping"`
	Session  string `json:"session"`
	Database string `json:"database"` // without its password

	Targets     []*TargetResult `json:"targets"`
	Rejects     []*RejectResult `json:"rejects"` // of every instance that is not a target
	Assumptions []Assumption    `json:"assumptions"`
	Seconds     float64         `json:"seconds"`

	UnsetParameters []string `json:"unset_parameters,omitempty"` // those that it read, and that no flag, file or task set

	Statements   []Statement         `json:"statements"` // of the attempt that committed
	RolledBack   []RolledBackAttempt `json:"abandoned"`
	UsedFallback bool                `json:"optimistic_abandoned"` // the fallback script had to run
}

// RolledBackAttempt is a failed attempt after which the job was retried.
type RolledBackAttempt struct {
	Primary bool    `json:"optimistic"`
	Reason  string  `json:"reason"`
	Seconds float64 `json:"seconds"`
	// Precondition is the one that the data violated, or nil if the attempt failed for another reason.
	Precondition *script.Precondition `json:"precondition,omitempty"`
}

// Assumption is a condition under which the rows equal PowerCenter's.
type Assumption struct {
	Code     string `json:"code"`
	Location string `json:"place"`
	Message  string `json:"message"`
}

// Target returns the result of the target named instance, or nil.
func (r *Result) Target(instance string) *TargetResult {
	return executor.FindTarget(r.Targets, instance)
}

// buildResult describes the attempt, which has committed.
func (a *attempt) buildResult() *Result {
	job, counts := a.run.job, a.execution.Counts()
	result := &Result{
		Job: job.Path(), Folder: job.Folder, Workflow: job.Workflow, Mapping: job.Mapping, Session: job.Session, Database: a.db.opened.String(),
		Targets: counts.Targets, Rejects: counts.Rejects, Statements: counts.Statements, Assumptions: []Assumption{},
		RolledBack: append([]RolledBackAttempt{}, a.run.rolledBack...), UsedFallback: a.run.retry.UsesFallback(),
	}
	for _, assumption := range a.script.Assumptions {
		result.Assumptions = append(result.Assumptions, Assumption{assumption.Code, assumption.Location.String(), assumption.Message})
	}
	for _, target := range result.Targets {
		target.File = cmp.Or(a.files.GetPath(target.Instance), target.File)
		if target.Rejected > 0 {
			target.RejectFile = a.rejects.GetPath(target.Instance)
		}
	}
	for _, rejects := range result.Rejects {
		rejects.RejectFile = a.rejects.GetPath(rejects.Instance)
	}
	return result
}

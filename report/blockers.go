package report

import (
	"cmp"
	"slices"

	"mapsql/internal/diag"
	"mapsql/internal/lazyregexp"
)

// Blocker is one cause for which jobs are refused.
type Blocker struct {
	Code    string
	Example *diag.Diagnostic
	Jobs    []string // the jobs that it blocks
	Frees   int      // how many of them have no other known cause
}

// rankBlockers ranks the causes by the number of jobs that only they block, and then by the number that they block.
func rankBlockers(jobs []Job) []Blocker {
	var causes causeCounter
	subjects := map[string]string{} // by message, so that a name which is also a word splits no cause
	for _, job := range jobs {
		own := map[int]bool{}
		for _, reason := range job.Reasons {
			if isBlocking(reason) {
				subjects[reason.Message] = cmp.Or(subjects[reason.Message], normalizeMessage(job, reason))
				own[causes.countJob(job, reason, subjects[reason.Message])] = true
			}
		}
		for i := range own {
			if len(own) == 1 {
				causes.all[i].Frees++
			}
		}
	}
	return causes.rankCauses()
}

func rankAssumptions(jobs []Job) []Blocker {
	var causes causeCounter
	for _, job := range jobs {
		for _, reason := range job.Reasons {
			if !isBlocking(reason) {
				causes.countJob(job, reason, "")
			}
		}
	}
	return causes.rankCauses()
}

type causeCounter struct {
	all   []Blocker
	index map[[2]string]int // by code and subject
}

// countJob counts job once for a cause, and returns the cause's index.
func (t *causeCounter) countJob(job Job, reason *diag.Diagnostic, subject string) int {
	key := [2]string{reason.Code, subject}
	if t.index == nil {
		t.index = map[[2]string]int{}
	}
	if _, seen := t.index[key]; !seen {
		t.index[key], t.all = len(t.all), append(t.all, Blocker{Code: reason.Code, Example: reason})
	}
	cause := &t.all[t.index[key]]
	cause.Jobs = appendUnlessLast(cause.Jobs, job.Path)
	return t.index[key]
}

func (t *causeCounter) rankCauses() []Blocker {
	slices.SortStableFunc(t.all, func(a, b Blocker) int { return cmp.Or(b.Frees-a.Frees, len(b.Jobs)-len(a.Jobs)) })
	return t.all
}

// appendUnlessLast appends path unless it is the last element, which deduplicates a list that is built job by job.
func appendUnlessLast(paths []string, path string) []string {
	if len(paths) > 0 && paths[len(paths)-1] == path {
		return paths
	}
	return append(paths, path)
}

var identifierPattern = lazyregexp.New(`[\pL\pN_$#@]+(\.[\pL\pN_$#@]+)*`)

// normalizeMessage returns the message without the names that only locate the cause, so that diagnostics with one fix form one blocker.
func normalizeMessage(job Job, reason *diag.Diagnostic) string {
	switch reason.Code {
	case "transformation", "function", "sql-function", "unknown-function": // a transformation may be named like these
		return reason.Message
	case "database-link": // the hint names the link, and not the table
		return reason.Hint
	}
	location := reason.Location
	names := []string{location.Transformation, location.Port, job.Definition.Session}
	return identifierPattern().ReplaceAllStringFunc(reason.Message, func(found string) string {
		if slices.Contains(names, found) {
			return "..."
		}
		return found
	})
}

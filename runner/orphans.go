package runner

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"mapsql/compiler"
	"mapsql/internal/diag"
	"mapsql/internal/engine"
	"mapsql/internal/lists"
	"mapsql/internal/model"
	"mapsql/internal/state"
	"mapsql/runner/internal/workflow"
	"mapsql/runner/statestore"
)

// checkAllState applies checkOrphans to every entry that is known before the run, with one connection for each database.
func (b *batch) checkAllState(ctx context.Context) error {
	var addresses []engine.DSN
	uses := map[string][]state.Use{} // by Identity
	add := func(dsn engine.DSN, more []state.Use) {
		if !slices.ContainsFunc(addresses, dsn.Equal) {
			addresses = append(addresses, dsn)
		}
		uses[dsn.Identity()] = append(uses[dsn.Identity()], more...)
	}
	mainAddress, _, _ := b.opts.parseDSNs() // newBatch has parsed it
	b.checkedState = map[*model.Job]string{}
	for _, h := range b.hosts {
		add(mainAddress, h.flow.ListPersistentVariables())
		for _, task := range h.flow.ListTaskContexts() {
			if task.Job == nil {
				continue
			}
			r := b.prepareJob(task.Job, task.Params)
			if jobUses, err := r.listRequiredState(); err == nil { // it may bind once earlier tasks have run
				add(r.primaryDSN, jobUses)
				b.checkedState[task.Job] = r.primaryDSN.Identity()
			}
		}
	}
	for _, dsn := range addresses {
		if err := b.checkOrphans(ctx, dsn, uses[dsn.Identity()]); err != nil {
			return err
		}
	}
	return nil
}

// checkJobState covers a job that checkAllState could not bind, or whose database has changed since.
func (b *batch) checkJobState(ctx context.Context, r *jobRun) error {
	if b.checkedState[r.job] == r.primaryDSN.Identity() {
		return nil
	}
	uses, _ := r.listRequiredState() // the compiler reports an error
	return b.checkOrphans(ctx, r.primaryDSN, uses)
}

// listRequiredState returns the job's state entries, except variables whose stored value a parameter overrides.
func (r *jobRun) listRequiredState() ([]state.Use, error) {
	values, err := r.opts.Params.ResolveFor(r.job)
	if err != nil {
		return nil, err
	}
	uses, err := compiler.ListStateUses(r.job, r.buildOfflineOptions())
	return slices.DeleteFunc(uses, func(use state.Use) bool {
		_, _, isGiven := values.Lookup(path.Base(use.Entry), "")
		return isGiven && use.Kind == state.Variable
	}), err
}

// checkOrphans fails if one of uses is not saved at address while an orphan of the same name is: an entry whose job is
// not in the input. That job has probably been renamed, and would load its history or assign its keys again.
func (b *batch) checkOrphans(ctx context.Context, dsn engine.DSN, uses []state.Use) error {
	if len(uses) == 0 {
		return nil
	}
	var unsaved []state.Use
	var savedNames []string
	err := engine.RetryOnConflict(ctx, func() (err error) {
		unsaved, savedNames, err = statestore.FindUnsaved(ctx, statestore.Store{DSN: dsn, Pool: b.opts.pool}, uses)
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot read the saved state in %s: %w", dsn, err)
	}
	if len(savedNames) == 0 {
		return nil
	}
	owners := indexStateOwners(b.set)
	var problems diag.List
	for _, use := range unsaved {
		orphans := lists.Filter(savedNames, func(name string) bool {
			return strings.EqualFold(path.Base(name), path.Base(use.Entry)) && !owners.owns(name, use.Kind)
		})
		if len(orphans) > 0 {
			problems = append(problems, newOrphanError(use, diag.FindNearest(use.Entry, orphans), dsn))
		}
	}
	return problems.Err()
}

// stateOwners are the objects of an input under whose paths entries are saved.
type stateOwners struct {
	jobs, mappings map[string]bool // by path; jobs includes workflows
	entries        map[string]bool // of reusable sequences and of workflow and worklet variables
}

func indexStateOwners(set *model.Set) stateOwners {
	owners := stateOwners{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, job := range set.Jobs {
		owners.jobs[trimVersion(job.Path(), job.Version)], owners.mappings[path.Join(job.Folder, job.Mapping)] = true, true
		for _, node := range job.Nodes {
			if sequence, isSequence := node.Spec.(*model.Sequence); isSequence {
				owners.entries[sequence.SharedAs] = true
			}
		}
	}
	for _, flow := range set.Workflows {
		owners.jobs[path.Join(flow.Folder, flow.Name)] = true
		for _, use := range workflow.New(flow, workflow.Options{}).ListPersistentVariables() {
			owners.entries[use.Entry] = true
		}
	}
	return owners
}

func (o stateOwners) owns(entry string, kind state.Kind) bool {
	if kind == state.Sequence || kind == state.GeneratedKey {
		return o.entries[entry] || o.mappings[path.Dir(entry)]
	}
	return o.entries[entry] || o.jobs[path.Dir(entry)]
}

func newOrphanError(use state.Use, orphan string, dsn engine.DSN) *diag.Diagnostic {
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	initial := "<null>"
	if !use.Initial.IsNull() {
		initial = state.Encode(use.Initial).Text()
	}
	ifNew := "mapsql state set -- " + quote(use.Entry) + " " + quote(initial) + " PATH"
	if use.Kind == state.Aggregate {
		ifNew = "add the definition of " + path.Dir(orphan) + " to the input, or remove its entry with mapsql state reset"
	}
	return diag.New(diag.Invalid, "orphaned-state", diag.Location{}, "%s has no saved value, but %s holds %s, and %s is not in the input",
		use.Entry, dsn, orphan, path.Dir(orphan)).
		WithHint("if the job was renamed: mapsql state rename " + quote(orphan) + " " + quote(use.Entry) + "\n  if it is a new job: " + ifNew)
}

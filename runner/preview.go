package runner

import (
	"context"
	"slices"

	"mapsql/compiler"
	"mapsql/internal/diag"
	"mapsql/internal/engine"
	"mapsql/internal/flatfile"
	"mapsql/internal/model"
	"mapsql/internal/params"
	"mapsql/internal/redact"
	"mapsql/internal/script"
	"mapsql/runner/internal/workflow"
	"mapsql/runner/internal/workflow/checkpoint"
)

// DryRun is what a run would do.
type DryRun struct {
	Workflows []*workflow.Preview `json:"workflows"`
	// NeedsConsent is set if the run requires --allow-commands.
	NeedsConsent bool `json:"needs_allow_commands"`
	// Scripts has the primary script of each job, compiled without a catalog.
	Scripts []*script.Script `json:"-"`
}

// Preview returns what Run would do, without side effects. It opens a database only to find what Resume would skip. If Run would fail
// its checks, Preview returns that error along with the partial result.
func Preview(ctx context.Context, set *model.Set, selected []string, opts Options) (*DryRun, error) {
	allowed := opts.AllowCommands
	opts.AllowCommands = true
	b, problems, err := newBatch(set, selected, opts, mappingCompiler{})
	if err != nil {
		return nil, err
	}
	if len(problems) == 0 {
		problems = b.checkParameterFiles(ctx)
	}
	defer b.opts.pool.Invalidate()
	dry := &DryRun{}
	for _, h := range b.hosts {
		if h.checkpoints != nil && opts.Resume {
			if err := h.loadCheckpoint(ctx, false, engine.DSN.ReadOnly); err != nil {
				return nil, err
			}
		}
		if checkpoint.IsComplete(h.saved) {
			continue
		}
		preview, err := h.flow.Preview(h.saved, func(job *model.Job, overrides *params.Overrides) []string {
			r := b.prepareJob(job, overrides)
			scripts, err := compiler.CompileScripts(job, r.buildOfflineOptions(), compiler.Compile)
			if err == nil {
				dry.Scripts = append(dry.Scripts, scripts.Primary())
				return r.describeEffects(scripts.Fallback())
			}
			if len(job.Problems) == 0 { // those are listed already
				problems = append(problems, diag.FromError(err, job.Location)...)
			}
			return []string{"fail, because the job does not compile"}
		})
		if err != nil {
			return nil, err
		}
		dry.Workflows = append(dry.Workflows, preview)
		dry.NeedsConsent = dry.NeedsConsent || !allowed && (h.flow.HasCommands() ||
			slices.ContainsFunc(h.flow.Jobs(), func(job *model.Job) bool { return len(Options{}.checkFileCommandsAllowed(job)) > 0 }))
	}
	return dry, problems.Err()
}

// describeEffects lists what the job's script s would read and write.
func (r *jobRun) describeEffects(s *script.Script) (lines []string) {
	for _, node := range r.job.Nodes {
		if command := findFileCommand(node); command != "" {
			lines = append(lines, "for "+node.Name+", run "+redact.Command(command))
		}
		target, isTarget := node.Spec.(*model.Target)
		at := slices.IndexFunc(s.Targets, func(t script.Target) bool { return t.Instance == node.Name })
		if isTarget && at >= 0 && target.File == nil {
			verb := "write the table "
			if target.Truncate {
				verb = "truncate and write the table "
			}
			lines = append(lines, verb+s.Targets[at].Table.String()+" in "+r.findTargetDSN(s.Targets[at]).String())
		}
	}
	var reads []string
	tables, _ := compiler.ListTables([]*model.Job{r.job}, r.buildOfflineOptions()) // the job compiles
	for _, table := range tables {
		if table.Read {
			reads = append(reads, "read the table "+table.Name.String())
		}
	}
	for _, step := range s.Steps {
		switch action := step.Action.(type) {
		case *script.LoadFile:
			if source := action.Source; source.Command == "" {
				reads = append(reads, "read the file "+flatfile.ResolvePath(source.Directory, source.Name, r.opts.SourceDir))
			}
		case *script.WriteFile:
			verb := "write the file "
			if action.Target.Append {
				verb = "append to the file "
			}
			if target := action.Target; target.Command == "" {
				lines = append(lines, verb+flatfile.ResolvePath(target.Directory, target.Name, r.opts.TargetDir))
			}
		}
	}
	return slices.Compact(append(reads, lines...))
}

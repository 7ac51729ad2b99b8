package runner

import (
	"cmp"
	"context"
	"errors"

	"mapsql/internal/diag"
	"mapsql/internal/flatfile"
	"mapsql/internal/model"
	"mapsql/internal/redact"
	"mapsql/internal/script"
	"mapsql/runner/executor"
	"mapsql/runner/internal/filecommands"
	"mapsql/runner/internal/workflow/shell"
)

// prepareFiles returns an error if the directory of a file is unset, and otherwise runs the source commands.
func (a *attempt) prepareFiles(ctx context.Context, s *script.Script) error {
	a.run.commands.Exec = a.run.opts.newCommandRunner(ctx, a.run.job)
	for i, step := range s.Steps {
		var err error
		switch action := step.Action.(type) {
		case *script.LoadFile:
			err = action.Source.Unset.Check(a.run.opts.SourceDir)
		case *script.WriteFile:
			err = action.Target.Unset.Check(a.run.opts.TargetDir)
		}
		if err != nil {
			a.run.commands.PreventsRetry = true
			return &executor.StepError{Step: &s.Steps[i], Err: err}
		}
	}
	for i, step := range s.Steps {
		if load, ok := step.Action.(*script.LoadFile); ok && load.Source.Command != "" {
			var err error
			if load.Source.Output, err = a.run.commands.CaptureOutput(filecommands.Key{Instance: load.Instance, Role: filecommands.Source}, load.Source.Command); err != nil {
				return &executor.StepError{Step: &s.Steps[i], Err: err}
			}
		}
	}
	return a.registerFiles()
}

// checkFileCommandsAllowed returns a diagnostic for each file of job that uses a shell command, unless AllowCommands is set.
func (o Options) checkFileCommandsAllowed(job *model.Job) (problems diag.List) {
	for _, node := range job.Nodes {
		if command := findFileCommand(node); command != "" && !o.AllowCommands {
			problems = append(problems, diag.New(diag.Unsupported, "file-command", node.Location,
				"the file of %s in job %s goes through a shell command, which runs only with --allow-commands", node.Name, job.Name()).
				WithHint("read the command first: "+redact.Command(command)))
		}
	}
	return problems
}

func findFileCommand(node *model.Node) string {
	if source := node.SourceFile(); source != nil {
		return source.Command
	}
	if target, ok := node.Spec.(*model.Target); ok && target.File != nil {
		return cmp.Or(target.File.Command, target.File.HeaderCommand, target.File.FooterCommand)
	}
	return ""
}

// RunSourceCommands runs job's source commands once and captures their output, so that the sources can be read repeatedly until release
// is called.
func (o Options) RunSourceCommands(ctx context.Context, job *model.Job) (release func(), err error) {
	commands := filecommands.Runner{Exec: o.newCommandRunner(ctx, job)}
	var sources []*flatfile.Source
	release = func() {
		for _, source := range sources {
			source.Output = ""
		}
		commands.Close()
	}
	for _, node := range job.Nodes {
		if source := node.SourceFile(); source != nil && source.Command != "" {
			sources = append(sources, source)
			if source.Output, err = commands.CaptureOutput(filecommands.Key{Instance: node.Name, Role: filecommands.Source}, source.Command); err != nil {
				release()
				return nil, err
			}
		}
	}
	return release, nil
}

func (o Options) newCommandRunner(ctx context.Context, job *model.Job) filecommands.ExecFunc {
	return func(text string, streams shell.Streams) error {
		if !o.AllowCommands {
			return errors.New("shell commands run only with --allow-commands")
		}
		values, err := o.resolveCommandValues(job)
		if err != nil {
			return err
		}
		defer o.pool.Invalidate()
		return shell.Run(ctx, text, values, streams)
	}
}

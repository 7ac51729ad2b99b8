package executor

import (
	"errors"

	"mapsql/compiler"
	"mapsql/internal/flatfile"
	"mapsql/internal/script"
	"mapsql/internal/value"
)

// RetryState is what a job's failed attempts imply for the next one. The zero value is that of the first attempt.
type RetryState struct {
	FileTypes   map[string][]value.Type // for compiler.Options
	useFallback bool
}

// SelectScript returns the script for the next attempt.
func (t *RetryState) SelectScript(scripts compiler.Scripts) *script.Script {
	if t.useFallback {
		return scripts.Fallback()
	}
	return scripts.Primary()
}

// UsesFallback reports whether the primary script has failed.
func (t *RetryState) UsesFallback() bool { return t.useFallback }

// Run calls attempt until it succeeds, or until no other script could avoid its error. Each call executes the script that
// SelectScript returns, compiled with the current FileTypes. attempt returns that script as failed if it is the cause of err, and nil
// for an error that must not be retried. Run returns the outcome of the last call.
func (t *RetryState) Run(sourceDir string, attempt func() (failed *script.Script, err error)) (failed *script.Script, err error) {
	for {
		switch failed, err = attempt(); {
		case err == nil || failed == nil:
			return nil, err
		case errors.Is(err, flatfile.ErrPrecisionExceeded):
			step, _ := errors.AsType[*StepError](err)
			if err := t.widenFileTypes(step, sourceDir); err != nil {
				return failed, err
			}
		case failed.Primary:
			t.useFallback = true
		default:
			return failed, err
		}
	}
}

// widenFileTypes profiles a source file to find the types that its numbers need.
func (t *RetryState) widenFileTypes(failure *StepError, sourceDir string) error {
	load := failure.Step.Action.(*script.LoadFile)
	if t.FileTypes[load.Instance] != nil {
		return failure
	}
	if t.FileTypes == nil {
		t.FileTypes = map[string][]value.Type{}
	}
	paths, err := flatfile.LocateFiles(load.Source, sourceDir)
	if err == nil {
		t.FileTypes[load.Instance], err = flatfile.InferFieldTypes(paths, &load.Source.Layout)
	}
	if err != nil {
		return &StepError{Step: failure.Step, Err: err}
	}
	return nil
}

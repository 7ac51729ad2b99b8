package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"mapsql/internal/script"
	"mapsql/reference"
	"mapsql/runner/executor"
)

// findFirstDifference returns the first transformation whose rows differ or, if all agree, the instance of the first of differences.
func (t *comparison) findFirstDifference(wrong *script.Script, differences []Difference) *Difference {
	found, err := t.findFirstDifferentProbe(wrong)
	if found != nil {
		return found
	}
	found = &Difference{Instance: differences[0].Instance, Summary: "no transformation's rows differ before that"}
	if found.Instance == "" {
		found.Instance = t.verifier.job.Name()
	}
	if err != nil {
		err = cmp.Or(context.Cause(t.verifier.ctx), err)
		found.Summary = fmt.Sprintf("the transformations before it could not be compared: %v", err)
	}
	return found
}

func (t *comparison) findFirstDifferentProbe(wrong *script.Script) (*Difference, error) {
	if err := t.sandbox.strategy.resetTables(nil); err != nil {
		return nil, err
	}
	expected, err := t.interpret(true)
	if err != nil {
		return nil, err
	}
	opts := t.buildCompilerOptions()
	opts.Primary, opts.Probes = wrong.Primary, true
	s, err := t.compile(t.verifier.job, opts)
	if err != nil {
		return nil, err
	}
	actual, err := t.executeScript(s)
	if err != nil {
		return nil, err
	}
	if step, ok := errors.AsType[*executor.StepError](actual.failure); ok {
		if _, isProbe := step.Step.Action.(*script.Probe); isProbe {
			actual.probes = actual.probes[:len(actual.probes)-1]
		}
		err = step
	}
	if expected.Failure != nil { // the trace stops in mid-stream
		return nil, expected.Failure
	}
	for _, emitted := range expected.Trace {
		i := slices.IndexFunc(actual.probes, func(probe *reference.TraceEntry) bool {
			return probe.Instance == emitted.Instance && slices.Equal(probe.Ports, emitted.Ports)
		})
		if i < 0 {
			continue
		}
		set := rowComparer{columns: emitted.Ports, isInexact: func(column int) bool { return t.inexactPorts().has(emitted.Instance, emitted.Ports[column]) }}
		if difference := set.compareUnordered(emitted.Rows, actual.probes[i].Rows); difference != nil {
			if difference.Instance = emitted.Instance; emitted.Group != "" {
				difference.Summary = "group " + emitted.Group + ": " + difference.Summary
			}
			return difference, nil
		}
	}
	if step, ok := errors.AsType[*executor.StepError](err); ok {
		// A stage is named after the last thing that it computes, which may be only a target's conversions.
		instance := step.Step.Location.Transformation
		for _, covered := range step.Step.Covers {
			if !slices.ContainsFunc(s.Targets, func(target script.Target) bool { return target.Instance == covered }) {
				instance = covered
			}
		}
		return &Difference{Instance: instance, Summary: fmt.Sprintf("the SQL for its rows fails: %v", step.Err)}, nil
	}
	return nil, nil
}

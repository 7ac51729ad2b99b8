package compiler

import (
	"slices"

	"mapsql/internal/diag"
	"mapsql/internal/lists"
	"mapsql/internal/script"
)

// SplitAssumptions returns the assumptions of the job while its preconditions hold, and those that the fallback script adds if one is
// violated. The first list includes what the fallback script assumes after a row error.
func (s Scripts) SplitAssumptions() (unconditional, conditional diag.List) {
	primary, fallback := s.Primary(), s.Fallback()
	added := subtractAssumptions(fallback.Assumptions, slices.Concat(primary.Assumptions, fallback.ConditionalAssumptions))
	return slices.Concat(primary.Assumptions, added), fallback.ConditionalAssumptions
}

// findConditionalAssumptions returns the assumptions of fallback that a precondition of primary makes unnecessary. These are the ones
// whose own transformation has a precondition, and the ones that the primary script has if the optimizer asserts nothing.
// compileUnasserted returns that script, and is called only if the first test leaves an assumption undecided.
func findConditionalAssumptions(primary, fallback *script.Script, compileUnasserted func() (*script.Script, error)) diag.List {
	var asserting []string
	for _, step := range primary.Steps {
		if _, isAssert := step.Action.(*script.Assert); isAssert {
			asserting = append(asserting, step.Location.Transformation)
		}
	}
	hasPrecondition := func(assumption *diag.Diagnostic) bool {
		return slices.Contains(asserting, assumption.Location.Transformation)
	}
	added := subtractAssumptions(fallback.Assumptions, primary.Assumptions)
	conditional := lists.Filter(added, hasPrecondition)
	if len(asserting) == 0 || len(conditional) == len(added) {
		return conditional
	}
	unasserted, err := compileUnasserted()
	if err != nil {
		return conditional // the other assumptions then count towards the verdict
	}
	return lists.Filter(added, func(assumption *diag.Diagnostic) bool {
		return hasPrecondition(assumption) || containsAssumption(unasserted.Assumptions, assumption)
	})
}

func subtractAssumptions(assumptions, removed diag.List) diag.List {
	return lists.Filter(assumptions, func(assumption *diag.Diagnostic) bool { return !containsAssumption(removed, assumption) })
}

func containsAssumption(assumptions diag.List, assumption *diag.Diagnostic) bool {
	return slices.ContainsFunc(assumptions, func(other *diag.Diagnostic) bool {
		return other.Code == assumption.Code && other.Message == assumption.Message
	})
}

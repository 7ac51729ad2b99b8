package compiler

import (
	"slices"
	"strings"

	"mapsql/compiler/internal/bind"
	"mapsql/internal/diag"
	"mapsql/internal/model"
	"mapsql/internal/params"
	"mapsql/internal/state"
)

// ListConnections returns the connection names of a job, with parameters substituted. isFinal is false if a name may
// still change during a run, through a workflow variable or a parameter file that does not exist yet.
func ListConnections(job *model.Job, overrides *params.Overrides) (names []string, isFinal bool) {
	values, err := overrides.ResolveFor(job)
	if err != nil {
		return nil, false // Compile reports it
	}
	isFinal = true
	for _, node := range job.Nodes {
		if connection := node.Connection(); connection != nil && connection.Name != "" {
			names = append(names, bind.ExpandConnectionName(values, *connection, node))
			if strings.Contains(connection.Name, "$") && (values.HasMissingFile() || len(job.WorkflowVariables) > 0 && len(job.Settings.Assignments) > 0) {
				isFinal = false
			}
		}
	}
	return names, isFinal
}

// MayUseState is false if a job certainly has no saved state.
func MayUseState(job *model.Job) bool {
	return job.Settings.IncrementalAggregation ||
		slices.ContainsFunc(job.Variables, func(variable *model.Variable) bool { return !variable.IsParameter }) ||
		slices.ContainsFunc(job.Nodes, func(node *model.Node) bool {
			switch node.Spec.(type) {
			case *model.Sequence, *model.Normalizer:
				return true
			default:
			}
			return false
		})
}

// ListStateUses returns the entries of the saved state that a job reads. It needs no catalog.
func ListStateUses(job *model.Job, options Options) (_ []state.Use, err error) {
	if !MayUseState(job) {
		return nil, nil
	}
	defer diag.RecoverPanic(&err, job.Location)
	bound, err := options.bindJob(job)
	if err != nil {
		return nil, err
	}
	return bound.State, nil
}

package planner

import (
	"slices"

	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// RequiredStaging specifies that a database can execute a step only if its input is in a staging table.
type RequiredStaging struct {
	Reason string
	// AddsMatchMarker appends a constant column to the step's columns, by which an outer join detects a matched row.
	AddsMatchMarker bool
}

// StagingRule returns the staging that the database of step requires, or nil.
type StagingRule func(step *plan.Step) *RequiredStaging

// AddRequiredStaging materializes the input of each step for which rule requires it. It is the last pass that adds nodes,
// and cannot be disabled.
func AddRequiredStaging(p *plan.Plan, rule StagingRule) {
	for _, phase := range p.Phases {
		for _, step := range phase.Steps {
			if staging := rule(step); staging != nil {
				stageInput(p, step, staging)
			}
		}
	}
}

func stageInput(p *plan.Plan, step *plan.Step, staging *RequiredStaging) {
	origin := plan.Origin{Location: step.Location}
	if staging.AddsMatchMarker {
		marker := p.NewProjection("changed", scalar.Int(1))
		step.Input = &plan.Project{Origin: origin, Input: step.Input, Projections: []plan.Projection{marker}}
		step.Columns = append(slices.Clip(step.Columns), marker.ID)
	}
	if _, isMaterialized := step.Input.(*plan.Materialize); !isMaterialized {
		step.Input = &plan.Materialize{
			Origin: origin, Input: step.Input, Reason: staging.Reason, Columns: slices.Collect(step.RequiredColumns().All()),
			Route: plan.Route{From: step.Database(), To: step.Database()}, BeforeStep: true,
		}
	}
}

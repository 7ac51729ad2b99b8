package rules

import (
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// DropCastGuards removes the overflow guard of a cast in the select list of an INSERT, if the filters below prove that the number fits.
// It must follow StageShared, so that the projections are not moved below those filters.
//
//	INSERT t SELECT TRY_CAST(x AS smallint) WHERE x > 0 AND x < 100  ->  INSERT t SELECT CAST(x AS smallint) WHERE x > 0 AND x < 100
func DropCastGuards(p *plan.Plan, options Options) bool {
	if !options.Primary || !options.ProjectsAfterFilters {
		return false
	}
	facts, changed := p.CollectFacts(), false
	for _, step := range p.ListQuerySteps() {
		if _, inserts := step.Effect.(*plan.Insert); !inserts {
			continue
		}
		for node := step.Input; ; node = node.Inputs()[0] {
			if project, ok := node.(*plan.Project); ok {
				changed = dropCastGuards(project, facts) || changed
			} else if _, isCheck := node.(*plan.Check); !isCheck {
				break
			}
		}
	}
	return changed
}

// dropCastGuards modifies project in place, and reports whether it has removed a guard.
func dropCastGuards(project *plan.Project, facts *plan.FactTable) (changed bool) {
	project.Projections = lists.Map(project.Projections, func(def plan.Projection) plan.Projection {
		cast := plan.MatchNarrowingCast(def.Expr)
		if cast != nil && cast.OnFailure == scalar.ReturnNull && facts.NewRowProver(project.Input).ExcludesFailure(cast) {
			raising := *cast
			raising.OnFailure = scalar.Raise
			def.Expr, changed = &raising, true
		}
		return def
	})
	return changed
}

package rules

import "mapsql/planner/plan"

// SkipUnchangedRows keeps an upsert from rewriting the rows that already have its values. They still count as updated.
func SkipUnchangedRows(p *plan.Plan, options Options) bool {
	changed := false
	for _, step := range p.ListQuerySteps() {
		if insert, ok := step.Effect.(*plan.Insert); ok && insert.UpsertKey != nil && options.HasOnConflict {
			insert.SkipsUnchanged, changed = true, true
		}
	}
	return changed
}

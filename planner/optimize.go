// Package planner optimizes a logical plan, and distributes it over the databases of a job.
package planner

import (
	"fmt"
	"slices"
	"testing"

	"mapsql/planner/internal/props"
	"mapsql/planner/internal/rules"
	"mapsql/planner/plan"
)

// Options specify the target of the optimization.
type Options = rules.Options

// Optimize rewrites p into the form that a dialect can build, and records the rules that changed it in p.FiredRules.
func Optimize(p *plan.Plan, options Options) {
	isPruned := false
	for _, rule := range pipeline {
		if rule == pruneColumns && isPruned {
			continue
		}
		changed := rule.applyAndRecord(p, options)
		isPruned = rule == pruneColumns || isPruned && !changed
	}
}

// ChooseStagingStorage decides again which staging tables are in memory, after AddRequiredStaging has added some.
func ChooseStagingStorage(p *plan.Plan, options Options) { stageInMemory.applyAndRecord(p, options) }

func (r *Rule) applyAndRecord(p *plan.Plan, options Options) (changed bool) {
	if changed = r.Apply(p, options); changed && !slices.Contains(p.FiredRules, r.Name) {
		p.FiredRules = append(p.FiredRules, r.Name)
	}
	return changed
}

// Apply runs the rule on p, unless it is optional and options disable it. It reports whether the rule changed p.
func (r *Rule) Apply(p *plan.Plan, options Options) bool {
	if !r.Required && slices.Contains(options.Disabled, r.Name) {
		return false
	}
	changed := r.rewrite(p, options)
	validateInTests(p, "rule "+r.Name)
	return changed
}

// validateInTests panics in a test binary if p is invalid after the named pass. In any other binary it does nothing.
func validateInTests(p *plan.Plan, pass string) {
	if !testing.Testing() {
		return
	}
	if err := plan.Validate(p); err != nil {
		panic(fmt.Sprintf("invalid plan after %s: %v\n%s", pass, err, plan.Format(p)))
	}
}

// IsUniqueKey reports whether enforced keys prove that no two rows of node agree on columns.
func IsUniqueKey(node plan.Node, columns []plan.ID) bool {
	return props.NewDependencyAnalyzer().GetDependencies(node).IsUniqueKey(columns)
}

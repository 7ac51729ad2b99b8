package planner_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"mapsql/compiler"
	"mapsql/compiler/yaml"
	"mapsql/dialects"
	"mapsql/internal/testutil/testcatalog"
	"mapsql/planner"
	"mapsql/planner/plan"
)

// TestRules runs testdata/NAME for each rule. The input of a directive is a YAML mapping over testcatalog.Catalog.
//
//	opt expect=NAME      requires that the rule fires, and prints the plan before and after its first change
//	opt expect-not=NAME  requires that it does not, and prints the plan that it last left unchanged
//
// Both accept dialect=NAME (postgres by default), primary for the primary script, and offline for no catalog. Pass -rewrite to update
// the files.
func TestRules(t *testing.T) {
	t.Parallel()
	for _, rule := range planner.Rules() {
		t.Run(rule.Name, func(t *testing.T) {
			t.Parallel()
			var hasMatch, hasNearMiss bool
			datadriven.RunTest(t, filepath.Join("testdata", rule.Name), func(t *testing.T, d *datadriven.TestData) string {
				var expected, unexpected string
				d.MaybeScanArgs(t, "expect", &expected)
				d.MaybeScanArgs(t, "expect-not", &unexpected)
				if d.Cmd != "opt" || expected+unexpected != rule.Name {
					d.Fatalf(t, "expected the directive opt with expect=%s or expect-not=%[1]s", rule.Name)
				}
				trace, fired := traceRule(t, d, rule)
				if fired != (expected != "") {
					d.Fatalf(t, "rule %s fired: %t, expected %t\n%s", rule.Name, fired, !fired, trace)
				}
				hasMatch, hasNearMiss = hasMatch || fired, hasNearMiss || !fired
				return trace
			})
			if !hasMatch || !hasNearMiss {
				t.Errorf("testdata/%s needs a case with expect= and one with expect-not=", rule.Name)
			}
		})
	}
}

// traceRule optimizes the directive's mapping, and returns the plans around rule.
func traceRule(t *testing.T, d *datadriven.TestData, rule *planner.Rule) (trace string, fired bool) {
	p, options := bindMapping(t, d)
	for _, current := range planner.Pipeline {
		if current != rule || fired {
			current.Apply(p, options)
			continue
		}
		trace = plan.Format(p)
		if fired = rule.Apply(p, options); fired {
			trace = "== before\n" + trace + "== after\n" + plan.Format(p)
		}
	}
	return trace, fired
}

func bindMapping(t *testing.T, d *datadriven.TestData) (*plan.Plan, planner.Options) {
	name := "postgres"
	d.MaybeScanArgs(t, "dialect", &name)
	dialect, err := dialects.Lookup(name)
	if err != nil {
		d.Fatalf(t, "%v", err)
	}
	set, err := yaml.Parse("m.yaml", []byte("mapsql: 1\n"+d.Input))
	if err != nil {
		d.Fatalf(t, "%v", err)
	}
	catalog, primary := testcatalog.Catalog{}, d.HasArg("primary")
	options := compiler.Options{Dialect: dialect, Catalog: catalog, Primary: primary}
	if d.HasArg("offline") {
		options.Catalog = nil
	}
	bound, err := compiler.Plan(set.Jobs[0], options)
	if err != nil {
		d.Fatalf(t, "%v", err)
	}
	return bound.Plan, planner.Options{Features: dialect.Features, Primary: primary, Statistics: catalog.Statistics}
}

func TestOnlyOptionalRulesCanBeDisabled(t *testing.T) {
	t.Parallel()
	d := &datadriven.TestData{Input: `sources: {ORDERS: {columns: {ID: integer, NOTE: string(9)}}}
steps: [{aggregator: AGG, from: ORDERS, group_by: ID, keep: NOTE}]
targets: [T]`}
	p, options := bindMapping(t, d)
	options.Disabled = append(planner.ListOptionalRules(), "expand-measures")
	planner.Optimize(p, options)
	if slices.Contains(p.FiredRules, "group-by-determined") || !slices.Contains(p.FiredRules, "expand-measures") {
		t.Errorf("fired %s, expected expand-measures and no optional rule", strings.Join(p.FiredRules, ", "))
	}
}

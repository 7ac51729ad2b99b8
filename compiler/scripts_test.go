package compiler_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"mapsql/compiler"
	"mapsql/compiler/yaml"
	"mapsql/dialects"
	"mapsql/dialects/postgres"
	"mapsql/dialects/spark"
	"mapsql/internal/diag"
	"mapsql/internal/model"
	"mapsql/internal/script"
)

const divisionMapping = `
steps: [{expression: EXP, from: ORDERS, keep: [], ports: {A: 12 / ID}}]
targets: [T]`

func TestEveryDialectHasBothScripts(t *testing.T) {
	for _, dialect := range dialects.All() {
		scripts, err := compiler.CompileScripts(parseJob(t, divisionMapping), compiler.Options{Dialect: dialect}, compiler.Compile)
		if err != nil || !scripts.Primary().Primary || !scripts.Fallback().Fallback {
			t.Errorf("%s: the scripts are %v, %v", dialect.Name, scripts, err)
		}
	}
}

func TestJobIsRefusedIfEitherScriptIs(t *testing.T) {
	refusal := errors.New("refused")
	for _, refusesPrimary := range []bool{true, false} {
		_, err := compiler.CompileScripts(nil, compiler.Options{}, func(_ *model.Job, options compiler.Options) (*script.Script, error) {
			if options.Primary == refusesPrimary {
				return nil, refusal
			}
			return &script.Script{Primary: options.Primary}, nil
		})
		if !errors.Is(err, refusal) {
			t.Errorf("refusesPrimary is %t, and the error is %v", refusesPrimary, err)
		}
	}
}

// Spark's staging tables outlive a killed run, and the next run starts with the primary script.
func TestPrimaryScriptCleansUpAfterTheFallbackScript(t *testing.T) {
	scripts, err := compiler.CompileScripts(parseJob(t, divisionMapping), compiler.Options{Dialect: spark.Dialect()}, compiler.Compile)
	if err != nil {
		t.Fatal(err)
	}
	primary, fallback := scripts.Primary(), scripts.Fallback()
	if len(fallback.WriteMarkers) != 1 || !slices.Equal(primary.WriteMarkers, fallback.WriteMarkers) {
		t.Errorf("the write markers are %v and %v", primary.WriteMarkers, fallback.WriteMarkers)
	}
	for _, step := range fallback.Cleanup {
		if !slices.ContainsFunc(primary.Cleanup, func(other script.Step) bool { return other.SQL == step.SQL }) {
			t.Errorf("the primary script's cleanup lacks %s", step.SQL)
		}
	}
}

func TestAssumptionThatAPreconditionReplacesIsConditional(t *testing.T) {
	for name, c := range map[string]struct{ mapping, expected string }{
		"a lookup's key is asserted": {`
sources: {S: {columns: {ID: integer}}}
steps: [{lookup: LKP, table: R, columns: {K: integer, V: integer}, condition: K = ID, on_multiple: first}]
targets: [T]`, "[] [LKP]"},
		"a source's declared key determines a port": {`
sources: {S: {columns: {ID: integer, V: integer}, key: ID}, R: {columns: {S_ID: integer, N: integer}}}
steps:
  - {qualifier: SQ, from: [S, R], join: S.ID = R.S_ID}
  - {aggregator: AGG, group_by: ID, keep: V, ports: {TOTAL: SUM(N)}}
targets: [T]`, "[] [AGG]"},
	} {
		set, err := yaml.Parse("m.yaml", []byte("mapsql: 1"+c.mapping))
		if err != nil {
			t.Fatal(err)
		}
		scripts, err := compiler.CompileScripts(set.Jobs[0], compiler.Options{Dialect: postgres.Dialect()}, compiler.Compile)
		if err != nil {
			t.Fatal(err)
		}
		listOrderDependents := func(assumptions diag.List) (names []string) {
			for _, assumption := range assumptions {
				if assumption.Code == "row-order" {
					names = append(names, assumption.Location.Transformation)
				}
			}
			return slices.Compact(names)
		}
		unconditional, conditional := scripts.SplitAssumptions()
		if actual := fmt.Sprint(listOrderDependents(unconditional), listOrderDependents(conditional)); actual != c.expected {
			t.Errorf("%s: the transformations that assume a row order are %s, expected %s", name, actual, c.expected)
		}
	}
}

// The fallback script also runs after a row error, while every precondition holds.
func TestOtherFallbackAssumptionIsUnconditional(t *testing.T) {
	assumption := diag.New(diag.Assumption, "row-order", diag.Location{Transformation: "EXP"}, "EXP depends on row order")
	scripts, err := compiler.CompileScripts(nil, compiler.Options{}, func(_ *model.Job, options compiler.Options) (*script.Script, error) {
		if options.Primary {
			return &script.Script{Primary: true, Steps: []script.Step{{Location: diag.Location{Transformation: "LKP"}, Action: &script.Assert{}}}}, nil
		}
		return &script.Script{Assumptions: diag.List{assumption}}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if unconditional, conditional := scripts.SplitAssumptions(); !slices.Equal(unconditional, diag.List{assumption}) || len(conditional) > 0 {
		t.Errorf("the unconditional assumptions are %v, and the conditional ones %v", unconditional, conditional)
	}
}

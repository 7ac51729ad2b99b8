package report

import (
	"fmt"
	"testing"

	"mapsql/internal/diag"
	"mapsql/internal/model"
)

func TestBlockersAreRankedByUnblockedJobs(t *testing.T) {
	refused := func(path string, codes ...string) Job {
		job := Job{Path: path, Definition: &model.Job{}}
		for _, code := range codes {
			job.Reasons = append(job.Reasons, &diag.Diagnostic{Kind: diag.Unsupported, Code: code})
		}
		return job
	}
	jobs := []Job{
		refused("a", "java", "http"), refused("b", "java", "http", "java"), refused("c", "xml", "xml"), refused("d", "java", "pivot"),
		{Path: "e", Reasons: diag.List{{Kind: diag.Assumption, Code: "row-order"}}}, {Path: "f"},
	}
	var actual string
	for _, blocker := range rankBlockers(jobs) {
		actual += fmt.Sprintln(blocker.Code, blocker.Frees, blocker.Jobs)
	}
	if expected := "xml 1 [c]\njava 0 [a b d]\nhttp 0 [a b]\npivot 0 [d]\n"; actual != expected {
		t.Errorf("the blockers are\n%swant\n%s", actual, expected)
	}
	if actual := fmt.Sprint(jobs[3].Verdict(), jobs[4].Verdict(), jobs[5].Verdict()); actual != "refused assumes exact" {
		t.Errorf("the verdicts are %s", actual)
	}
}

func TestDiagnosticsWithOneFixAreOneBlocker(t *testing.T) {
	refused := func(path, code, transformation, message string) Job {
		return Job{Path: path, Definition: &model.Job{}, Reasons: diag.List{diag.New(diag.Unsupported, code, diag.Location{Transformation: transformation}, "%s", message)}}
	}
	var actual string
	for _, blocker := range rankBlockers([]Job{
		refused("a", "transformation", "Java", "Java is not supported"), refused("b", "transformation", "HTTP", "HTTP is not supported"),
		refused("c", "function", "E", "AES_ENCRYPT cannot be computed"), refused("d", "function", "E", "COMPRESS cannot be computed"),
		refused("e", "partitions", "SQ_A", "the partitions of SQ_A differ"), refused("f", "partitions", "SQ_B", "the partitions of SQ_B differ"),
		{Path: "g", Definition: &model.Job{}, Reasons: diag.List{diag.New(diag.Invalid, "missing-mapping", diag.Location{Mapping: "m1"}, "m1 is missing")}},
		{Path: "h", Definition: &model.Job{}, Reasons: diag.List{diag.New(diag.Invalid, "missing-mapping", diag.Location{Mapping: "m2"}, "m2 is missing")}},
		refused("i", "no-key", "key", "it has no key"), refused("j", "no-key", "T", "it has no key"),
	}) {
		actual += fmt.Sprint(blocker.Jobs)
	}
	if expected := "[e f][i j][a][b][c][d][g][h]"; actual != expected {
		t.Errorf("the blockers hold %s, expected %s", actual, expected)
	}
}

func TestWorkflowCannotRunWithErrorOrRefusedJob(t *testing.T) {
	good, bad, diagnostics := &model.Job{Mapping: "good"}, &model.Job{Mapping: "bad"}, diag.List{{Kind: diag.Unsupported}}
	flow := &model.Workflow{}
	a := Assess([]Job{{Path: "good", Definition: good}, {Path: "bad", Definition: bad, Reasons: diagnostics}}, []Workflow{
		{Definition: flow, Jobs: []*model.Job{good}}, {Definition: flow, Jobs: []*model.Job{good, bad}}, {Definition: flow, Reasons: diagnostics},
	}, nil)
	if actual := fmt.Sprint(a.Workflows[0].CanRun(), a.Workflows[1].CanRun(), a.Workflows[1].RefusedJobs, a.Workflows[2].CanRun()); actual != "true false [bad] false" {
		t.Errorf("the workflows are %s", actual)
	}
}

func TestAVariableThatTheWorkflowSetsIsNoParameter(t *testing.T) {
	job := &model.Job{Settings: model.Settings{Commands: []model.Command{{Text: "echo $$SET $$UNSET"}}}}
	flow := &model.Workflow{Tasks: []*model.Task{{Assignments: []model.Assignment{{Name: "$$set", Value: "1"}}}, {Job: job}}}
	a := Assess([]Job{{Path: "s", Definition: job}}, []Workflow{{Definition: flow, Jobs: []*model.Job{job}}}, nil)
	if actual := fmt.Sprint(a.Requirements.Parameters); actual != "[{$$UNSET [s] [s]}]" {
		t.Errorf("the parameters are %s", actual)
	}
}

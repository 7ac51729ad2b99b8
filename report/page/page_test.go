package page

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/dialects"
	"mapsql/internal/diag"
	"mapsql/internal/model"
	"mapsql/internal/params"
	"mapsql/report"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadSet(t *testing.T, path string) *model.Set {
	t.Helper()
	set, err := compiler.Load([]string{path})
	requireNoError(t, err)
	slices.SortFunc(set.Jobs, func(a, b *model.Job) int { return a.Location.Line - b.Location.Line })
	return set
}

// loadSetWithWorkflow returns a set whose workflow runs m_stage, and then a worklet of a command, m_mart and the refused m_broken.
func loadSetWithWorkflow(t *testing.T) *model.Set {
	set := loadSet(t, "testdata/estate.yaml")
	session := func(i int) *model.Task {
		return &model.Task{Name: "s_" + set.Jobs[i].Mapping, Type: model.SessionTask, Job: set.Jobs[i]}
	}
	chain := func(name string, tasks ...*model.Task) *model.Workflow {
		w := &model.Workflow{Name: name, Tasks: append([]*model.Task{{Name: "Start", Type: model.StartTask}}, tasks...)}
		for i, task := range tasks {
			w.Links = append(w.Links, model.TaskLink{From: w.Tasks[i], To: task})
		}
		return w
	}
	command := &model.Task{Name: "cmd", Type: model.CommandTask, Commands: []model.Command{{Name: "archive", Text: "sqlplus loader/hunter4@shop"}}}
	nightly := chain("wf_nightly", session(0), &model.Task{Name: "later", Type: model.WorkletTask, Worklet: chain("wl_marts", command, session(1), session(2))})
	nightly.Links[1].Condition = "$s_m_stage.Status = SUCCEEDED"
	set.Workflows = append(set.Workflows, nightly)
	return set
}

func compileJobs(t *testing.T, set *model.Set) (jobs []report.Job, scripts []compiler.Scripts) {
	t.Helper()
	dialect, err := dialects.Lookup("postgres")
	requireNoError(t, err)
	for _, job := range set.Jobs {
		compiled, err := compiler.CompileScripts(job, compiler.Options{Dialect: dialect, Params: new(params.Overrides).WithPlaceholders()}, compiler.Compile)
		assessed := report.Job{Path: job.Path(), Definition: job, Reasons: diag.FromError(err, job.Location)}
		if err == nil {
			assessed.Preconditions = compiled.Primary().ListPreconditions()
			assessed.Reasons, assessed.FallbackAssumptions = compiled.SplitAssumptions()
		}
		jobs, scripts = append(jobs, assessed), append(scripts, compiled)
	}
	return jobs, scripts
}

func renderPage(t *testing.T, jobs []report.Job, scripts []compiler.Scripts, definitions ...*model.Workflow) string {
	t.Helper()
	var workflows []report.Workflow
	for _, workflow := range definitions {
		workflows = append(workflows, report.Workflow{Definition: workflow})
	}
	var page strings.Builder
	requireNoError(t, Write(t.Context(), &page, Input{
		Assessment: report.Assess(jobs, workflows, nil), Scripts: scripts, Dialect: "postgres",
	}))
	return page.String()
}

func renderSet(t *testing.T, set *model.Set) string {
	t.Helper()
	jobs, scripts := compileJobs(t, set)
	return renderPage(t, jobs, scripts, set.Workflows...)
}

// decompressPage returns the page followed by the contents of its compressed lines.
func decompressPage(t *testing.T, page string) string {
	all := bytes.NewBufferString(page)
	for _, block := range regexp.MustCompile(`type="text/plain">([^<]*)`).FindAllStringSubmatch(page, -1) {
		for _, line := range strings.Fields(block[1]) {
			inflater, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(line)))
			requireNoError(t, err)
			_, err = io.Copy(all, inflater)
			requireNoError(t, err)
		}
	}
	return all.String()
}

func TestOutputIsDeterministic(t *testing.T) {
	t.Parallel()
	first := renderSet(t, loadSetWithWorkflow(t))
	for range 5 {
		if renderSet(t, loadSetWithWorkflow(t)) != first {
			t.Fatal("two pages of the same input differ")
		}
	}
}

func TestNoPasswordAppears(t *testing.T) {
	t.Parallel()
	all := decompressPage(t, renderSet(t, loadSet(t, "testdata/secrets.yaml"))) + decompressPage(t, renderSet(t, loadSetWithWorkflow(t)))
	if found := regexp.MustCompile(`.{0,60}(hunter\d|_longer)`).FindAllString(all, -1); found != nil {
		t.Errorf("the page contains %q", found)
	}
	for _, kept := range []string{"key ", "DSN=shop;PWD=***;", "IDENTIFIED BY ***", `"archive"`} {
		if !strings.Contains(all, kept) {
			t.Errorf("the page lacks %q", kept)
		}
	}
}

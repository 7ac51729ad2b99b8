package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mapsql/golden"
	"mapsql/internal/diag"
	"mapsql/internal/model"
	"mapsql/internal/value"
)

// parseJobs parses a list of folder/workflow/session/mapping.
func parseJobs(list string) (all []*model.Job) {
	for text := range strings.FieldsSeq(list) {
		parts := strings.Split(text, "/")
		all = append(all, &model.Job{Folder: parts[0], Workflow: parts[1], Session: parts[2], Mapping: parts[3]})
	}
	return all
}

func TestJobsArePairedAcrossRenamings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, current, expected string }{
		{"F/w/s/m F/w/t/m", "F/w/t/m F/w/u/n", "F/w/t>F/w/t >F/w/u F/w/s>"},
		{"F/a/s/m F/b/s/m", "G/b/s/m G/a/s/m", "F/b/s>G/b/s F/a/s>G/a/s"},
		{"F/a/s/m G/a/s/m", "G/b/s/m F/b/s/m", "G/a/s>G/b/s F/a/s>F/b/s"},
		{"F/w/s/m", "F/w/t/m", "F/w/s>F/w/t"},
		{"F/w/s/m", "F/w/t/m F/w/u/m", ">F/w/t >F/w/u F/w/s>"},
	} {
		path := func(job *model.Job) string {
			if job == nil {
				return ""
			}
			return job.Path()
		}
		var actual []string
		for _, p := range PairJobs(parseJobs(c.old), parseJobs(c.current)) {
			actual = append(actual, path(p.Old)+">"+path(p.New))
		}
		if strings.Join(actual, " ") != c.expected {
			t.Errorf("%s and %s: got %s, want %s", c.old, c.current, actual, c.expected)
		}
	}
}

func newTestDefinitions() (*model.Job, *model.Workflow) {
	exp, join := &model.Node{Name: "EXP", Spec: &model.Expression{}}, &model.Node{Name: "JNR", Spec: &model.Joiner{}}
	exp.Ports = []*model.Port{{Node: exp, Name: "A", Expression: "1"}, {Node: exp, Name: "B", Type: value.StringType(5)}}
	join.Ports = []*model.Port{{Node: join, Name: "X", From: exp.Ports[0]}}
	job := &model.Job{Mapping: "m", Nodes: []*model.Node{exp, join}, Variables: []*model.Variable{{Name: "$$Password", Initial: "one"}}}
	load, tell := &model.Task{Name: "load", Job: job}, &model.Task{Name: "tell", Commands: []model.Command{{Name: "c", Text: "login -p one"}}}
	return job, &model.Workflow{Name: "w", Tasks: []*model.Task{load, tell}, Links: []model.TaskLink{{From: load, To: tell}}}
}

func TestChangesToDefinitions(t *testing.T) {
	t.Parallel()
	type (
		job  = *model.Job
		flow = *model.Workflow
	)
	for expected, change := range map[string]func(job, flow){
		"": func(j job, _ flow) {
			j.Location.Line, j.Repository, j.Nodes[0].Ports[0].Line = 9, "other", 9
			slices.Reverse(j.Nodes)
		},
		"Expression EXP, port A: expression: 1 -> 2":           func(j job, _ flow) { j.Nodes[0].Ports[0].Expression = "2" },
		`Expression EXP, port A: expression: "1" -> "1 "`:      func(j job, _ flow) { j.Nodes[0].Ports[0].Expression = "1 " },
		"Expression EXP, port B: type: string(5) -> string(9)": func(j job, _ flow) { j.Nodes[0].Ports[1].Type = value.StringType(9) },
		"Expression EXP: order of ports: A, B -> B, A":         func(j job, _ flow) { slices.Reverse(j.Nodes[0].Ports) },
		"Joiner JNR, port X: link: EXP.A -> EXP.B":             func(j job, _ flow) { j.Nodes[1].Ports[0].From = j.Nodes[0].Ports[1] },
		"Joiner JNR: type: normal -> full outer":               func(j job, _ flow) { j.Nodes[1].Spec = &model.Joiner{Type: model.FullOuterJoin} },
		"Joiner JNR: removed":                                  func(j job, _ flow) { j.Nodes = j.Nodes[:1] },
		"high precision: false -> true":                        func(j job, _ flow) { j.Settings.HighPrecision = true },
		"variable $$Password: initial changed":                 func(j job, _ flow) { j.Variables[0].Initial = "two" },
		"link load to tell: condition: (none) -> 1 = 0":        func(_ job, w flow) { w.Links[0].Condition = "1 = 0" },
		"link load to tell: removed":                           func(_ job, w flow) { w.Links = nil },
		"task tell, command c: text changed":                   func(_ job, w flow) { w.Tasks[1].Commands[0].Text = "login -p two" },
	} {
		oldJob, oldFlow := newTestDefinitions()
		newJob, newFlow := newTestDefinitions()
		change(newJob, newFlow)
		var actual []string
		for _, d := range Compare([]Pair[model.Job]{{oldJob, newJob}}, []Pair[model.Workflow]{{oldFlow, newFlow}}, nil) {
			for _, c := range d.Changes {
				actual = append(actual, c.String())
			}
		}
		if strings.Join(actual, "\n") != expected {
			t.Errorf("got %q, want %q", actual, expected)
		}
	}
}

func TestRefusalsDecideTheStatus(t *testing.T) {
	t.Parallel()
	refused := func(code string) Compiled { return Compiled{Refusal: diag.List{{Code: code, Message: "no"}}} }
	for expected, sides := range map[string][2]Compiled{
		"": {refused("a"), refused("a")}, "changed": {refused("a"), refused("b")},
		"newly refused": {{}, refused("a")}, "newly compiling": {refused("a"), {}},
	} {
		old, current, actual := &model.Job{}, &model.Job{}, ""
		for _, d := range Compare([]Pair[model.Job]{{old, current}}, nil, map[*model.Job]Compiled{old: sides[0], current: sides[1]}) {
			actual += string(d.Status)
		}
		if actual != expected {
			t.Errorf("got %q, want %q", actual, expected)
		}
	}
}

func TestALongValueIsShownWhereItDiffers(t *testing.T) {
	t.Parallel()
	lead := strings.Repeat("é + ", 50)
	before, after := extractExcerpts(lead+"1", lead+"2")
	if expected := "..." + strings.Repeat("é + ", 5); before != expected+"1" || after != expected+"2" {
		t.Errorf("got %q and %q", before, after)
	}
}

func TestFallbackScriptIsComparedIfPrimaryScriptIsUnchanged(t *testing.T) {
	old, current := &model.Job{Mapping: "m"}, &model.Job{Mapping: "m"}
	newCompiled := func(title, primary, fallback string) Compiled {
		newFile := func(sql string) golden.File {
			return golden.File{Title: title, SQL: "-- helper\n" + title + "\n" + sql + "\n"}
		}
		return Compiled{Script: newFile(primary), Fallback: new(newFile(fallback))}
	}
	for expected, changed := range map[string]Compiled{
		"":                 newCompiled("-- new title", "p1", "f1"),
		"false -p1\n+p2\n": newCompiled("-- new title", "p2", "f2"),
		"true -f1\n+f2\n":  newCompiled("-- new title", "p1", "f2"),
	} {
		actual := ""
		for _, d := range Compare([]Pair[model.Job]{{old, current}}, nil, map[*model.Job]Compiled{old: newCompiled("-- old title", "p1", "f1"), current: changed}) {
			_, changedLines, _ := strings.Cut(d.Diff, "new title\n")
			actual = fmt.Sprintf("%t %s", d.InFallback, changedLines)
		}
		if actual != expected {
			t.Errorf("the difference is %q, expected %q", actual, expected)
		}
	}
}

// Package diff compares two revisions of a repository: their definitions, and the SQL that these compile to.
package diff

import (
	"cmp"
	"fmt"
	"strings"

	"mapsql/golden"
	"mapsql/internal/diag"
	"mapsql/internal/model"
	"mapsql/internal/provenance"
)

// The statuses of a job or a workflow, in addition to golden.Changed.
const (
	Added          golden.Status = "added"
	Removed        golden.Status = "removed"
	Renamed        golden.Status = "renamed" // and nothing else
	NewlyRefused   golden.Status = "newly refused"
	NewlyCompiling golden.Status = "newly compiling"
)

// Difference describes how one job or workflow changed.
type Difference struct {
	Of      string        `json:"of"` // job or workflow
	Path    string        `json:"path"`
	Was     string        `json:"was,omitempty"` // the old path, if it differs
	Status  golden.Status `json:"status"`
	Changes []Change      `json:"changes,omitempty"`
	Refusal []string      `json:"refusal,omitempty"` // why the new job is refused or, if it newly compiles, why the old one was
	// Edit is the change to the SQL. Its Transformations begin with those whose definitions changed.
	golden.Edit
	// InFallback specifies that Edit is the change to the fallback script, because the primary script has none.
	InFallback bool `json:"in_fallback,omitempty"`
}

// Compiled is a job's SQL, or why it has none.
type Compiled struct {
	Script   golden.File
	Fallback *golden.File // nil if the job has no other script to compare
	Refusal  diag.List
}

// Compare lists the jobs, and then the workflows, that differ.
func Compare(jobs []Pair[model.Job], workflows []Pair[model.Workflow], compiled map[*model.Job]Compiled) []Difference {
	differences := []Difference{}
	for _, p := range jobs {
		d := comparePair("job", p, func(j *model.Job) (string, string) { return j.Path(), j.Location.File })
		if p.Old != nil && p.New != nil {
			d.addSQL(compiled[p.Old], compiled[p.New])
		} else if p.New != nil {
			d.Refusal = listRefusalReasons(compiled[p.New].Refusal)
		}
		if d.Status != "" {
			differences = append(differences, d)
		}
	}
	for _, p := range workflows {
		d := comparePair("workflow", p, func(w *model.Workflow) (string, string) { return w.Path(), w.Location.File })
		if d.Status != "" {
			differences = append(differences, d)
		}
	}
	return differences
}

// comparePair compares the definitions. The status is empty if they are equal.
func comparePair[T any](of string, p Pair[T], locate func(*T) (path, file string)) Difference {
	path, file := locate(cmp.Or(p.New, p.Old))
	d := Difference{Of: of, Path: path}
	switch {
	case p.Old == nil:
		d.Status = Added
	case p.New == nil:
		d.Status = Removed
	default:
		previous, oldFile := locate(p.Old)
		if previous != path {
			d.Was, d.Status = previous, Renamed
		}
		if d.Changes = listChanges(p.Old, p.New, oldFile, file); len(d.Changes) > 0 {
			d.Status = golden.Changed
		}
	}
	return d
}

func (d *Difference) addSQL(old, current Compiled) {
	before, after := listRefusalReasons(old.Refusal), listRefusalReasons(current.Refusal)
	switch {
	case before == nil && after == nil:
		if d.Edit = d.diffScripts(old.Script, current.Script); d.Diff == "" {
			d.Edit = d.diffScripts(*cmp.Or(old.Fallback, &old.Script), *cmp.Or(current.Fallback, &current.Script))
			d.InFallback = d.Diff != ""
		}
		if d.Diff != "" {
			d.Status = golden.Changed
		}
	case before == nil:
		d.Status, d.Refusal = NewlyRefused, after
	case after == nil:
		d.Status, d.Refusal = NewlyCompiling, before
	default:
		// Their messages may name files and paths.
		if previous, is := formatRefusalCodes(old.Refusal), formatRefusalCodes(current.Refusal); previous != is {
			d.Status, d.Changes = golden.Changed, append(d.Changes, Change{Status: golden.Changed, Property: "refused for", Before: previous, After: is})
		}
		d.Refusal = after
	}
	d.Transformations = d.listRedefined().With(d.Transformations...)
}

func (d *Difference) diffScripts(old, current golden.File) golden.Edit {
	// The title contains only the names, which are already compared.
	old.SQL = strings.Replace(old.SQL, old.Title+"\n", current.Title+"\n", 1)
	old.Name, current.Name = "old/"+cmp.Or(d.Was, d.Path), "new/"+d.Path
	return golden.Diff(old, current)
}

// listRedefined returns the transformations whose definitions changed.
func (d *Difference) listRedefined() (names provenance.Origin) {
	for _, change := range d.Changes {
		names = names.With(change.Transformation)
	}
	return names
}

func listRefusalReasons(refusal diag.List) (texts []string) {
	for _, reason := range refusal {
		texts = append(texts, strings.TrimPrefix(reason.Location.Transformation+": "+reason.Message, ": "))
	}
	return texts
}

func formatRefusalCodes(refusal diag.List) string {
	var texts []string
	for _, reason := range refusal {
		texts = append(texts, strings.TrimSuffix(reason.Code+" in "+reason.Location.Transformation, " in "))
	}
	return strings.Join(texts, ", ")
}

// Group returns a group that contains only d.
func (d *Difference) Group() golden.Group {
	g := golden.Group{Status: d.Status, Of: d.Of, Names: []string{d.Path}}
	switch {
	case d.Status == NewlyRefused:
		g.Change, _, _ = strings.Cut(d.Refusal[0], "\n")
	case d.Status == Renamed:
		g.Change = formatRename(d.Was, d.Path)
	case d.Status != golden.Changed:
	case len(d.Changes) == 0:
		g.Key, g.Change = d.Summarize()
		g.Transformations = d.Transformations
	default:
		g.Key, g.Change, g.Transformations = fmt.Sprintf("%#v", d.Changes), d.Changes[0].String(), d.listRedefined()
		if len(d.Changes) > 1 {
			g.Change += fmt.Sprintf(" (and %d more)", len(d.Changes)-1)
		}
		if d.Of == "job" && d.Diff == "" && d.Refusal == nil {
			g.Change += "; the SQL is the same"
		}
	}
	return g
}

// formatRename formats two paths without their common suffix, so that all jobs in one renamed folder have the same description.
func formatRename(old, current string) string {
	a, b := strings.Split(old, "/"), strings.Split(current, "/")
	for min(len(a), len(b)) > 1 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return strings.Join(a, "/") + " -> " + strings.Join(b, "/")
}

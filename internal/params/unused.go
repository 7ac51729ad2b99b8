package params

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"mapsql/internal/diag"
	"mapsql/internal/model"
)

// nameIndex contains the parameter names that an input declares or references.
type nameIndex struct {
	declared  map[string]string // the original spelling, by lower-case name
	mentioned map[string]string
	mapplets  map[string]bool
	visited   map[visitedPointer]bool
}

type visitedPointer struct {
	address     uintptr
	pointerType reflect.Type
}

// FindUnused returns those of names that nothing in sets uses, and with them the parameter names that are in use.
// A name is written as in --param.
func (g *Overrides) FindUnused(names []string, sets ...*model.Set) (unused, used []string) {
	index := &nameIndex{map[string]string{}, map[string]string{}, map[string]bool{}, map[visitedPointer]bool{}}
	var jobs []*model.Job
	for _, set := range sets {
		jobs = append(jobs, set.Jobs...)
	}
	for _, job := range jobs {
		for _, variable := range job.Variables {
			index.declare(variable)
		}
	}
	if !slices.ContainsFunc(names, func(name string) bool { return !index.contains(name) }) {
		return nil, nil // the common case needs no traversal
	}
	index.visit(reflect.ValueOf(sets))
	for _, job := range append(jobs, &model.Job{}) { // a value may refer to another parameter
		if values, err := g.ResolveFor(job); err == nil {
			index.visit(reflect.ValueOf(values.layers))
		}
	}
	maps.Copy(index.mentioned, index.declared)
	return slices.DeleteFunc(slices.Clone(names), index.contains), slices.Sorted(maps.Values(index.mentioned))
}

// SetsName reports whether a --param, or any section of a --param-file, sets name.
func (g *Overrides) SetsName(name string) bool {
	_, isAssigned := g.assigned[strings.ToLower(name)]
	return isAssigned || slices.ContainsFunc(g.files, func(f parameterFile) bool { return len(f.findHeadings([]string{name})) > 0 })
}

func (x *nameIndex) declare(variable *model.Variable) {
	x.declared[strings.ToLower(variable.Name)], x.mapplets[strings.ToLower(variable.Mapplet)] = variable.Name, true
}

// visit scans every string of the model, so that a new property that accepts parameters needs no change here.
func (x *nameIndex) visit(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if text := v.String(); strings.Contains(text, "$") {
			for _, word := range reference().FindAllString(text, -1) {
				x.mentioned[strings.ToLower(word)] = word
			}
		}
	case reflect.Pointer:
		if key := (visitedPointer{v.Pointer(), v.Type()}); !v.IsNil() && !x.visited[key] {
			x.visited[key] = true
			x.visit(v.Elem())
		}
	case reflect.Interface:
		x.visit(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			x.visit(v.Index(i))
		}
	case reflect.Map:
		for _, element := range v.Seq2() {
			x.visit(element)
		}
	case reflect.Struct:
		x.visitStruct(v)
	default:
	}
}

func (x *nameIndex) visitStruct(v reflect.Value) {
	switch t := v.Type(); {
	case !strings.HasPrefix(t.PkgPath(), "mapsql/"), t == reflect.TypeFor[model.Description](), t == reflect.TypeFor[diag.Location]():
		return
	case t == reflect.TypeFor[model.Variable]():
		x.declare(&model.Variable{Name: v.FieldByName("Name").String(), Mapplet: v.FieldByName("Mapplet").String()})
	case t == reflect.TypeFor[model.Node]():
		x.mapplets[strings.ToLower(v.FieldByName("Mapplet").String())] = true
	}
	for i := range v.NumField() {
		x.visit(v.Field(i))
	}
}

func (x *nameIndex) contains(flagName string) bool {
	return slices.ContainsFunc(expandFlagName(flagName), func(name string) bool {
		if mapplet, unqualified, isQualified := strings.CutLast(name, "."); isQualified && x.mapplets[mapplet] {
			name = unqualified
		}
		if x.declared[name] != "" || x.mentioned[name] != "" {
			return true
		}
		for word := range x.mentioned { // as $$STAGE in $$STAGE_ORDERS
			if x.declared[word] == "" && strings.HasPrefix(word, name+"_") {
				return true
			}
		}
		return false
	})
}

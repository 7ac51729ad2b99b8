package verify

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/internal/model"
	"mapsql/internal/script"
)

const preconditionSources = `mapsql: 1
sources:
  ORDERS: {columns: {ID: integer, STORE: integer, REGION: string(9), QTY: integer}, key: [ID]}
`

// preconditionSteps are mappings whose primary script asserts one kind of precondition each.
var preconditionSteps = map[string]string{
	"lookup key": `
  - {lookup: LKP, table: STORES, condition: STORE_ID = STORE, on_multiple: first, columns: {STORE_ID: integer, CITY: string(9)}}`,
	"lookup range": `
  - lookup: LKP
    table: BANDS
    condition: LOW <= QTY AND HIGH > QTY
    on_multiple: first
    columns: {LOW: integer, HIGH: integer, BAND: string(9)}`,
	"declared key": `
  - {aggregator: AGG, group_by: ID, keep: [ID, STORE], ports: {TOTAL: SUM(QTY)}}`,
	"constant port": `
  - {aggregator: AGG, group_by: STORE, keep: [STORE, REGION], ports: {TOTAL: SUM(QTY)}}`,
}

// compileWithEditedPrimary returns a compiler that applies edit to the steps of each primary script.
func compileWithEditedPrimary(edit func([]script.Step) []script.Step) func(*model.Job, compiler.Options) (*script.Script, error) {
	return func(job *model.Job, options compiler.Options) (*script.Script, error) {
		s, err := compiler.Compile(job, options)
		if err == nil && s.Primary && options.Catalog != nil {
			s.Steps = edit(s.Steps)
		}
		return s, err
	}
}

func TestGeneratedDataViolatesEachPrecondition(t *testing.T) {
	db := openMemoryDatabase(t)
	removeAssertions := compileWithEditedPrimary(func(steps []script.Step) []script.Step {
		return slices.DeleteFunc(steps, func(step script.Step) bool {
			_, isAssertion := step.Action.(*script.Assert)
			return isAssertion
		})
	})
	for name, steps := range preconditionSteps {
		t.Run(name, func(t *testing.T) {
			job := parseJob(t, preconditionSources+"steps:"+steps+"\ntargets: [T]")
			report := db.CheckJob(t.Context(), job, Options{Generate: true, Seed: 1})
			isUnviolated := func(p PreconditionCoverage) bool { return !p.Violated }
			if report.Result != Match || report.PrimaryFailure != nil || len(report.Preconditions) == 0 || slices.ContainsFunc(report.Preconditions, isUnviolated) {
				t.Errorf("expected a match of both scripts with each precondition violated, got %+v and %s", report.Preconditions, report)
			}
			report = db.CheckJob(t.Context(), job, Options{Generate: true, Seed: 1, Compile: removeAssertions})
			if report.Result != Mismatch || !report.Script.Primary {
				t.Errorf("expected a mismatch of the primary script without its assertions, got %s", report)
			}
		})
	}
}

const divisionMapping = `mapsql: 1
sources: {S: {file: s.csv, columns: {A: integer, B: integer}}}
steps: [{expression: E, ports: {Q: A / B}}]
targets: [T]`

// The first generated data set divides by zero, so only a later one can show that the primary script is wrong.
func TestPrimaryScriptIsComparedDespiteRowErrors(t *testing.T) {
	db, job := openMemoryDatabase(t), parseJob(t, divisionMapping)
	if report := db.CheckJob(t.Context(), job, Options{Generate: true, Seed: 1}); report.Result != Match || report.Rejects == 0 || report.PrimaryFailure != nil {
		t.Fatalf("expected a match of both scripts with rejected rows, got %s", report)
	}
	insertTwice := compileWithEditedPrimary(func(steps []script.Step) []script.Step {
		i := slices.IndexFunc(steps, func(step script.Step) bool { return strings.HasPrefix(step.SQL, "INSERT") })
		return slices.Insert(steps, i, steps[i])
	})
	if report := db.CheckJob(t.Context(), job, Options{Generate: true, Seed: 1, Compile: insertTwice}); report.Result != Mismatch || !report.Script.Primary {
		t.Errorf("expected a mismatch of the primary script, got %s", report)
	}
}

func TestReportNamesFailureOfPrimaryScript(t *testing.T) {
	for input, isExpected := range map[string]bool{"4,2\n": false, "4,2\n1,0\n": true} {
		directory := t.TempDir()
		if err := os.WriteFile(filepath.Join(directory, "s.csv"), []byte(input), 0o600); err != nil {
			t.Fatal(err)
		}
		report := openMemoryDatabase(t).CheckJob(t.Context(), parseJob(t, divisionMapping), Options{SourceDir: directory, CreateTables: true})
		if report.Result != Match || strings.Contains(report.String(), "Only the fallback script was compared") != isExpected {
			t.Errorf("%q: expected a match whose primary script fails: %t, got %s", input, isExpected, report)
		}
	}
}

func TestPrimaryScriptPartitionsByKeyThatMayFail(t *testing.T) {
	job := parseJob(t, `mapsql: 1
sources: {S: {columns: {K: integer, N: integer}}}
steps:
  - lookup: LKP
    inputs: {K: {default: "ERROR('no key')"}}
    table: DIM
    condition: DIM_K = K
    dynamic: true
    columns: {DIM_K: {type: integer, associated: K}}
targets: [T]`)
	if report := openMemoryDatabase(t).CheckJob(t.Context(), job, Options{Generate: true, Seed: 1}); report.Result != Match || report.PrimaryFailure != nil {
		t.Errorf("expected a match of both scripts, got %s", report)
	}
}

package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mapsql/compiler"
	"mapsql/dialects"
	"mapsql/internal/catalog"
	"mapsql/internal/diag"
	"mapsql/internal/lazyregexp"
	"mapsql/internal/lists"
	"mapsql/internal/model"
)

// Finding is the result of the check for one job or workflow. It names what differs and never quotes it, because
// commands and SQL may contain passwords.
type Finding struct {
	Path       string `json:"path"`
	Refused    bool   `json:"refused"`              // in every dialect, as the original is
	Difference string `json:"difference,omitempty"` // empty if it reads back the same
}

// Check compares the original jobs and workflows with those in read, which was loaded from r.Files.
func (r *Result) Check(ctx context.Context, read *model.Set) (jobs, workflows []Finding, err error) {
	const missing = "it is missing"
	readJobs, readWorkflows := map[string]*model.Job{}, map[string]*model.Workflow{}
	for _, job := range read.Jobs {
		readJobs[job.Path()] = job
	}
	for _, workflow := range read.Workflows {
		readWorkflows[workflow.Path()] = workflow
	}
	jobs, workflows = make([]Finding, len(r.jobs)), []Finding{}
	err = forEachInParallel(ctx, r.jobs, func(i int, imported *importedJob) {
		jobs[i] = Finding{imported.job.Path(), imported.original.refusal != nil, missing}
		if job := readJobs[imported.job.Path()]; job != nil {
			jobs[i].Difference = imported.original.findDifference(takeSnapshot(job))
		}
	})
	for _, imported := range r.jobs {
		delete(readJobs, imported.job.Path())
	}
	for _, path := range slices.Sorted(maps.Keys(readJobs)) {
		jobs = append(jobs, Finding{Path: path, Difference: "the original has no such job"})
	}
	for _, workflow := range r.workflows {
		finding := Finding{Path: workflow.Path(), Difference: missing}
		if err := r.workflowErrors[workflow]; err != nil {
			finding.Difference = "only its jobs are written: " + diag.FromError(err, workflow.Location)[0].Message
		} else if other := readWorkflows[workflow.Path()]; other != nil {
			finding.Difference = findWorkflowDifference(workflow, other)
		}
		workflows = append(workflows, finding)
	}
	return jobs, workflows, err
}

// snapshot is a job with the results of compiling it for every dialect.
type snapshot struct {
	job      *model.Job
	compiled aspects
	refusal  diag.List                 // nil if the job compiles for some dialect
	tables   map[string]*catalog.Table // the definitions outside the job that it references, by lower-case name
}

var sqlWord = lazyregexp.New(`[\pL\pN_$#]+`)

func takeSnapshot(job *model.Job) *snapshot {
	s, observed := &snapshot{job: job, tables: map[string]*catalog.Table{}}, *job
	observed.Definitions = s.findAndRecordTables
	if s.compileAllDialects(&observed); s.refusal == nil {
		return s
	}
	// The compiler may not have read the SQL of a refused job, but will once the cause is fixed.
	for _, node := range job.Nodes {
		for _, sql := range node.SQL() {
			for _, word := range sqlWord().FindAllString(*sql, -1) {
				if !slices.ContainsFunc(job.Nodes, func(n *model.Node) bool { return n.Table() != nil && strings.EqualFold(n.Table().Name.Table, word) }) {
					s.findAndRecordTables(word)
				}
			}
		}
	}
	return s
}

// findAndRecordTables calls the job's Definitions, and records the table with the most columns.
func (s *snapshot) findAndRecordTables(name string) []*catalog.Table {
	if s.job.Definitions == nil {
		return nil
	}
	tables, key := s.job.Definitions(name), strings.ToLower(name)
	for _, table := range tables {
		if known := s.tables[key]; known == nil || len(table.Columns) > len(known.Columns) {
			s.tables[key] = table
		}
	}
	return tables
}

// compileAllDialects sets s.compiled and s.refusal. It retains only digests, because a set may have thousands of jobs.
func (s *snapshot) compileAllDialects(job *model.Job) {
	addDigest := func(label, text string) { s.compiled.add(label, fmt.Sprintf("%x", sha256.Sum256([]byte(text)))) }
	compiles := false
	for i, dialect := range dialects.All() {
		scripts, err := compileForComparison(job, compiler.Options{Dialect: dialect}, i == 0)
		if err != nil {
			problems := diag.FromError(err, job.Location)
			causes := lists.Map(problems, func(d *diag.Diagnostic) string { return d.Code + " " + d.Location.Transformation })
			slices.Sort(causes)
			if addDigest("its refusal for "+dialect.Name, strings.Join(slices.Compact(causes), "\n")); s.refusal == nil {
				s.refusal = problems
			}
			continue
		}
		compiles = true
		compiled := scripts.Primary()
		addDigest("its SQL for "+dialect.Name, fmt.Sprint(scripts))
		addDigest("its saved state for "+dialect.Name, fmt.Sprint(compiled.State))
		s.compiled.add("its targets and connections for "+dialect.Name, compiled.Targets, compiled.Connections)
	}
	if compiles {
		s.refusal = nil
	}
}

// compileForComparison returns the job's fallback script and, with includePrimary, its primary script too. What only the primary script
// reads from a definition, such as a declared key, shows in any one dialect, and compiling it for all would nearly double the time.
func compileForComparison(job *model.Job, options compiler.Options, includePrimary bool) (compiler.Scripts, error) {
	if includePrimary {
		return compiler.CompileScripts(job, options, compiler.Compile)
	}
	fallback, err := compiler.Compile(job, options)
	return compiler.Scripts{fallback}, err
}

// findDifference describes the first aspect of s that read does not preserve, or returns "".
func (s *snapshot) findDifference(read *snapshot) string {
	var label string
	if isHeaderOnly := len(read.job.Nodes) == 0 && read.refusal != nil; !isHeaderOnly {
		label = listJobAspects(s.job).findMissing(listJobAspects(read.job), normalizeJobValue)
	}
	if label = cmp.Or(label, s.compiled.findMissing(read.compiled, normalizeJobValue)); label == "" {
		return ""
	}
	return "it differs in " + label
}

// findWorkflowDifference describes the first aspect that would make two workflows run differently, or returns "".
func findWorkflowDifference(original, read *model.Workflow) string {
	expected, actual := listWorkflowAspects(original), listWorkflowAspects(read)
	if label := expected.findMissing(actual, nil); label != "" {
		return "it has lost " + label
	}
	if label := actual.findMissing(expected, nil); label != "" {
		return "it has gained " + label
	}
	return ""
}

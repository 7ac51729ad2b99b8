//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// smallJobCopies is how often the workflow repeats the five mappings of small-jobs, each time on tables of their own.
const smallJobCopies = 10

// repeatWithSuffixes returns smallJobCopies copies of template, in which a number replaces the suffix _NN.
func repeatWithSuffixes(template string) string {
	var all strings.Builder
	for i := range smallJobCopies {
		all.WriteString(strings.ReplaceAll(template, "_NN", fmt.Sprintf("_%02d", i)) + "\n")
	}
	return all.String()
}

var mappingPattern = regexp.MustCompile(`(?m)^mapping: (\w+)`)

// writeSmallJobsWorkflow writes a workflow that runs all copies of the mappings in templatePath one after another, and returns its path.
func (b *bench) writeSmallJobsWorkflow(templatePath string) (path string, sessionCount int, err error) {
	template, err := inputs.ReadFile(templatePath)
	if err != nil {
		return "", 0, err
	}
	definition := repeatWithSuffixes(string(template) + "---")
	mappings := mappingPattern.FindAllStringSubmatch(definition, -1)
	definition += "mapsql: 1\nworkflow: wf_small_jobs\ntasks:\n"
	for _, mapping := range mappings {
		definition += fmt.Sprintf("  - {session: s_%s, mapping: %[1]s}\n", mapping[1])
	}
	path = filepath.Join(b.dir, "wf_small_jobs.yaml")
	return path, len(mappings), os.WriteFile(path, []byte(definition), 0o600)
}

// benchmarkSmallJobs times a workflow against the same transactions in one client process.
func (b *bench) benchmarkSmallJobs() (err error) {
	b.setRounds(small.rounds)
	rows := cmp.Or(b.rows, small.rows)
	fmt.Printf("\n"+workloadFormat, fmt.Sprintf("small-jobs, each job at %d rows", rows), "baseline", "mapsql", "floor", "speed-up", "SQL alone")
	for _, p := range b.engines {
		server, stop, failure := b.getServer(p)
		if failure == nil {
			failure = server.runInNewDatabase(func(d database) error { return d.timeSmallJobs(rows) })
			stop()
		}
		err = errors.Join(err, reportError(p.name, failure))
	}
	return err
}

func (d database) timeSmallJobs(rows int) error {
	w, err := d.readWorkload("small-jobs", rows)
	if err != nil {
		return err
	}
	path, sessionCount, err := d.writeSmallJobsWorkflow(w.definition)
	if err != nil {
		return err
	}
	if _, err := d.newSQLRun(repeatWithSuffixes(w.setup + w.data + repeatForTables([]string{"FEED_NN", "STORES_NN"}, d.analyze)))(); err != nil {
		return err
	}
	targets := strings.Fields(repeatWithSuffixes(strings.Join(w.targets, " ")))
	result, err := d.compareLoads(path, targets, repeatWithSuffixes(w.reset), d.newSQLRun(repeatWithSuffixes(w.baseline)))
	if err != nil {
		return err
	}
	formatPerJob := func(total time.Duration) string {
		return fmt.Sprintf("%.1f ms", total.Seconds()*1000/float64(sessionCount))
	}
	speedUps{total: 1 / result.ratio()}.printRow(fmt.Sprintf("%s, %d sessions", d.name, sessionCount), formatPerJob(result.theirs.wall), formatPerJob(result.own.wall), "-")
	return nil
}

package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mapsql/runner"
)

func (a *app) printJobSummary(result *runner.DebugResult) {
	if a.stdout.written {
		fmt.Fprintln(a.stdout)
	}
	if result.SQL != "" {
		fmt.Fprintln(a.stdout, result.SQL)
	}
	for _, sample := range result.Samples {
		a.printSample(sample)
	}
	fmt.Fprintf(a.stdout, "%s committed in %s\n", result.Job, formatDuration(result.Seconds))
	rows := [][]string{{"Target", "Written to", "Inserted", "Updated", "Deleted", "Unmatched", "Rejected", "Time"}}
	var rejects []*runner.RejectResult
	for _, t := range result.Targets {
		row := []string{t.Instance, cmp.Or(t.Table, t.File)}
		for _, n := range []int64{t.Inserted, t.Updated, t.Deleted, t.Unmatched, t.Rejected} {
			row = append(row, strconv.FormatInt(n, 10))
		}
		if rows = append(rows, append(row, formatDuration(t.Seconds))); t.Rejected > 0 {
			rejects = append(rejects, &runner.RejectResult{Instance: t.Instance, Rejected: t.Rejected, RejectFile: t.RejectFile})
		}
	}
	a.printTable(rows, func(column int) bool { return column >= 2 })
	a.printDatabases(result.Targets)
	for _, r := range slices.Concat(result.Rejects, rejects) {
		fmt.Fprintf(a.stdout, "  %s rejected %s: see %s\n", r.Instance, formatCount(r.Rejected, "row"), r.RejectFile)
	}
	if reason := findFallbackReason(result.Result); reason != "" {
		fmt.Fprintln(a.stdout, "  The fallback script ran, because", formatSingleLine(reason))
	}
	if len(result.UnsetParameters) > 0 {
		fmt.Fprintf(a.stdout, "  No value was given for %s, so the initial or default value was used\n", strings.Join(result.UnsetParameters, ", "))
	}
	for _, assumption := range result.Assumptions {
		fmt.Fprintf(a.stdout, "  Assumes: %s (%s)\n", assumption.Message, assumption.Location)
	}
}

// findFallbackReason returns why the fallback script ran, or "" if it did not.
func findFallbackReason(result *runner.Result) string {
	for _, attempt := range slices.Backward(result.RolledBack) {
		switch {
		case !result.UsedFallback || !attempt.Primary:
		case attempt.Precondition != nil:
			return attempt.Reason
		default:
			firstLine, _, _ := strings.Cut(attempt.Reason, "\n")
			return "the primary script failed: " + firstLine
		}
	}
	return ""
}

// printDatabases prints one line for each database, with the targets in it.
func (a *app) printDatabases(targets []*runner.TargetResult) {
	instances := map[string][]string{}
	for _, target := range targets {
		if target.Database != "" {
			instances[target.Database] = append(instances[target.Database], target.Instance)
		}
	}
	for _, database := range slices.Sorted(maps.Keys(instances)) {
		fmt.Fprintf(a.stdout, "  Database of %s: %s\n", strings.Join(instances[database], ", "), database)
	}
}

func (a *app) printSample(sample *runner.Sample) {
	if sample.Error != "" {
		fmt.Fprintf(a.stderr, "mapsql: cannot show the rows of %s: %s\n", sample.Instance, sample.Error)
		return
	}
	more := ""
	if sample.More {
		more = "first "
	}
	fmt.Fprintf(a.stdout, "%s, %s%s:\n", sample.Instance, more, formatCount(len(sample.Rows), "row"))
	rows := [][]string{sample.Columns}
	for _, cells := range sample.Rows {
		row := make([]string, len(cells))
		for i, cell := range cells {
			if row[i] = "NULL"; cell != nil {
				row[i] = quoteIfUnsafe(*cell)
			}
		}
		rows = append(rows, row)
	}
	a.printTable(rows, func(column int) bool { return sample.Numeric[column] })
	fmt.Fprintln(a.stdout)
}

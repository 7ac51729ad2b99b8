package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mapsql/internal/lists"
	"mapsql/planner/plan"
	"mapsql/report"
	"mapsql/runner"
)

func (a *app) printExplanation(job explainedJob) {
	if a.stdout.written {
		fmt.Fprintln(a.stdout)
	}
	if job.Refused {
		fmt.Fprintf(a.stdout, "== %s (refused)\n", quoteIfUnsafe(job.Job))
	} else {
		fmt.Fprintf(a.stdout, "== %s (%s)\n", quoteIfUnsafe(job.Job), strings.ToLower(a.dialect))
		if job.Script != "" {
			fmt.Fprintln(a.stdout, "Script:", job.Script)
		}
		for _, assumption := range job.reasons {
			fmt.Fprintln(a.stdout, "Assumes:", formatSingleLine(assumption.Message))
		}
		for _, line := range formatPreconditions(job.Preconditions, job.fallbackAssumptions) {
			fmt.Fprintln(a.stdout, line)
		}
		a.printOperators("Plan before optimising", job.Before)
		fmt.Fprintln(a.stdout, "\nRules that fired")
		rules := lists.Map(job.Rules, func(rule report.Rule) []string { return []string{rule.Name, rule.Description} })
		if len(rules) == 0 {
			rules = [][]string{{"none"}}
		}
		a.printTable(rules, alignAllLeft)
		a.printOperators("Plan after optimising", job.After)
	}
	a.printLineage(job.Lineage)
	if job.Statements != nil {
		a.printEnginePlans(job.Statements)
	}
}

func (a *app) printOperators(title string, operators []plan.Operator) {
	fmt.Fprintln(a.stdout, "\n"+title)
	width, phase := len(strconv.Itoa(len(operators)))+1, 0
	formatID := func(id int) string { return "#" + strconv.Itoa(id) }
	for _, o := range operators {
		if o.Phase != phase && operators[len(operators)-1].Phase > 1 {
			phase = o.Phase
			fmt.Fprintf(a.stdout, "  Phase %d\n", phase)
		}
		line := strings.TrimSpace(o.Kind + " " + o.Object)
		if len(o.Inputs) > 0 {
			line += " <- " + strings.Join(lists.Map(o.Inputs, formatID), ", ")
		}
		if o.Transformation != "" {
			line += "  [" + o.Transformation + "]"
		}
		fmt.Fprintf(a.stdout, "  %-*s %s\n", width, formatID(o.ID), quoteIfUnsafe(line))
		for _, detail := range o.Details {
			fmt.Fprintf(a.stdout, "  %*s   %s\n", width, "", quoteIfUnsafe(detail))
		}
	}
}

// printLineage prints one table for each target, followed by one line for its unlinked columns.
func (a *app) printLineage(columns []report.TargetColumn) {
	for len(columns) > 0 {
		target := columns[0].Target
		rows, unlinked := [][]string{{"Column", "From", "Computed in"}}, []string(nil)
		for ; len(columns) > 0 && columns[0].Target == target; columns = columns[1:] {
			if column := columns[0]; column.Linked {
				rows = append(rows, buildLineageRows(column)...)
			} else {
				unlinked = append(unlinked, column.Column)
			}
		}
		fmt.Fprintln(a.stdout, "\nLineage of", quoteIfUnsafe(target))
		if len(rows) > 1 {
			a.printTable(rows, alignAllLeft)
		}
		if unlinked != nil {
			fmt.Fprintln(a.stdout, "  Not linked:", quoteIfUnsafe(strings.Join(unlinked, ", ")))
		}
	}
}

// buildLineageRows returns one row for each source of column. It lists the transformations that compute the value, not those that pass
// it through.
func buildLineageRows(column report.TargetColumn) (rows [][]string) {
	var computing []string
	for _, port := range column.Through {
		if port.Computes && !slices.Contains(computing, port.Transformation) {
			computing = append(computing, port.Transformation)
		}
	}
	rows = [][]string{{quoteIfUnsafe(column.Column), "-", quoteIfUnsafe(strings.Join(computing, ", "))}}
	for i, source := range column.Sources {
		if i > 0 {
			rows = append(rows, make([]string, len(rows[0])))
		}
		rows[i][1] = quoteIfUnsafe(source.String())
	}
	return rows
}

func (a *app) printEnginePlans(plans []runner.EnginePlan) {
	fmt.Fprintln(a.stdout, "\nThe engine's plans")
	if slices.ContainsFunc(plans, func(plan runner.EnginePlan) bool { return plan.AfterStages }) {
		fmt.Fprintln(a.stdout, "  Nothing was loaded, so the estimates for temporary tables are for empty stages.")
	}
	for _, plan := range plans {
		title := plan.Title
		if plan.Database != "" {
			title += ", on " + string(plan.Database)
		}
		fmt.Fprintln(a.stdout, "\n  --", formatSingleLine(title))
		if plan.MissingReason != "" {
			fmt.Fprintln(a.stdout, "  No plan:", formatSingleLine(plan.MissingReason))
		}
		for line := range strings.Lines(plan.Plan) {
			fmt.Fprintln(a.stdout, " ", quoteIfUnsafe(strings.TrimRight(line, " \r\n")))
		}
	}
}

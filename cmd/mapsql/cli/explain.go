package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mapsql/compiler"
	"mapsql/internal/lists"
	"mapsql/internal/model"
	"mapsql/report"
	"mapsql/runner"
)

var explainFormats = []string{"text", "json", "mermaid"}

func (a *app) newExplainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "explain PATH...",
		Short: "Show each job's plan, the rules that fired, and column lineage",
		Long: `Show each job's plan before and after optimization, the rules that fired, and where each target column
comes from. No database is needed. With --db the plan is the one for its tables, and the engine's own plan
follows for each statement. Nothing is loaded or changed. The plans are those of the primary script,
unless --script selects the fallback script.

A job that is refused has only its lineage; the exit code is then 1.`,
		Example: `  mapsql explain export.xml --select s_load_orders
  mapsql explain export.xml --format mermaid > plan.mmd
  mapsql explain export.xml --db postgres://etl@localhost/sales`,
	}
	var format string
	command.Flags().StringVar(&format, "format", explainFormats[0], "print as `FORMAT`: "+strings.Join(explainFormats, ", "))
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(explainFormats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	a.addDialectFlag(command)
	a.addScriptFlag(command)
	a.addTuningFlags(command)
	command.Flags().StringVar(&a.db, "db", "", "plan for the tables at `URL`, and add the engine's own plans")
	a.addConnectionFlag(command, "with --db, ")
	command.Flags().BoolVar(&a.createTables, "create-tables", false, "with --db, plan for the missing target tables as run would create them")
	a.bindInputPaths(command, func() error {
		switch format = strings.ToLower(format); {
		case !slices.Contains(explainFormats, format):
			return newUsageError("--format must be one of %s, not %q", strings.Join(explainFormats, ", "), format)
		case a.json && format != "json" && command.Flags().Changed("format"):
			return newUsageError("--json and --format %s are mutually exclusive", format)
		}
		a.json = a.json || format == "json"
		return a.resolveDatabase(command)
	}, func(ctx context.Context, in input) error {
		reports, err := a.explainJobs(ctx, in)
		if err != nil {
			return err
		}
		return a.printExplanations(reports, format)
	})
	return command
}

type explainedJob struct {
	*jobReport
	*report.Explanation
	Statements []runner.EnginePlan `json:"statements,omitempty"`
}

func (a *app) explainJobs(ctx context.Context, in input) ([]*jobReport, error) {
	offline := a.buildCompilerOptions(in)
	online, err := a.buildRunnerOptions(runner.Options{Params: in.params})
	if err != nil && a.db != "" {
		return nil, err
	}
	explain := func(job *model.Job) (*runner.Explanation, error) {
		if a.db != "" {
			return runner.Explain(ctx, job, online, a.script.selectScript)
		}
		plans := compiler.Explanations{}
		scripts, err := compiler.CompileScripts(job, offline, plans.Compile)
		if err != nil {
			return nil, err
		}
		return &runner.Explanation{Scripts: scripts, Plans: plans[a.script.selectScript(scripts)]}, nil
	}
	return a.compileAndReport(ctx, in, func(r *jobReport) error {
		explained, err := explain(r.job)
		if err != nil {
			r.explanation = report.Explain(r.job, nil, in.params)
			return err
		}
		r.recordConditions(explained.Scripts)
		r.Script, r.statements = getScriptName(explained.Plans.Script), explained.EnginePlans
		r.explanation = report.Explain(r.job, explained.Plans, in.params)
		return nil
	})
}

func (a *app) printExplanations(reports []*jobReport, format string) error {
	jobs := lists.Map(reports, func(r *jobReport) explainedJob { return explainedJob{r, r.explanation, r.statements} })
	err := summarizeRefusals(reports)
	switch {
	case a.json:
		a.printJSON(struct {
			Dialect string         `json:"dialect"`
			Jobs    []explainedJob `json:"jobs"`
			errorField
		}{strings.ToLower(a.dialect), jobs, newErrorField(err)})
	case format == "mermaid":
		fmt.Fprint(a.stdout, report.FormatMermaid(lists.Map(jobs, func(job explainedJob) *report.Explanation { return job.Explanation })))
	default:
		for _, job := range jobs {
			a.printExplanation(job)
		}
	}
	return err
}

package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mapsql/runner"
)

func (a *app) newRunCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run a workflow or a job",
		Long: `Run the one workflow or job in the input, or those selected by --select.

Each job is one transaction: if it fails or is interrupted, its targets remain as they
were. Spark has no transactions, so there all results are staged before the first write.
Rows that PowerCenter would skip are counted, and kept under --reject-dir.

--db accepts postgres://user@host/database (also mysql:// and tidb://), sc://host:port for
Spark, sqlserver://user@host?database=name, the path of a DuckDB file, or :memory:.
Keep passwords off the command line with MAPSQL_DB.`,
		Example: `  mapsql run export.xml --source-dir in --target-dir out
  mapsql run exports/ --select wf_nightly --db postgres://etl@localhost/sales --param '$$REGION=EU'
  mapsql run mapping.yaml --db :memory: --setup tables.sql --create-tables --show-sql --show-rows 10`,
	}
	var opts runner.Options
	var debugOptions runner.DebugOptions
	f := command.Flags()
	f.StringVar(&a.db, "db", "", "the database's `URL` (default the embedded "+runner.DefaultDB+", created only if needed)")
	a.addConnectionFlag(command, "")
	addDirectoryFlag(command, &opts.SourceDir, "source-dir", "", "read source files from `DIR`, not from the export's directories")
	addDirectoryFlag(command, &opts.TargetDir, "target-dir", "", "write target files into `DIR`, not into the export's directories")
	addDirectoryFlag(command, &opts.RejectDir, "reject-dir", runner.DefaultRejectDir, "keep rejected rows under `DIR`")
	f.BoolVar(&a.createTables, "create-tables", false, "create the target tables that are missing")
	f.StringVar(&debugOptions.Setup, "setup", "", "first execute the SQL in `FILE` on the database, and commit it")
	f.BoolVar(&debugOptions.ShowSQL, "show-sql", false, "print the SQL that each job ran or, with --dry-run, its primary script")
	f.UintVar(&debugOptions.ShowRows, "show-rows", 0, "print the first `N` rows of each target after its load")
	addWorkflowFlags(command, &opts)
	a.addTuningFlags(command)
	dryRun := f.Bool("dry-run", false, "show what would happen, and change nothing")
	var progress progressFlags
	progress.addFlags(command)
	check := func() (err error) {
		if progress.timeout < 0 {
			return newUsageError("--timeout cannot be negative")
		}
		if opts.Parallel < 1 {
			return newUsageError("--parallel must be at least 1")
		}
		opts, err = a.buildRunnerOptions(opts)
		return err
	}
	a.bindInputPaths(command, check, func(ctx context.Context, in input) error {
		if opts.Params = in.params; *dryRun {
			return a.printDryRun(ctx, in, opts, debugOptions.ShowSQL)
		}
		ctx, observer, stop := progress.startProgress(ctx, a)
		defer stop()
		opts.Observer = observer
		return a.runJobs(ctx, in, opts, debugOptions)
	})
	return command
}

func (a *app) runJobs(ctx context.Context, in input, opts runner.Options, debugOptions runner.DebugOptions) error {
	results := []*runner.DebugResult{}
	debugOptions.Committed = func(result *runner.DebugResult) {
		if results = append(results, result); !a.json {
			a.printJobSummary(result)
		}
	}
	reports := []*runner.WorkflowReport{}
	opts.Finished = func(report *runner.WorkflowReport) {
		if reports = append(reports, report); !a.json {
			a.printWorkflowReport(report)
		}
	}
	opts.CommandOutput = a.stderr
	opts.Log = func(task, text string) {
		if task != "" {
			text = "task " + task + ": " + text
		}
		fmt.Fprintln(a.stderr, formatSingleLine("mapsql: "+text))
	}
	failedSQL, err := debugOptions.Run(ctx, in.set, a.selected, opts)
	if a.json {
		a.printJSON(struct {
			Jobs      []*runner.DebugResult    `json:"jobs"`
			Workflows []*runner.WorkflowReport `json:"workflows"`
			FailedSQL string                   `json:"failed_sql,omitempty"`
			errorField
		}{results, reports, failedSQL, newErrorField(err)})
	} else if failedSQL != "" {
		fmt.Fprintln(a.stdout, failedSQL)
	}
	if a.stdout.err != nil && err == nil { // exit code 1 would imply that the jobs did not commit
		fmt.Fprintln(a.stderr, "mapsql: the jobs have committed, but writing their summary failed:", a.stdout.err)
		a.stdout.err = nil
	}
	return err
}

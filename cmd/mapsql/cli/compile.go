package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mapsql/compiler"
	"mapsql/golden"
	"mapsql/internal/model"
	"mapsql/runner"
)

func (a *app) newCompileCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "compile PATH...",
		Short: "Print the SQL of each job",
		Long: `Print the SQL of each job for review, or write it to files. No database is needed.
With --db the tables are looked up there, and the SQL is what run would send.

The SQL is the primary script, which run tries first. If it fails, for example on a bad row,
run executes the fallback script. --script fallback prints that one, and --out writes it to
NAME.fallback.sql where it differs.

A job that is refused does not stop the others; the exit code is then 1.`,
		Example: `  mapsql compile export.xml
  mapsql compile export.xml --script fallback
  mapsql compile exports/ --dialect sqlserver --out sql/
  mapsql compile exports/ --select 's_load_*' --db postgres://etl@localhost/sales`,
	}
	var out string
	a.addDialectFlag(command)
	a.addScriptFlag(command)
	a.addTuningFlags(command)
	addDirectoryFlag(command, &out, "out", "", "write the scripts of each job into `DIR`")
	command.Flags().StringVar(&a.db, "db", "", "compile against the tables at `URL`, in its dialect")
	a.addConnectionFlag(command, "with --db, ")
	command.Flags().BoolVar(&a.createTables, "create-tables", false, "with --db, include the missing target tables as run would create them")
	a.bindInputPaths(command, func() error { return a.resolveDatabase(command) }, func(ctx context.Context, in input) error {
		return a.compileToOutput(ctx, in, out)
	})
	return command
}

func (a *app) compileToOutput(ctx context.Context, in input, out string) error {
	if out == "" {
		a.script = cmp.Or(a.script, primaryScript) // only files include the second script
	}
	retain := a.newSQLRetainer(in, formatSQL)
	compile := a.newOfflineCompiler(in, retain)
	if a.db != "" {
		opts, err := a.buildRunnerOptions(runner.Options{Params: in.params})
		if err != nil {
			return err
		}
		compile = newScriptsCompiler(retain, func(job *model.Job) (compiler.Scripts, error) { return runner.CompileScripts(ctx, job, opts) })
	}
	reports, err := a.compileAndReport(ctx, in, compile)
	if err != nil {
		return err
	}
	if out != "" {
		files, _ := extractGoldenFiles(in.set, reports)
		if err := golden.Write(out, files); err != nil {
			return err
		}
	} else {
		for _, report := range reports {
			report.SQL = report.selected.SQL
		}
	}
	err = summarizeRefusals(reports)
	if a.json {
		a.printJSON(struct {
			Dialect string       `json:"dialect"`
			Jobs    []*jobReport `json:"jobs"`
			errorField
		}{strings.ToLower(a.dialect), reports, newErrorField(err)})
		return err
	}
	for _, report := range reports {
		switch {
		case report.Refused:
		case out != "":
			fmt.Fprintln(a.stdout, filepath.Join(out, report.File))
			if report.FallbackFile != "" {
				fmt.Fprintln(a.stdout, filepath.Join(out, report.FallbackFile))
			}
		case a.stdout.written:
			fmt.Fprint(a.stdout, "\n", report.SQL)
		default:
			fmt.Fprint(a.stdout, report.SQL)
		}
	}
	return err
}

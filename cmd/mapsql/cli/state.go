package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"mapsql/compiler"
	"mapsql/internal/engine"
	"mapsql/internal/redact"
	"mapsql/internal/state"
	"mapsql/internal/value"
	"mapsql/runner"
	"mapsql/runner/statestore"
	"mapsql/verify"
)

func (a *app) newStateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "state",
		Short: "List, set, rename and reset saved sequences, keys and variables",
		Long: `Sequence values, Normalizer keys and mapping variables persist between runs, in the table
` + state.Name.Table + `. Set them to PowerCenter's last values before a job's first run.`,
		Example: `  mapsql state list export.xml --db postgres://etl@localhost/sales
  mapsql state set SALES/m_orders/SEQ_ORDER 5001 export.xml
  mapsql state rename SALES/m_orders SALES/m_sales_orders
  mapsql state reset 'SALES/wf_nightly/*'`,
		Args: cobra.NoArgs,
		RunE: requireSubcommand,
	}
	list := &cobra.Command{Use: "list [PATH...]", Short: "List the saved entries, and those that the jobs in PATH will use", Args: cobra.ArbitraryArgs}
	set := &cobra.Command{
		Use: "set ENTRY VALUE [PATH...]", Short: "Save a value; with a PATH, the entry may be new", Args: cobra.MinimumNArgs(2),
		Long: `Save a value: the next number of a sequence or key, or the start value of a variable.
With a PATH, the name and the type are checked against its jobs, and the entry may be new.
Put -- before a negative value.`,
	}
	reset := &cobra.Command{Use: "reset GLOB", Short: "Remove entries, so that they start from their initial values", Args: cobra.ExactArgs(1)}
	rename := &cobra.Command{
		Use: "rename OLD NEW [PATH...]", Short: "Move entries to the new name of their job", Args: cobra.MinimumNArgs(2),
		Long: `Move the entry OLD, or all entries below the path OLD of a job, mapping, workflow or folder, to NEW.
Nothing is overwritten. With a PATH, NEW is checked against its jobs.`,
	}
	a.bindStateArguments(rename, 2, a.renameState)
	a.bindStateArguments(list, 0, a.listState)
	a.bindStateArguments(set, 2, a.setState)
	a.bindStateArguments(reset, 1, a.resetState)
	for _, name := range []string{"select", "param", "param-file"} {
		_ = reset.Flags().MarkHidden(name) // the flag exists
	}
	command.AddCommand(list, set, rename, reset)
	return command
}

// stateRequest contains the arguments of a state subcommand, and the entries that the jobs in its paths use.
type stateRequest struct {
	dsn        engine.DSN
	operands   []string
	hasPaths   bool
	uses       []state.Use
	refusalErr error
}

// bindStateArguments configures command to accept operandCount operands followed by optional paths, and to pass them to action.
func (a *app) bindStateArguments(command *cobra.Command, operandCount int, action func(context.Context, stateRequest) error) {
	var request stateRequest
	command.Flags().StringVar(&a.db, "db", "", "the database's `URL` (default the embedded "+runner.DefaultDB+")")
	check := func() (err error) {
		if request.dsn, err = engine.ParseDSN(cmp.Or(a.db, runner.DefaultDB)); err != nil {
			return newUsageError("--db: %v", err)
		}
		a.dialect = request.dsn.Dialect().Name
		return nil
	}
	start := func(ctx context.Context) error {
		return action(engine.WithLockWaitLogger(ctx, func(text string) { fmt.Fprintln(a.stderr, "mapsql:", text) }), request)
	}
	arguments := command.Args
	a.bindInputPaths(command, check, func(ctx context.Context, in input) error {
		if err := a.collectStateUses(ctx, in, &request); err != nil {
			return err
		}
		return start(ctx)
	})
	load := command.RunE
	command.Args, command.RunE = arguments, func(_ *cobra.Command, args []string) error {
		if request.operands, request.hasPaths = args[:operandCount], len(args) > operandCount; request.hasPaths {
			return load(command, args[operandCount:])
		}
		a.usageValid = true
		return start(command.Context())
	}
}

func (a *app) collectStateUses(ctx context.Context, in input, request *stateRequest) error {
	reports, err := a.compileAndReport(ctx, in, a.newOfflineCompiler(in, func(r *jobReport, scripts compiler.Scripts) { r.state = scripts.Fallback().State }))
	for _, report := range reports {
		request.uses = append(request.uses, report.state...)
	}
	for _, flow := range in.set.Workflows {
		if len(a.selected) == 0 || slices.ContainsFunc(reports, func(r *jobReport) bool { return r.job.Folder == flow.Folder && r.job.Workflow == flow.Name }) {
			request.uses = append(request.uses, runner.ListPersistentVariables(flow)...)
		}
	}
	request.refusalErr = summarizeRefusals(reports)
	return err
}

func (a *app) listState(ctx context.Context, request stateRequest) error {
	entries, err := statestore.List(ctx, request.dsn, request.uses)
	if err != nil {
		return err
	}
	var readable []*statestore.Entry
	for _, entry := range entries {
		if formatErr := entry.CheckFormat(); formatErr != nil {
			err = errors.Join(err, formatErr)
		} else {
			readable = append(readable, entry)
		}
	}
	err = errors.Join(err, request.refusalErr)
	if a.printEntries(readable, err); len(entries) == 0 && !a.json {
		fmt.Fprintln(a.stderr, "There is no saved state.")
	}
	return err
}

func (a *app) setState(ctx context.Context, request stateRequest) (err error) {
	var entry *statestore.Entry
	if name, text := request.operands[0], request.operands[1]; request.hasPaths {
		entry, err = statestore.SetForJobs(ctx, request.dsn, request.uses, name, text)
	} else {
		entry, err = statestore.Set(ctx, request.dsn, name, text)
	}
	if err == nil {
		a.printEntries([]*statestore.Entry{entry}, nil)
	}
	return err
}

func (a *app) renameState(ctx context.Context, request stateRequest) error {
	renamed, err := statestore.Rename(ctx, request.dsn, request.operands[0], request.operands[1], request.uses)
	if err == nil {
		a.printEntries(renamed, nil)
	}
	return err
}

func (a *app) resetState(ctx context.Context, request stateRequest) error {
	removed, err := statestore.Reset(ctx, request.dsn, request.operands[0])
	if err != nil {
		return err
	}
	if a.printEntries(removed, nil); !a.json {
		fmt.Fprintln(a.stdout, "Removed; they start from their initial values again.")
	}
	return nil
}

// entryReport is the JSON form of a state entry. Values are in their stored encoding.
type entryReport struct {
	Entry   string  `json:"entry"`
	Saved   bool    `json:"saved"`
	Value   *string `json:"value"`
	Groups  int     `json:"groups,omitempty"`
	Type    string  `json:"type,omitempty"`
	Initial *string `json:"initial,omitempty"`
}

func toNullableString(v value.Value) *string {
	if v.IsNull() {
		return nil
	}
	return new(v.Text())
}

func (a *app) printEntries(entries []*statestore.Entry, err error) {
	reports, lines := []entryReport{}, tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, entry := range entries {
		if !entry.Value.IsNull() && strings.Contains(entry.Name, "$$") {
			a.redactor.AddSecret(redact.FindSecret(path.Base(entry.Name), entry.Value.Text()))
		}
		report := entryReport{Entry: entry.Name, Saved: entry.Saved, Value: toNullableString(entry.Value), Groups: entry.Groups}
		display := verify.FormatValue(entry.Value)
		if !entry.Saved {
			display = "not saved"
		} else if entry.Groups > 0 {
			display = formatCount(entry.Groups, "group")
		}
		if use := entry.Use; use != nil && use.Kind != state.Aggregate {
			report.Type, report.Initial = use.Type.String(), toNullableString(state.Encode(use.Initial))
			display += fmt.Sprintf("\t%s, initially %s", use.Type, verify.FormatValue(state.Encode(use.Initial)))
		}
		if reports = append(reports, report); !a.json {
			fmt.Fprintf(lines, "%s\t%s\n", entry.Name, display)
		}
	}
	_ = lines.Flush() // a.stdout records the error
	if a.json {
		a.printJSON(struct {
			Entries []entryReport `json:"entries"`
			errorField
		}{reports, newErrorField(err)})
	}
}

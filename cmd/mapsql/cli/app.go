// Package cli implements the mapsql command: its flags, the wiring of the stages, and terminal output.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"mapsql/internal/diag"
	"mapsql/internal/project"
	"mapsql/internal/redact"
)

// The nonzero exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the command line in os.Args and returns the exit code. If version is empty, the version in the build information is used.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal terminates the process immediately
	return newApp(version, os.Stdout, os.Stderr).execute(ctx, os.Args[1:])
}

// app is the state of one invocation.
type app struct {
	flags
	version    string
	stdout     *output
	stderr     *output
	redactor   *redact.Redactor // shared by both streams
	usageValid bool             // the command line is valid, so a later error is not a usage error
}

func newApp(version string, stdout, stderr io.Writer) *app {
	redactor := new(redact.Redactor)
	return &app{
		version:  cmp.Or(version, readBuildVersion()),
		stdout:   &output{Writer: stdout, redactor: redactor},
		stderr:   &output{Writer: stderr, redactor: redactor},
		redactor: redactor,
	}
}

// execute runs the command line args, prints its error if any, and returns the exit code.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.newRootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args if the slice is nil
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	command, err := root.ExecuteContextC(ctx)
	if err = cmp.Or(err, a.stdout.err); err == nil {
		return 0
	}
	a.registerArgumentSecrets(args)
	if a.json && !a.stdout.written {
		a.printJSON(newErrorField(err))
	}
	fmt.Fprintln(a.stderr, "mapsql:", formatError(err))
	if _, isUsageError := errors.AsType[*diag.UsageError](err); a.usageValid && !isUsageError {
		return exitFailed
	}
	fmt.Fprintf(a.stderr, "See '%s --help'.\n", command.CommandPath())
	return exitUsage
}

func newUsageError(format string, args ...any) error {
	return &diag.UsageError{Message: fmt.Sprintf(format, args...)}
}

func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mapsql",
		Short: "Compile PowerCenter mappings to SQL, and run them",
		Long: `mapsql compiles Informatica PowerCenter mappings to SQL, and runs that SQL in the
database. It loads the rows that PowerCenter would, or refuses and reports why.

PATH is an XML export, a YAML definition, or a directory of them. A job is a session
with its mapping, or a mapping that has no session.

Flags for settings can also come from environment variables such as MAPSQL_DB and from the
project file ` + project.FileName + `. A flag overrides a variable, and a variable overrides the file.

The exit code is 0 for success, 1 for a failure or a difference, and 2 for a usage error.`,
		Example: `  mapsql assess exports/ --html review.html
  mapsql compile export.xml --dialect postgres
  mapsql run export.xml --db postgres://etl@localhost/sales
  mapsql diff exports/ --golden sql/`,
		Version:           a.version,
		RunE:              requireSubcommand,
		PersistentPreRunE: a.checkEmptyDatabase,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	root.SetVersionTemplate("mapsql {{.Version}}\n")
	root.AddCommand(a.newCompileCommand(), a.newRunCommand(), a.newDiffCommand(), a.newVerifyCommand(), a.newAssessCommand(), a.newExplainCommand(), a.newEvalCommand(), a.newDDLCommand(), a.newImportCommand(), a.newStateCommand(), a.newSchemaCommand(), a.newVersionCommand())
	root.SetOut(a.stdout) // the completion command captures the writer when it is created
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = requireSubcommand
	}
	return root
}

func requireSubcommand(command *cobra.Command, _ []string) error {
	fmt.Fprintln(command.ErrOrStderr(), command.UsageString())
	return newUsageError("a command is needed")
}

func (a *app) newVersionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "version",
		Short:             "Print the version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(*cobra.Command, []string) {
			if a.json {
				a.printJSON(map[string]string{"version": a.version})
			} else {
				fmt.Fprintln(a.stdout, "mapsql", a.version)
			}
		},
	}
	a.addJSONFlag(command)
	return command
}

func readBuildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return ""
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mapsql/golden"
)

// diffFlags select the baseline of the comparison and the amount of output.
type diffFlags struct {
	dir             string
	against         []string
	update, summary bool
}

func (a *app) newDiffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff {PATH... --golden DIR | OLD NEW | NEW... --against OLD}",
		Short: "Compare the SQL with golden files, or two exports with each other",
		Long: `Compile each job and print a unified diff, whose hunks name their transformations.

With --golden, a job is compared with its files, as compile --out writes them. The exit
code is 1 for a changed, missing or leftover file, or a refused job. --update removes
only leftover files that mapsql wrote. The files of a job that is refused, or that --select
excludes, are not changed.

Given two exports, it also reports what changed in the mappings, sessions and workflows.
The diff is that of the primary script or, if only the fallback script differs, of that one.
The exit code is 1 for any difference.`,
		Example: `  mapsql diff exports/ --golden sql/ --dialect postgres --update   # record
  mapsql diff exports/ --golden sql/ --dialect postgres            # check
  mapsql diff last-week/ exports/ --summary`,
	}
	var f diffFlags
	addDirectoryFlag(command, &f.dir, "golden", "", "the `DIR` of the golden files")
	command.Flags().BoolVar(&f.update, "update", false, "rewrite the golden files to match")
	command.Flags().StringArrayVar(&f.against, "against", nil, "compare with the older export, definition or directory `OLD`")
	command.Flags().BoolVar(&f.summary, "summary", false, "print only the summary")
	a.addDialectFlag(command)
	a.addScriptFlag(command)
	a.addTuningFlags(command)
	a.bindInputPaths(command, nil, func(ctx context.Context, in input) error {
		if f.against != nil {
			return a.diffRevisions(ctx, in, f)
		}
		return a.diffGolden(ctx, in, f)
	})
	load := command.RunE
	command.RunE = func(command *cobra.Command, paths []string) error {
		if f.against == nil && f.dir == "" && len(paths) == 2 {
			f.against, paths = paths[:1], paths[1:]
		}
		switch {
		case f.against == nil && f.dir == "":
			return newUsageError("diff needs --golden DIR, --against OLD, or the two paths OLD NEW")
		case f.against != nil && command.Flags().Changed("golden") && f.dir != "":
			return newUsageError("diff accepts --golden or --against, not both")
		case f.against != nil && f.update:
			return newUsageError("--update needs --golden DIR, and two exports have nothing to update")
		}
		a.hasSecondInput = f.against != nil
		return load(command, paths)
	}
	return command
}

func (a *app) diffGolden(ctx context.Context, in input, f diffFlags) error {
	in.params = in.params.WithRedactor(a.redactor) // an existing golden file may contain a secret
	compileAll := a.compileAndReport
	if f.summary {
		compileAll = a.compileSelected
	}
	reports, err := compileAll(ctx, in, a.newOfflineCompiler(in, a.newSQLRetainer(in, formatSQLWithOrigins)))
	if err != nil {
		return err
	}
	files, others := extractGoldenFiles(in.set, reports)
	var ungrouped []golden.Group
	for _, report := range reports {
		if report.Refused {
			ungrouped = append(ungrouped, golden.Group{Status: "refused", Of: "job", Names: []string{report.Job}})
		}
	}
	differences, err := golden.Compare(f.dir, files, others)
	if err == nil && f.update {
		err = golden.Update(differences)
	}
	if err != nil {
		return err
	}
	if err = summarizeRefusals(reports); len(differences) > 0 && !f.update {
		err = errors.Join(err, fmt.Errorf("the SQL differs from %s; --update accepts it", formatCount(len(differences), "golden file")))
		if golden.MayPredatePrimaryScripts(f.dir, differences) {
			err = fmt.Errorf("%w\n  %s", err, upgradeHint)
		}
	}
	groups := golden.MergeGroups(append(ungrouped, golden.ListGroups(differences)...))
	if a.json {
		a.printJSON(struct {
			Jobs        []*jobReport        `json:"jobs"`
			Differences []golden.Difference `json:"differences"`
			Summary     []golden.Group      `json:"summary"`
			Updated     bool                `json:"updated"`
			errorField
		}{reports, append([]golden.Difference{}, differences...), groups, f.update, newErrorField(err)})
		return err
	}
	for _, d := range differences {
		if !f.summary {
			a.printDifference(d, f.update)
		}
	}
	a.printGroups(groups, f.summary)
	if len(differences) == 0 && err == nil {
		fmt.Fprintf(a.stderr, "No change in %s.\n", formatCount(len(files), "golden file"))
	}
	return err
}

const upgradeHint = "The directory has no NAME.fallback.sql. Earlier versions of mapsql kept the fallback script in NAME.sql, which now has " +
	"the primary script.\n  To upgrade, run --update once on unchanged mappings, and commit the result by itself."

var updateVerbs = map[golden.Status]string{golden.Changed: "updated", golden.Missing: "added", golden.Leftover: "removed"}

func (a *app) printDifference(d golden.Difference, updated bool) {
	switch {
	case d.IsForeign:
		fmt.Fprintf(a.stdout, "%s: %s (not written by mapsql, so --update leaves it)\n", d.Status, d.Path)
	case updated:
		fmt.Fprintf(a.stdout, "%s: %s\n", updateVerbs[d.Status], d.Path)
	default:
		fmt.Fprintf(a.stdout, "%s: %s\n", d.Status, d.Path)
		a.printEdit(d.Edit)
	}
}

func (a *app) printEdit(edit golden.Edit) {
	if names := edit.Transformations; len(names) > 0 {
		fmt.Fprintln(a.stdout, "transformations:", golden.AbbreviateList(names, len(names)))
	}
	if a.stdout.supportsColor() {
		edit.Diff = golden.ColorizeDiff(edit.Diff)
	}
	fmt.Fprint(a.stdout, edit.Diff)
}

// The limits of a summary.
const (
	maxSummaryGroups = 10 // per object type and status
	maxSummaryNames  = 3
)

// printGroups prints the summary. Unless summaryOnly is set, it writes to standard error, so that standard output remains a valid
// patch.
func (a *app) printGroups(groups []golden.Group, summaryOnly bool) {
	var out strings.Builder
	var overflow []golden.Group
	shown := map[string]int{}
	for _, g := range groups {
		kind := g.Of + " " + string(g.Status)
		if shown[kind]++; shown[kind] > maxSummaryGroups {
			overflow = append(overflow, golden.Group{Status: g.Status, Of: g.Of, Change: "in other ways", Names: g.Names})
			continue
		}
		writeGroup(&out, g)
	}
	for _, g := range golden.MergeGroups(overflow) {
		writeGroup(&out, g)
	}
	if text := out.String(); summaryOnly {
		fmt.Fprint(a.stdout, text)
	} else if text != "" {
		fmt.Fprint(a.stderr, "\n", text)
	}
}

func writeGroup(out *strings.Builder, g golden.Group) {
	fmt.Fprintf(out, "%s %s", formatCount(len(g.Names), g.Of), g.Status)
	// The description of a definition change already names its transformation.
	if names := g.Transformations; len(names) > 1 || len(names) == 1 && !strings.Contains(g.Change, " "+names[0]) {
		out.WriteString(" in " + golden.AbbreviateList(names, maxSummaryNames))
	}
	if g.Change != "" {
		out.WriteString(": " + g.Change)
	}
	fmt.Fprintf(out, "\n    %s\n", golden.AbbreviateList(g.Names, maxSummaryNames))
}

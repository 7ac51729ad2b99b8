package e2e

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mapsql/dialects"
)

var update = flag.Bool("update", false, "rewrite the golden SQL")

var sqlDir = resolveRepositoryPath("golden/testdata/sql")

// TestGoldenSQL detects any change to the SQL of either script. TestCases checks that the SQL is correct.
func TestGoldenSQL(t *testing.T) {
	t.Parallel()
	names := listCases(t)
	for _, name := range names {
		for _, dialect := range dialects.Names() {
			t.Run(name+"/"+dialect, func(t *testing.T) {
				t.Parallel()
				checkGoldenSQL(t, name, dialect)
			})
		}
	}
	directories, err := filepath.Glob(filepath.Join(sqlDir, "*", "*"))
	requireNoError(t, err)
	for _, directory := range directories {
		if slices.Contains(names, filepath.Base(filepath.Dir(directory))) && slices.Contains(dialects.Names(), filepath.Base(directory)) {
			continue
		}
		if *update {
			requireNoError(t, os.RemoveAll(directory))
		} else {
			t.Errorf("%s belongs to no case or dialect; make golden removes it", directory)
		}
	}
}

func checkGoldenSQL(t *testing.T, name, dialect string) {
	w, dir := newCaseWorkspace(t, name), filepath.Join(sqlDir, name, dialect)
	args := append([]string{"export.xml", "--dialect", dialect}, filterParameterArgs(w.readCase().Runs[0].Args)...)
	// If the dialect refuses the job, the error is stored instead of the SQL, so that a change to either is detected.
	compileInto := func(directory string) {
		if compiled := w.runMapsql(slices.Concat([]string{"compile", "--out", directory}, args)...); compiled.code != 0 {
			w.writeFile(filepath.Join(directory, "refused.txt"), compiled.stderr)
		}
	}
	if *update {
		w.removePath(dir)
		compileInto(dir)
	}
	actualDir := t.TempDir()
	compileInto(actualDir)
	if again := w.runMapsql(slices.Concat([]string{"diff", "--golden", actualDir}, args)...); again.stdout != "" && again.code != 0 {
		t.Errorf("a second compilation differs:\n%s", again)
	}
	if !maps.Equal(w.readFiles(actualDir), w.readFiles(dir)) {
		t.Errorf("the SQL has changed; if that is intended, make golden rewrites it\n%s", w.runMapsql(slices.Concat([]string{"diff", "--golden", dir}, args)...))
	}
}

// filterParameterArgs returns the arguments in args that affect the SQL.
func filterParameterArgs(args []string) []string {
	var filtered []string
	for i, arg := range args {
		if arg == "--param" || arg == "--param-file" {
			filtered = append(filtered, arg, args[i+1])
		}
	}
	return filtered
}

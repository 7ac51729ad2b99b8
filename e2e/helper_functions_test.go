package e2e

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

var helperDefinition = regexp.MustCompile(`(?ms)^CREATE OR REPLACE (?:TEMPORARY MACRO |FUNCTION pg_temp\.|PROCEDURE pg_temp\.)(pm_\w+)\(.*?;\n\n`)

// TestHelperNameHasOneDefinition reads the SQL of every case, which TestGoldenSQL compares with the compiler's.
func TestHelperNameHasOneDefinition(t *testing.T) {
	t.Parallel()
	root := os.DirFS(sqlDir)
	paths, err := fs.Glob(root, "*/*/*.sql")
	requireNoError(t, err)
	definitions := map[string]string{}
	for _, path := range paths {
		content, err := fs.ReadFile(root, path)
		requireNoError(t, err)
		dialect := strings.Split(path, "/")[1]
		for _, match := range helperDefinition.FindAllStringSubmatch(string(content), -1) {
			key := dialect + " " + match[1]
			if known, defined := definitions[key]; defined && known != match[0] {
				t.Errorf("%s defines %s differently from an earlier case:\n%s\n%s", path, match[1], match[0], known)
			}
			definitions[key] = match[0]
		}
	}
	for _, key := range []string{"duckdb pm_to_date", "postgres pm_to_date"} {
		if definitions[key] == "" {
			t.Errorf("no case defines %s", key)
		}
	}
}

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"mapsql/dialects"
	"mapsql/dialects/sqltree"
)

var literalOrComment = regexp.MustCompile(`'(?:[^']|'')*'|--.*`)

// TestLinesFitTheWidth checks both scripts of every case. A string literal counts as empty.
func TestLinesFitTheWidth(t *testing.T) {
	t.Parallel()
	for _, name := range listCases(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newCaseWorkspace(t, name)
			for _, dialect := range dialects.Names() {
				for _, kind := range []string{"primary", "fallback"} {
					args := slices.Concat([]string{"compile", "export.xml", "--dialect", dialect, "--script", kind}, filterParameterArgs(w.readCase().Runs[0].Args))
					text := literalOrComment.ReplaceAllStringFunc(w.runMapsql(args...).stdout, func(token string) string {
						if strings.HasPrefix(token, "--") {
							return token
						}
						return "''" + strings.Repeat("\n", strings.Count(token, "\n"))
					})
					for line := range strings.SplitSeq(text, "\n") {
						if len(line) > sqltree.MaxLineWidth {
							t.Errorf("the %s script for %s has a line of %d columns: %s", kind, dialect, len(line), line)
						}
					}
				}
			}
		})
	}
}

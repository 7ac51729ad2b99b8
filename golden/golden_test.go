package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func formatUnified(before, after string) string {
	return Diff(File{Name: "a", SQL: before}, File{Name: "b", SQL: after}).Diff
}

func TestUnified(t *testing.T) {
	before := "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13"
	after := "1\ntwo\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n"
	expected := "--- a\n+++ b\n@@ -1,5 +1,5 @@\n 1\n-2\n+two\n 3\n 4\n 5\n" +
		"@@ -10,4 +10,4 @@\n 10\n 11\n 12\n-13\n\\ No newline at end of file\n+13\n"
	if actual := formatUnified(before, after); actual != expected {
		t.Errorf("got\n%s\nwant\n%s", actual, expected)
	}
	if actual, expected := ColorizeDiff("--- a\n+++ b\n x\n-y\n"), "\x1b[1m--- a\x1b[0m\n\x1b[1m+++ b\x1b[0m\n x\n\x1b[31m-y\x1b[0m\n"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestApplyingDiffProducesNewText(t *testing.T) {
	texts := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "a\n", "a\n", "b\n", "-- c\n", "\n"}), 0, 60)
	rapid.Check(t, func(t *rapid.T) {
		before, after := texts.Draw(t, "before"), texts.Draw(t, "after")
		diff := slices.Collect(strings.Lines(formatUnified(strings.Join(before, ""), strings.Join(after, ""))))
		var patched []string
		at := 0
		for _, l := range diff[min(2, len(diff)):] {
			switch l[0] {
			case '@':
				var start, count int
				if _, err := fmt.Sscanf(l, "@@ -%d,%d", &start, &count); err != nil {
					t.Fatal(err)
				}
				start -= min(1, count)
				patched, at = append(patched, before[at:start]...), start
				continue
			case ' ', '-':
				if before[at] != l[1:] {
					t.Fatalf("line %d is %q, and the diff has %q", at+1, before[at], l)
				}
				at++
			}
			if l[0] != '-' {
				patched = append(patched, l[1:])
			}
		}
		if patched = append(patched, before[at:]...); !slices.Equal(patched, after) {
			t.Fatalf("patched to %q", patched)
		}
	})
}

func TestNamesAreSafeUniqueAndStable(t *testing.T) {
	if actual := BuildFileNames([]string{"Sales/wf_night/s_load"}); actual[0] != "Sales.wf_night.s_load.sql" {
		t.Errorf("got %s", actual[0])
	}
	if names := BuildFileNames([]string{"m", "m/fallback"}); names[1] == BuildFallbackName(names[0]) {
		t.Errorf("two jobs share %s", names[1])
	}
	fragment := rapid.SampledFrom([]string{"a", "A", "/", ".", "..", `\`, "_", " ", "é", "-", "nul", "/Fallback", strings.Repeat("x", 150)})
	path := rapid.Map(rapid.SliceOfN(fragment, 0, 4), func(fragments []string) string { return strings.Join(fragments, "") })
	rapid.Check(t, func(t *rapid.T) {
		paths := rapid.SliceOf(path).Draw(t, "paths")
		seen := map[string]bool{}
		for i, name := range BuildFileNames(paths) {
			if seen[strings.ToLower(name)] || strings.ContainsAny(name, `/\ `) || name[0] == '.' || name[0] == '-' || len(name) > 255 {
				t.Fatalf("%q is unsafe or taken", name)
			}
			fallback := strings.ToLower(BuildFallbackName(name))
			if seen[fallback] || len(fallback) > 255 {
				t.Fatalf("%q is too long or taken", fallback)
			}
			seen[strings.ToLower(name)], seen[fallback] = true, true
			others := slices.Delete(slices.Clone(paths), i, i+1)
			hasDuplicate := slices.ContainsFunc(others, func(other string) bool { return strings.EqualFold(other, paths[i]) })
			if alone := BuildFileNames(paths[i : i+1])[0]; !hasDuplicate && alone != name {
				t.Fatalf("%q is %q when alone", name, alone)
			}
		}
	})
}

func TestUpdateRemovesOnlyItsOwnLeftovers(t *testing.T) {
	dir := t.TempDir()
	if err := Write(dir, []File{{Name: "same.sql", SQL: "1\n"}, {Name: "changed.sql", SQL: "1\n"}, {Name: "spared.sql", SQL: "1\n"}, {Name: "gone.sql", SQL: "1\n"}}); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"mine.sql", "README.md"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("by hand\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	compare := func(expected string) []Difference {
		t.Helper()
		differences, err := Compare(dir, []File{{Name: "same.sql", SQL: "1\n"}, {Name: "changed.sql", SQL: "2\n"}, {Name: "new.sql", SQL: "1\n"}}, []string{"spared.sql"})
		var actual []string
		for _, d := range differences {
			actual = append(actual, string(d.Status)+" "+filepath.Base(d.Path))
		}
		if err != nil || strings.Join(actual, ", ") != expected {
			t.Fatalf("got %v, %v; expected %s", actual, err, expected)
		}
		return differences
	}
	if err := Update(compare("leftover gone.sql, leftover mine.sql, changed changed.sql, missing new.sql")); err != nil {
		t.Fatal(err)
	}
	compare("leftover mine.sql")
	for _, name := range []string{"spared.sql", "README.md"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Error(err)
		}
	}
}

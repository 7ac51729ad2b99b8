package golden

import (
	"slices"
	"strings"
	"testing"
)

func TestHunksNameTheirTransformations(t *testing.T) {
	filtered := File{SQL: "SELECT a\nFROM t\nWHERE a > 1;\n", Origins: [][]string{{"EXP"}, {"SQ"}, {"FIL"}}}
	unfiltered := File{SQL: "SELECT a\nFROM t;\n", Origins: [][]string{{"EXP"}, {"SQ"}}}
	for header, edit := range map[string]Edit{
		"@@ -1,2 +1,3 @@ FIL\n":          Diff(File{SQL: unfiltered.SQL}, filtered),
		"@@ -1,3 +1,2 @@ FIL\n":          Diff(filtered, unfiltered),
		"@@ -1,3 +1,2 @@ near SQ, EXP\n": Diff(File{SQL: filtered.SQL}, unfiltered),
	} {
		if !strings.Contains(edit.Diff, header) {
			t.Errorf("want %q in\n%s", header, edit.Diff)
		}
	}
}

func TestJobsWithTheSameEditAreGrouped(t *testing.T) {
	changed := func(job, before, after string) Group {
		return ListGroups([]Difference{{Status: Changed, Job: job, Edit: Diff(File{SQL: before}, File{SQL: after, Origins: [][]string{{"EXP_" + job}}})}})[0]
	}
	groups := MergeGroups([]Group{changed("a", "x > 1\n", "x >= 1\n"), changed("b", "net * 0.19\n", "net * 0.2\n"), changed("c", "0.19 * fee\n", "0.2 * fee\n")})
	if len(groups) != 2 || groups[0].Change != "0.19 -> 0.2" || groups[1].Change != "> -> >=" ||
		!slices.Equal(groups[0].Names, []string{"b", "c"}) || !slices.Equal(groups[0].Transformations, []string{"EXP_b", "EXP_c"}) {
		t.Errorf("got %+v", groups)
	}
}

func TestJobWithTwoChangedFilesIsCountedOnce(t *testing.T) {
	edit := Diff(File{SQL: "1\n"}, File{SQL: "2\n"})
	groups := MergeGroups(ListGroups([]Difference{
		{Path: "a.sql", Status: Changed, Job: "a", Edit: edit},
		{Path: "a.fallback.sql", Status: Changed, Job: "a", Edit: edit},
		{Path: "b.fallback.sql", Status: Changed, Job: "b", Edit: edit},
	}))
	if len(groups) != 2 || !slices.Equal(groups[0].Names, []string{"a"}) || groups[1].Change != "1 -> 2 (only in the fallback script)" {
		t.Errorf("got %+v", groups)
	}
}

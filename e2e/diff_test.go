package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// newRevisionsWorkspace returns a workspace with the subdirectories old and new. mappings has each mapping's expression in both revisions,
// or "" where it is absent.
func newRevisionsWorkspace(t *testing.T, mappings map[string][2]string) *workspace {
	w := newProject(t)
	for side, dir := range []string{"old", "new"} {
		w.createDirectory(dir)
		for name, expressions := range mappings {
			if expressions[side] != "" {
				w.writeFile(dir+"/"+name+".yaml", buildMapping(name, expressions[side], toTable))
			}
		}
	}
	return w
}

func TestDiffNamesTransformationsAndSummarizes(t *testing.T) {
	t.Parallel()
	w := newRevisionsWorkspace(t, map[string][2]string{"m_a": {"N + 41", "N + 77"}, "m_b": {"N - 41", "N - 77"}, "m_c": {"N", "N"}})
	w.expectExit("diff old --golden sql --update", 0)
	w.expectExit("diff new --golden sql", exitFailed, "changed: sql/m_a.sql\ntransformations: RESULT, EXP", " @@ RESULT, EXP", "2 jobs changed in RESULT, EXP", "41 -> 77\n    m_a, m_b\n")
	if actual := w.expectExit("diff new --golden sql --summary", exitFailed); strings.Count(actual.stdout, "\n") != 2 {
		t.Errorf("expected only the summary, got %s", actual)
	}
	var printed struct {
		Differences []struct {
			Job, Diff       string
			Transformations []string
		}
	}
	requireNoError(t, json.Unmarshal([]byte(w.expectExit("diff new --golden sql --json", exitFailed).stdout), &printed))
	if d := printed.Differences; len(d) != 4 || d[0].Job != "m_a" || d[1].Job != "m_a" || d[0].Diff == "" || !slices.Contains(d[0].Transformations, "EXP") {
		t.Errorf("got %+v", d)
	}
}

func TestDiffComparesTwoRevisions(t *testing.T) {
	t.Parallel()
	w := newRevisionsWorkspace(t, map[string][2]string{
		"m_added": {"", "N"}, "m_broken": {"N", "NOPE"}, "m_changed": {"N + 41", "N + 77"}, "m_gone": {"N", ""},
		"m_mended": {"NOPE", "N"}, "m_same": {"NOPE", "NOPE"}, "m_spelled": {"N + 1", "(N + 1)"},
	})
	both := w.expectExit("diff old new", exitFailed, "added: job m_added", "newly refused: job m_broken", "refused: EXP",
		"changed: job m_changed\n* Expression EXP, port M: expression: N + 41 -> N + 77\n", "--- old/m_changed\n+++ new/m_changed\n@@",
		"newly compiling: job m_mended", "changed: job m_spelled", "removed: job m_gone", "6 of 7 jobs")
	if against := w.expectExit("diff new --against old", exitFailed); against != both {
		t.Errorf("--against prints %s", against)
	}
	w.expectExit("diff old new --select m_gone --summary", exitFailed, "1 job removed\n    m_gone\n", "1 of 1 job")
	w.expectExit("diff old new --select m_same", 0, "No change in 1 job")
	w.expectExit("diff old new --select m_none", exitUsage, "matches no")
	w.expectExit("diff gone new", exitFailed, "gone: cannot be read")
	w.expectExit("diff old new --update", exitUsage, "--golden")
	w.expectExit("diff new --against old --golden sql", exitUsage, "not both")

	w.setVariable("MAPSQL_GOLDEN", "sql")
	w.expectExit("diff old/m_gone.yaml new/m_added.yaml", exitFailed, "missing: sql/m_added.sql", "missing: sql/m_gone.sql")
	w.expectExit("diff new --against new", 0, "No change in 6 jobs")
}

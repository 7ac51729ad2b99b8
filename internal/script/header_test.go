package script

import (
	"strings"
	"testing"

	"mapsql/internal/diag"
)

func formatHeaderText(s Script) string {
	s.Title, s.Databases = "m", []Database{{Dialect: "postgres"}}
	header, _, _ := strings.Cut(s.String(), "\n\n")
	return header
}

func TestHeaderNamesTheScriptOnlyIfTheJobHasTwo(t *testing.T) {
	for expected, s := range map[string]Script{
		"\n-- Primary script: if it fails, ":                   {Primary: true},
		"\n-- Primary script: if it fails before its writes, ": {Primary: true, WriteMarkers: []WriteMarker{{}}},
		"\n-- Fallback script: ":                               {Fallback: true},
	} {
		if actual := formatHeaderText(s); !strings.Contains(actual, expected) || strings.Count(actual, "\n") != 1 {
			t.Errorf("the header is %q, expected a title and %q", actual, expected)
		}
	}
	if actual := formatHeaderText(Script{}); actual != "-- m (postgres)" {
		t.Errorf("the header of an only script is %q", actual)
	}
}

func TestHeaderListsPreconditionsAndWrapsAssumptions(t *testing.T) {
	long := &diag.Diagnostic{Message: strings.Repeat("hello ", 18) + "x y\nDROP TABLE t; C:\\"}
	actual := formatHeaderText(Script{
		Steps:       []Step{{Action: &Assert{Precondition{Name: "unique_key", Description: "ID is unique"}}}},
		Assumptions: diag.List{long, long},
	})
	expected := "-- m (postgres)\n-- Precondition unique_key: ID is unique\n" +
		"-- Assumes: " + strings.Repeat("hello ", 17) + "hello\n" +
		"--   x y DROP TABLE t; C:\\ --"
	if actual != expected {
		t.Errorf("the header is\n%s\nexpected\n%s", actual, expected)
	}
}

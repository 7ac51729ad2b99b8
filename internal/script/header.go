package script

import (
	"strings"

	"mapsql/dialects/sqltree"
)

// FormatTitle returns the comment that starts the script's header.
func (s *Script) FormatTitle() string {
	return sqltree.FormatComment(s.Title + " (" + s.PrimaryDatabase().Dialect + ")")
}

// formatHelpers returns the definitions of the helper functions. They commit by themselves, because PostgreSQL would otherwise make
// them the start of the job's transaction when it receives the script as one string, and then reject the isolation level.
func (s *Script) formatHelpers() string {
	var text strings.Builder
	text.WriteString("-- Helper functions, which exist until the connection closes\nBEGIN TRANSACTION;\n\n")
	for _, helper := range s.Helpers {
		text.WriteString(sqltree.FormatComment(helper.Comment) + "\n" + helper.SQL + ";\n\n")
	}
	return text.String() + "COMMIT;\n-- End of helper functions\n"
}

// formatHeader calls emit for each comment of the header, with the transformation that it describes or "".
func (s *Script) formatHeader(emit func(text, owner string)) {
	emit(s.FormatTitle(), "")
	if role := s.describeRole(); role != "" {
		emit(sqltree.FormatComment(role), "")
	}
	for _, step := range s.Steps {
		if assert, ok := step.Action.(*Assert); ok {
			emit(sqltree.FormatComment("Precondition "+assert.Name+": "+assert.Description), step.Location.Transformation)
		}
	}
	seen := map[string]bool{}
	for _, assumption := range s.Assumptions {
		if !seen[assumption.Message] {
			seen[assumption.Message] = true
			emit(sqltree.FormatComment("Assumes: "+assumption.Message), assumption.Location.Transformation)
		}
	}
	if len(s.Databases) > 1 && s.PrimaryLabel != "" {
		emit(sqltree.FormatComment("The primary database is "+string(s.PrimaryLabel)), "")
	}
}

// describeRole states which of the job's two scripts s is. It returns "" if the job has one script.
func (s *Script) describeRole() string {
	switch {
	case s.Fallback:
		return "Fallback script: mapsql run executes it if the primary script fails. If it fails too, the job fails."
	case !s.Primary:
		return ""
	case len(s.WriteMarkers) > 0:
		return "Primary script: if it fails before its writes, mapsql run drops its tables and executes the fallback script."
	}
	return "Primary script: if it fails, mapsql run rolls it back and executes the fallback script."
}

// Package rules implements the rewrites of the optimizer, one file for each family. Each exported function changes a plan in
// place and reports whether it did. Package planner names, describes and orders them.
package rules

import (
	"mapsql/internal/catalog"
	"mapsql/planner/plan"
)

// Options specify the target of the optimization.
type Options struct {
	plan.Features
	// Primary is set for the primary script, in which a failed assertion causes a run of the fallback script.
	Primary bool
	// Statistics returns the statistics of a table. It may be nil.
	Statistics func(*catalog.Table) catalog.Statistics
	// Memory is the number of bytes to which the user limits a statement, or 0.
	Memory int64
	// Disabled names the optional pipeline to skip.
	Disabled []string
}

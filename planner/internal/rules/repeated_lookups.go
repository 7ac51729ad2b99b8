package rules

import (
	"mapsql/internal/catalog"
	"mapsql/internal/scalar"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// The limits within which an engine with fast joins computes a pipeline again faster than it stages the rows.
const (
	maxRepeatedConsumers = 2
	maxRepeatedLookups   = 4
	maxRepeatedCallCost  = 10 // less than parsing a date or matching a regular expression
	maxRepeatedSize      = 5 * props.MaxRecomputeCost
)

// isCheaperToRepeat reports whether each consumer of node should compute it. node must add columns to the rows of a large table, by
// cheap calls and by lookups in small tables. A filter above those would make the staging table small, and so cheaper.
func isCheaperToRepeat(node plan.Node, consumerCount int, options Options) bool {
	if !options.HasFastJoins || options.NoSnapshot || consumerCount > maxRepeatedConsumers {
		return false
	}
	size, lookupCount, callCost := 0, 0, 0.0
	for ; !isRescannable(node); node = node.Inputs()[0] {
		switch n := node.(type) {
		case *plan.Project:
		case *plan.Join:
			if lookupCount++; !n.Lookup || !isRescannable(n.Right) || plan.IsLarge(n.Right) || n.Cond != nil {
				return false
			}
		default:
			return false
		}
		for _, e := range node.Expressions() {
			if scalar.IsVolatile(e) || scalar.Contains[*scalar.Invoke](e) {
				return false
			}
			size, callCost = size+scalar.CountNodes(e), callCost+props.EstimateCallCost(e)
		}
		if size > maxRepeatedSize || lookupCount > maxRepeatedLookups || callCost > maxRepeatedCallCost {
			return false
		}
	}
	return plan.IsLarge(node)
}

// isRescannable reports whether node reads one table of the primary database, and returns the same rows again at little cost.
func isRescannable(node plan.Node) bool {
	return plan.IsSingleTablePipeline(node) && props.IsCheapToRescan(node) && plan.ListScans(node)[0].Table.Database == catalog.PrimaryDatabase
}

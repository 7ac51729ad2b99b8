package scriptgen

import (
	"slices"
	"strings"

	"mapsql/internal/catalog"
	"mapsql/planner/plan"
)

// minHashJoinRows is the size of both inputs from which a nested loop without an index lasts longer than the rest of a small job.
const minHashJoinRows = 2000

// shouldAvoidNestedLoops reports whether the catalog shows a join that is quadratic as a nested loop, and no statement that needs one.
// The engine underestimates conditions on computed values, and chooses a nested loop when it expects a single row.
func shouldAvoidNestedLoops(p *plan.Plan) bool {
	if p.HasPassThroughStatement() || slices.ContainsFunc(p.Phases, changesLargeTable) {
		return false
	}
	hasCatalog, hasSizableJoin, isLarge := false, false, p.ReadsLargeTable()
	sizable := map[plan.Node]bool{}
	for _, node := range p.Nodes() {
		sizable[node] = slices.ContainsFunc(node.Inputs(), func(input plan.Node) bool { return sizable[input] })
		switch n := node.(type) {
		case *plan.Scan:
			if n.Query != nil || n.Table.Metadata == nil || n.Table.Metadata.Rows < 0 { // its joins or its size are unknown
				return false
			}
			hasCatalog, sizable[n] = true, n.Table.Metadata.Rows >= minHashJoinRows
		case *plan.FileScan:
			sizable[n] = true
		case *plan.Unpivot, *plan.Recursive:
			// The penalty for an unavoidable nested loop hides the gain of a parallel plan.
			if isLarge {
				return false
			}
		case *plan.Join:
			if isLarge && (len(n.Keys) == 0 || slices.ContainsFunc(n.Keys, func(key plan.JoinKey) bool {
				return mayProbeLargeTable(n.Right, key.Right) || n.Kind == plan.InnerJoin && mayProbeLargeTable(n.Left, key.Left)
			})) {
				return false
			}
			hasSizableJoin = hasSizableJoin || len(n.Keys) > 0 && sizable[n.Left] && sizable[n.Right]
		default:
		}
	}
	return hasCatalog && hasSizableJoin
}

// mayProbeLargeTable reports whether the column id of side is read from a large table that may have an index on it.
func mayProbeLargeTable(side plan.Node, id plan.ID) bool {
	scan, name := plan.FindCopiedColumn(side, id)
	if scan == nil { // a union or a collated key may still use one
		return plan.IsLarge(side)
	}
	return plan.IsLargeTable(scan.Table) && slices.Contains(plan.ListScans(side), scan) && mayHaveIndex(scan.Table.Metadata, name)
}

// mayHaveIndex reports whether table may have an index that begins with the named column.
func mayHaveIndex(table *catalog.Table, name string) bool {
	return table.Constraints.HasPlainIndex || len(table.Constraints.UniqueIndexes) > 0 ||
		slices.ContainsFunc(table.UniqueKeys, func(key []string) bool { return strings.EqualFold(key[0], name) })
}

// maySearchLargeTable reports whether table is large, and may have an index on one of keys. The catalog lists no index for a view.
func maySearchLargeTable(table plan.Table, keys []plan.TableColumn) bool {
	return plan.IsLargeTable(table) &&
		(table.Metadata.View || slices.ContainsFunc(keys, func(key plan.TableColumn) bool { return mayHaveIndex(table.Metadata, key.Column.Name) }))
}

// changesLargeTable reports whether a step searches a large table by key, for which an index may be far faster than a hash table.
func changesLargeTable(phase *plan.Phase) bool {
	return slices.ContainsFunc(phase.Steps, func(step *plan.Step) bool {
		switch effect := step.Effect.(type) {
		case *plan.Update:
			return maySearchLargeTable(effect.Table, effect.Keys)
		case *plan.Delete:
			return maySearchLargeTable(effect.Table, effect.Keys)
		case *plan.ApplyRows:
			return true // it also searches the tables of its foreign keys
		default:
			return false
		}
	})
}

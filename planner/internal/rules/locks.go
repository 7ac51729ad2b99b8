package rules

import (
	"slices"

	"mapsql/internal/state"
	"mapsql/planner/plan"
)

// LockRescansRule names LockRescans. If it is disabled, StageShared copies the table instead.
const LockRescansRule = "lock-rescans"

// canLockRescans reports whether LockRescans applies to scan, if several statements read its table.
func canLockRescans(scan *plan.Scan, options Options) bool {
	return options.NoSnapshot && options.HoldsReadLocks && !slices.Contains(options.Disabled, LockRescansRule) && isStoredTable(scan)
}

// isStoredTable reports whether scan reads neither a pass-through query nor a view.
func isStoredTable(scan *plan.Scan) bool {
	return scan.Query == nil && (scan.Table.Metadata == nil || !scan.Table.Metadata.View)
}

// LockRescans locks the rows of each table that several statements of a phase read, so that all of them see the same rows.
func LockRescans(p *plan.Plan, options Options) bool {
	locked := map[plan.Node]bool{}
	for _, phase := range p.Phases {
		roots := phase.Roots()
		for _, node := range plan.PostOrder(roots...) {
			if plan.IsMaterialized(node) {
				roots = append(roots, node.Inputs()[0])
			}
		}
		var earlier []*plan.Scan
		for _, root := range roots {
			scans := slices.DeleteFunc(plan.ListScans(root), func(scan *plan.Scan) bool {
				return !canLockRescans(scan, options) || scan.IsAsserted || scan.Table.Name == state.Name
			})
			for _, scan := range scans {
				for _, other := range earlier {
					if other.Table.Is(scan.Table) {
						locked[scan], locked[other] = true, true
					}
				}
			}
			earlier = append(earlier, scans...)
		}
	}
	return p.RewriteNodes(func(old, node plan.Node) plan.Node {
		if !locked[old] {
			return node
		}
		scan := *node.(*plan.Scan)
		scan.IsRescanned = true
		return &scan
	})
}

package rules

import (
	"slices"
	"strings"

	"mapsql/internal/catalog"
	"mapsql/internal/lists"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// minScatteredValues is the number of leading key values below which unsorted rows reach so few index pages that a sort is slower.
const minScatteredValues = 500

// InsertInKeyOrder sorts the rows of a large insert whose keys would arrive in no order, so that the index grows page by page.
func InsertInKeyOrder(p *plan.Plan, options Options) bool {
	estimator, changed := props.NewCardinalityEstimator(options.Statistics), false
	for _, phase := range p.Phases {
		isKeyDropped := false
		for _, step := range phase.Steps {
			switch effect := step.Effect.(type) {
			case *plan.DropIndexes:
				isKeyDropped = effect.MayReject
			case *plan.RebuildIndexes:
				isKeyDropped = false
			case *plan.Insert:
				if isKeyDropped || isSorted(step) || !options.SerialInserts {
					continue
				}
				if key := findSortableKey(step, effect); key != nil && estimator.EstimateRows(step.Input) >= minBulkRows && isUnordered(estimator, step.Input, key[0]) {
					step.Order, changed = plan.Ascending(key...), true
				}
			default: // it inserts nothing
			}
		}
	}
	return changed
}

// findSortableKey returns the columns of step for the table's primary key, or nil if anything else may depend on the order of the
// rows: another index, a trigger or a computed default.
func findSortableKey(step *plan.Step, insert *plan.Insert) []plan.ID {
	table := insert.Table.Metadata
	if table == nil || table.PrimaryKey == nil {
		return nil
	}
	findValue := func(name string) plan.ID {
		if i := slices.IndexFunc(insert.Columns, func(column catalog.Column) bool { return strings.EqualFold(column.Name, name) }); i >= 0 {
			return step.Columns[i]
		}
		return 0
	}
	key, constraints := lists.Map(table.PrimaryKey, findValue), table.Constraints
	hasOtherIndex := constraints.HasPlainIndex || len(table.UniqueKeys)+len(constraints.UniqueIndexes) > 1
	if hasOtherIndex || constraints.Opaque != nil || slices.Contains(key, 0) ||
		slices.ContainsFunc(table.Columns, func(column catalog.Column) bool { return mayNumberRows(column) && findValue(column.Name) == 0 }) {
		return nil
	}
	return plan.DedupColumns(key)
}

// mayNumberRows reports whether the default of column may differ from row to row.
func mayNumberRows(column catalog.Column) bool {
	return column.HasUnknownDefault() && !column.Generated
}

// isUnordered reports whether id is a copy of a column whose many values are scattered over its table.
func isUnordered(estimator *props.CardinalityEstimator, node plan.Node, id plan.ID) bool {
	scan, name := plan.FindCopiedColumn(node, id)
	statistics, _ := estimator.GetColumnStatistics(scan, plan.TableColumn{Column: catalog.Column{Name: name}})
	return statistics.IsScattered && statistics.Distinct >= minScatteredValues
}

package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// minRowsPerTopRow is the factor by which a threshold must reduce the rows to pay for a second scan and a join.
const minRowsPerTopRow = 8

// PrefilterTopRows sorts only the rows that can be among the first of their partition. The engine finds each partition's threshold
// without a sort, because that needs only the first sort key. Rows that tie with the threshold remain, and so do NULLs.
//
//	FIRST 3 BY x DESC, id PER k (t)  ->  FIRST 3 BY x DESC, id PER k (FILTER x >= m (t LOOKUP (m = MIN(x) BY k (FIRST 3 BY x DESC PER k (t)))))
func PrefilterTopRows(p *plan.Plan, options Options) bool {
	if !options.HasGroupedTopN || options.NoSnapshot {
		return false
	}
	consumers, estimator := p.CountConsumers(), props.NewCardinalityEstimator(options.Statistics)
	return p.RewriteNodes(func(old, node plan.Node) plan.Node {
		filter, ok := node.(*plan.Filter)
		if !ok || consumers[old.Inputs()[0]] > 1 {
			return node
		}
		window, ok := filter.Input.(*plan.Window)
		if !ok || len(window.Calls) != 1 || window.Calls[0].Kind != plan.RowNumber {
			return node
		}
		rowCount := matchUpperBound(filter.Cond, window.Calls[0].ID)
		if rowCount < 1 || !canPrefilter(p, window) || !hasSelectiveThreshold(estimator, window, rowCount) {
			return node
		}
		return filter.WithInputs([]plan.Node{window.WithInputs([]plan.Node{filterByThreshold(p, window, rowCount)})})
	})
}

// canPrefilter reports whether the input of window can be read twice, and its keys compare in a join as they do in a sort.
func canPrefilter(p *plan.Plan, window *plan.Window) bool {
	if len(window.Partition) == 0 || len(window.Order) < 2 || !plan.IsSingleTablePipeline(window.Input) ||
		!props.IsCheapToRescan(window.Input) || !plan.IsLarge(window.Input) {
		return false
	}
	t := p.Column(window.Order[0].Column).Type
	return (t.IsBounded() || t.Kind == value.DateTime) && !slices.ContainsFunc(window.Partition, func(id plan.ID) bool {
		return p.Column(id).Collation != nil || id == window.Order[0].Column
	})
}

// hasSelectiveThreshold reports whether the statistics show partitions of far more than rowCount rows, and not that most of them tie.
func hasSelectiveThreshold(estimator *props.CardinalityEstimator, window *plan.Window, rowCount int64) bool {
	rows := window.Input
	return minRowsPerTopRow*float64(rowCount)*estimator.EstimateDistinct(rows, window.Partition...) <= estimator.EstimateRows(rows) &&
		estimator.EstimateDistinct(rows, window.Order[0].Column) >= minRowsPerTopRow
}

// filterByThreshold returns a subset of the input of window that contains the first rowCount rows of each partition.
func filterByThreshold(p *plan.Plan, window *plan.Window, rowCount int64) plan.Node {
	origin, key := window.Origin, window.Order[0]
	extreme, reaches := fn.Max, fn.LessOrEqual
	if key.Descending {
		extreme, reaches = fn.Min, fn.GreaterOrEqual
	}
	copyColumn := func(id plan.ID) plan.RenamePair { return plan.RenamePair{New: p.CopyColumn(id, false), Old: id} }
	groups, ranked := lists.Map(window.Partition, copyColumn), copyColumn(key.Column)
	groupIDs := lists.Map(groups, func(pair plan.RenamePair) plan.ID { return pair.New })
	rows := &plan.Rename{Origin: origin, Input: window.Input, Pairs: append(slices.Clone(groups), ranked)}

	// With NULL last, the threshold is NULL only if all values of its partition are.
	order := plan.Order{{Column: ranked.New, Descending: key.Descending, NullsLow: key.Descending}}
	numbered, number := p.AddRowNumber(origin, rows, "row_number", groupIDs, order)
	threshold := p.NewColumn("threshold", p.Column(key.Column).Type, false)
	thresholds := &plan.Aggregate{
		Origin: origin, Keys: groupIDs, Calls: []plan.AggregateCall{{ID: threshold, Fn: extreme, Arg: ranked.New}},
		Input: &plan.Filter{Origin: origin, Input: numbered, Cond: scalar.Apply(fn.LessOrEqual, number, scalar.Int(rowCount))},
	}
	join := &plan.Join{
		Origin: origin, Kind: plan.LeftJoin, Lookup: true, Left: window.Input, Right: thresholds,
		Keys: lists.Map(groups, func(pair plan.RenamePair) plan.JoinKey {
			return plan.JoinKey{Left: pair.Old, Right: pair.New, NullSafe: !p.IsNotNull(pair.Old)}
		}),
	}
	cond := scalar.Apply(reaches, p.Ref(key.Column), p.Ref(threshold))
	if !p.IsNotNull(key.Column) {
		cond = scalar.Or(cond, scalar.IsNull(p.Ref(key.Column)))
	}
	return &plan.Filter{Origin: origin, Input: join, Cond: cond}
}

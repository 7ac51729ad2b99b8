package rules

import (
	"slices"
	"strings"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// The work for one row, in units of a hash join's probe or a slow call on a string.
const (
	scanWork        = 0.5
	decimalCallWork = 0.25
	dateCallWork    = 0.5
	sortWork        = 3
	// minParallelWork is the work for each stored row, beyond its scan, from which parallel workers justify a staging table, if there is
	// also one unit for every two columns.
	minParallelWork = 3
)

// StageForParallelism groups, joins or parses large tables in a statement of its own, where the engine will not let an
// INSERT use several workers.
func StageForParallelism(p *plan.Plan, options Options) bool {
	if !options.SerialInserts {
		return false
	}
	changed := false
	materialize := func(node plan.Node) plan.Node {
		changed = true
		return &plan.Materialize{Origin: plan.NewOrigin(node), Input: node, Reason: "this statement may use parallel workers, and an INSERT may not"}
	}
	var stageGroups func(plan.Node) plan.Node
	stageGroups = func(node plan.Node) plan.Node {
		switch n := node.(type) {
		case *plan.Filter:
			if props.IsUnfilteredWindow(n.Input) && plan.IsLarge(n.Input) { // workers sort, and few rows are stored
				return materialize(node)
			}
			return plan.MapInputs(node, stageGroups)
		case *plan.Project, *plan.Window:
			return plan.MapInputs(node, stageGroups)
		case *plan.Aggregate, *plan.Join:
			if grouping, ok := props.FindBlockingOperator(node).(*plan.Aggregate); ok && plan.IsLarge(grouping) {
				return materialize(node)
			}
		default: // the search ends here
		}
		return node
	}
	for _, step := range p.ListQuerySteps() {
		if _, inserts := step.Effect.(*plan.Insert); !inserts {
			continue
		}
		if isCPUBound(step, options) {
			step.Input = materialize(step.Input)
		} else {
			step.Input = stageGroups(step.Input)
		}
	}
	return changed
}

const (
	// minSortedGroupFraction is the ratio of groups to rows from which partial hash tables save the workers too little.
	minSortedGroupFraction = 0.125
	// minSortedSums is the number of sums of decimals whose states, of hundreds of bytes each, make a hash table of many groups slow.
	minSortedSums = 3
)

// HashFewGroups makes the engine hash the groups of a staging table where it would overestimate them, and sort all rows by a string.
// It has no statistics on a computed key or on a column of a union.
func HashFewGroups(p *plan.Plan, options Options) bool {
	if !options.SerialInserts {
		return false
	}
	estimator, changed := props.NewCardinalityEstimator(options.Statistics), false
	for _, node := range p.Nodes() {
		if stage, ok := node.(*plan.Materialize); ok && stage.Split == nil && plan.IsLarge(stage.Input) {
			if n := findTopAggregate(stage.Input); n != nil && groupsFasterByHashing(p, n, estimator) {
				stage.PrefersHash, stage.Reason, changed = true, stage.Reason+"; its groups are hashed", true
			}
		}
	}
	return changed
}

// groupsFasterByHashing reports whether n has few groups, which the engine cannot estimate, and nothing in its statement needs a sort.
func groupsFasterByHashing(p *plan.Plan, n *plan.Aggregate, estimator *props.CardinalityEstimator) bool {
	hasStringKey, hasDerivedKey := false, false
	for _, id := range n.Keys {
		scan, _, _ := props.FindSourceColumn(n.Input, id)
		hasStringKey, hasDerivedKey = hasStringKey || p.Column(id).Type.Kind == value.String, hasDerivedKey || scan == nil
	}
	needsSort := computesAggregate(n.Input) || containsNode[*plan.Window](n.Input) || slices.ContainsFunc(n.Calls, func(m plan.AggregateCall) bool {
		return m.Distinct || finalAggregates[m.Fn] == nil && m.Fn != fn.Avg
	})
	groupCount, isComplete := estimator.EstimateSampledGroups(n.Input, n.Keys)
	return hasStringKey && hasDerivedKey && !needsSort && isComplete && groupCount < minSortedGroupFraction*estimator.EstimateRows(n.Input)
}

// SortInStage has the workers that fill the staging table of an INSERT do its sorting, and group by sorting where that beats hashing.
func SortInStage(p *plan.Plan, options Options) bool {
	if !options.SerialInserts {
		return false
	}
	estimator, consumers, changed := props.NewCardinalityEstimator(options.Statistics), p.CountConsumers(), false
	for _, step := range p.ListQuerySteps() {
		stage := &plan.Materialize{Origin: plan.Origin{Location: step.Location}, Input: step.Input, Reason: "its groups are sorted instead of hashed"}
		existing, isStaged := step.Input.(*plan.Materialize)
		if isStaged {
			*stage = *existing
		}
		if _, inserts := step.Effect.(*plan.Insert); !inserts || consumers[step.Input] > 1 || stage.Split != nil || stage.PrefersHash {
			continue
		}
		if n := findTopAggregate(stage.Input); n != nil && groupsFasterBySorting(p, n, estimator) {
			n.SortsKeys, stage.PrefersSort = true, true // only staging tables are shared by now
		}
		if stage.PrefersSort || isStaged && len(step.Order) > 0 && plan.IsLarge(stage.Input) {
			moveOrder(p, step, stage)
			step.Input, changed = stage, true
		}
	}
	return changed
}

// groupsFasterBySorting reports whether the statistics show that the hash table of n would be large, and no other operator of its
// statement may need one for grouping.
func groupsFasterBySorting(p *plan.Plan, n *plan.Aggregate, estimator *props.CardinalityEstimator) bool {
	rowCount, groupCount := estimator.EstimateRows(n.Input), 0.0
	for _, id := range n.Keys {
		groupCount = max(groupCount, min(estimator.EstimateSampledDistinct(n.Input, id), rowCount))
	}
	sums := lists.Filter(n.Calls, func(m plan.AggregateCall) bool {
		return (m.Fn == fn.Sum || m.Fn == fn.Avg) && p.Column(m.Arg).Type.Kind == value.Decimal
	})
	return groupCount >= minSplitGroups && (groupCount >= minSortedGroupFraction*rowCount || len(sums) >= minSortedSums) &&
		(plan.IsLarge(n) || len(sums) >= minSortedSums) && !computesAggregate(n.Input)
}

// computesAggregate reports whether the statement for node has an aggregate.
func computesAggregate(node plan.Node) bool {
	_, isAggregate := node.(*plan.Aggregate)
	return isAggregate || !plan.IsMaterialized(node) && slices.ContainsFunc(node.Inputs(), computesAggregate)
}

// findTopAggregate returns the aggregate whose rows node only filters and projects, or nil.
func findTopAggregate(node plan.Node) *plan.Aggregate {
	switch n := node.(type) {
	case *plan.Aggregate:
		return n
	case *plan.Project, *plan.Filter, *plan.Rename:
		return findTopAggregate(node.Inputs()[0])
	default:
		return nil
	}
}

// moveOrder has stage store its rows in the order of step. A temporary table is read by one process, in the order of its rows.
func moveOrder(p *plan.Plan, step *plan.Step, stage *plan.Materialize) {
	p.RecordRequiredOrder(step.Location, lists.Filter(step.Order, func(key plan.SortKey) bool { return key.Assumed != "" }))
	stage.Order, step.Order = step.Order, nil
}

// isSorted reports whether step has an order, also one that moveOrder has moved to its staging table.
func isSorted(step *plan.Step) bool {
	return len(step.Order) > 0 || slices.ContainsFunc(plan.PostOrder(step.Input), func(node plan.Node) bool {
		stage, ok := node.(*plan.Materialize)
		return ok && len(stage.Order) > 0
	})
}

// StageLookups builds the caches that an INSERT of a large table joins beforehand: on several workers, and with statistics,
// without which the engine may sort the large table to join them.
func StageLookups(p *plan.Plan, options Options) bool {
	estimator, changed := props.NewCardinalityEstimator(options.Statistics), false
	var stage func(plan.Node) plan.Node
	stage = func(node plan.Node) plan.Node {
		switch n := node.(type) {
		case *plan.Project, *plan.Filter, *plan.Rename:
			return plan.MapInputs(node, stage)
		case *plan.Join:
			if !n.Lookup || estimator.EstimateRows(n.Left) < plan.MinLargeTableRows {
				return node
			}
			cache := n.Right
			if plan.IsLarge(cache) && !plan.IsSingleTablePipeline(cache) {
				cache, changed = &plan.Materialize{
					Origin: n.Origin, Input: cache, Reason: "it may use parallel workers, and the join needs statistics on it",
				}, true
			}
			return n.WithInputs([]plan.Node{stage(n.Left), cache})
		default:
			return node
		}
	}
	for _, step := range p.ListQuerySteps() {
		if _, inserts := step.Effect.(*plan.Insert); inserts && options.SerialInserts {
			step.Input = stage(step.Input)
		}
	}
	return changed
}

// UpdateInKeyOrder walks the index of a large table from end to end, where grouped rows would come in no order.
func UpdateInKeyOrder(p *plan.Plan, options Options) bool {
	changed := false
	for _, step := range p.ListQuerySteps() {
		update, ok := step.Effect.(*plan.Update)
		if !ok || !options.SerialInserts || update.Match != plan.ByKey || !plan.IsLargeTable(update.Table) {
			continue
		}
		if key := update.Table.Metadata.PrimaryKey; len(key) > 0 && strings.EqualFold(key[0], update.Keys[0].Column.Name) {
			step.Order, changed = plan.Ascending(step.Columns[:len(update.Keys)]...), true
		}
	}
	return changed
}

// isCPUBound reports whether step streams the rows of a large table, and spends much more time on computing them than on storing them.
func isCPUBound(step *plan.Step, options Options) bool {
	estimator := props.NewCardinalityEstimator(options.Statistics)
	work, isParallel := estimateStreamingWork(step.Input, estimator)
	workPerRow := work/estimator.EstimateRows(step.Input) - scanWork
	if len(step.Order) > 0 {
		workPerRow += sortWork
	}
	return isParallel && plan.IsLarge(step.Input) && workPerRow >= max(minParallelWork, float64(len(step.Columns))/2)
}

// estimateStreamingWork returns the work for all rows of node, and whether workers can share it. A worker reads no temporary table, and
// computes no window.
func estimateStreamingWork(node plan.Node, estimator *props.CardinalityEstimator) (work float64, isParallel bool) {
	inputs := node.Inputs()
	switch n := node.(type) {
	case *plan.Scan:
		return scanWork * estimator.EstimateRows(n), true
	case *plan.Join:
		if n.Kind == plan.FullJoin || n.Lookup && !plan.IsSingleTablePipeline(n.Right) {
			return 0, false
		}
		if work = estimator.EstimateRows(n.Left); n.Lookup {
			inputs = inputs[:1]
		} else {
			work += estimator.EstimateRows(n.Right)
		}
	case *plan.Project, *plan.Filter, *plan.Rename:
		for _, e := range node.Expressions() {
			work += estimateCallWork(e) * estimator.EstimateRows(inputs[0])
		}
	case *plan.Union:
	default:
		return 0, false
	}
	for _, input := range inputs {
		inputWork, isParallel := estimateStreamingWork(input, estimator)
		if !isParallel {
			return 0, false
		}
		work += inputWork
	}
	return work, true
}

func estimateCallWork(e scalar.Expr) (work float64) {
	if call, ok := e.(*scalar.Call); ok && len(call.Args) > 0 && !plan.NewColumnSet().Covers(call) {
		switch operand := call.Args[0].Type().Kind; {
		case call.Fn.SlowOnText && operand == value.String:
			work = 1
		case call.T.Kind == value.Boolean || call.Fn == fn.Coalesce || call.Fn == fn.Widen || call.Fn == fn.FitDecimal:
		case operand == value.DateTime:
			work = dateCallWork
		case call.T.Kind == value.Decimal:
			work = decimalCallWork
		}
	}
	for _, child := range scalar.Children(e) {
		work += estimateCallWork(child)
	}
	return work
}

package rules

import (
	"cmp"
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

const (
	// minSplitGroups is the group count from which merging the workers' partial groups costs more than a second scan.
	minSplitGroups = 20_000
	maxPartitions  = 8
)

// rangeSplitter rewrites one relation so that it is computed in ranges of a key.
type rangeSplitter struct {
	*plan.Plan
	plan.RangeSplit
	rows       plan.Node
	blocking   plan.Node // the aggregate, the window or the join
	key        plan.ID
	boundaries []value.Value
}

// mayContainRowID reports whether a physical row ID may be among columns. A function cannot declare its type.
func mayContainRowID(rows plan.Node, columns []plan.ID) bool {
	rowIDs := plan.ColumnSet{}
	for _, node := range plan.PostOrder(rows) {
		if scan, ok := node.(*plan.Scan); ok {
			rowIDs.Add(scan.RowID)
		}
		for _, id := range node.DefinedColumns() {
			if rowIDs.Has(props.FindCopySource(node, id)) {
				rowIDs.Add(id)
			}
		}
		if n, ok := node.(*plan.Aggregate); ok && slices.ContainsFunc(n.Calls, func(m plan.AggregateCall) bool { return rowIDs.Has(m.Arg) }) {
			return true
		}
	}
	return slices.ContainsFunc(columns, rowIDs.Has)
}

// findFilteredFullJoin returns the full join whose rows node filters, or nil. The engine runs such a join on one worker.
func findFilteredFullJoin(node plan.Node, filtered bool) plan.Node {
	switch n := node.(type) {
	case *plan.Project, *plan.Rename:
		return findFilteredFullJoin(n.Inputs()[0], filtered)
	case *plan.Filter:
		return findFilteredFullJoin(n.Input, true)
	case *plan.Join:
		if filtered && n.Kind == plan.FullJoin {
			return n
		}
	default: // the search ends here
	}
	return nil
}

// findJoinOfGroups returns the Joiner, among the first inputs of node, whose second input groups a large table, or nil. No worker can
// share those groups with another.
func findJoinOfGroups(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Project, *plan.Rename, *plan.Filter:
		return findJoinOfGroups(n.Inputs()[0])
	case *plan.Join:
		if n.Kind == plan.FullJoin {
			return nil
		}
		if grouped := props.FindBlockingOperator(n.Right); grouped != nil && n.Matches == plan.MatchesUnknown && plan.IsLarge(grouped) {
			return n
		}
		return findJoinOfGroups(n.Left)
	default:
		return nil
	}
}

// estimatePeakRows returns the row count of node's input or, after a filter on a window, of that window's input.
func estimatePeakRows(node plan.Node, estimator *props.CardinalityEstimator) float64 {
	input := node.Inputs()[0]
	if n, ok := node.(*plan.Join); ok && props.FindBlockingOperator(n.Right) != nil {
		return max(estimator.EstimateRows(input), estimatePeakRows(props.FindBlockingOperator(n.Right), estimator))
	}
	if filter, ok := input.(*plan.Filter); ok && props.FollowsWindowFilter(filter) {
		return estimatePeakRows(props.FindBlockingOperator(filter), estimator)
	}
	return estimator.EstimateRows(input)
}

// newRangeSplitter returns nil unless parallel workers can compute rows deterministically, and faster.
func newRangeSplitter(p *plan.Plan, rows plan.Node, estimator *props.CardinalityEstimator) *rangeSplitter {
	s := &rangeSplitter{Plan: p, rows: rows, blocking: cmp.Or(props.FindBlockingOperator(rows), findFilteredFullJoin(rows, false), findJoinOfGroups(rows))}
	if s.blocking == nil || !plan.IsLarge(s.blocking) || estimatePeakRows(s.blocking, estimator) < plan.MinLargeTableRows {
		return nil
	}
	for _, node := range plan.PostOrder(rows) {
		switch n := node.(type) {
		case *plan.Scan:
			if n.Query != nil || n.Table.Metadata == nil || n.Table.Metadata.View {
				return nil
			}
		case *plan.Aggregate:
			s.NeedsFunction = s.NeedsFunction || slices.ContainsFunc(n.Calls, func(m plan.AggregateCall) bool { return m.Fn == fn.Median })
		case *plan.Window:
			s.NeedsFunction = true
		case *plan.Project, *plan.Filter, *plan.Rename, *plan.Join:
		default:
			return nil
		}
		if slices.ContainsFunc(node.Expressions(), func(e scalar.Expr) bool { return scalar.IsVolatile(e) || scalar.Contains[*scalar.Variable](e) }) {
			return nil
		}
	}
	var keys []plan.ID
	switch n := s.blocking.(type) {
	case *plan.Aggregate:
		if estimator.EstimateRows(n) >= minSplitGroups || s.NeedsFunction {
			keys = n.Keys
		}
	case *plan.Window:
		if keys = n.Partition; readsOnlyPreviousRow(p, n) {
			keys = []plan.ID{n.Order[0].Column}
		}
	case *plan.Join:
		leftKeys := lists.Map(n.Keys, func(key plan.JoinKey) plan.ID { return key.Left })
		keys = lists.Filter(leftKeys, func(id plan.ID) bool { return findJoinedColumn(s.Plan, n, id) != 0 })
	default: // it has no key to split by
	}
	if s.chooseKey(keys, estimator); s.boundaries == nil {
		return nil
	}
	if n, ok := s.blocking.(*plan.Join); ok && n.Kind != plan.FullJoin && s.repeatsBlockingOperator() {
		return nil
	}
	return s
}

// repeatsBlockingOperator reports whether each worker would compute an entire aggregate or window of a large table.
func (s *rangeSplitter) repeatsBlockingOperator() bool {
	branch, _ := s.buildBranch(s.rows, 0)
	original := plan.PostOrder(s.rows)
	return slices.ContainsFunc(plan.PostOrder(branch), func(node plan.Node) bool {
		return props.FindBlockingOperator(node) == node && plan.IsLarge(node) && slices.Contains(original, node)
	})
}

// readsOnlyPreviousRow reports whether a window over an entire table requires only the previous row, in ascending order.
func readsOnlyPreviousRow(p *plan.Plan, n *plan.Window) bool {
	if len(n.Partition) > 0 || len(n.Order) == 0 || n.Order[0].Descending || n.Order[0].NullsLow && !p.IsNotNull(n.Order[0].Column) {
		return false
	}
	filtered := slices.ContainsFunc(plan.PostOrder(n.Input), func(node plan.Node) bool {
		_, filters := node.(*plan.Filter)
		return filters
	})
	return plan.IsSingleTablePipeline(n.Input) && !filtered &&
		!slices.ContainsFunc(n.Calls, func(d plan.WindowCall) bool { return d.Kind != plan.Lag || d.Offset > 1 })
}

// chooseKey selects the key with the most values of those that can be restricted at their scan, and divides its range evenly.
func (s *rangeSplitter) chooseKey(keys []plan.ID, estimator *props.CardinalityEstimator) {
	input, maxDistinct := s.blocking.Inputs()[0], 0.0
	for _, id := range keys {
		scan, column, nullExtended := props.FindSourceColumn(input, id)
		found, _ := estimator.GetColumnStatistics(scan, column)
		partitionCount := min(estimator.GetTableStatistics(scan).Workers, maxPartitions)
		if nullExtended || found.Distinct <= maxDistinct || len(found.Bounds) <= partitionCount ||
			column.Column.Storage > catalog.DateOnly || s.Column(id).Collation != nil || !canRestrictAtScan(input, id) {
			continue
		}
		s.key, maxDistinct, s.boundaries = id, found.Distinct, nil
		for i := 1; i < partitionCount; i++ {
			s.boundaries = append(s.boundaries, found.Bounds[i*len(found.Bounds)/partitionCount])
		}
		s.boundaries = slices.CompactFunc(s.boundaries, func(a, b value.Value) bool { return value.Compare(a, b) == 0 })
	}
}

// canRestrictAtScan reports whether a condition on id can be pushed down to its scan.
func canRestrictAtScan(node plan.Node, id plan.ID) bool {
	switch n := node.(type) {
	case *plan.Scan:
		return slices.ContainsFunc(n.Columns, func(c plan.TableColumn) bool { return c.ID == id })
	case *plan.Window:
		return slices.Contains(n.Partition, id) && canRestrictAtScan(n.Input, id)
	case *plan.Join:
		if n.Right.OutputColumns().Has(id) {
			return n.Kind == plan.InnerJoin && canRestrictAtScan(n.Right, id)
		}
		return n.Kind != plan.FullJoin && canRestrictAtScan(n.Left, id)
	default:
		return canRestrictAtScan(node.Inputs()[0], props.FindCopySource(node, id))
	}
}

func (s *rangeSplitter) buildUnion() *plan.Union {
	return s.concatenateRanges(s.rows, func(partition int) plan.Node {
		branch, _ := s.buildBranch(s.rows, partition)
		return branch
	})
}

// concatenateRanges returns the union of the relations that buildRange returns, each of which has the columns of rows.
func (s *rangeSplitter) concatenateRanges(rows plan.Node, buildRange func(partition int) plan.Node) *plan.Union {
	union := &plan.Union{Origin: plan.NewOrigin(rows), Outputs: slices.Collect(rows.OutputColumns().All())}
	for partition := range len(s.boundaries) + 1 {
		union.Branches, union.Columns = append(union.Branches, buildRange(partition)), append(union.Columns, union.Outputs)
	}
	return union
}

// buildRangeCondition returns the condition that id is in a partition. A range includes its upper boundary, and NULL is in the last.
func (s *rangeSplitter) buildRangeCondition(id plan.ID, partition int, after *fn.Function) scalar.Expr {
	var cond scalar.Expr
	if partition > 0 {
		cond = scalar.Apply(after, s.Ref(id), scalar.Literal(s.boundaries[partition-1]))
	}
	if partition < len(s.boundaries) {
		return scalar.And(cond, scalar.Apply(fn.LessOrEqual, s.Ref(id), scalar.Literal(s.boundaries[partition])))
	} else if !s.IsNotNull(id) {
		return scalar.Or(cond, scalar.IsNull(s.Ref(id)))
	}
	return cond
}

// hasOverlap reports whether each partition also reads the rows at its lower boundary, to see the last of them.
func (s *rangeSplitter) hasOverlap() bool {
	window, ok := s.blocking.(*plan.Window)
	return ok && len(window.Partition) == 0
}

// buildAssertions returns steps that abort the script if no row has a boundary value that a partition depends on.
func (s *rangeSplitter) buildAssertions() (steps []*plan.Step) {
	if !s.hasOverlap() {
		return nil
	}
	origin := plan.NewOrigin(s.blocking)
	scan, column, _ := props.FindSourceColumn(s.blocking, s.key)
	for _, boundary := range s.boundaries {
		rows, key := buildAssertionScan(s.Plan, origin, scan.Table, column)
		count := plan.AggregateCall{ID: s.NewColumn("found", plan.RowCountType, true), Fn: fn.Count}
		first := &plan.Limit{
			Origin: origin,
			Input:  &plan.Filter{Origin: origin, Input: rows, Cond: scalar.Equal(s.Ref(key[0]), scalar.Literal(boundary))}, Rows: 1,
		}
		none := &plan.Filter{
			Origin: origin,
			Input:  &plan.Aggregate{Origin: origin, Input: first, Calls: []plan.AggregateCall{count}, Scalar: true},
			Cond:   scalar.Equal(s.Ref(count.ID), scalar.Int(0)),
		}
		description := scan.Table.Name.String() + "." + column.Column.Name + " still has the value from its statistics at which the rows are split"
		steps = append(steps, s.NewAssertion(column.Column.Name+"_statistics", description, none))
	}
	return steps
}

// buildBranch restricts the blocking operator, and what is joined to it by the key, to a partition. It also returns the key's ID in the
// result, or 0 if a Rename hides it.
func (s *rangeSplitter) buildBranch(node plan.Node, partition int) (plan.Node, plan.ID) {
	if node == s.blocking {
		if n, joins := node.(*plan.Join); joins {
			return n.WithInputs([]plan.Node{
				s.restrictToRange(n.Left, s.key, partition, fn.Greater),
				s.restrictToRange(n.Right, findJoinedColumn(s.Plan, n, s.key), partition, fn.Greater),
			}), 0
		}
		if !s.hasOverlap() {
			return s.restrictToRange(node, s.key, partition, fn.Greater), s.key
		}
		wider := node.WithInputs([]plan.Node{s.restrictToRange(node.Inputs()[0], s.key, partition, fn.GreaterOrEqual)})
		if partition == 0 {
			return wider, s.key
		}
		return &plan.Filter{Origin: plan.NewOrigin(node), Input: wider, Cond: s.buildRangeCondition(s.key, partition, fn.Greater)}, s.key
	}
	inputs := slices.Clone(node.Inputs())
	var key plan.ID
	inputs[0], key = s.buildBranch(inputs[0], partition)
	switch n := node.(type) {
	case *plan.Rename:
		key = 0
	case *plan.Join:
		if other := findJoinedColumn(s.Plan, n, key); other != 0 {
			inputs[1] = s.restrictToRange(inputs[1], other, partition, fn.Greater)
		}
	default: // it passes the key through
	}
	return node.WithInputs(inputs), key
}

// findJoinedColumn returns the column that n compares with id, or 0. A double may equal numbers on both sides of a boundary.
func findJoinedColumn(p *plan.Plan, n *plan.Join, id plan.ID) plan.ID {
	for _, key := range n.Keys {
		if left, right := p.Column(key.Left).Type, p.Column(key.Right).Type; left.IsExact() != right.IsExact() ||
			p.Column(key.Left).Collation != nil || p.Column(key.Right).Collation != nil {
			continue
		}
		if key.Left == id {
			return key.Right
		} else if key.Right == id {
			return key.Left
		}
	}
	return 0
}

// restrictToRange keeps the rows of a partition, by a filter on each table that has the values of id.
func (s *rangeSplitter) restrictToRange(node plan.Node, id plan.ID, partition int, after *fn.Function) plan.Node {
	if len(node.Inputs()) == 0 || !canRestrictAtScan(node, id) {
		return &plan.Filter{Origin: plan.NewOrigin(node), Input: node, Cond: s.buildRangeCondition(id, partition, after)}
	}
	inputs, side := slices.Clone(node.Inputs()), 0
	if n, joins := node.(*plan.Join); joins {
		if n.Right.OutputColumns().Has(id) {
			side = 1
		}
		if other := findJoinedColumn(s.Plan, n, id); other != 0 {
			inputs[1-side] = s.restrictToRange(inputs[1-side], other, partition, after)
		}
	}
	inputs[side] = s.restrictToRange(inputs[side], props.FindCopySource(node, id), partition, after)
	return node.WithInputs(inputs)
}

package rules

import (
	"cmp"
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// finalAggregates maps each decomposable aggregate function to the function that combines its partial results.
var finalAggregates = map[*fn.Function]*fn.Function{fn.Sum: fn.Sum, fn.Count: fn.Sum, fn.Min: fn.Min, fn.Max: fn.Max}

// collectColumnChain returns, from the bottom up, the lookups and projections above base that the required columns depend on.
func collectColumnChain(node plan.Node, required plan.ColumnSet) (base plan.Node, chain []plan.Node) {
	for {
		if join, ok := node.(*plan.Join); !ok || !join.Lookup {
			if _, isProject := node.(*plan.Project); !isProject {
				slices.Reverse(chain)
				return node, chain
			}
		}
		pruned, below := node.Prune(required)
		if pruned != nil {
			chain = append(chain, pruned)
		}
		node, required = node.Inputs()[0], below[0]
	}
}

func rebuildChain(base plan.Node, chain []plan.Node) plan.Node {
	for _, node := range chain {
		base = node.WithInputs(append([]plan.Node{base}, node.Inputs()[1:]...))
	}
	return base
}

// GroupBeforeLookups looks up once for each key instead of once for each row. Any grouping leaves the lookups that it does not need
// to the others that share its input.
//
//	SUM(x) BY region (t LOOKUP region BY store)  ->  SUM(x) BY region ((SUM(x) BY store (t)) LOOKUP region BY store)
func GroupBeforeLookups(p *plan.Plan, options Options) bool {
	return aggregateEarly(p, options, func(*plan.Aggregate, plan.Node, plan.Projection) bool { return false })
}

// minRowsPerValue is the number of rows that must share a value for computing on it only once to be worthwhile.
const minRowsPerValue = 100

// GroupBeforeComputing computes a key once for each distinct value of its operands.
//
//	SUM(x) BY TO_CHAR(day) (t)  ->  SUM(x) BY TO_CHAR(day) (SUM(x) BY day (t))
func GroupBeforeComputing(p *plan.Plan, options Options) bool {
	estimator := props.NewCardinalityEstimator(options.Statistics)
	return aggregateEarly(p, options, func(n *plan.Aggregate, base plan.Node, def plan.Projection) bool {
		if !slices.Contains(n.Keys, def.ID) || scalar.IsColumnOrConst(def.Expr) || !plan.IsLarge(base) {
			return false
		}
		read := plan.NewColumnSet(n.Keys...)
		read.Remove(def.ID)
		read.AddReferenced(def.Expr)
		return minRowsPerValue*estimator.EstimateDistinct(base, slices.Collect(read.All())...) <= estimator.EstimateRows(base)
	})
}

// aggregateEarly adds a partial aggregate below the lookups, and below the projections for which isDeferred is true.
func aggregateEarly(p *plan.Plan, options Options, isDeferred func(n *plan.Aggregate, base plan.Node, def plan.Projection) bool) bool {
	estimator := props.NewCardinalityEstimator(options.Statistics)
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		n, ok := node.(*plan.Aggregate)
		if !ok {
			return node
		}
		_, below := n.Prune(plan.NewColumnSet(n.DefinedColumns()...))
		base, chain := collectColumnChain(n.Input, below[0])
		var deferred plan.ColumnSet
		early, late, rowwise := splitChain(base, chain, func(def plan.Projection) bool {
			if isDeferred(n, base, def) {
				deferred.AddReferenced(def.Expr)
				return true
			}
			return false
		})
		switch {
		case rowwise == nil:
			return node
		case len(late) == 0 || !plan.IsLarge(base) && !containsNode[*plan.FileScan](base): // the size of a file is unknown
			if own := rebuildChain(base, chain); countLookups(own, base) < countLookups(n.Input, base) {
				return n.WithInputs([]plan.Node{own})
			}
			return node
		}
		keys := findPartialKeys(n, late, rowwise, deferred)
		if keys == nil || !isDecomposable(n, rowwise) || isGroupedBy(base, keys) {
			return node
		}
		partial := &plan.Aggregate{Origin: n.Origin, Input: rebuildChain(base, early), Keys: keys}
		isDeferring := len(slices.Collect(deferred.All())) > 0 // isDeferred has estimated the groups
		if !isDeferring && hasManyPartialGroups(estimator, partial, options) {
			return node
		}
		return splitAggregate(p, n, partial, rebuildChain(partial, late))
	})
}

const (
	// minRowsPerPartialGroup is the group size from which a partial aggregate is faster than fast joins.
	minRowsPerPartialGroup = 20
	// defaultKeyValues is the assumed number of values of a key without statistics, such as a computed month or category.
	defaultKeyValues = 10
)

// hasManyPartialGroups reports whether the statistics suggest that partial hardly reduces its input.
func hasManyPartialGroups(estimator *props.CardinalityEstimator, partial *plan.Aggregate, options Options) bool {
	minGroupSize := float64(minRowsPerGroup)
	if options.HasFastJoins {
		minGroupSize = minRowsPerPartialGroup
	}
	groupCount, isSampled := 1.0, false
	for _, id := range partial.Keys {
		distinct := estimator.EstimateSampledDistinct(partial.Input, id)
		groupCount, isSampled = groupCount*cmp.Or(distinct, defaultKeyValues), isSampled || distinct > 1 // a constant has one value without statistics
	}
	return isSampled && minGroupSize*groupCount > estimator.EstimateRows(partial.Input)
}

// isGroupedBy reports whether node is an aggregate that another on keys would only repeat.
func isGroupedBy(node plan.Node, keys []plan.ID) bool {
	n, ok := node.(*plan.Aggregate)
	return ok && plan.NewColumnSet(keys...).HasAll(n.Keys)
}

// isDecomposable reports whether n can be split into a partial aggregate over columns and a final one.
func isDecomposable(n *plan.Aggregate, columns plan.ColumnSet) bool {
	return !slices.ContainsFunc(n.Calls, func(m plan.AggregateCall) bool {
		return finalAggregates[m.Fn] == nil || m.Distinct || m.Arg != 0 && !columns.Has(m.Arg)
	})
}

// splitAggregate adds the calls of n to partial, and returns the final aggregate over rows, which are derived from partial.
func splitAggregate(p *plan.Plan, n, partial *plan.Aggregate, rows plan.Node) plan.Node {
	if !n.Scalar && props.NewDependencyAnalyzer().GetDependencies(rows).IsUniqueKey(n.Keys) {
		partial.Calls = n.Calls
		return rows
	}
	final := &plan.Aggregate{Origin: n.Origin, Input: rows, Keys: n.Keys, Scalar: n.Scalar}
	counts := &plan.Project{Origin: n.Origin, Input: final}
	for _, m := range n.Calls {
		column, first := p.Column(m.ID), m
		first.ID = p.NewColumn(column.Name, column.Type, column.NotNull)
		second := plan.AggregateCall{ID: m.ID, Fn: finalAggregates[m.Fn], Arg: first.ID}
		if m.Fn == fn.Count {
			second.ID = p.NewColumn(column.Name, scalar.Apply(fn.Sum, p.Ref(first.ID), scalar.Bool(true)).Type(), false)
			counts.Projections = append(counts.Projections, plan.Projection{
				ID: m.ID, Expr: scalar.Widen(scalar.Coalesce(p.Ref(second.ID), scalar.Int(0)), column.Type),
			})
		}
		partial.Calls, final.Calls = append(partial.Calls, first), append(final.Calls, second)
	}
	return counts
}

// countLookups returns the number of joins from node down to base.
func countLookups(node, base plan.Node) (count int) {
	for ; node != base; node = node.Inputs()[0] {
		if _, lookup := node.(*plan.Join); lookup {
			count++
		}
	}
	return count
}

// splitChain separates the projections that reference only base's own row from the rest and the deferred ones. rowwise has the columns
// of the first part, and is nil if the chain is volatile.
func splitChain(base plan.Node, chain []plan.Node, isDeferred func(plan.Projection) bool) (early, late []plan.Node, rowwise plan.ColumnSet) {
	rowwise = base.OutputColumns()
	for _, node := range chain {
		n, isProject := node.(*plan.Project)
		if !isProject {
			late = append(late, node)
			continue
		}
		own, rest := &plan.Project{Origin: n.Origin}, &plan.Project{Origin: n.Origin}
		for _, def := range n.Projections {
			switch {
			case scalar.IsVolatile(def.Expr):
				return nil, nil, nil
			case rowwise.Covers(def.Expr) && (isDeferred == nil || !isDeferred(def)):
				own.Projections = append(own.Projections, def)
				rowwise.Add(def.ID)
			default:
				rest.Projections = append(rest.Projections, def)
			}
		}
		if early = append(early, own); len(rest.Projections) > 0 {
			late = append(late, rest)
		}
	}
	return early, late, rowwise
}

// findPartialKeys returns the keys of n, those of the lookups, and also. It returns nil if another column of the row is required after
// a lookup, because grouping by that too might not reduce the rows.
func findPartialKeys(n *plan.Aggregate, late []plan.Node, rowwise, also plan.ColumnSet) []plan.ID {
	keys := plan.NewColumnSet(n.Keys...)
	keys.AddAll(also)
	var others plan.ColumnSet
	for _, node := range late {
		if join, ok := node.(*plan.Join); ok {
			keys.Add(lists.Map(join.Keys, func(k plan.JoinKey) plan.ID { return k.Left })...)
			others.AddReferenced(join.Cond)
			continue
		}
		for _, def := range node.(*plan.Project).Projections {
			others.AddReferenced(def.Expr)
		}
	}
	own := lists.Filter(slices.Collect(keys.All()), rowwise.Has)
	if len(own) == 0 || !keys.HasAll(lists.Filter(slices.Collect(others.All()), rowwise.Has)) {
		return nil
	}
	return own
}

const (
	// minRowsPerGroup is the average group size from which an early aggregate is worthwhile.
	minRowsPerGroup = 3
	// minJoinSelectivity is the fraction of the grouped rows that the later joins must retain. Below it, joining first is cheaper.
	minJoinSelectivity = 0.4
)

// joinGraph is a flattened tree of inner equijoins.
type joinGraph struct {
	leaves   []plan.Node
	keys     []plan.JoinKey
	projects []plan.Node   // from between the joins, from the bottom up
	origins  []plan.Origin // of each key's join
}

func (j *joinGraph) addSubtree(node plan.Node) {
	below := node
	for {
		if _, isProject := below.(*plan.Project); !isProject {
			break
		}
		below = below.Inputs()[0]
	}
	join, joins := below.(*plan.Join)
	if !joins || join.Kind != plan.InnerJoin || join.Cond != nil || len(join.Keys) == 0 {
		j.leaves = append(j.leaves, node)
		return
	}
	if node != below {
		j.addSubtree(node.Inputs()[0])
		j.projects = append(j.projects, node)
		return
	}
	j.addSubtree(join.Left)
	j.addSubtree(join.Right)
	for _, key := range join.Keys {
		j.keys, j.origins = append(j.keys, key), append(j.origins, join.Origin)
	}
}

// joinLeaves joins leaves to rows, each on the keys that connect it. It returns nil if a leaf is not connected.
func (j *joinGraph) joinLeaves(rows plan.Node, leaves []plan.Node) plan.Node {
	if len(leaves) == 0 {
		return rows
	}
	have := rows.OutputColumns()
	for i, leaf := range leaves {
		next, adds := &plan.Join{Left: rows, Right: leaf}, leaf.OutputColumns()
		for k, key := range j.keys {
			if !have.Has(key.Left) {
				key.Left, key.Right = key.Right, key.Left
			}
			if have.Has(key.Left) && adds.Has(key.Right) {
				next.Origin, next.Keys = j.origins[k], append(next.Keys, key)
			}
		}
		if next.Keys != nil {
			return j.joinLeaves(next, slices.Delete(slices.Clone(leaves), i, i+1))
		}
	}
	return nil
}

// GroupBeforeJoins groups the tables that the aggregate calls read, and joins the others to the groups.
//
//	SUM(x) BY o.customer (orders o JOIN lines l ON id)  ->  SUM(x) BY o.customer (orders o JOIN (SUM(x) BY id (lines)))
func GroupBeforeJoins(p *plan.Plan, options Options) bool {
	estimator := props.NewCardinalityEstimator(options.Statistics)
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		if n, ok := node.(*plan.Aggregate); ok && plan.IsLarge(n) {
			if grouped := pushAggregateBelowJoins(p, n, estimator); grouped != nil {
				return grouped
			}
		}
		return node
	})
}

func pushAggregateBelowJoins(p *plan.Plan, n *plan.Aggregate, estimator *props.CardinalityEstimator) plan.Node {
	var j joinGraph
	j.addSubtree(n.Input)
	aggregated, joined := plan.NewColumnSet(lists.Map(n.Calls, func(m plan.AggregateCall) plan.ID { return m.Arg })...), plan.ColumnSet{}
	for _, key := range j.keys {
		joined.Add(key.Left, key.Right)
	}
	for _, node := range slices.Backward(j.projects) {
		// The projections would now also be evaluated for rows without a match.
		if slices.ContainsFunc(node.(*plan.Project).Projections, func(d plan.Projection) bool { return joined.Has(d.ID) || scalar.CanFail(d.Expr) }) {
			return nil
		}
		_, below := node.Prune(aggregated)
		aggregated = below[0]
	}
	largest := slices.MaxFunc(j.leaves, func(a, b plan.Node) int { return int(estimator.EstimateRows(a) - estimator.EstimateRows(b)) })
	var first, later []plan.Node
	for _, leaf := range lists.Filter(j.leaves, func(leaf plan.Node) bool { return leaf != largest }) {
		if slices.ContainsFunc(slices.Collect(leaf.OutputColumns().All()), aggregated.Has) {
			first = append(first, leaf)
		} else {
			later = append(later, leaf)
		}
	}
	base := j.joinLeaves(largest, first)
	if base == nil || later == nil {
		return nil
	}
	early, late, rowwise := splitChain(base, j.projects, nil)
	if rowwise == nil || !isDecomposable(n, rowwise) {
		return nil
	}
	keys, own := plan.NewColumnSet(n.Keys...), base.OutputColumns()
	for _, key := range j.keys {
		if own.Has(key.Left) != own.Has(key.Right) {
			keys.Add(key.Left, key.Right)
		}
	}
	for _, node := range slices.Backward(late) {
		_, below := node.Prune(keys)
		keys = below[0]
	}
	partial := &plan.Aggregate{Origin: n.Origin, Input: rebuildChain(base, early), Keys: lists.Filter(slices.Collect(keys.All()), rowwise.Has)}
	rest := j.joinLeaves(partial, later)
	if rest == nil || estimator.EstimateRows(n.Input) < minJoinSelectivity*estimator.EstimateRows(base) ||
		minRowsPerGroup*j.estimateGroupCount(partial, later, estimator) > estimator.EstimateRows(base) {
		return nil
	}
	return splitAggregate(p, n, partial, rebuildChain(rest, late))
}

// estimateGroupCount returns the row count of partial. A join key has at most about as many values as the other side has rows.
func (j *joinGraph) estimateGroupCount(partial *plan.Aggregate, others []plan.Node, estimator *props.CardinalityEstimator) float64 {
	product := 1.0
	for _, id := range partial.Keys {
		values := estimator.EstimateDistinct(partial.Input, id)
		for _, key := range j.keys {
			for _, other := range others {
				if key.Left == id && other.OutputColumns().Has(key.Right) || key.Right == id && other.OutputColumns().Has(key.Left) {
					values = min(values, estimator.EstimateRows(other)/minJoinSelectivity)
				}
			}
		}
		product *= values
	}
	return product
}

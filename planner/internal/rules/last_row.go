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

// ConvertLastRowToMinMax computes the last row's value of the sort column as MIN or MAX, which needs no sort.
func ConvertLastRowToMinMax(p *plan.Plan, _ Options) bool {
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		n, ok := node.(*plan.Aggregate)
		if !ok || len(n.Order) == 0 || p.Column(n.Order[0].Column).Type.Kind == value.Binary {
			return node
		}
		key, ordered := n.Order[0], lists.Filter(n.Calls, plan.AggregateCall.IsOrderSensitive)
		if len(ordered) != 1 || ordered[0].Arg != key.Column || ordered[0].Fn == fn.First {
			return node
		}
		minMax := plan.AggregateCall{ID: ordered[0].ID, Fn: fn.Max, Arg: key.Column}
		if key.Descending {
			minMax.Fn = fn.Min
		}
		p.RecordRequiredOrder(n.Location, n.Order[:1])
		grouped := *n
		grouped.Calls = lists.Filter(n.Calls, func(m plan.AggregateCall) bool { return !m.IsOrderSensitive() })
		if ordered[0].Fn == fn.Last || p.IsNotNull(key.Column) || key.NullsLow != key.Descending {
			grouped.Calls = append(grouped.Calls, minMax)
			return &grouped
		}
		// NULL comes last, so it is the value if there is one.
		minMax.ID = p.CopyColumn(key.Column, false)
		rows := plan.AggregateCall{ID: p.NewColumn("rows", plan.RowCountType, true), Fn: fn.Count}
		values := plan.AggregateCall{ID: p.NewColumn("values", plan.RowCountType, true), Fn: fn.Count, Arg: key.Column}
		grouped.Calls = append(grouped.Calls, minMax, rows, values)
		last := scalar.If(scalar.Equal(p.Ref(rows.ID), p.Ref(values.ID)), p.Ref(minMax.ID), nil)
		return &plan.Project{Origin: n.Origin, Input: &grouped, Projections: []plan.Projection{{ID: ordered[0].ID, Expr: last}}}
	})
}

// FetchLastRow groups without sorting, and reads the table a second time for the last row of each group.
//
//	SUM(x), last row's y BY k (t)  ->  (SUM(x), MAX(id) BY k (t)) LOOKUP y BY id (t)
//	SUM(x), last row's y (t)       ->  (SUM(x) (t)) LOOKUP (last row's y (t))
func FetchLastRow(p *plan.Plan, options Options) bool {
	analyzer, estimator := props.NewDependencyAnalyzer(), props.NewCardinalityEstimator(options.Statistics)
	return !options.NoSnapshot && p.RewriteNodes(func(_, node plan.Node) plan.Node {
		n, ok := node.(*plan.Aggregate)
		if !ok {
			return node
		}
		last := lists.Filter(n.Calls, plan.AggregateCall.IsOrderSensitive)
		if len(last) == 0 || slices.ContainsFunc(last, func(m plan.AggregateCall) bool { return m.Fn != nil }) {
			return node
		}
		required := plan.NewColumnSet(lists.Map(last, func(m plan.AggregateCall) plan.ID { return m.Arg })...)
		required.AddOrder(n.Order)
		rows := plan.TrimToColumns(n.Input, required)
		if !plan.IsSingleTablePipeline(rows) || !props.IsCheapToRescan(rows) {
			return node
		}
		grouped, fetched := *n, &plan.Rename{Origin: n.Origin, Input: rows}
		grouped.Calls = lists.Filter(n.Calls, func(m plan.AggregateCall) bool { return !m.IsOrderSensitive() })
		join := &plan.Join{Origin: n.Origin, Kind: plan.LeftJoin, Left: &grouped, Right: fetched, Lookup: true}
		getSourceColumn := func(m plan.AggregateCall) plan.ID { return m.Arg }
		switch {
		case len(n.Keys) == 0 && len(grouped.Calls) > 0:
			fetched.Input, getSourceColumn = &plan.Aggregate{
				Origin: n.Origin, Input: rows, Calls: last, Order: n.Order,
			}, func(m plan.AggregateCall) plan.ID { return m.ID }
		case len(n.Keys) > 0 && options.GroupsFasterThanSorts && plan.IsLarge(rows) &&
			(len(grouped.Calls) > 0 || options.SlowWindowSorts || !hasSmallGroups(estimator, n)):
			known := analyzer.GetDependencies(n.Input).ComputeClosure(n.Keys)
			order := lists.Filter(n.Order, func(key plan.SortKey) bool { return !known[key.Column] })
			if len(order) == 0 || !isRowIdentifier(p, order[0].Column, rows, analyzer) {
				return node
			}
			key := order[0]
			minMax := plan.AggregateCall{ID: p.CopyColumn(key.Column, false), Fn: fn.Max, Arg: key.Column}
			if key.Descending {
				minMax.Fn = fn.Min
			}
			p.SetColumnName(minMax.ID, "last_"+p.Column(key.Column).Name)
			p.RecordRequiredOrder(n.Location, order[:1])
			fetched.Pairs = []plan.RenamePair{{New: p.CopyColumn(key.Column, false), Old: key.Column}}
			grouped.Calls, join.Keys = append(grouped.Calls, minMax), []plan.JoinKey{{Left: minMax.ID, Right: fetched.Pairs[0].New}}
		default:
			return node
		}
		return &plan.Project{Origin: n.Origin, Input: join, Projections: lists.Map(last, func(m plan.AggregateCall) plan.Projection {
			pair := plan.RenamePair{New: p.CopyColumn(m.ID, false), Old: getSourceColumn(m)}
			fetched.Pairs = append(fetched.Pairs, pair)
			return plan.Projection{ID: m.ID, Expr: p.Ref(pair.New)}
		})}
	})
}

// minFetchedGroupRows is the group size from which fetching the last row is faster than sorting.
const minFetchedGroupRows = 10

// hasSmallGroups reports whether the statistics show groups of fewer than minFetchedGroupRows rows.
func hasSmallGroups(e *props.CardinalityEstimator, n *plan.Aggregate) bool {
	sampled := slices.ContainsFunc(n.Keys, func(id plan.ID) bool {
		scan, column, _ := props.FindSourceColumn(n.Input, id)
		found, _ := e.GetColumnStatistics(scan, column)
		return found.Distinct > 0
	})
	return sampled && minFetchedGroupRows*e.EstimateRows(n) > e.EstimateRows(n.Input)
}

// isRowIdentifier reports whether id is a stored, unique, non-NULL number. A physical row ID may not find its row again.
func isRowIdentifier(p *plan.Plan, id plan.ID, rows plan.Node, analyzer *props.DependencyAnalyzer) bool {
	scan, _ := plan.FindCopiedColumn(rows, id)
	return scan != nil && p.IsNotNull(id) && p.Column(id).Type.IsBounded() && analyzer.GetDependencies(rows).IsUniqueKey([]plan.ID{id})
}

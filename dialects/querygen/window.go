package querygen

import (
	"slices"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/provenance"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

func buildWindow(n *plan.Window, s *selectBuilder, inputColumns, required plan.ColumnSet) *selectBuilder {
	label := n.Location.Transformation
	// DuckDB accepts no volatile call in PARTITION BY, and one that raises a row error is volatile.
	callsFunction := func(id plan.ID) bool { return contains(s.columns[id].expr, matchAny[*sql.Function]) }
	if s.grouped || s.qualify != nil || slices.ContainsFunc(n.Partition, callsFunction) || s.label != label && !s.mergeComputations(inputColumns) {
		s = s.closeAsCTE(inputColumns)
	}
	var read plan.ColumnSet
	read.Add(n.Partition...)
	read.AddOrder(n.Order)
	var args []plan.ID
	for _, windowCall := range n.Calls {
		read.AddReferenced(windowCall.Default)
		if args = append(args, windowCall.Arg); windowCall.Arg != 0 && (required.Has(windowCall.Arg) || s.columns[windowCall.Arg].windowed || windowCall.Fn == fn.Median) {
			read.Add(windowCall.Arg)
		}
	}
	read.Add(findDuplicates(args)...)
	s = s.makeReusable(s.listColumns(read), inputColumns)
	if windowCall := n.Calls[0]; windowCall.Kind == plan.PartitionedRowNumber {
		sorted := s.closeAsSortedCTE(n.Order, inputColumns)
		sorted.columns[windowCall.ID], sorted.windowed = &selectColumn{expr: s.Dialect.PartitionedRowNumber, size: smallSize + 1, windowed: true, origin: provenance.NewOrigin(label)}, true
		return sorted
	}
	over := sql.Window{OrderBy: s.buildOrderBy(n.Order), Ordered: true}
	for _, id := range n.Partition {
		over.PartitionBy = append(over.PartitionBy, s.buildKeys(id, true)...)
	}
	for _, windowCall := range n.Calls {
		e := buildWindowFunction(s, windowCall, over)
		origin := s.mergeOrigins(label, windowCall.Arg).With(sql.MergeOrderOrigins(over.OrderBy)...)
		s.columns[windowCall.ID] = &selectColumn{expr: e, size: smallSize + 1, windowed: true, comment: windowCall.Comment, origin: origin}
	}
	s.RecordUnsupported(n.Location, "")
	s.windowed = true
	s.markComputation(label)
	return s
}

var windowNames = map[plan.WindowKind]string{
	plan.RowNumber: "ROW_NUMBER", plan.Rank: "RANK", plan.DenseRank: "DENSE_RANK", plan.Ntile: "NTILE",
	plan.Lag: "LAG", plan.Lead: "LEAD", plan.FirstValue: "FIRST_VALUE", plan.LastValue: "LAST_VALUE",
}

func buildWindowFunction(s *selectBuilder, windowCall plan.WindowCall, over sql.Window) sql.Expr {
	t := s.Plan.Column(windowCall.ID).Type
	call, aggregateCall := &sql.Function{Name: windowNames[windowCall.Kind], Over: &over}, plan.AggregateCall{ID: windowCall.ID, Fn: windowCall.Fn, Arg: windowCall.Arg}
	if windowCall.Frame != nil {
		over.Frame = &sql.Frame{From: windowCall.Frame.From, To: windowCall.Frame.To, Range: windowCall.Frame.Peers}
	}
	switch windowCall.Kind {
	case plan.Ntile:
		call.Args = []sql.Expr{sql.Int(int64(windowCall.Offset))}
	case plan.Lag, plan.Lead:
		call.Args = []sql.Expr{s.columns[windowCall.Arg].expr}
		if windowCall.Default != nil || windowCall.Offset > 1 {
			call.Args = append(call.Args, sql.Int(int64(max(windowCall.Offset, 1))))
		}
		if windowCall.Default != nil {
			otherwise := s.resolveRefs(s.Lower.LowerValue(windowCall.Default, t))
			if !isConstant(otherwise) {
				call.Args[0] = s.Lower.ApplyExplicitCollation(call.Args[0], t)
			}
			if t.Kind == value.DateTime && s.Dialect.CastsDateDefaults {
				otherwise = sql.CastTo(otherwise, t)
			}
			call.Args = append(call.Args, otherwise)
		}
	case plan.FirstValue, plan.LastValue:
		call.Args = []sql.Expr{s.columns[windowCall.Arg].expr}
	case plan.Framed:
		return buildAggregateCall(s, aggregateCall, &over)
	case plan.Running:
		over.Frame = &sql.Frame{From: -sql.Unbounded}
		if windowCall.Rows > 0 {
			over.Frame.From = 1 - windowCall.Rows
		}
		return buildAggregateCall(s, aggregateCall, &over)
	case plan.WholePartition:
		return buildAggregateCall(s, aggregateCall, &sql.Window{PartitionBy: over.PartitionBy})
	}
	if windowCall.Arg == 0 && s.Dialect.UnsignedRanks {
		return sql.CastTo(call, t)
	}
	return call
}

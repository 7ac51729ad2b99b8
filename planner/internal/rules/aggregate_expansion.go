package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// ExpandAggregateCalls rewrites the aggregate calls that SQL lacks as windows below standard aggregates.
func ExpandAggregateCalls(p *plan.Plan, options Options) bool {
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		n, ok := node.(*plan.Aggregate)
		isUnsupported := func(m plan.AggregateCall) bool {
			return m.IsOrderSensitive() || m.Fn == fn.Percentile || m.Fn == fn.Median && !options.HasMedian
		}
		if !ok || !slices.ContainsFunc(n.Calls, isUnsupported) {
			return node
		}
		if !n.Scalar && !slices.ContainsFunc(n.Calls, func(m plan.AggregateCall) bool { return m.Fn != nil }) {
			copies := lists.Map(n.Calls, func(m plan.AggregateCall) plan.Projection { return plan.Projection{ID: m.ID, Expr: p.Ref(m.Arg)} })
			return &plan.Project{
				Origin: n.Origin, Input: p.KeepFirstRows(n.Origin, n.Input, "choice", n.Keys, n.Order.Reverse()),
				Projections: copies,
			}
		}
		x := aggregateExpander{Plan: p, original: n, input: n.Input}
		for _, call := range n.Calls {
			switch {
			case !isUnsupported(call):
				x.calls = append(x.calls, call)
			case call.IsOrderSensitive():
				x.expandOrderedCall(call)
			case call.Fn == fn.Median && options.HasWindowMedian:
				x.expandWindowMedian(call)
			default:
				x.expandPercentile(call)
			}
		}
		grouped := &plan.Aggregate{
			Origin: n.Origin, Input: &plan.Project{Origin: n.Origin, Input: x.input, Projections: x.before}, Keys: n.Keys,
			Calls: x.calls, Scalar: n.Scalar,
		}
		return &plan.Project{Origin: n.Origin, Input: grouped, Projections: x.after}
	})
}

// aggregateExpander collects the nodes that replace one Aggregate.
type aggregateExpander struct {
	*plan.Plan
	original      *plan.Aggregate
	input         plan.Node
	before, after []plan.Projection
	calls         []plan.AggregateCall
	rowNumbers    [2]*scalar.Column // each row's number from the first and from the last
}

func (x *aggregateExpander) addRowNumber(name string, order plan.Order) (number *scalar.Column) {
	x.input, number = x.AddRowNumber(x.original.Origin, x.input, name, x.original.Keys, order)
	return number
}

// addConditionalCall adds a call of f over the rows for which cond is true.
func (x *aggregateExpander) addConditionalCall(m plan.AggregateCall, f *fn.Function, cond scalar.Expr) {
	picked := x.NewProjection(x.Column(m.Arg).Name, scalar.If(cond, x.Ref(m.Arg), nil))
	x.before = append(x.before, picked)
	x.calls = append(x.calls, plan.AggregateCall{ID: m.ID, Fn: f, Arg: picked.ID, Comment: m.Comment, Rewritten: true})
}

func (x *aggregateExpander) expandOrderedCall(m plan.AggregateCall) {
	order, end, name := x.original.Order, 0, "from_first"
	if m.Fn != fn.First {
		order, end, name = order.Reverse(), 1, "from_last"
	}
	number := x.rowNumbers[end]
	switch {
	case m.Fn != nil && !x.IsNotNull(m.Arg):
		missing := x.NewProjection("missing", scalar.IsNull(x.Ref(m.Arg)))
		x.input = &plan.Project{Origin: x.original.Origin, Input: x.input, Projections: []plan.Projection{missing}}
		number = x.addRowNumber(x.Column(m.Arg).Name+"_"+name, plan.Ascending(missing.ID).ThenBy(order))
	case number == nil:
		number = x.addRowNumber(name, order)
		x.rowNumbers[end] = number
	}
	x.addConditionalCall(m, fn.Max, scalar.Equal(number, scalar.Int(1)))
}

// expandWindowMedian computes the median in every row of its group, and aggregates those equal values.
func (x *aggregateExpander) expandWindowMedian(m plan.AggregateCall) {
	median := x.NewColumn(x.Column(m.Arg).Name+"_median", x.Column(m.ID).Type, false)
	x.input = &plan.Window{
		Origin: x.original.Origin, Input: x.input, Partition: x.original.Keys,
		Calls: []plan.WindowCall{{ID: median, Kind: plan.WholePartition, Fn: fn.Median, Arg: m.Arg}},
	}
	x.calls = append(x.calls, plan.AggregateCall{ID: m.ID, Fn: fn.Max, Arg: median, Comment: m.Comment, Rewritten: true})
}

// expandPercentile interpolates at rank (count + 1) * percent / 100, clamped to the first and the last value.
func (x *aggregateExpander) expandPercentile(m plan.AggregateCall) {
	if m.Fn == fn.Median {
		m.Percent = 50
	}
	column := x.Column(m.Arg)
	hundred := scalar.Int(100)
	position := func(count scalar.Expr) scalar.Expr {
		return scalar.Apply(fn.Multiply, scalar.Apply(fn.Add, count, scalar.Int(1)), scalar.Int(m.Percent))
	}
	counted := x.NewColumn(column.Name+"_count", plan.RowCountType, true)
	x.input = &plan.Window{
		Origin: x.original.Origin, Input: x.input, Partition: x.original.Keys,
		Calls: []plan.WindowCall{{ID: counted, Kind: plan.WholePartition, Fn: fn.Count, Arg: m.Arg}},
	}
	number, count := x.addRowNumber(column.Name+"_rank", plan.Ascending(m.Arg)), x.Ref(counted)
	rank := scalar.Apply(fn.Multiply, number, hundred)

	part := func(name string, t value.Type) (plan.AggregateCall, *scalar.Column) {
		id := x.NewColumn(column.Name+name, t, false)
		return plan.AggregateCall{ID: id, Arg: m.Arg}, x.Ref(id)
	}
	lower, low := part("_below", column.Type)
	upper, high := part("_above", column.Type)
	total, size := part("_count", plan.RowCountType)
	x.addConditionalCall(lower, fn.Max, scalar.Or(scalar.Apply(fn.LessOrEqual, rank, position(count)), scalar.Equal(number, scalar.Int(1))))
	x.addConditionalCall(upper, fn.Min, scalar.Or(scalar.Apply(fn.GreaterOrEqual, rank, position(count)), scalar.Equal(number, count)))
	total.Fn = fn.Count
	x.calls = append(x.calls, total)

	fraction := scalar.Apply(fn.Divide, scalar.Apply(fn.Remainder, position(size), hundred), hundred)
	result := scalar.Apply(fn.Add, low, scalar.Apply(fn.Multiply, scalar.Apply(fn.Subtract, high, low), fraction))
	x.after = append(x.after, plan.Projection{ID: m.ID, Expr: scalar.Widen(result, x.Column(m.ID).Type), Comment: m.Comment, Rewritten: true})
}

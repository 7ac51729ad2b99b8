package plan

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
)

// Aggregate returns a row for each group. Keys keep their IDs.
type Aggregate struct {
	Origin
	Input  Node
	Keys   []ID
	Calls  []AggregateCall
	Order  Order // of the input, for FIRST, LAST and the last row
	Scalar bool  // there are no keys, and an empty input returns one row

	SortsKeys    bool // the engine groups by sorting, so string keys are compared as in a sort
	IsAggregator bool // it is that of an Aggregator transformation
	PrefersSort  bool // the groups are many, so sorting the rows is faster than searching a table of groups
	ChoosesMatch bool // it chooses among the rows that match an input of a Lookup transformation
}

// AggregateCall is one aggregate function of a group. NULL values are skipped.
type AggregateCall struct {
	ID        ID
	Fn        *fn.Function // nil returns the last row's value, even NULL
	Arg       ID           // 0 counts rows
	Percent   int64
	Distinct  bool
	List      *ListAggregation // set if Fn is fn.Concat
	Comment   string
	Rewritten bool // Fn is not what Comment calls
}

// ListAggregation specifies how an aggregate call concatenates its values.
type ListAggregation struct {
	Separator string
	Order     Order
}

// IsOrderSensitive reports whether the call depends on the order of its rows.
func (m AggregateCall) IsOrderSensitive() bool {
	return m.Fn == nil || m.Fn == fn.First || m.Fn == fn.Last
}

// Inputs implements Node.
func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n Aggregate) WithInputs(inputs []Node) Node { n.Input = inputs[0]; return &n }

// DefinedColumns implements Node.
func (n *Aggregate) DefinedColumns() []ID {
	return append(lists.Map(n.Calls, func(call AggregateCall) ID { return call.ID }), n.Keys...)
}

// OutputColumns implements Node.
func (n *Aggregate) OutputColumns() ColumnSet { return NewColumnSet(n.DefinedColumns()...) }

// InputColumns implements Node.
func (n *Aggregate) InputColumns() ColumnSet {
	columns := NewColumnSet(n.Keys...)
	columns.AddOrder(n.Order)
	for _, call := range n.Calls {
		columns.Add(call.Arg)
		if call.List != nil {
			columns.AddOrder(call.List.Order)
		}
	}
	return columns
}

// Expressions implements Node.
func (*Aggregate) Expressions() []scalar.Expr { return nil }

// Prune implements Node.
func (n Aggregate) Prune(required ColumnSet) (Node, []ColumnSet) {
	n.Calls = lists.Filter(n.Calls, func(call AggregateCall) bool { return required.Has(call.ID) })
	if !slices.ContainsFunc(n.Calls, AggregateCall.IsOrderSensitive) {
		n.Order = nil
	}
	return &n, []ColumnSet{n.InputColumns()}
}

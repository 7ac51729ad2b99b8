package rules

import (
	"slices"
	"strings"

	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// fusedRelation is one relation that replaces two with the same rows. It has the columns of the first under their IDs.
type fusedRelation struct {
	node     plan.Node
	remapped map[plan.ID]plan.ID // the IDs that it has for columns of the second
}

func (f *fusedRelation) mapColumn(id plan.ID) plan.ID {
	if moved, ok := f.remapped[id]; ok {
		return moved
	}
	return id
}

func (f *fusedRelation) mapOrder(order plan.Order) plan.Order {
	return lists.Map(order, func(key plan.SortKey) plan.SortKey {
		key.Column = f.mapColumn(key.Column)
		return key
	})
}

// isSameColumn reports whether column a of the first relation is column b of the second.
func (f *fusedRelation) isSameColumn(a, b plan.ID) bool { return a == f.mapColumn(b) }

// isSameExpr reports whether a and b always have the same value, where same compares columns. Either may be nil.
func isSameExpr(a, b scalar.Expr, same func(a, b plan.ID) bool) bool {
	if a == nil || b == nil {
		return a == b
	}
	matches := false
	switch x := a.(type) {
	case *scalar.Column:
		y, ok := b.(*scalar.Column)
		matches = ok && same(x.ID, y.ID)
	case *scalar.Const:
		y, ok := b.(*scalar.Const)
		matches = ok && x.Value.IsNull() == y.Value.IsNull() && x.Value.String() == y.Value.String()
	case *scalar.Parameter:
		y, ok := b.(*scalar.Parameter)
		matches = ok && *x == *y
	case *scalar.Variable:
		y, ok := b.(*scalar.Variable)
		matches = ok && x.Name == y.Name
	case *scalar.Call:
		y, ok := b.(*scalar.Call)
		matches = ok && x.Fn == y.Fn && !x.Fn.Volatile && x.Settings == y.Settings && x.OnFailure == y.OnFailure
	case *scalar.Case:
		_, matches = b.(*scalar.Case)
	}
	return matches && a.Type() == b.Type() &&
		slices.EqualFunc(scalar.Children(a), scalar.Children(b), func(a, b scalar.Expr) bool { return isSameExpr(a, b, same) })
}

// fuser merges relations of a plan that have the same rows.
type fuser struct{ *plan.Plan }

// fuseNodes returns a relation with the columns of both a and b, or nil unless their structure proves that they have the same rows.
// Both must be read in one phase.
func (p fuser) fuseNodes(a, b plan.Node) *fusedRelation {
	if a == b {
		return &fusedRelation{a, map[plan.ID]plan.ID{}}
	}
	_, first := a.(*plan.Project)
	if _, second := b.(*plan.Project); first || second {
		return p.fuseProjects(a, b)
	}
	switch x := a.(type) {
	case *plan.Scan:
		return fuseSameKind(x, b, p.fuseScans)
	case *plan.Rename:
		return fuseSameKind(x, b, p.fuseRenames)
	case *plan.Filter:
		return fuseSameKind(x, b, p.fuseFilters)
	case *plan.Aggregate:
		return fuseSameKind(x, b, p.fuseAggregates)
	case *plan.Window:
		return fuseSameKind(x, b, p.fuseLags)
	case *plan.Join:
		return fuseSameKind(x, b, p.fuseJoins)
	default:
		return nil
	}
}

func fuseSameKind[N plan.Node](a N, b plan.Node, fuse func(a, b N) *fusedRelation) *fusedRelation {
	if matches, ok := b.(N); ok {
		return fuse(a, matches)
	}
	return nil
}

// findOrAddColumn records which of items provides the second relation's column id, and appends one if none does.
func (p fuser) findOrAddColumn[T any](
	f *fusedRelation, id plan.ID, items []T, idOf func(T) plan.ID, isMatch func(T) bool, create func(plan.ID) T,
) []T {
	required := p.Column(id)
	for _, item := range items {
		if existing := p.Column(idOf(item)); existing.Type == required.Type &&
			existing.NotNull == required.NotNull && existing.Collation.Equal(required.Collation) && isMatch(item) {
			f.remapped[id] = idOf(item)
			return items
		}
	}
	fresh := p.CopyColumn(id, required.NotNull)
	items = append(slices.Clip(items), create(fresh))
	f.remapped[id] = fresh
	return items
}

func (p fuser) fuseScans(a, b *plan.Scan) *fusedRelation {
	if a.Query != nil || b.Query != nil || !a.Table.Is(b.Table) {
		return nil
	}
	scan := *a
	scan.MergedFrom = slices.Concat(a.MergedFrom, []string{b.Location.Transformation}, b.MergedFrom)
	f := &fusedRelation{&scan, map[plan.ID]plan.ID{}}
	for _, required := range b.Columns {
		isMatch := func(c plan.TableColumn) bool {
			return strings.EqualFold(c.Column.Name, required.Column.Name) && c.Column.Storage == required.Column.Storage &&
				(a.Table.Metadata == nil || a.Table.Metadata.Column(c.Column.Name) == a.Table.Metadata.Column(required.Column.Name))
		}
		scan.Columns = p.findOrAddColumn(f, required.ID, scan.Columns, func(c plan.TableColumn) plan.ID { return c.ID }, isMatch,
			func(id plan.ID) plan.TableColumn { return plan.TableColumn{ID: id, Column: required.Column} })
	}
	if b.RowID != 0 {
		if scan.RowID == 0 {
			scan.RowID = p.CopyColumn(b.RowID, true)
		}
		f.remapped[b.RowID] = scan.RowID
	}
	return f
}

// splitProjections returns the projections at the top of a relation, and their input.
func splitProjections(node plan.Node) (defs []plan.Projection, base plan.Node) {
	for n, ok := node.(*plan.Project); ok; n, ok = node.(*plan.Project) {
		defs, node = slices.Concat(n.Projections, defs), n.Input
	}
	return defs, node
}

func (p fuser) fuseProjects(a, b plan.Node) *fusedRelation {
	defs, baseA := splitProjections(a)
	others, baseB := splitProjections(b)
	if slices.ContainsFunc(slices.Concat(defs, others), func(d plan.Projection) bool { return scalar.IsVolatile(d.Expr) }) {
		return nil
	}
	f := p.fuseNodes(baseA, baseB)
	if f == nil {
		return nil
	}
	for _, required := range others {
		isMatch := func(d plan.Projection) bool { return isSameExpr(d.Expr, required.Expr, f.isSameColumn) }
		defs = p.findOrAddColumn(f, required.ID, defs, func(d plan.Projection) plan.ID { return d.ID }, isMatch, func(id plan.ID) plan.Projection {
			required.ID, required.Expr = id, scalar.Substitute(required.Expr, func(c *scalar.Column) scalar.Expr { return p.Ref(f.mapColumn(c.ID)) })
			return required
		})
	}
	f.node = &plan.Project{Origin: plan.NewOrigin(a), Input: f.node, Projections: defs}
	return f
}

func (p fuser) fuseRenames(a, b *plan.Rename) *fusedRelation {
	below := p.fuseNodes(a.Input, b.Input)
	if below == nil {
		return nil
	}
	rename := &plan.Rename{Origin: a.Origin, Input: below.node, Pairs: a.Pairs}
	f := &fusedRelation{rename, map[plan.ID]plan.ID{}}
	for _, required := range b.Pairs {
		old := below.mapColumn(required.Old)
		rename.Pairs = p.findOrAddColumn(f, required.New, rename.Pairs, func(pair plan.RenamePair) plan.ID { return pair.New },
			func(pair plan.RenamePair) bool { return pair.Old == old }, func(id plan.ID) plan.RenamePair {
				return plan.RenamePair{
					New: id, Old: old,
				}
			})
	}
	return f
}

func (p fuser) fuseFilters(a, b *plan.Filter) *fusedRelation {
	f := p.fuseNodes(a.Input, b.Input)
	if f == nil || !isSameExpr(a.Cond, b.Cond, f.isSameColumn) {
		return nil
	}
	f.node = a.WithInputs([]plan.Node{f.node})
	return f
}

func (p fuser) fuseAggregates(a, b *plan.Aggregate) *fusedRelation {
	if a.Scalar != b.Scalar || slices.ContainsFunc(b.Calls, func(m plan.AggregateCall) bool { return m.List != nil }) {
		return nil
	}
	f := p.fuseNodes(a.Input, b.Input)
	if f == nil || !slices.EqualFunc(a.Keys, b.Keys, f.isSameColumn) {
		return nil
	}
	grouped := *a
	order := f.mapOrder(b.Order)
	if len(a.Order) == 0 && !slices.ContainsFunc(a.Calls, plan.AggregateCall.IsOrderSensitive) {
		grouped.Order = order
	} else if len(order) > 0 && !slices.Equal(a.Order, order) {
		return nil
	}
	for _, required := range b.Calls {
		required.Arg = f.mapColumn(required.Arg)
		isMatch := func(m plan.AggregateCall) bool {
			return m.Fn == required.Fn && m.Arg == required.Arg && m.Percent == required.Percent && m.Distinct == required.Distinct
		}
		getID := func(m plan.AggregateCall) plan.ID { return m.ID }
		grouped.Calls = p.findOrAddColumn(f, required.ID, grouped.Calls, getID, isMatch, func(id plan.ID) plan.AggregateCall {
			required.ID = id
			return required
		})
	}
	grouped.Input, f.node = f.node, &grouped
	return f
}

// fuseLags merges two windows that each read the same column of the preceding row.
func (p fuser) fuseLags(a, b *plan.Window) *fusedRelation {
	isLag := func(n *plan.Window) bool {
		return len(n.Calls) == 1 && n.Calls[0].Kind == plan.Lag && n.Calls[0].Offset == 0 && n.Calls[0].Default == nil
	}
	if !isLag(a) || !isLag(b) {
		return nil
	}
	f := p.fuseNodes(a.Input, b.Input)
	if f == nil || !f.isSameColumn(a.Calls[0].Arg, b.Calls[0].Arg) || !slices.EqualFunc(a.Partition, b.Partition, f.isSameColumn) ||
		!slices.Equal(a.Order, f.mapOrder(b.Order)) {
		return nil
	}
	f.node, f.remapped[b.Calls[0].ID] = a.WithInputs([]plan.Node{f.node}), a.Calls[0].ID
	return f
}

func (p fuser) fuseJoins(a, b *plan.Join) *fusedRelation {
	if a.Kind != b.Kind || a.Lookup != b.Lookup {
		return nil
	}
	right := p.fuseNodes(a.Right, b.Right)
	if right == nil {
		return nil
	}
	f := p.fuseNodes(a.Left, b.Left)
	if f == nil {
		return nil
	}
	for id := range b.Right.OutputColumns().All() {
		f.remapped[id] = right.mapColumn(id)
	}
	if !hasSameJoinCondition(a, b, f.isSameColumn) {
		return nil
	}
	f.node = a.WithInputs([]plan.Node{f.node, right.node})
	return f
}

// hasSameJoinCondition reports whether two joins match the same pairs of rows.
func hasSameJoinCondition(a, b *plan.Join, same func(a, b plan.ID) bool) bool {
	return isSameExpr(a.Cond, b.Cond, same) && slices.EqualFunc(a.Keys, b.Keys, func(x, y plan.JoinKey) bool {
		return x.NullSafe == y.NullSafe && same(x.Left, y.Left) && same(x.Right, y.Right)
	})
}

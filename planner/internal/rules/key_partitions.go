package rules

import (
	"slices"
	"time"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// PartitionByKey partitions the windows of variable ports by the sort keys at whose change they restart.
//
//	SUM(x) BY segment (segment = COUNT(k <> LAG(k)) so far (t))  ->  SUM(x) BY k (t)
//	k = LAG(k) AND x = LAG(x) (t)                                ->  k = LAG(k) BY k AND x = LAG(x) BY k (t)
func PartitionByKey(p *plan.Plan, options Options) bool {
	isPreviousRead := func(node plan.Node) bool {
		n, ok := node.(*plan.Window)
		return ok && slices.ContainsFunc(n.Calls, isPreviousValue)
	}
	changed := false
	for _, rewrite := range []func(*keyChange, replacements) bool{(*keyChange).replaceSegments, (*keyChange).partitionPreviousValues} {
		if !slices.ContainsFunc(p.Nodes(), isPreviousRead) {
			break
		}
		a, replaced := newAsserter(p, options), replacements{map[plan.Node]*plan.Window{}, map[plan.ID]scalar.Expr{}}
		for _, c := range findKeyChanges(a) {
			if rewrite(c, replaced) {
				c.assertAssumedKeys()
			}
		}
		if len(replaced.windows) > 0 {
			replaced.apply(p)
			a.emitAssertions()
			PruneColumns(p, options) // a previous value that only numbered the segments needs no precondition
			changed = true
		}
	}
	return changed
}

// replacements are the new versions of windows, and the new expressions of projected columns.
type replacements struct {
	windows     map[plan.Node]*plan.Window
	projections map[plan.ID]scalar.Expr
}

// editWindow returns the new version of window.
func (r replacements) editWindow(window *plan.Window) *plan.Window {
	if r.windows[window] == nil {
		r.windows[window] = new(*window)
	}
	return r.windows[window]
}

func (r replacements) apply(p *plan.Plan) {
	p.RewriteNodes(func(old, node plan.Node) plan.Node {
		if window := r.windows[old]; window != nil {
			return window.WithInputs(node.Inputs())
		}
		return mapExpressions(node, func(id plan.ID, e scalar.Expr) scalar.Expr {
			if replaced := r.projections[id]; replaced != nil {
				return replaced
			}
			return e
		})
	})
}

// visitSegmentNumbers calls visit for each window that only counts the marked rows so far, with the windows that it partitions.
func (c *keyChange) visitSegmentNumbers(visit func(counter *plan.Window, segmented []*plan.Window)) {
	for _, window := range c.windows {
		if call := window.Calls[0]; len(window.Calls) == 1 && c.hasSameOrder(window) && call.Kind == plan.Running && call.Fn == fn.Count && call.Rows == 0 {
			partition := append(slices.Clip(window.Partition), call.ID)
			visit(window, lists.Filter(c.windows, func(other *plan.Window) bool { return slices.Equal(other.Partition, partition) }))
		}
	}
}

// replaceSegments partitions by keys instead of a segment number, if a segment starts exactly where one of those keys changes. The first
// row starts a segment whether or not it is marked.
func (c *keyChange) replaceSegments(replaced replacements) bool {
	var changes, repeats []*rowCase
	for i := range c.keys {
		changes, repeats = append(changes, c.newRowCase(i, true)), append(repeats, c.newRowCase(i+1, false))
	}
	var keyed []*plan.Window
	c.visitSegmentNumbers(func(counter *plan.Window, segmented []*plan.Window) {
		mark := counter.Calls[0].Arg
		for i := 0; i < len(c.keys) && changes[i].isSet(mark); i++ {
			if repeats[i].isNull(mark) {
				for _, window := range segmented {
					edited := replaced.editWindow(window)
					edited.Partition, keyed = slices.Concat(counter.Partition, c.keys[:i+1]), append(keyed, edited)
				}
				return
			}
		}
	})
	shareFrames(keyed)
	return len(keyed) > 0
}

// shareFrames gives row numbers and first values the frame of a running sum over the same partition, since PostgreSQL and MySQL
// buffer the rows once for each frame.
func shareFrames(windows []*plan.Window) {
	for _, window := range windows {
		if !slices.ContainsFunc(windows, func(other *plan.Window) bool {
			return other.Calls[0].Fn == fn.Sum && slices.Equal(other.Partition, window.Partition)
		}) {
			continue
		}
		window.Calls = lists.Map(window.Calls, func(call plan.WindowCall) plan.WindowCall {
			if call.Kind == plan.RowNumber {
				call.Kind, call.Fn = plan.Running, fn.Count
			} else if call.Kind == plan.FirstValue && call.Frame == nil {
				call.Frame = &plan.Frame{From: -plan.Unbounded}
			}
			return call
		})
	}
}

// partitionPreviousValues reads previous values only within the first key, if no row whose key has changed depends on them. Such a row
// then sees their initial values instead, among which its key differs too.
func (c *keyChange) partitionPreviousValues(replaced replacements) bool {
	key, change := c.keys[0], c.newRowCase(0, true)
	var previous plan.ColumnSet
	windows := lists.Filter(c.windows, func(window *plan.Window) bool {
		return c.hasSameOrder(window) && !slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool { return !isPreviousValue(call) })
	})
	for _, window := range windows {
		previous.Add(window.DefinedColumns()...)
	}
	if !slices.Contains(windows, c.window) || change.dependsOn(previous) || !c.excludeLateInitialKey() {
		return false
	}
	partition := append(slices.Clip(c.window.Partition), key)
	for _, window := range windows {
		replaced.editWindow(window).Partition = partition
	}
	c.visitSegmentNumbers(func(counter *plan.Window, segmented []*plan.Window) {
		if number := counter.Calls[0]; change.isSet(number.Arg) && c.onlyIdentifiesSegments(number.ID, segmented) {
			replaced.editWindow(counter).Partition = partition
			for _, window := range segmented {
				replaced.editWindow(window).Partition = append(slices.Clip(partition), number.ID)
			}
		}
	})
	for _, window := range c.windows {
		if call := window.Calls[0]; len(window.Calls) == 1 && call.Kind == plan.FirstValue && slices.Equal(window.Partition, partition) &&
			slices.Equal(window.Order, c.window.Order) && (call.Frame == nil || call.Frame.From == -plan.Unbounded) &&
			c.projections[call.Arg] != nil && c.isReadOnlyBy(call.Arg, window) {
			replaced.projections[call.Arg] = c.substituteInitialValues(c.projections[call.Arg], previous)
		}
	}
	return true
}

// dependsOn reports whether, in the rows of the case, any of the columns ids affects more than other projections.
func (r *rowCase) dependsOn(ids plan.ColumnSet) bool {
	affected := slices.Clone(ids)
	for _, node := range r.nodes {
		switch n := node.(type) {
		case *plan.Project:
			for _, def := range n.Projections {
				if affected.IsReferencedBy(r.specialize(def.Expr)) {
					affected.Add(def.ID)
				}
			}
		case *plan.Filter:
			if affected.IsReferencedBy(r.specialize(n.Cond)) {
				return true
			}
		default:
			if slices.ContainsFunc(slices.Collect(node.InputColumns().All()), affected.Has) {
				return true
			}
		}
	}
	return slices.ContainsFunc(slices.Collect(affected.All()), r.isReadByStep)
}

func (c *keyChange) isReadByStep(id plan.ID) bool {
	return slices.ContainsFunc(c.ListQuerySteps(), func(step *plan.Step) bool { return step.RequiredColumns().Has(id) })
}

// isReadOnlyBy reports whether nothing but window reads the column id.
func (c *keyChange) isReadOnlyBy(id plan.ID, window *plan.Window) bool {
	return !c.isReadByStep(id) && !slices.ContainsFunc(c.Nodes(), func(node plan.Node) bool {
		return node != window && (node.InputColumns().Has(id) || slices.ContainsFunc(node.Expressions(), plan.NewColumnSet(id).IsReferencedBy))
	})
}

// onlyIdentifiesSegments reports whether number only partitions the windows segmented, or is compared with 0, which stands for the rows
// before the first mark.
func (c *keyChange) onlyIdentifiesSegments(number plan.ID, segmented []*plan.Window) bool {
	isUnmarked := scalar.Equal(c.Ref(number), scalar.Int(0))
	var readsNumber func(scalar.Expr) bool
	readsNumber = func(e scalar.Expr) bool {
		return scalar.IsSame(e, c.Ref(number)) || !scalar.IsSame(e, isUnmarked) && slices.ContainsFunc(scalar.Children(e), readsNumber)
	}
	return !c.isReadByStep(number) && !slices.ContainsFunc(c.nodes, func(node plan.Node) bool {
		switch n := node.(type) {
		case *plan.Project:
			return slices.ContainsFunc(n.Expressions(), readsNumber)
		case *plan.Window:
			return !slices.Contains(segmented, n) && n.InputColumns().Has(number)
		default:
			return node.InputColumns().Has(number)
		}
	})
}

// substituteInitialValues returns the value of e in the first row of a partition, where the columns previous have their initial values.
func (c *keyChange) substituteInitialValues(e scalar.Expr, previous plan.ColumnSet) scalar.Expr {
	initial := map[plan.ID]scalar.Expr{}
	substitute := func(e scalar.Expr) scalar.Expr {
		return scalar.Substitute(e, func(column *scalar.Column) scalar.Expr { return initial[column.ID] })
	}
	for _, node := range c.nodes {
		switch n := node.(type) {
		case *plan.Window:
			for _, call := range lists.Filter(n.Calls, func(call plan.WindowCall) bool { return previous.Has(call.ID) }) {
				initial[call.ID] = call.Default
			}
		case *plan.Project:
			for _, def := range n.Projections {
				if inlined := substitute(def.Expr); inlined != def.Expr && scalar.CountNodes(inlined) <= maxInlinedPortSize &&
					!scalar.CanFail(inlined) && !scalar.IsVolatile(inlined) {
					initial[def.ID] = inlined
				}
			}
		default: // it computes nothing from the previous values
		}
	}
	return scalar.Fold(substitute(e))
}

// maxInlinedPortSize bounds the size of a port's expression that is repeated in another.
const maxInlinedPortSize = 20

// excludeLateInitialKey proves or asserts that no row precedes those whose first key has its variable's initial value. It reports
// whether it could.
func (c *keyChange) excludeLateInitialKey() bool {
	key := c.window.Order[0]
	if key.NullsLow != key.Descending && !c.assumeNotNull(key.Column) {
		return false
	}
	if kind := c.Column(key.Column).Type.Kind; !key.Descending && (kind == value.String && c.initial.Value == value.Text("") ||
		kind == value.DateTime && c.initial.Value == value.Time(time.Time{})) {
		return true // no value is less
	}
	if !c.canAssert(key.Column) {
		return false
	}
	rows, id := c.rereadKey(key.Column)
	upTo, last := fn.LessOrEqual, plan.AggregateCall{ID: c.CopyColumn(id, false), Fn: fn.Max, Arg: id}
	first := plan.AggregateCall{ID: c.CopyColumn(id, false), Fn: fn.Min, Arg: id}
	if key.Descending {
		upTo, first, last = fn.GreaterOrEqual, last, first
	}
	origin, name := c.window.Origin, c.Column(key.Column).Name
	rows = &plan.Filter{Origin: origin, Input: rows, Cond: scalar.Apply(upTo, c.Ref(id), c.initial)}
	c.addPrecondition(c.window, name+"_initial",
		"no "+name+" sorts before one that equals the initial value of its variable in "+origin.Location.Transformation,
		&plan.Filter{
			Origin: origin, Input: &plan.Aggregate{Origin: origin, Input: rows, Calls: []plan.AggregateCall{first, last}, Scalar: true},
			Cond: scalar.And(scalar.Equal(c.Ref(last.ID), c.initial), scalar.Apply(fn.NotEqual, c.Ref(first.ID), c.initial)),
		})
	return true
}

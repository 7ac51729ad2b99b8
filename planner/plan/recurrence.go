package plan

import (
	"cmp"
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// stateUpdate is the effect of one row on a state: where reset is true the state becomes amount, and elsewhere amount is added to it. A
// nil amount adds nothing.
type stateUpdate struct {
	reset  scalar.Expr // never NULL
	amount scalar.Expr
	adds   bool // some row adds; otherwise a row only replaces the value or keeps it
}

// maxRecurrenceSize bounds the expression that the assignments of a cycle are inlined into.
const maxRecurrenceSize = 2000

// recurrenceSolver finds the closed form of a cycle with one state.
type recurrenceSolver struct {
	*scheduler
	state *State
	name  string
	defs  map[ID]Projection
	size  int
	added component
}

// rewriteAsWindows rewrites a cycle so that its state no longer depends on itself, or returns it unchanged.
func (s *scheduler) rewriteAsWindows(c component) component {
	r := &recurrenceSolver{scheduler: s, defs: map[ID]Projection{}}
	for _, u := range c {
		switch {
		case u.Apply != nil || u.state != nil && r.state != nil:
			return c
		case u.state != nil:
			r.state = u.state
		default:
			r.defs[u.Projection.ID] = u.Projection
		}
	}
	r.name = s.Column(r.state.Of).Name
	inlined := r.inlineAssignments(s.Ref(r.state.Of))
	if len(r.defs) == 0 || r.size > maxRecurrenceSize || scalar.IsVolatile(inlined) {
		return c
	}
	var solved scalar.Expr
	if change, ok := r.analyzeUpdate(inlined); ok && !change.adds {
		solved = r.buildFillDown(change)
	} else if initial, constant := r.state.Initial.(*scalar.Const); ok && constant && !initial.Value.IsNull() && initial.Value.Sign() == 0 {
		solved = r.buildRunningSum(change)
	} else if solved = r.buildLatch(inlined); solved == nil {
		return c
	}
	def := r.defs[r.state.Of]
	def.Expr, def.Rewritten = solved, true
	rest := lists.Filter(c, func(u *graphVertex) bool { return u.Projection.ID != def.ID })
	return slices.Concat(r.added, component{newAssignmentVertex(Assignment{Projection: def})}, rest)
}

// inlineAssignments substitutes the cycle's other assignments into e.
func (r *recurrenceSolver) inlineAssignments(e scalar.Expr) scalar.Expr {
	if r.size++; r.size > maxRecurrenceSize {
		return e
	}
	if column, ok := e.(*scalar.Column); ok && r.defs[column.ID].Expr != nil {
		return r.inlineAssignments(r.defs[column.ID].Expr)
	}
	return scalar.MapChildren(e, r.inlineAssignments)
}

func (r *recurrenceSolver) readsState(e scalar.Expr) bool {
	return NewColumnSet(r.state.Previous).IsReferencedBy(e)
}

// stripConversions removes the outer calls that either preserve a value or fail the job.
func stripConversions(e scalar.Expr) scalar.Expr {
	for {
		call, ok := e.(*scalar.Call)
		if !ok {
			return e
		}
		fits := call.Fn == fn.ToSmallInt || call.Fn == fn.ToInteger || call.Fn == fn.ToBigInt || call.Fn == fn.FitDecimal
		if call.Fn != fn.Widen &&
			(!fits || call.OnFailure == scalar.ReturnNull || !call.Args[0].Type().IsBounded() || call.Args[0].Type().Scale > call.T.Scale) {
			return e
		}
		e = call.Args[0]
	}
}

// analyzeUpdate analyzes e as a tree of conditions that do not depend on the state.
func (r *recurrenceSolver) analyzeUpdate(e scalar.Expr) (stateUpdate, bool) {
	if !r.readsState(e) {
		return stateUpdate{reset: scalar.Bool(true), amount: e}, true
	}
	switch e := stripConversions(e).(type) {
	case *scalar.Column:
		return stateUpdate{reset: scalar.Bool(false)}, true
	case *scalar.Case:
		return r.analyzeCase(e)
	case *scalar.Call:
		return r.analyzeCall(e)
	}
	return stateUpdate{}, false
}

func (r *recurrenceSolver) analyzeCall(e *scalar.Call) (stateUpdate, bool) {
	if e.Fn == fn.Coalesce && len(e.Args) == 2 && !r.readsState(e.Args[0]) {
		return r.analyzeUpdate(scalar.If(scalar.IsNull(e.Args[0]), e.Args[1], e.Args[0]))
	}
	if e.Fn != fn.Add && e.Fn != fn.Subtract || e.Failure != "" {
		return stateUpdate{}, false
	}
	inner, term := e.Args[0], e.Args[1]
	if e.Fn == fn.Add && r.readsState(term) {
		inner, term = term, inner
	}
	c, ok := r.analyzeUpdate(inner)
	switch {
	case !ok || r.readsState(term):
		return stateUpdate{}, false
	case c.amount != nil:
		c.amount = scalar.Apply(e.Fn, c.amount, term)
	case e.Fn == fn.Subtract:
		c.amount = scalar.Fold(scalar.Apply(fn.Negate, term))
	default:
		c.amount = term
	}
	c.adds = true
	return c, true
}

func (r *recurrenceSolver) analyzeCase(e *scalar.Case) (stateUpdate, bool) {
	all, ok := r.analyzeUpdate(e.Else)
	amount := func(c stateUpdate) scalar.Expr {
		switch {
		case c.amount != nil:
			return c.amount
		case e.T.IsNumber():
			return scalar.Int(0)
		}
		return scalar.Null(e.T)
	}
	for _, when := range slices.Backward(e.Whens) {
		then, known := r.analyzeUpdate(when.Then)
		if !ok || !known || r.readsState(when.Cond) {
			return stateUpdate{}, false
		}
		all = stateUpdate{buildChoice(when.Cond, then.reset, all.reset), buildChoice(when.Cond, amount(then), amount(all)), all.adds || then.adds}
	}
	return all, ok
}

// buildChoice returns a conditional, or then if both branches are the same.
func buildChoice(cond, then, otherwise scalar.Expr) scalar.Expr {
	a, constant := then.(*scalar.Const)
	if b, ok := otherwise.(*scalar.Const); then == otherwise || ok && constant && a.Value == b.Value ||
		scalar.IsSame(then, otherwise) && !scalar.CanFail(cond) {
		return then
	}
	return scalar.If(cond, then, otherwise)
}

func (r *recurrenceSolver) addColumn(suffix string, e scalar.Expr) *scalar.Column {
	if column, ok := e.(*scalar.Column); ok {
		return column
	}
	def := r.NewProjection(r.name+suffix, e)
	r.added = append(r.added, newAssignmentVertex(Assignment{Projection: def}))
	return r.Ref(def.ID)
}

// addWindow adds a window function over the partition, or over its segments.
func (r *recurrenceSolver) addWindow(suffix string, t value.Type, def WindowCall, segments []ID) *scalar.Column {
	def.ID = r.NewColumn(r.name+suffix, t, def.Kind == RowNumber || def.Fn == fn.Count || r.IsNotNull(def.Arg))
	partition := slices.Concat(r.Partition, segments)
	r.added = append(r.added, newAssignmentVertex(Assignment{
		Outputs: []ID{def.ID}, Reads: append([]ID{def.Arg}, partition...),
		Apply: func(input Node) Node { return &Window{r.Origin, input, partition, r.Order, []WindowCall{def}} },
	}))
	return r.Ref(def.ID)
}

// addRunningCount counts the rows so far for which cond is true.
func (r *recurrenceSolver) addRunningCount(suffix string, cond scalar.Expr) *scalar.Column {
	marked := r.addColumn("_mark", buildIndicator(cond))
	return r.addWindow(suffix, RowCountType, WindowCall{Kind: Running, Fn: fn.Count, Arg: marked.ID}, nil)
}

// buildIndicator returns an expression that is 1 where cond is true, and otherwise NULL.
func buildIndicator(cond scalar.Expr) scalar.Expr {
	switch cond := cond.(type) {
	case *scalar.Const:
		if cond.Value.IsTrue() {
			return scalar.Int(1)
		}
		return scalar.Null(value.IntegerType)
	case *scalar.Case:
		whens := lists.Map(cond.Whens, func(w scalar.When) scalar.When { return scalar.When{Cond: w.Cond, Then: buildIndicator(w.Then)} })
		return scalar.Choose(whens, buildIndicator(cond.Else))
	}
	return scalar.If(cond, scalar.Int(1), nil)
}

// addSegmentNumber numbers the segments of rows that each begin with a reset. Rows before the first reset are segment 0.
func (r *recurrenceSolver) addSegmentNumber(c stateUpdate) []ID {
	if never, ok := c.reset.(*scalar.Const); ok && !never.Value.IsTrue() {
		return nil
	}
	return []ID{r.addRunningCount("_run", c.reset).ID}
}

func (r *recurrenceSolver) buildFillDown(c stateUpdate) scalar.Expr {
	segments := r.addSegmentNumber(c)
	if segments == nil {
		return r.state.Initial
	}
	newValue := r.addColumn("_given", c.amount)
	first := r.addWindow("_held", newValue.T, WindowCall{Kind: FirstValue, Arg: newValue.ID}, segments)
	return r.castToStateType(scalar.If(scalar.Equal(r.Ref(segments[0]), scalar.Int(0)), r.state.Initial, first), false)
}

// buildRunningSum returns a running sum, which a NULL makes NULL until the next reset.
func (r *recurrenceSolver) buildRunningSum(c stateUpdate) scalar.Expr {
	segments := r.addSegmentNumber(c)
	number := func() scalar.Expr { return r.addWindow("_row", RowCountType, WindowCall{Kind: RowNumber}, segments) }
	if step, ok := c.amount.(*scalar.Const); ok && step.Value == value.Int(1) {
		return r.castToStateType(number(), false)
	}
	term, start := splitStartValue(c)
	amount := r.addColumn("_amount", term)
	sum := scalar.Expr(r.addWindow(
		"_sum", scalar.Apply(fn.Sum, amount, scalar.Bool(true)).Type(), WindowCall{Kind: Running, Fn: fn.Sum, Arg: amount.ID},
		segments))
	if !r.IsNotNull(amount.ID) {
		newValue := r.addWindow("_given", RowCountType, WindowCall{Kind: Running, Fn: fn.Count, Arg: amount.ID}, segments)
		sum = scalar.If(scalar.Equal(newValue, number()), sum, nil)
	}
	if start != nil {
		sum = scalar.Apply(fn.Add, r.addWindow("_start", start.Type(), WindowCall{Kind: FirstValue, Arg: r.addColumn("_start", start).ID}, segments), sum)
	}
	return r.castToStateType(sum, start != nil || !amount.T.IsBounded() || amount.T.IntegerDigits() > 1)
}

// splitStartValue separates the amount of c into a term that every row adds and a start value, such as an opening balance, that only
// a reset adds. The term then needs no test for a reset. start is nil if the amount has another form.
//
//	IIF(reset, opening + x, x)  ->  x, IIF(reset, opening, 0)
func splitStartValue(c stateUpdate) (term, start scalar.Expr) {
	reset, isChoice := c.reset.(*scalar.Case)
	if !isChoice || len(reset.Whens) != 1 || !c.amount.Type().IsBounded() || c.amount.Type().Precision > maxSplitDigits || scalar.CanFail(c.amount) {
		return c.amount, nil
	}
	cond, zero := reset.Whens[0].Cond, scalar.Int(0)
	resetsIfTrue := scalar.IsSame(reset.Else, scalar.Bool(false))
	if !resetsIfTrue && !scalar.IsSame(reset.Whens[0].Then, scalar.Bool(false)) {
		return c.amount, nil
	}
	// getBranches returns the values of a conditional on cond: where cond allows a reset, and elsewhere.
	getBranches := func(e scalar.Expr) (atReset, elsewhere scalar.Expr) {
		choice, ok := e.(*scalar.Case)
		if !ok || len(choice.Whens) != 1 || choice.Whens[0].Cond != cond {
			return nil, nil
		} else if resetsIfTrue {
			return choice.Whens[0].Then, choice.Else
		}
		return choice.Else, choice.Whens[0].Then
	}
	if !scalar.IsSame(cmp.Or(getBranches(reset)), scalar.Bool(true)) {
		return c.amount, nil
	}
	atReset, elsewhere := getBranches(c.amount)
	sum, isCall := cmp.Or(atReset, c.amount).(*scalar.Call)
	if !isCall || sum.Fn != fn.Add && sum.Fn != fn.Subtract {
		return c.amount, nil
	}
	if start, term = sum.Args[0], sum.Args[1]; sum.Fn == fn.Subtract {
		term = scalar.Fold(scalar.Apply(fn.Negate, term))
	} else if scalar.IsSame(start, elsewhere) {
		start, term = term, start
	}
	if _, kept := getBranches(start); atReset == nil && scalar.IsSame(kept, zero) { // IIF(reset, opening, 0) + x
		return term, start
	} else if !scalar.IsSame(term, elsewhere) {
		return c.amount, nil
	} else if resetsIfTrue {
		return term, scalar.If(cond, start, zero)
	}
	return term, scalar.If(cond, zero, start)
}

// maxSplitDigits leaves room for the digits that a sum and the addition of its start value need.
const maxSplitDigits = 24

// buildLatch solves a state that is recomputed until it satisfies a condition on itself, as in IIF(v = 0, x, v).
func (r *recurrenceSolver) buildLatch(e scalar.Expr) scalar.Expr {
	choice, ok := stripConversions(e).(*scalar.Case)
	if !ok || len(choice.Whens) != 1 || !NewColumnSet(r.state.Previous).Covers(choice.Whens[0].Cond) {
		return nil
	}
	again, newValue, kept := scalar.Flag(choice.Whens[0].Cond), choice.Whens[0].Then, choice.Else
	if r.readsState(newValue) {
		again, newValue, kept = scalar.Not(again), kept, newValue
	}
	if _, keeps := stripConversions(kept).(*scalar.Column); !keeps || !r.readsState(kept) || r.readsState(newValue) {
		return nil
	}
	after := func(v scalar.Expr) scalar.Expr {
		return scalar.Fold(scalar.Substitute(again, func(*scalar.Column) scalar.Expr { return v }))
	}
	if _, fits := value.CommonType(newValue.Type(), choice.T); !fits ||
		stripConversions(e) != e && e.Type().Kind != value.Decimal && mayOverflow(newValue.Type(), e.Type()) {
		return nil
	}
	candidate := r.addColumn("_candidate", scalar.Widen(newValue, r.Column(r.state.Previous).Type))
	passes := r.addColumn("_passes", scalar.Not(after(candidate)))
	none := scalar.Equal(r.addRunningCount("_passed", passes), passes) // no earlier row has passed
	return r.buildFillDown(stateUpdate{reset: scalar.Flag(scalar.Fold(scalar.And(after(r.state.Initial), none))), amount: candidate})
}

func mayOverflow(source, target value.Type) bool {
	return !fn.FitsInteger(fn.Arg{Type: source}, target.Kind)
}

// castToStateType converts e to the type of the state. If checked is set, the conversion is evaluated for every row.
func (r *recurrenceSolver) castToStateType(e scalar.Expr, checked bool) scalar.Expr {
	t := r.Column(r.state.Of).Type
	if stored, _ := scalar.ConvertToColumn(fn.Settings{}, e, t); t.IsBounded() && t.Precision < value.MaxDigits && stored != e && checked {
		r.ErrorChecks = append(r.ErrorChecks, r.state.Of)
	}
	// An ordinary cast, which fails on every engine for a value that does not fit.
	if t.IsInteger() || !t.IsBounded() {
		return scalar.Widen(e, t)
	}
	fitted, _ := scalar.ConvertToColumn(fn.Settings{}, e, t) // both are numbers
	if call, ok := fitted.(*scalar.Call); ok && fitted != e && call.Failure != "" {
		call.OnFailure = scalar.Raise
	}
	return fitted
}

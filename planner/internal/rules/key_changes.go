package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// keyChange describes rows whose leading sort keys are compared with those of the previous row.
type keyChange struct {
	*asserter
	window      *plan.Window            // it reads the previous row's first key
	nodes       []plan.Node             // of the plan, from window on
	windows     []*plan.Window          // those over the same rows as window, itself included
	projections map[plan.ID]scalar.Expr // of the plan
	keys        []plan.ID               // the leading sort keys whose previous value is read
	previous    map[plan.ID]int         // maps the previous value of a key to its index in keys
	initial     *scalar.Const           // the first key's previous value in the first row
	notNull     plan.ColumnSet          // the keys that are never NULL, or can be asserted not to be
	assumed     plan.ColumnSet          // those of notNull that a result relies on
}

// findKeyChanges returns a keyChange for each window that reads the previous value of its first sort key, unless an earlier one has it.
func findKeyChanges(a *asserter) (changes []*keyChange) {
	nodes := a.Nodes()
	projections, covered := props.IndexProjections(nodes), map[*plan.Window]bool{}
	for i, node := range nodes {
		window, ok := node.(*plan.Window)
		if !ok || covered[window] || len(window.Order) == 0 {
			continue
		}
		c := &keyChange{asserter: a, window: window, nodes: nodes[i:], projections: projections, previous: map[plan.ID]int{}}
		first := slices.IndexFunc(window.Calls, func(call plan.WindowCall) bool { return c.isPreviousKey(call, window.Order[0].Column) })
		if first < 0 {
			continue
		}
		c.initial = window.Calls[first].Default.(*scalar.Const)
		c.collectWindows()
		c.collectKeys()
		for _, other := range c.windows {
			covered[other] = covered[other] || c.hasSameOrder(other)
		}
		changes = append(changes, c)
	}
	return changes
}

// findOriginal returns the column of which e is an exact copy, or 0.
func (c *keyChange) findOriginal(e scalar.Expr) plan.ID {
	switch e := e.(type) {
	case *scalar.Column:
		if original := c.findOriginal(c.projections[e.ID]); original != 0 && c.Column(e.ID).Collation == nil {
			return original
		}
		return e.ID
	case *scalar.Call:
		if e.Fn == fn.Widen && (e.T.IsExact() && e.Args[0].Type().IsExact() || e.T.Kind == e.Args[0].Type().Kind) {
			return c.findOriginal(e.Args[0])
		}
	}
	return 0
}

// isPreviousValue reports whether call is a variable port's value in the previous row.
func isPreviousValue(call plan.WindowCall) bool {
	return call.Kind == plan.Lag && call.Offset <= 1 && call.Default != nil
}

// isPreviousKey reports whether call is the previous value of key. A key that is folded or collated for sorting is another column than
// the one that the mapping compares.
func (c *keyChange) isPreviousKey(call plan.WindowCall, key plan.ID) bool {
	initial, isConstant := call.Default.(*scalar.Const)
	return isPreviousValue(call) && isConstant && !initial.Value.IsNull() && c.Column(call.ID).Type.Kind != value.Double &&
		c.findOriginal(c.Ref(call.Arg)) == c.findOriginal(c.Ref(key))
}

func (c *keyChange) collectWindows() {
	hasSameRows := map[plan.Node]bool{c.window.Input: true}
	for _, node := range c.nodes {
		switch n := node.(type) {
		case *plan.Project, *plan.Check:
			hasSameRows[node] = hasSameRows[node.Inputs()[0]]
		case *plan.Join:
			hasSameRows[node] = n.Lookup && hasSameRows[n.Left]
		case *plan.Window:
			if hasSameRows[node] = hasSameRows[n.Input] && (n == c.window || n.Input != c.window.Input); hasSameRows[node] {
				c.windows = append(c.windows, n)
			}
		default: // it may drop or add rows
		}
	}
}

// hasSameOrder reports whether window reads the rows in the same partitions and order as the comparison of the keys.
func (c *keyChange) hasSameOrder(window *plan.Window) bool {
	return slices.Equal(window.Partition, c.window.Partition) && slices.Equal(window.Order, c.window.Order)
}

func (c *keyChange) collectKeys() {
	for index, key := range c.window.Order {
		count := len(c.previous)
		for _, call := range c.window.Calls {
			if c.isPreviousKey(call, key.Column) && (index > 0 || scalar.IsSame(call.Default, c.initial)) {
				if _, isKnown := c.previous[call.ID]; !isKnown {
					c.previous[call.ID] = index
				}
			}
		}
		if len(c.previous) == count {
			return
		}
		c.keys = append(c.keys, key.Column)
		if c.isProvenNotNull(key.Column) || !c.hasSampledNull(c.window.Input, key.Column) && c.canAssert(key.Column) {
			c.notNull.Add(key.Column)
		}
	}
}

func (c *keyChange) isProvenNotNull(key plan.ID) bool {
	return c.IsNotNull(key) || props.FindNotNullColumns(c.Plan)[c.window.Input].Has(key)
}

// rereadKey returns a relation for an assertion, and its column that has at least the values of key. The relation may be nil.
func (c *keyChange) rereadKey(key plan.ID) (plan.Node, plan.ID) {
	required := plan.NewColumnSet(key)
	if rows := c.copyRows(plan.TrimToColumns(c.window.Input, required), required); rows != nil {
		return rows, key
	}
	scan, column, nullExtended := props.FindSourceColumn(c.window.Input, key)
	if scan == nil || nullExtended {
		return nil, 0
	}
	return c.copyRows(scan, plan.NewColumnSet(column.ID)), column.ID
}

func (c *keyChange) canAssert(key plan.ID) bool {
	rows, _ := c.rereadKey(key)
	return c.options.Primary && rows != nil
}

// assertAssumedKeys records the precondition for each key that a result takes not to be NULL.
func (c *keyChange) assertAssumedKeys() {
	for key := range c.assumed.All() {
		if !c.isProvenNotNull(key) {
			rows, id := c.rereadKey(key)
			name := c.Column(key).Name
			c.addPrecondition(c.window, name+"_not_null", name+" is never NULL in "+c.window.Location.Transformation,
				&plan.Filter{Origin: c.window.Origin, Input: rows, Cond: scalar.IsNull(c.Ref(id))})
		}
	}
}

// rowCase evaluates expressions for the rows whose first equalCount keys are those of the previous row.
type rowCase struct {
	*keyChange
	equalCount int
	differs    bool // the key after those differs
	constants  map[plan.ID]scalar.Expr
}

func (c *keyChange) newRowCase(equalCount int, differs bool) *rowCase {
	r := &rowCase{c, equalCount, differs, map[plan.ID]scalar.Expr{}}
	for _, node := range c.nodes {
		if n, ok := node.(*plan.Project); ok {
			for _, def := range n.Projections {
				if constant, ok := r.specialize(def.Expr).(*scalar.Const); ok {
					r.constants[def.ID] = constant
				}
			}
		}
	}
	return r
}

// specialize returns e with the comparisons of keys that the case decides, and what follows from them, replaced by constants.
func (r *rowCase) specialize(e scalar.Expr) scalar.Expr {
	var substitute func(scalar.Expr) scalar.Expr
	substitute = func(e scalar.Expr) scalar.Expr {
		switch e := e.(type) {
		case *scalar.Column:
			if constant := r.constants[e.ID]; constant != nil {
				return constant
			}
		case *scalar.Call:
			if result, isDecided := r.decideTest(e); isDecided {
				return scalar.Bool(result)
			}
		}
		return scalar.MapChildren(e, substitute)
	}
	return scalar.Fold(substitute(e))
}

// decideTest returns the result of call if it compares a key with its previous value, or tests either for NULL.
func (r *rowCase) decideTest(call *scalar.Call) (result, isDecided bool) {
	if call.Fn != fn.Equal && call.Fn != fn.NotEqual && call.Fn != fn.NotDistinct && call.Fn != fn.IsNull {
		return false, false
	}
	for i, arg := range call.Args {
		index, isPrevious := r.previous[r.findOriginal(arg)]
		if call.Fn == fn.IsNull {
			if !isPrevious {
				index = slices.IndexFunc(r.keys, func(key plan.ID) bool { return r.findOriginal(r.Ref(key)) == r.findOriginal(arg) })
			}
			return false, index >= 0 && r.assumeNotNull(r.keys[index])
		}
		if isPrevious && r.findOriginal(call.Args[1-i]) == r.findOriginal(r.Ref(r.keys[index])) {
			isEqual := index < r.equalCount
			return isEqual != (call.Fn == fn.NotEqual),
				(isEqual || r.differs && index == r.equalCount) && (call.Fn == fn.NotDistinct || r.assumeNotNull(r.keys[index]))
		}
	}
	return false, false
}

// assumeNotNull reports whether key may be taken not to be NULL, and if so records that it is.
func (c *keyChange) assumeNotNull(key plan.ID) bool {
	if c.notNull.Has(key) {
		c.assumed.Add(key)
	}
	return c.notNull.Has(key)
}

// isNull reports whether the column id is NULL in all rows of the case.
func (r *rowCase) isNull(id plan.ID) bool { return scalar.IsNullConst(r.constants[id]) }

// isSet reports whether the column id has a constant other than NULL in all rows of the case.
func (r *rowCase) isSet(id plan.ID) bool { return r.constants[id] != nil && !r.isNull(id) }

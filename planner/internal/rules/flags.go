package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// MakeFlagsTwoValued computes 0 instead of NULL for a condition whose column only other conditions read. An engine without Boolean
// values otherwise evaluates the condition twice, to distinguish false from NULL.
//
//	FILTER f (f := a > b)  ->  FILTER f (f := IIF(a > b, 1, 0))
func MakeFlagsTwoValued(p *plan.Plan, options Options) bool {
	if !options.NoBooleanValues {
		return false
	}
	values := findValueUses(p)
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		n, ok := node.(*plan.Project)
		if !ok {
			return node
		}
		defs := lists.Map(n.Projections, func(def plan.Projection) plan.Projection {
			call, isCall := def.Expr.(*scalar.Call)
			if isCall && call.T.Kind == value.Boolean && !values.Has(def.ID) && !scalar.IsNeverNull(call, p.IsNotNull) {
				def.Expr = scalar.Flag(call)
			}
			return def
		})
		if slices.Equal(defs, n.Projections) {
			return node
		}
		return &plan.Project{Origin: n.Origin, Input: n.Input, Projections: defs}
	})
}

// findValueUses returns the columns for which some consumer may distinguish NULL from 0.
func findValueUses(p *plan.Plan) (values plan.ColumnSet) {
	for _, step := range p.ListQuerySteps() {
		values.AddAll(step.RequiredColumns())
	}
	nodes := p.Nodes()
	// Copies of a projection define the same column, so one pass may reach a definition before all its uses.
	for previous := (plan.ColumnSet{}); ; previous = slices.Clone(values) {
		for _, node := range slices.Backward(nodes) {
			switch n := node.(type) {
			case *plan.Filter:
				addValueUses(&values, n.Cond, true)
			case *plan.Project:
				for _, def := range slices.Backward(n.Projections) {
					addValueUses(&values, def.Expr, !values.Has(def.ID))
				}
			case *plan.Materialize:
			case *plan.Recursive:
				for _, input := range n.Inputs() {
					values.AddAll(input.OutputColumns())
				}
			default:
				values.AddAll(node.InputColumns())
			}
		}
		if slices.Equal(previous, values) {
			return values
		}
	}
}

// addValueUses adds the columns of e to values, except those that are only tested for being true. isCondition specifies that e is.
func addValueUses(values *plan.ColumnSet, e scalar.Expr, isCondition bool) {
	switch e := e.(type) {
	case *scalar.Column:
		if !isCondition {
			values.Add(e.ID)
		}
		return
	case *scalar.Case:
		for _, when := range e.Whens {
			addValueUses(values, when.Cond, true)
			addValueUses(values, when.Then, isCondition)
		}
		addValueUses(values, e.Else, isCondition)
		return
	case *scalar.Call:
		// AND evaluates an operand after NULL and not after 0, so the difference could hide an error.
		isCondition = isCondition && (e.Fn == fn.And || e.Fn == fn.Or || isTrueTest(e)) && !scalar.CanFail(e)
	default:
		isCondition = false
	}
	for _, child := range scalar.Children(e) {
		addValueUses(values, child, isCondition)
	}
}

// isTrueTest reports whether call compares a Boolean with 1.
func isTrueTest(call *scalar.Call) bool {
	if call.Fn != fn.Equal || call.Args[0].Type().Kind != value.Boolean {
		return false
	}
	c, isConstant := call.Args[1].(*scalar.Const)
	return isConstant && c.Value == value.Int(1)
}

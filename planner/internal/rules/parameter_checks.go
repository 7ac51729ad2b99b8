package rules

import (
	"slices"

	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// AssertValidParameters evaluates a conversion of parameters once, so that the columns which only it can make fail need no staging
// table that evaluates them for every row.
//
//	CHECK d (d := TO_DATE($$p) - x (t))  ->  d := TO_DATE($$p) - x (t), unless TO_DATE($$p) fails
func AssertValidParameters(p *plan.Plan, options Options) bool {
	if !options.Primary || !options.SerialInserts || !p.ReadsLargeTable() {
		return false
	}
	a := newAsserter(p, options)
	changed := p.RewriteNodes(func(old, node plan.Node) plan.Node {
		n, ok := node.(*plan.Check)
		if !ok {
			return node
		}
		projections := inlineRunConstants(n.Input)
		remaining := lists.Filter(n.Columns, func(id plan.ID) bool {
			conversions := findParameterConversions(projections[id])
			for _, e := range conversions {
				name := n.Location.Transformation
				a.addPrecondition(old, name+"_parameters", "the parameters that "+name+" converts are valid",
					&plan.Filter{Origin: n.Origin, Input: &plan.SingleRow{Origin: n.Origin}, Cond: scalar.IsNull(e)})
			}
			return len(conversions) == 0
		})
		if len(remaining) == len(n.Columns) {
			return node
		}
		return &plan.Check{Origin: n.Origin, Input: n.Input, Columns: remaining}
	})
	a.emitAssertions()
	return changed
}

// inlineRunConstants returns the expressions of the projections at the top of node, in which the columns that read no row are inlined.
func inlineRunConstants(node plan.Node) map[plan.ID]scalar.Expr {
	n, ok := node.(*plan.Project)
	if !ok {
		return map[plan.ID]scalar.Expr{}
	}
	projections := inlineRunConstants(n.Input)
	for _, def := range n.Projections {
		projections[def.ID] = scalar.Substitute(def.Expr, func(c *scalar.Column) scalar.Expr {
			if e := projections[c.ID]; e != nil && plan.NewColumnSet().Covers(e) && scalar.CountNodes(e) <= maxInlinedPortSize {
				return e
			}
			return nil
		})
	}
	return projections
}

// findParameterConversions returns the subexpressions of e that can fail, if they read only parameters and succeed for their current
// values. It returns nil if anything else in e, which may be nil, can fail.
func findParameterConversions(e scalar.Expr) (conversions []scalar.Expr) {
	var strip func(scalar.Expr) scalar.Expr
	strip = func(e scalar.Expr) scalar.Expr {
		if !scalar.CanFail(e) {
			return e
		}
		if !plan.NewColumnSet().Covers(e) {
			return scalar.MapChildren(e, strip)
		}
		if !scalar.Contains[*scalar.Parameter](e) || scalar.Contains[*scalar.Variable](e) || scalar.Contains[*scalar.Invoke](e) || scalar.IsVolatile(e) {
			return e
		}
		if result, err := (&scalar.Evaluator{}).Eval(e); err != nil || result.IsNull() {
			return e
		}
		if !slices.Contains(conversions, e) {
			conversions = append(conversions, e)
		}
		return scalar.Null(e.Type())
	}
	if e == nil || scalar.CanFail(strip(e)) {
		return nil
	}
	return conversions
}

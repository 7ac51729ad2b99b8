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

// AssertIntegerRanges asserts that the integer columns of a lookup's table fit their ports. Otherwise the table would be staged, because
// a join converts only the rows that match.
//
//	t LOOKUP (CHECK x (x := TO_INTEGER(c) (u)))  ->  t LOOKUP (x := TO_INTEGER(c) (u)), unless c is out of range in some row of u
func AssertIntegerRanges(p *plan.Plan, options Options) bool {
	if !options.Primary {
		return false
	}
	a, asserted := newAsserter(p, options), map[plan.Node][]plan.ID{}
	for _, check := range listLookupChecks(p.Nodes()) {
		project, ok := check.Input.(*plan.Project)
		if !ok || asserted[project] != nil {
			continue
		}
		violation, columns := buildRangeViolation(project, check.Columns), plan.ColumnSet{}
		columns.AddReferenced(violation)
		if rows := a.copyRows(project.Input, columns); violation != nil && rows != nil {
			asserted[check], asserted[project] = check.Columns, check.Columns
			name := check.Location.Transformation
			a.addPrecondition(check, name+"_integer_range", "each integer that "+name+" reads fits its port",
				&plan.Filter{Origin: check.Origin, Input: rows, Cond: violation})
		}
	}
	a.emitAssertions()
	return p.RewriteNodes(func(old, node plan.Node) plan.Node {
		if asserted[old] == nil {
			return node
		}
		project, ok := node.(*plan.Project)
		if !ok {
			return node.Inputs()[0]
		}
		return &plan.Project{Origin: project.Origin, Input: project.Input, Projections: lists.Map(project.Projections, func(def plan.Projection) plan.Projection {
			if slices.Contains(asserted[old], def.ID) {
				unguarded := *def.Expr.(*scalar.Call)
				unguarded.Failure, unguarded.OnFailure = "", scalar.RowError
				def.Expr = &unguarded
			}
			return def
		})}
	})
}

// listLookupChecks returns the Checks that lookups among nodes read.
func listLookupChecks(nodes []plan.Node) (checks []*plan.Check) {
	for _, node := range nodes {
		join, ok := node.(*plan.Join)
		if !ok || !join.Lookup {
			continue
		}
		for input := join.Right; len(input.Inputs()) == 1; input = input.Inputs()[0] {
			if check, ok := input.(*plan.Check); ok {
				checks = append(checks, check)
			}
		}
	}
	return checks
}

// buildRangeViolation returns the condition under which project fails to compute one of columns. It returns nil unless each converts an
// integer column of the project's input to a smaller integer type.
func buildRangeViolation(project *plan.Project, columns []plan.ID) (violation scalar.Expr) {
	definitions, inputs := props.IndexProjections([]plan.Node{project}), project.Input.OutputColumns()
	for _, id := range columns {
		call, ok := definitions[id].(*scalar.Call)
		if !ok || call.Fn != fn.ToSmallInt && call.Fn != fn.ToInteger && call.Fn != fn.ToBigInt {
			return nil
		}
		column, ok := call.Args[0].(*scalar.Column)
		if !ok || !column.T.IsIntegral() || !inputs.Has(column.ID) {
			return nil
		}
		low, high := fn.GetIntegerRange(call.T.Kind)
		newBound := func(n int64) scalar.Expr { return scalar.NewTypedConst(value.Int(n), column.T) }
		violation = scalar.Or(violation, scalar.Apply(fn.Less, column, newBound(low)), scalar.Apply(fn.Greater, column, newBound(high)))
	}
	return violation
}

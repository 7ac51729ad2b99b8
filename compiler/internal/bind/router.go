package bind

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// bindRouter filters the rows of each group by its condition. A complex condition is computed once, as a flag.
func (b *binder) bindRouter(node *model.Node, spec *model.Router) func() {
	r := b.bindInputPorts(node, listInputPorts(node))
	if r == nil {
		return nil
	}
	linked := func(group *model.RouterGroup) bool {
		return slices.ContainsFunc(group.Ports, func(c model.Copy) bool { return c.Output.Linked })
	}
	restIsLinked := slices.ContainsFunc(spec.Groups, func(group *model.RouterGroup) bool { return group.Default && linked(group) })
	conditions, anyGroup := map[*model.RouterGroup]scalar.Expr{}, scalar.Expr(nil)
	for _, group := range spec.Groups {
		if group.Default || !linked(group) && !restIsLinked {
			continue
		}
		cond := r.bindCondition(group.Name, group.Condition)
		if !isSimpleCondition(cond) {
			def := b.Plan.NewProjection(group.Name, scalar.Flag(cond))
			def.IsRouterCondition, def.Comment = true, group.Condition
			cond = r.addProjection(def)
		}
		conditions[group], anyGroup = cond, scalar.Or(anyGroup, cond)
	}
	r.finalizeRowErrors()
	return func() {
		for _, group := range spec.Groups {
			rows := r.selectValidRows()
			switch {
			case !linked(group):
				continue
			case !group.Default:
				rows = filterRows(newOrigin(node), rows, conditions[group])
			case anyGroup != nil:
				rows = &plan.Filter{Origin: newOrigin(node), Input: rows, Cond: b.buildNotTrueTest(anyGroup), IsDefaultGroup: true}
			}
			out := b.newRowScope(node, b.derivePipeline(node, r.pipeline, rows))
			for _, c := range group.Ports {
				if c.Output.Linked {
					out.ports[c.Output] = out.evaluateExpr(c.Output.Name, "", out.convertToPort(r.ports[c.Input], c.Output), nil)
					b.constantOrigins[c.Output] = b.constantOrigins[c.Input]
				}
			}
			out.publishOutputs()
		}
	}
}

// The limits of a condition that each consumer of a Router's group repeats.
const (
	maxSimpleConditionNodes   = 11
	maxSimpleConditionColumns = 2
)

// isSimpleCondition reports whether cond is short, and only compares a few columns and constants.
func isSimpleCondition(cond scalar.Expr) bool {
	var columns plan.ColumnSet
	columns.AddReferenced(cond)
	computes := scalar.Any(cond, func(part scalar.Expr) bool {
		call, isCall := part.(*scalar.Call)
		return scalar.Children(part) != nil && (!isCall || fn.Mirrored[call.Fn] == nil && !slices.Contains(logicalFunctions, call.Fn))
	})
	return !computes && scalar.CountNodes(cond) <= maxSimpleConditionNodes && len(slices.Collect(columns.All())) <= maxSimpleConditionColumns
}

var logicalFunctions = []*fn.Function{fn.And, fn.Or, fn.Not, fn.IsNull, fn.In}

// buildNotTrueTest returns the condition that cond is false or NULL.
func (b *binder) buildNotTrueTest(cond scalar.Expr) scalar.Expr {
	var all scalar.Expr
	var nullable []scalar.Expr
	for _, alternative := range scalar.SplitOperands(fn.Or, cond) {
		if scalar.IsNeverNull(alternative, b.Plan.IsNotNull) {
			all = scalar.And(all, scalar.Not(alternative))
		} else {
			nullable = append(nullable, alternative)
		}
	}
	if nullable != nil {
		all = scalar.And(all, scalar.Not(scalar.Flag(scalar.Or(nullable...))))
	}
	return scalar.Fold(all)
}

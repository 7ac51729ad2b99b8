package bind

import (
	"slices"
	"strings"

	"mapsql/internal/diag"
	"mapsql/internal/fn"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/internal/state"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// variableAssignment is one call of SETVARIABLE, SETMAXVARIABLE, SETMINVARIABLE or SETCOUNTVARIABLE.
type variableAssignment struct {
	node      *model.Node
	variable  *model.Variable
	setter    *fn.Function
	pipeline  *pipeline
	assigned  *scalar.Column // NULL in a row that does not change the variable
	onlyReads bool           // it is SETVARIABLE($$V, NULL)
	final     singleRowValue // set when its load group is finished
}

func (b *binder) findVariable(name string) *model.Variable {
	return b.job.Variables[slices.IndexFunc(b.job.Variables, func(v *model.Variable) bool { return v.QualifiedName() == name })]
}

// bindStartValue returns a mapping variable's value at the start of the job: the provided value, or else the saved one.
func (b *binder) bindStartValue(e *scalar.Variable) scalar.Expr {
	variable := b.findVariable(e.Name)
	start, assigned, err := b.checker.GetStartValue(variable)
	b.reportError(err, variable.Location)
	saved := b.useState(state.Use{Entry: b.formatVariableEntry(variable), Kind: state.Variable, Type: e.T, Initial: start})
	if assigned {
		return b.checker.ReadParameter(variable, start)
	}
	return saved
}

// bindVariableRead is bindStartValue for an expression. Among stateful variable ports it returns a column, because a client-side step
// can read only its input rows.
func (r *rowScope) bindVariableRead(e *scalar.Variable, at evalContext) scalar.Expr {
	if r.stateful {
		return r.ensureColumnOrConst(at.port+"_start", r.bindStartValue(e))
	}
	return r.bindStartValue(e)
}

func (b *binder) formatVariableEntry(variable *model.Variable) string {
	return b.formatSessionEntry(variable.QualifiedName())
}

// bindSetterCall binds a call that changes a mapping variable. The call evaluates to the variable's current value.
func (r *rowScope) bindSetterCall(e *scalar.Call, at evalContext) splitExpr {
	target := e.Args[0].(*scalar.Variable)
	start, operation := r.bindVariableRead(target, at), r.pipeline.operation
	arg := splitExpr{value: scalar.Choose([]scalar.When{
		{Cond: operation.buildTest(model.Insert), Then: scalar.Int(1)}, {Cond: operation.buildTest(model.Delete), Then: scalar.Int(-1)},
	}, nil)}
	acts := scalar.Expr(nil)
	if e.Fn != fn.SetCountVariable {
		arg = r.splitValueAndError(e.Args[1], evalContext{port: at.port, guard: at.guard})
		if arg.value, acts = r.ensureColumnOrConst(at.port+"_arg", arg.value), operation.buildTest(model.Insert); e.Fn == fn.SetVariable {
			acts = scalar.Or(acts, operation.buildTest(model.Update))
		}
	}
	reached := scalar.And(at.guard, r.buildNoErrorTest(r.errorColumns), acts)
	if r.failure != nil {
		r.failure = r.ensureColumnOrConst(at.port+"_error", r.failure)
		reached = scalar.And(reached, scalar.IsNull(r.failure))
	}
	if arg.failure != nil && scalar.Any(e.Args[1], mayAbsorbNull) { // otherwise an argument that has failed is NULL
		arg.failure = r.ensureColumnOrConst(at.port+"_arg_error", arg.failure)
		reached = scalar.And(reached, scalar.IsNull(arg.failure))
	}
	assigned := arg.value
	if reached != nil {
		assigned = scalar.If(reached, assigned, nil)
	}
	call := &variableAssignment{node: r.node, variable: r.findVariable(target.Name), setter: e.Fn, pipeline: r.pipeline, assigned: r.ensureColumn(at.port+"_set", scalar.Fold(assigned))}
	call.onlyReads = e.Fn == fn.SetVariable && scalar.IsNullConst(e.Args[1])
	r.assignments = append(r.assignments, call)

	var current scalar.Expr
	if e.Fn == fn.SetVariable {
		current = arg.value
		if !scalar.IsNeverNull(current, r.Plan.IsNotNull) {
			current = scalar.Coalesce(current, r.buildLastAssigned(at.port, call.assigned), start)
		}
	} else {
		running := plan.WindowCall{Kind: plan.Running, Fn: call.getAggregate(), Arg: call.assigned.ID}
		current = call.combineValues(start, r.addWindow(at.port+"_so_far", call.resultType(), false, running))
	}
	return splitExpr{widenNumber(current, e.T), arg.failure}
}

// mayAbsorbNull reports whether e may have a value although one of its operands is NULL.
func mayAbsorbNull(e scalar.Expr) bool {
	switch e := e.(type) {
	case *scalar.Call:
		return e.Fn.Nulls != fn.NullIfAny
	case *scalar.Case, *scalar.Invoke:
		return true
	default:
		return false
	}
}

// widenNumber converts a numeric e to t, which must be wide enough. It returns any other e unchanged.
func widenNumber(e scalar.Expr, t value.Type) scalar.Expr {
	if e.Type().IsNumber() {
		return scalar.Widen(e, t)
	}
	return e
}

// buildLastAssigned returns the last non-NULL value of assigned up to the current row.
func (r *rowScope) buildLastAssigned(name string, assigned *scalar.Column) scalar.Expr {
	run := r.addWindow(name+"_run", plan.RowCountType, true, plan.WindowCall{Kind: plan.Running, Fn: fn.Count, Arg: assigned.ID})
	return r.addWindow(name+"_held", assigned.T, false, plan.WindowCall{Kind: plan.FirstValue, Arg: assigned.ID}, run.ID)
}

func (a *variableAssignment) getAggregate() *fn.Function {
	return map[*fn.Function]*fn.Function{fn.SetVariable: fn.Last, fn.SetMaxVariable: fn.Max, fn.SetMinVariable: fn.Min, fn.SetCountVariable: fn.Sum}[a.setter]
}

func (a *variableAssignment) resultType() value.Type {
	return scalar.Apply(a.getAggregate(), a.assigned, scalar.Bool(true)).Type()
}

// combineValues returns the variable's value from its previous value and the aggregate of the assigned values.
func (a *variableAssignment) combineValues(before, assigned scalar.Expr) scalar.Expr {
	switch a.setter {
	case fn.SetCountVariable:
		return buildSum(before, scalar.Coalesce(assigned, scalar.Int(0)))
	case fn.SetMaxVariable:
		return scalar.Apply(fn.MaxNonNull, before, assigned)
	case fn.SetMinVariable:
		return scalar.Apply(fn.MinNonNull, before, assigned)
	}
	return scalar.Coalesce(assigned, before)
}

// aggregateAssignments aggregates the values that each call of the load group assigns, and sorts the calls in mapping order.
func (b *binder) aggregateAssignments() {
	if first := slices.IndexFunc(b.assignments, func(a *variableAssignment) bool { return a.final.relation == nil }); first >= 0 {
		slices.SortStableFunc(b.assignments[first:], func(x, y *variableAssignment) int {
			return slices.Index(b.job.Nodes, x.node) - slices.Index(b.job.Nodes, y.node)
		})
	}
	for _, a := range b.assignments {
		if a.final.relation == nil {
			var order plan.Order
			if a.setter == fn.SetVariable {
				order = a.pipeline.order
			}
			column := plan.Column{Name: strings.TrimLeft(a.variable.Name, "$"), Type: a.resultType()}
			a.final = b.aggregateToSingleRow(a.node, a.pipeline.getCheckedRelation(), order, plan.AggregateCall{Fn: a.getAggregate(), Arg: a.assigned.ID}, column)
		}
	}
}

// saveVariables returns the steps that store each assigned variable: depending on its aggregation, the greater or lesser of its first
// and last value.
func (b *binder) saveVariables() (saves []*plan.Step) {
	b.assumeIndependentSetters()
	for _, variable := range b.job.Variables {
		var final singleRowValue
		var start scalar.Expr
		var node *model.Node
		keepsLast := false
		for _, a := range b.assignments {
			if a.variable != variable {
				continue
			}
			b.checkCurrentValueRead(a)
			if start == nil {
				start = b.bindStartValue(&scalar.Variable{Name: variable.QualifiedName(), T: variable.ValueType()})
				final.value, node = start, a.node
			}
			def := b.Plan.NewProjection("final_value", a.combineValues(final.value, a.final.value))
			final = singleRowValue{&plan.Project{Origin: newOrigin(node), Input: joinSingleRow(node, final.relation, a.final.relation), Projections: []plan.Projection{def}}, b.Plan.Ref(def.ID)}
			keepsLast = keepsLast || a.setter == fn.SetVariable
		}
		if start == nil {
			continue
		}
		switch {
		case keepsLast && variable.Aggregation == model.Max:
			final.value = scalar.Apply(fn.MaxNonNull, start, final.value)
		case keepsLast && variable.Aggregation == model.Min:
			final.value = scalar.Apply(fn.MinNonNull, start, final.value)
		}
		stored, err := scalar.ConvertToColumn(b.settings, final.value, variable.ValueType())
		if b.reportError(err, variable.Location) {
			continue
		}
		final.value = raiseOnFailure(stored)
		saves = append(saves, b.buildSaveStep(node, b.formatVariableEntry(variable), final))
	}
	return saves
}

// checkCurrentValueRead reports a call that reads the value set by another call, which depends on how PowerCenter interleaves rows.
func (b *binder) checkCurrentValueRead(a *variableAssignment) {
	if a.onlyReads && slices.ContainsFunc(b.assignments, func(other *variableAssignment) bool { return other.variable == a.variable && !other.onlyReads }) {
		b.reportError(diag.New(diag.Unsupported, "current-value", a.node.Location, "SETVARIABLE(%s, NULL) reads the value that another call has set so far", a.variable.Name).
			WithHint("use the result of the call that sets it, or the variable itself for its start value"), a.node.Location)
	}
}

// raiseOnFailure returns e with every call that can fail changed to abort the job.
func raiseOnFailure(e scalar.Expr) scalar.Expr {
	e = scalar.MapChildren(e, raiseOnFailure)
	if call, ok := e.(*scalar.Call); ok && call.Failure != "" && call.OnFailure == scalar.RowError {
		raises := *call
		raises.OnFailure = scalar.Raise
		return &raises
	}
	return e
}

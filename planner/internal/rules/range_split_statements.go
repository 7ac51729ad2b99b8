package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/value"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// SplitByRange assigns each worker a range of the groups or partitions, so that nothing has to be merged.
//
//	SUM(x) BY k (t)  ->  STAGE (SUM(x) BY k (t WHERE k < 500) UNION ALL SUM(x) BY k (t WHERE k >= 500))
func SplitByRange(p *plan.Plan, options Options) bool {
	if !options.SerialInserts {
		return false
	}
	planner := &splitPlanner{p, options, props.NewCardinalityEstimator(options.Statistics), map[plan.Node][]*plan.Step{}}
	changed := p.RewriteNodes(func(_, node plan.Node) plan.Node {
		if n, ok := node.(*plan.Materialize); ok {
			if materialized := planner.splitRows(n.Input, n.Columns); materialized != nil {
				materialized.Origin, materialized.Keep, materialized.Reason = n.Origin, n.Keep, n.Reason+"; "+materialized.Reason
				return materialized
			}
		}
		return node
	})
	for _, step := range p.ListQuerySteps() {
		if _, inserts := step.Effect.(*plan.Insert); inserts && planner.splitInsert(step) {
			changed = true
		}
	}
	assertions := planner.assertions
	var phases []*plan.Phase
	for _, phase := range p.Phases {
		first := &plan.Phase{}
		for _, node := range plan.PostOrder(phase.Roots()...) {
			first.Steps = append(first.Steps, assertions[node]...)
			delete(assertions, node)
		}
		if first.Steps != nil {
			phases = append(phases, first)
		}
		phases = append(phases, phase)
	}
	p.Phases = phases
	return changed
}

// splitPlanner chooses which operator of a statement is split.
type splitPlanner struct {
	*plan.Plan
	options    Options
	estimator  *props.CardinalityEstimator
	assertions map[plan.Node][]*plan.Step // the preconditions of each split relation
}

// findSplitter returns a splitter for rows, of which the columns stored are required, or nil.
func (sp *splitPlanner) findSplitter(rows plan.Node, stored []plan.ID) *rangeSplitter {
	s := newRangeSplitter(sp.Plan, rows, sp.estimator)
	if s == nil || s.NeedsFunction && !sp.canUseFunctions(rows, stored) {
		return nil
	}
	return s
}

func (sp *splitPlanner) canUseFunctions(rows plan.Node, stored []plan.ID) bool {
	return sp.options.Primary && !mayContainRowID(rows, stored)
}

// buildStage stores the relation of s.
func (sp *splitPlanner) buildStage(s *rangeSplitter) *plan.Materialize {
	union := s.buildUnion()
	sp.assertions[union] = s.buildAssertions()
	return &plan.Materialize{
		Origin: union.Origin, Input: union, Split: &s.RangeSplit, PrefersSort: prefersSort(sp.Plan, s.rows, sp.estimator),
		Reason: "each worker computes one range of " + s.Column(s.key).Name,
	}
}

// splitRows returns a staging table for rows, or nil. If the keys of their aggregate do not divide its input, it splits that input.
//
//	SUM(x) BY c (t JOIN (SUM(y) BY k (u)) ON k)  ->  STAGE SUM(x) BY c (the join WHERE k <= 500 UNION ALL the join WHERE k > 500)
func (sp *splitPlanner) splitRows(rows plan.Node, stored []plan.ID) *plan.Materialize {
	s := sp.findSplitter(rows, stored)
	if outer, ok := props.FindBlockingOperator(rows).(*plan.Aggregate); ok && (s == nil || s.repeatsBlockingOperator()) && isDecomposable(outer, outer.InputColumns()) {
		if inner := sp.findSplitter(outer.Input, nil); inner != nil && !inner.NeedsFunction {
			stage := sp.buildStage(inner)
			stage.Origin, stage.Input = plan.NewOrigin(rows), replaceInput(rows, outer, stage.Input)
			stage.PrefersSort = prefersSort(sp.Plan, rows, sp.estimator)
			return stage
		}
	}
	if s == nil {
		return nil
	}
	return sp.buildStage(s)
}

// replaceInput returns root with input as the input of consumer, which is root or one of its first inputs.
func replaceInput(root, consumer, input plan.Node) plan.Node {
	inputs := slices.Clone(root.Inputs())
	if root == consumer {
		inputs[0] = input
	} else {
		inputs[0] = replaceInput(inputs[0], consumer, input)
	}
	return root.WithInputs(inputs)
}

// splitInsert reports whether it has split the input of step. If the step is sorted by the key, each worker sorts its range, and the
// step reads one range after the other.
func (sp *splitPlanner) splitInsert(step *plan.Step) bool {
	if s := sp.findSplitter(step.Input, step.Columns); s != nil && s.isSortedByKey(step.Order) && len(step.Columns) > 0 &&
		sp.canUseFunctions(step.Input, step.Columns) {
		s.NeedsFunction = true // a branch of a union has no order
		stage, key := sp.buildStage(s), step.Order[0].Column
		moveOrder(sp.Plan, step, stage)
		step.Input = s.concatenateRanges(stage, func(partition int) plan.Node {
			return &plan.Filter{Origin: stage.Origin, Input: stage, Cond: s.buildRangeCondition(key, partition, fn.Greater)}
		})
		return true
	}
	stage := sp.splitRows(step.Input, slices.Collect(step.RequiredColumns().All()))
	if stage != nil {
		step.Input = stage
	}
	return stage != nil || sp.splitWindowInput(step)
}

// splitWindowInput reports whether it has split the groups that a window of step reads, as that of a Sequence Generator does.
func (sp *splitPlanner) splitWindowInput(step *plan.Step) bool {
	window, ok := props.FindBlockingOperator(step.Input).(*plan.Window)
	if !ok {
		return false
	}
	if _, readsGroups := props.FindBlockingOperator(window.Input).(*plan.Aggregate); !readsGroups {
		return false
	}
	stage := sp.splitRows(window.Input, slices.Collect(window.Input.OutputColumns().All()))
	if stage != nil {
		step.Input = replaceInput(step.Input, window, stage)
	}
	return stage != nil
}

// isSortedByKey reports whether order starts with the key, in the order of the ranges.
func (s *rangeSplitter) isSortedByKey(order plan.Order) bool {
	if len(order) == 0 || order[0].Descending || order[0].NullsLow && !s.IsNotNull(order[0].Column) || s.Column(order[0].Column).Collation != nil {
		return false
	}
	_, sorted, _ := props.FindSourceColumn(s.rows, order[0].Column)
	_, key, _ := props.FindSourceColumn(s.blocking, s.key)
	return sorted.ID == key.ID
}

// prefersSort reports whether most of the rows that the aggregates of root read fall into many groups with narrow keys.
func prefersSort(p *plan.Plan, root plan.Node, estimator *props.CardinalityEstimator) bool {
	var sorted, hashed float64
	for _, node := range plan.PostOrder(root) {
		if n, ok := node.(*plan.Aggregate); ok && len(n.Keys) > 0 {
			hasStringKey := slices.ContainsFunc(n.Keys, func(id plan.ID) bool { return p.Column(id).Type.Kind == value.String })
			if !hasStringKey && estimator.EstimateRows(n) >= minSplitGroups {
				sorted += estimator.EstimateRows(n.Input)
			} else {
				hashed += estimator.EstimateRows(n.Input)
			}
		}
	}
	return sorted > hashed
}

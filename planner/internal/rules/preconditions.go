package rules

import (
	"math"
	"slices"
	"strings"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// asserter collects the preconditions of a rule, and adds each to the phase whose data it describes.
type asserter struct {
	*plan.Plan
	options    Options
	estimator  *props.CardinalityEstimator
	defs       map[plan.ID]scalar.Expr   // see indexCopies
	phases     map[plan.Node]*plan.Phase // the first phase that reads each node
	isLargeJob bool
	pending    map[*plan.Phase][]precondition
}

// precondition is true if violations has no row.
type precondition struct {
	name, description string
	violations        plan.Node
	// isIndependent is set if violations reads only tables, and shares no node with the load.
	isIndependent bool
}

func newAsserter(p *plan.Plan, options Options) *asserter {
	a := &asserter{
		Plan: p, options: options, estimator: props.NewCardinalityEstimator(options.Statistics), defs: indexCopies(p),
		phases: map[plan.Node]*plan.Phase{}, pending: map[*plan.Phase][]precondition{}, isLargeJob: p.ReadsLargeTable(),
	}
	for _, phase := range slices.Backward(p.Phases) {
		for _, node := range plan.PostOrder(phase.Roots()...) {
			a.phases[node] = phase
		}
	}
	return a
}

// indexCopies maps each projected column to its expression, and each other column that copies one, or is NULL, to that column.
func indexCopies(p *plan.Plan) map[plan.ID]scalar.Expr {
	nodes := p.Nodes()
	defs := props.IndexProjections(nodes)
	for _, node := range nodes {
		switch n := node.(type) {
		case *plan.Rename:
			for _, pair := range n.Pairs {
				defs[pair.New] = p.Ref(pair.Old)
			}
		case *plan.Aggregate:
			for _, call := range lists.Filter(n.Calls, plan.AggregateCall.IsOrderSensitive) {
				defs[call.ID] = p.Ref(call.Arg)
			}
		default: // it copies no column
		}
	}
	return defs
}

// findConstant returns the only value other than NULL that the column id can have, or nil.
func (a *asserter) findConstant(id plan.ID) scalar.Expr {
	e := a.defs[id]
	for column, ok := e.(*scalar.Column); ok; column, ok = e.(*scalar.Column) {
		e = a.defs[column.ID]
	}
	if e == nil || scalar.Contains[*scalar.Column](e) || scalar.IsVolatile(e) || scalar.CanFail(e) {
		return nil
	}
	return e
}

// addPrecondition records a precondition of consumer, which is a node of the plan as it was before the rule.
func (a *asserter) addPrecondition(consumer plan.Node, name, description string, violations plan.Node) {
	leaf, isScan := plan.PostOrder(violations)[0].(*plan.Scan)
	phase := a.phases[consumer]
	a.pending[phase] = append(a.pending[phase], precondition{name, description, violations, isScan && leaf.IsAsserted})
}

// emitAssertions adds a step for each recorded precondition that no earlier step asserts of the same data. An independent one runs in
// a phase of its own, before anything is staged.
func (a *asserter) emitAssertions() {
	var phases []*plan.Phase
	var asserted []plan.Node // violations that are known to be empty at the current phase
	for _, phase := range a.Phases {
		var independent, shared []*plan.Step
		asserted = append(asserted, (&plan.Phase{Steps: lists.Filter(phase.Steps, isAssertion)}).Roots()...)
		for _, c := range a.pending[phase] {
			if slices.ContainsFunc(asserted, func(other plan.Node) bool {
				return mayFuse(other, c.violations) && (fuser{a.Plan}).fuseNodes(other, c.violations) != nil
			}) {
				continue
			}
			asserted = append(asserted, c.violations)
			if step := a.NewAssertion(c.name, c.description, c.violations); c.isIndependent {
				independent = append(independent, step)
			} else {
				shared = append(shared, step)
			}
		}
		if len(independent) > 0 {
			phases = append(phases, &plan.Phase{Steps: independent})
		}
		phase.Steps = append(shared, phase.Steps...)
		if phases = append(phases, phase); slices.ContainsFunc(phase.Steps, func(step *plan.Step) bool { return !isAssertion(step) }) {
			asserted = nil // a write, a trigger or a routine may change any table
		}
	}
	a.Phases = phases
}

func isAssertion(step *plan.Step) bool {
	_, asserts := step.Effect.(*plan.Assert)
	return asserts
}

// canRescan reports whether a second scan is cheap, and what an assertion finds there stays true for the rest of its load group.
func (a *asserter) canRescan(scan *plan.Scan) bool {
	return isStoredTable(scan) && !a.options.NoSnapshot || canLockRescans(scan, a.options)
}

// copyRows returns a relation that reads the required columns of node a second time. It returns nil if that would be expensive, or
// might return other rows.
func (a *asserter) copyRows(node plan.Node, required plan.ColumnSet) plan.Node {
	var chain []plan.Node
	for cost := 0; cost <= props.MaxRecomputeCost; node = node.Inputs()[0] {
		switch n := node.(type) {
		case *plan.Scan, *plan.FileScan:
			if scan, isTable := n.(*plan.Scan); isTable {
				if !a.canRescan(scan) {
					return nil
				}
				copied := *scan
				copied.IsAsserted, node = true, &copied
			}
			slices.Reverse(chain)
			return rebuildChain(node, chain)
		case *plan.Project, *plan.Filter, *plan.Rename:
			pruned, below := n.Prune(required)
			if required = below[0]; pruned != nil {
				chain, cost = append(chain, pruned), cost+props.EstimateNodeCost(pruned)
			}
		case *plan.Check: // the load evaluates its columns
		default:
			return nil
		}
	}
	return nil
}

// buildAssertionScan returns a second scan of columns, whose new IDs are nullable and have no keys.
func buildAssertionScan(p *plan.Plan, origin plan.Origin, table plan.Table, columns ...plan.TableColumn) (*plan.Scan, []plan.ID) {
	scan := &plan.Scan{Origin: origin, Table: table, IsAsserted: true, Columns: lists.Map(columns, func(c plan.TableColumn) plan.TableColumn {
		return plan.TableColumn{ID: p.CopyColumn(c.ID, false), Column: c.Column}
	})}
	return scan, scan.DefinedColumns()[:len(columns)]
}

// buildNullTest returns the condition that one of ids is NULL, or nil if ids is empty.
func buildNullTest(p *plan.Plan, ids []plan.ID) scalar.Expr {
	return scalar.Or(lists.Map(ids, func(id plan.ID) scalar.Expr { return scalar.IsNull(p.Ref(id)) })...)
}

// findKeyViolations returns a relation that has a row if two of rows agree on keys, or if one of the columns notNull is NULL.
func (a *asserter) findKeyViolations(origin plan.Origin, rows plan.Node, keys, notNull []plan.ID) plan.Node {
	groups := &plan.Aggregate{Origin: origin, Input: rows, Keys: keys}
	count := func(arg plan.ID, distinct bool) scalar.Expr {
		call := plan.AggregateCall{ID: a.NewColumn("row_count", plan.RowCountType, true), Fn: fn.Count, Arg: arg, Distinct: distinct}
		groups.Calls = append(groups.Calls, call)
		return a.Ref(call.ID)
	}
	known := props.NotNullProver{NotNull: plan.NewColumnSet(notNull...)}
	if filter, ok := rows.(*plan.Filter); ok {
		known.AssumeTrue(filter.Cond)
	}
	var cond scalar.Expr
	switch {
	case len(keys) == 1 && plan.NewColumnSet(keys...).HasAll(notNull) && (known.NotNull.Has(keys[0]) || a.IsNotNull(keys[0])) &&
		a.Column(keys[0]).Collation == nil && plan.IsLarge(rows):
		// Sorting the values of one column is faster than a group for each row.
		groups.Keys, groups.Scalar = nil, true
		cond = scalar.Apply(fn.Greater, count(0, false), count(keys[0], true))
	case len(notNull) == 0:
		cond = scalar.Apply(fn.Greater, count(0, false), scalar.Int(1))
	default:
		// The count of a key column is the size of its group, or 0 if it is NULL.
		for _, id := range notNull {
			cond = scalar.Or(cond, scalar.Apply(fn.NotEqual, count(id, false), scalar.Int(1)))
		}
		if !slices.Contains(keys, notNull[0]) {
			cond = scalar.Or(cond, scalar.Apply(fn.Greater, count(0, false), scalar.Int(1)))
		}
	}
	return &plan.Filter{Origin: origin, Input: groups, Cond: cond}
}

// findStatistics returns the statistics of the one table column from which id is computed. A conversion keeps its duplicates.
func (a *asserter) findStatistics(rows plan.Node, id plan.ID) (*plan.Scan, catalog.ColumnStatistics) {
	for {
		scan, column, _ := props.FindSourceColumn(rows, id)
		var referenced plan.ColumnSet
		referenced.AddReferenced(a.defs[id])
		operands := slices.Collect(referenced.All())
		if scan != nil || len(operands) != 1 {
			statistics, _ := a.estimator.GetColumnStatistics(scan, column)
			return scan, statistics
		}
		id = operands[0]
	}
}

// minDistinctFraction is the fraction of a table's rows below which a number of distinct values shows duplicates. It allows for rounding.
const minDistinctFraction = 0.99

// maxRowsPerKey is the factor by which an estimate for filtered rows may exceed the number of keys without suggesting duplicates.
const maxRowsPerKey = 10

// estimateUniqueness reports whether ids may have a distinct value in each of rows, and whether the statistics confirm it.
func (a *asserter) estimateUniqueness(rows plan.Node, ids []plan.ID) (mayBeUnique, isConfirmed bool) {
	combinations, rowCount := 1.0, math.Inf(1)
	for _, id := range ids {
		scan, statistics := a.findStatistics(rows, id)
		if statistics.Distinct <= 0 {
			return true, false
		}
		combinations, rowCount = combinations*statistics.Distinct, float64(scan.Table.Metadata.Rows)
	}
	if combinations >= minDistinctFraction*rowCount {
		return true, true
	}
	// The statistics describe entire tables. An estimate for a part is worth heeding only where a failure costs much time.
	isPart := containsNode[*plan.Filter](rows) || containsNode[*plan.Join](rows) || containsNode[*plan.Aggregate](rows)
	return isPart && (!a.isLargeJob || a.estimator.EstimateRows(rows) <= maxRowsPerKey*combinations), false
}

// hasSampledNull reports whether the statistics show a NULL in the table column of which id is a copy, or an outer join may add one.
func (a *asserter) hasSampledNull(rows plan.Node, id plan.ID) bool {
	_, _, nullExtended := props.FindSourceColumn(rows, id)
	_, statistics := a.findStatistics(rows, id)
	return statistics.HasNull || nullExtended
}

// formatColumns returns the names of ids as a list.
func (a *asserter) formatColumns(ids []plan.ID) string {
	return strings.Join(lists.Map(ids, func(id plan.ID) string { return a.Column(id).Name }), ", ")
}

// describeNotNull completes the description of a precondition on keys, which also asserts that the columns notNull are not NULL.
func (a *asserter) describeNotNull(keys, notNull []plan.ID) string {
	switch {
	case len(notNull) == 0:
		return ""
	case slices.Equal(keys, notNull):
		return ", and no NULL key"
	}
	return ", and no NULL in " + a.formatColumns(notNull)
}

// formatKey returns the name of a single column, and a parenthesized list of several.
func (a *asserter) formatKey(ids []plan.ID) string {
	if len(ids) == 1 {
		return a.formatColumns(ids)
	}
	return "(" + a.formatColumns(ids) + ")"
}

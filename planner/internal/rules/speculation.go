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

// stringColumn is a table column whose type has no length, and whose statistics have one.
type stringColumn struct {
	column        plan.TableColumn
	maxLength     int
	minPortLength int // the smallest length whose truncation was removed, or 0
}

// SpeculateShortStrings removes truncations from the primary script if the statistics show no string that is too long for its
// port. The engine can then sort, group and join the strings in compressed form. An assertion aborts the script if one is.
//
//	TRUNCATE(x, 30) (t)  ->  x (t), unless LENGTH(x) > 30 in some row of t
func SpeculateShortStrings(p *plan.Plan, options Options) bool {
	if !options.Primary || !p.ReadsLargeTable() {
		return false
	}
	estimator, stringColumns := props.NewCardinalityEstimator(options.Statistics), map[plan.ID]*stringColumn{}
	var removeTruncation func(scalar.Expr) scalar.Expr
	removeTruncation = func(e scalar.Expr) scalar.Expr {
		call, ok := e.(*scalar.Call)
		if !ok || call.Fn != fn.Truncate {
			return e
		}
		column, isColumn := removeTruncation(call.Args[0]).(*scalar.Column)
		if length := call.T.Precision; isColumn && stringColumns[column.ID] != nil && stringColumns[column.ID].maxLength <= length {
			if tracked := stringColumns[column.ID]; tracked.minPortLength == 0 || length < tracked.minPortLength {
				tracked.minPortLength = length
			}
			return column
		}
		return e
	}
	ofScan := map[plan.Node][]*stringColumn{}
	copied := map[plan.Node][]plan.Projection{}
	for _, node := range p.Nodes() {
		switch n := node.(type) {
		case *plan.Scan:
			for _, column := range lists.Filter(n.Columns, func(c plan.TableColumn) bool { return p.Column(c.ID).Type == value.AnyString }) {
				if found, _ := estimator.GetColumnStatistics(n, column); found.MaxLength > 0 {
					stringColumns[column.ID] = &stringColumn{column: column, maxLength: found.MaxLength}
					ofScan[n] = append(ofScan[n], stringColumns[column.ID])
				}
			}
		case *plan.Project:
			defs := lists.Map(n.Projections, func(def plan.Projection) plan.Projection {
				def.Expr = removeTruncation(def.Expr)
				if column, isColumn := def.Expr.(*scalar.Column); isColumn {
					stringColumns[def.ID] = stringColumns[column.ID]
				}
				return def
			})
			if !slices.Equal(defs, n.Projections) {
				copied[n] = defs
			}
		default: // it has no strings to track
		}
	}
	for _, phase := range p.Phases {
		var assertions []*plan.Step
		for _, node := range plan.PostOrder(phase.Roots()...) {
			speculated := lists.Filter(ofScan[node], func(tracked *stringColumn) bool { return tracked.minPortLength > 0 })
			if len(speculated) > 0 {
				assertions = append(assertions, buildLengthAssertion(p, node.(*plan.Scan), speculated))
			}
		}
		phase.Steps = append(assertions, phase.Steps...)
	}
	return p.RewriteNodes(func(old, node plan.Node) plan.Node {
		if defs := copied[old]; defs != nil {
			return &plan.Project{Origin: plan.NewOrigin(node), Input: node.Inputs()[0], Projections: defs}
		}
		return node
	})
}

func buildLengthAssertion(p *plan.Plan, scan *plan.Scan, columns []*stringColumn) *plan.Step {
	tableColumns := lists.Map(columns, func(tracked *stringColumn) plan.TableColumn { return tracked.column })
	rows, read := buildAssertionScan(p, scan.Origin, scan.Table, tableColumns...)
	var longer scalar.Expr
	for i, tracked := range columns {
		longer = scalar.Or(longer, scalar.Apply(fn.Greater, scalar.Apply(fn.Length, p.Ref(read[i])), scalar.Int(int64(tracked.minPortLength))))
	}
	return p.NewAssertion(scan.Table.Name.Table+"_lengths", "no string of "+scan.Table.Name.String()+" exceeds the precision of its port",
		&plan.Filter{Origin: scan.Origin, Input: rows, Cond: longer})
}

// SpeculateNonNullKeys replaces a NULL-safe join by an ordinary equality in the primary script, after asserting that the right table has
// no NULL key.
func SpeculateNonNullKeys(p *plan.Plan, options Options) bool {
	if !options.Primary || options.HashesNotDistinct {
		return false
	}
	a := newAsserter(p, options)
	changed := p.RewriteNodes(func(old, node plan.Node) plan.Node {
		n, ok := old.(*plan.Join)
		if !ok {
			return node
		}
		joined := *node.(*plan.Join)
		joined.Keys = slices.Clone(n.Keys)
		for i, key := range n.Keys {
			if !key.NullSafe || p.IsNotNull(key.Left) || p.IsNotNull(key.Right) {
				continue
			}
			scan, column, _ := props.FindSourceColumn(n.Right, key.Right)
			if scan == nil || !a.canRescan(scan) || a.hasSampledNull(n.Right, key.Right) || p.Column(key.Right).Collation != nil {
				continue
			}
			_, isSampled := a.estimator.GetColumnStatistics(scan, column)
			if isSampled && a.estimator.EstimateRows(n.Left) >= plan.MinLargeTableRows ||
				n.Matches != plan.MatchesUnknown && readsEntireTable(n.Right) && a.findConstant(key.Left) == nil {
				a.assertConstraints(scan, nil, []plan.ID{column.ID})
				joined.Keys[i].NullSafe = false
			}
		}
		if slices.Equal(joined.Keys, n.Keys) {
			return node
		}
		return &joined
	})
	a.emitAssertions()
	return changed
}

// readsEntireTable reports whether a lookup's rows are those of one table, of which at most duplicates are dropped.
func readsEntireTable(rows plan.Node) bool {
	return !slices.ContainsFunc(plan.PostOrder(rows), func(node plan.Node) bool {
		filter, isFilter := node.(*plan.Filter)
		return len(node.Inputs()) > 1 || isFilter && !props.IsUnfilteredWindow(filter.Input)
	})
}

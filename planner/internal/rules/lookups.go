package rules

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

// maxShareCandidates bounds the number of nodes or caches that are searched for an equivalent lookup.
const maxShareCandidates = 100

// ShareLookups merges a lookup into an earlier one of the same rows by the same values.
//
//	(t LOOKUP x BY k (d)) LOOKUP y BY k (d)  ->  t LOOKUP x, y BY k (d)
func ShareLookups(p *plan.Plan, _ Options) bool {
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		n, ok := node.(*plan.Join)
		if !ok || !n.Lookup {
			return node
		}
		chain := listPassThroughChain(n.Left)
		var sameInput func(a, b plan.ID) bool
		for _, lower := range chain {
			previous, ok := lower.(*plan.Join)
			if !ok || !previous.Lookup || !mayFuse(previous.Right, n.Right) {
				continue
			}
			if sameInput == nil {
				sameInput = newEquivalenceTest(props.IndexProjections(chain))
			}
			if !slices.EqualFunc(previous.Keys, n.Keys, func(a, b plan.JoinKey) bool { return sameInput(a.Left, b.Left) }) {
				continue
			}
			f, outputs := (fuser{p}).fuseNodes(previous.Right, n.Right), n.Right.OutputColumns()
			if f == nil || !hasSameJoinCondition(previous, n, func(a, b plan.ID) bool {
				return outputs.Has(b) && f.isSameColumn(a, b) || !outputs.Has(b) && sameInput(a, b)
			}) {
				continue
			}
			previous.Right = f.node // it only gains columns, so its other consumers are not affected
			return &plan.Project{Origin: n.Origin, Input: n.Left, Projections: projectFusedColumns(p, f, outputs)}
		}
		return node
	})
}

// listPassThroughChain returns the nodes, from the top, whose columns reach node unchanged.
func listPassThroughChain(node plan.Node) (chain []plan.Node) {
	for ; len(chain) < maxShareCandidates; node = node.Inputs()[0] {
		switch n := node.(type) {
		case *plan.Project, *plan.Filter, *plan.Window, *plan.Check:
		case *plan.Join:
			if n.Kind == plan.FullJoin {
				return chain
			}
		default:
			return chain
		}
		chain = append(chain, node)
	}
	return chain
}

// mayFuse is a quick test that two relations are read from one table.
func mayFuse(a, b plan.Node) bool {
	table := func(node plan.Node) *plan.Scan {
		for inputs := node.Inputs(); len(inputs) > 0; inputs = node.Inputs() {
			node = inputs[len(inputs)-1]
		}
		scan, _ := node.(*plan.Scan)
		return scan
	}
	x, y := table(a), table(b)
	return x == y || x != nil && y != nil && x.Table.Is(y.Table)
}

// newEquivalenceTest returns a function that reports whether two columns of a row have equivalent definitions.
func newEquivalenceTest(defs map[plan.ID]scalar.Expr) (same func(a, b plan.ID) bool) {
	original := func(id plan.ID) plan.ID {
		for column, ok := defs[id].(*scalar.Column); ok; column, ok = defs[id].(*scalar.Column) {
			id = column.ID
		}
		return id
	}
	known := map[[2]plan.ID]bool{}
	return func(a, b plan.ID) bool {
		a, b = original(a), original(b)
		result, done := known[[2]plan.ID{a, b}]
		if !done {
			result = a == b || defs[a] != nil && isSameExpr(defs[a], defs[b], same)
			known[[2]plan.ID{a, b}] = result
		}
		return result
	}
}

// projectFusedColumns defines columns of the second relation of f under their original IDs.
func projectFusedColumns(p *plan.Plan, f *fusedRelation, columns plan.ColumnSet) (defs []plan.Projection) {
	for id := range columns.All() {
		if !f.isSameColumn(id, id) {
			defs = append(defs, plan.Projection{ID: id, Expr: p.Ref(f.mapColumn(id))})
		}
	}
	return defs
}

// ShareCaches reduces a large table to one row per key once, for all the lookups with the same key and filter.
func ShareCaches(p *plan.Plan, _ Options) bool {
	replaced, seen := map[plan.Node]plan.Node{}, map[plan.Node]bool{}
	for _, phase := range p.Phases {
		var shared []*plan.Materialize
		first := map[*plan.Materialize]plan.Node{}
	caches:
		for _, cache := range findLargeCaches(phase, seen) {
			for _, stage := range shared[max(0, len(shared)-maxShareCandidates):] {
				if !mayFuse(stage.Input, cache) {
					continue
				}
				if f := (fuser{p}).fuseNodes(stage.Input, cache); f != nil {
					stage.Input = f.node
					replaced[first[stage]], replaced[cache] = stage, &plan.Project{
						Origin: cache.Origin, Input: stage, Projections: projectFusedColumns(p, f, cache.OutputColumns()),
					}
					continue caches
				}
			}
			stage := &plan.Materialize{Origin: cache.Origin, Input: cache, Shared: true, Reason: "several lookups search it"}
			shared, first[stage] = append(shared, stage), cache
		}
	}
	return p.RewriteNodes(func(old, node plan.Node) plan.Node {
		if shared := replaced[old]; shared != nil {
			return shared
		}
		return node
	})
}

// findLargeCaches returns the aggregates of large tables that the lookups of phase search. It skips those in seen: an earlier phase's,
// which a staging table may bring into this one, contain the table as it was then.
func findLargeCaches(phase *plan.Phase, seen map[plan.Node]bool) (caches []*plan.Aggregate) {
	for _, node := range plan.PostOrder(phase.Roots()...) {
		join, ok := node.(*plan.Join)
		if !ok || !join.Lookup {
			continue
		}
		if rename, ok := join.Right.(*plan.Rename); ok {
			_, base := splitProjections(rename.Input)
			if cache, ok := base.(*plan.Aggregate); ok && !seen[cache] && plan.IsSingleTablePipeline(cache.Input) && plan.IsLarge(cache) {
				caches, seen[cache] = append(caches, cache), true
			}
		}
	}
	return caches
}

// DropMatchMarkers detects a row without a match by a column of the join's condition, so that the join needs no constant marker.
//
//	ISNULL(found) (t LOOKUP (found = 1 (d)) BY k)  ->  ISNULL(d.k) (t LOOKUP d BY k)
func DropMatchMarkers(p *plan.Plan, _ Options) bool {
	substitutes := map[plan.ID]plan.ID{}
	var markers plan.ColumnSet
	return p.RewriteNodes(func(_, node plan.Node) plan.Node {
		if n, ok := node.(*plan.Join); ok && n.Kind == plan.LeftJoin {
			ids, key := findMatchMarkers(p, n)
			for _, id := range ids {
				substitutes[id] = key
			}
			markers.Add(ids...)
		}
		var replace func(scalar.Expr) scalar.Expr
		replace = func(e scalar.Expr) scalar.Expr {
			if call, ok := e.(*scalar.Call); ok && call.Fn == fn.IsNull {
				if marker, ok := call.Args[0].(*scalar.Column); ok && markers.Has(marker.ID) && node.OutputColumns().Has(substitutes[marker.ID]) {
					return scalar.IsNull(p.Ref(substitutes[marker.ID]))
				}
			}
			return scalar.MapChildren(e, replace)
		}
		return mapExpressions(node, func(_ plan.ID, e scalar.Expr) scalar.Expr {
			if !markers.IsReferencedBy(e) {
				return e
			}
			return replace(e)
		})
	})
}

// findMatchMarkers returns the constants that are not NULL on the right of n, and another column there that is not NULL in any match.
// It returns no markers if there is no such column.
func findMatchMarkers(p *plan.Plan, n *plan.Join) (markers []plan.ID, key plan.ID) {
	rename, ok := n.Right.(*plan.Rename)
	if !ok {
		return nil, 0
	}
	var matched props.NotNullProver
	matched.AssumeJoinMatch(n)
	defs, _ := splitProjections(rename.Input)
	for _, pair := range rename.Pairs {
		if slices.ContainsFunc(defs, func(def plan.Projection) bool {
			c, isConstant := def.Expr.(*scalar.Const)
			return def.ID == pair.Old && isConstant && !c.Value.IsNull()
		}) {
			markers = append(markers, pair.New)
		} else if key == 0 && matched.NotNull.Has(pair.New) && p.Column(pair.New).Collation == nil {
			key = pair.New
		}
	}
	if key == 0 {
		return nil, 0
	}
	return markers, key
}

// mapExpressions returns a Project or a Filter with its expressions replaced, or node itself if none changed. replace receives the
// column that each defines, which is 0 for a condition.
func mapExpressions(node plan.Node, replace func(id plan.ID, e scalar.Expr) scalar.Expr) plan.Node {
	switch n := node.(type) {
	case *plan.Filter:
		filter := *n
		if filter.Cond = replace(0, n.Cond); filter.Cond != n.Cond {
			return &filter
		}
	case *plan.Project:
		defs := lists.Map(n.Projections, func(def plan.Projection) plan.Projection {
			def.Expr = replace(def.ID, def.Expr)
			return def
		})
		if !slices.Equal(defs, n.Projections) {
			return &plan.Project{Origin: n.Origin, Input: n.Input, Projections: defs}
		}
	default: // the expressions of other nodes stay
	}
	return node
}

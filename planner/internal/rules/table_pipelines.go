package rules

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

const (
	// maxDistinctValues is the number of values whose hash table is still cheap to probe.
	maxDistinctValues = 50_000
	// The selectivities of conditions. One without an estimate is taken to keep few rows, so that no second scan is added for them.
	exclusionSelectivity = 0.9
	unknownSelectivity   = 0.05
)

// tablePipeline is a chain of projections, filters and lookups over a large table that can be scanned twice.
type tablePipeline struct {
	plan      *plan.Plan
	estimator *props.CardinalityEstimator
	scan      *plan.Scan
	nodes     []plan.Node // from the lowest, without scan
	// sources maps each column that is a deterministic function of the table's row to the columns of scan that it is computed from.
	sources     map[plan.ID]plan.ColumnSet
	definitions map[plan.ID]plan.Projection // of the computed columns in sources
}

// findTablePipeline returns the pipeline that ends in top, or nil.
func findTablePipeline(p *plan.Plan, top plan.Node, options Options) *tablePipeline {
	var nodes []plan.Node
	for ; isPipelineNode(top); top = top.Inputs()[0] {
		nodes = append(nodes, top)
	}
	scan, isScan := top.(*plan.Scan)
	if !isScan || options.NoSnapshot || !isStoredTable(scan) || !plan.IsLargeTable(scan.Table) {
		return nil
	}
	slices.Reverse(nodes)
	t := &tablePipeline{
		plan: p, estimator: props.NewCardinalityEstimator(options.Statistics), scan: scan, nodes: nodes,
		sources: map[plan.ID]plan.ColumnSet{}, definitions: map[plan.ID]plan.Projection{},
	}
	for _, column := range scan.Columns {
		if p.Column(column.ID).Collation == nil {
			t.sources[column.ID] = plan.NewColumnSet(column.ID)
		}
	}
	for _, node := range nodes {
		if project, ok := node.(*plan.Project); ok {
			t.addDefinitions(project.Projections)
		}
	}
	return t
}

func isPipelineNode(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Project, *plan.Filter:
		return true
	case *plan.Join:
		return n.Lookup
	default:
		return false
	}
}

func (t *tablePipeline) addDefinitions(definitions []plan.Projection) {
	for _, def := range definitions {
		if sources, ok := t.findSources(def.Expr); ok && !def.Collated && t.plan.Column(def.ID).Collation == nil {
			t.sources[def.ID], t.definitions[def.ID] = sources, def
		}
	}
}

// findSources returns the columns of the table that e is computed from. ok is false unless e is a deterministic function of them.
func (t *tablePipeline) findSources(e scalar.Expr) (sources plan.ColumnSet, ok bool) {
	ok = !scalar.IsVolatile(e) && !scalar.Contains[*scalar.Invoke](e)
	scalar.VisitColumns(e, func(c *scalar.Column) {
		own, isKnown := t.sources[c.ID]
		sources.AddAll(own)
		ok = ok && isKnown
	})
	return sources, ok
}

// findFewValuedKeys returns the columns of the table that determine e, if the statistics show few combinations of them, and otherwise
// nil.
func (t *tablePipeline) findFewValuedKeys(e scalar.Expr) []plan.ID {
	sources, ok := t.findSources(e)
	if !ok || slices.ContainsFunc(t.scan.Columns, func(c plan.TableColumn) bool { return sources.Has(c.ID) && !t.hasExactEquality(c) }) {
		return nil
	}
	keys := slices.Collect(sources.All())
	if t.estimator.EstimateDistinct(t.scan, keys...) > min(maxDistinctValues, t.estimator.EstimateRows(t.scan)/minRowsPerValue) {
		return nil
	}
	return keys
}

// hasExactEquality reports whether no expression can distinguish two equal values of column. The doubles 0 and -0 are equal, and so
// are 1.0 and 1.00 in a decimal without a declared scale.
func (t *tablePipeline) hasExactEquality(column plan.TableColumn) bool {
	stored := t.scan.Table.Metadata.Column(column.Column.Name)
	return stored != nil && stored.Storage != catalog.Other && stored.Type.Kind != value.Double && stored.Type != value.AnyDecimal &&
		stored.Type.Kind != value.Binary
}

// estimateCost returns the cost of the calls in e, and in the computed columns that it reads directly.
func (t *tablePipeline) estimateCost(e scalar.Expr) float64 {
	cost := props.EstimateCallCost(e)
	scalar.VisitColumns(e, func(c *scalar.Column) {
		if def, isComputed := t.definitions[c.ID]; isComputed {
			cost += props.EstimateCallCost(def.Expr)
		}
	})
	return cost
}

// estimateSelectivity returns a low estimate of the fraction of the rows that satisfy cond.
func (t *tablePipeline) estimateSelectivity(cond scalar.Expr) float64 {
	call, isCall := cond.(*scalar.Call)
	if !isCall {
		return unknownSelectivity
	}
	column, isColumn := call.Args[0].(*scalar.Column)
	switch {
	case call.Fn == fn.And:
		return t.estimateSelectivity(call.Args[0]) * t.estimateSelectivity(scalar.And(call.Args[1:]...))
	case call.Fn == fn.Or:
		return min(1, t.estimateSelectivity(call.Args[0])+t.estimateSelectivity(scalar.Or(call.Args[1:]...)))
	case call.Fn == fn.NotEqual || call.Fn == fn.Not:
		return exclusionSelectivity
	case call.Fn == fn.IsNull && isColumn && t.definitions[column.ID].Expr != nil: // typically the test for a row error
		return exclusionSelectivity
	case call.Fn == fn.Equal && isColumn && t.scan.OutputColumns().Has(column.ID):
		return 1 / t.estimator.EstimateDistinct(t.scan, column.ID)
	}
	return unknownSelectivity
}

// rescan returns a second scan of the table's rows that satisfy conds.
func (t *tablePipeline) rescan(conds []scalar.Expr) plan.Node {
	rows := t.scan.WithInputs(nil)
	if len(conds) == 0 {
		return rows
	}
	return &plan.Filter{Origin: t.scan.Origin, Input: rows, Cond: scalar.And(conds...)}
}

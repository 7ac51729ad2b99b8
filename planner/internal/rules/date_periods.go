package rules

import (
	"slices"

	"mapsql/internal/datefmt"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/planner/internal/props"
	"mapsql/planner/plan"
)

var truncationFormats = map[datefmt.Unit]string{datefmt.Years: "YYYY", datefmt.Months: "MM", datefmt.Days: "DD"}

// GroupByPeriod formats a date once for each group instead of once for each row.
//
//	SUM(x) BY TO_CHAR(d, 'YYYY-MM') (t)  ->  TO_CHAR(month, 'YYYY-MM') (SUM(x) BY month := TRUNC(d, 'MM') (t))
func GroupByPeriod(p *plan.Plan, options Options) bool {
	if options.HasSlowOperators {
		return false
	}
	estimator, consumers := props.NewCardinalityEstimator(options.Statistics), p.CountConsumers()
	return p.RewriteNodes(func(old, node plan.Node) plan.Node {
		n, ok := node.(*plan.Aggregate)
		if !ok || !plan.IsLarge(n) || estimator.EstimateRows(n.Input) < plan.MinLargeTableRows {
			return node
		}
		for input := old.Inputs()[0]; isPipelineNode(input); input = input.Inputs()[0] {
			if _, isFilter := input.(*plan.Filter); isFilter {
				break
			} else if consumers[input] > 1 { // a copy would repeat its lookups and volatile calls
				return node
			}
		}
		_, chain := collectColumnChain(n.Input, n.InputColumns())
		for _, link := range chain {
			if project, ok := link.(*plan.Project); ok {
				for _, def := range project.Projections {
					if formatted := formatAfterGrouping(p, n, def); formatted != nil {
						return formatted
					}
				}
			}
		}
		return node
	})
}

// formatAfterGrouping returns n with def computed above it, or nil unless def formats the period of a date and is read only as a key.
func formatAfterGrouping(p *plan.Plan, n *plan.Aggregate, def plan.Projection) plan.Node {
	index := slices.Index(n.Keys, def.ID)
	date, unit, isPeriod := props.MatchDatePeriod(def.Expr)
	if index < 0 || !isPeriod || def.Expr.(*scalar.Call).Fn != fn.DateToChar || def.Collated || scalar.IsVolatile(date) || scalar.CanFail(date) {
		return nil
	}
	period := p.NewProjection(p.Column(def.ID).Name+"_start", scalar.Apply(fn.TruncDate, date, scalar.Text(truncationFormats[unit])))
	grouped := *n
	grouped.Keys = slices.Replace(slices.Clone(n.Keys), index, index+1, period.ID)
	required := grouped.InputColumns()
	required.AddReferenced(date)
	rows := rebuildChain(collectColumnChain(n.Input, required))
	if rows.OutputColumns().Has(def.ID) {
		return nil
	}
	grouped.Input = &plan.Project{Origin: n.Origin, Input: rows, Projections: []plan.Projection{period}}
	call := *def.Expr.(*scalar.Call)
	call.Args = []scalar.Expr{p.Ref(period.ID), call.Args[1]}
	def.Expr = &call
	return &plan.Project{Origin: n.Origin, Input: &grouped, Projections: []plan.Projection{def}}
}

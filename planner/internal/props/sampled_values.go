package props

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/datefmt"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// EstimateSampledGroups returns the product of EstimateSampledDistinct for keys. A key without statistics counts as one value, and
// clears isComplete.
func (e *CardinalityEstimator) EstimateSampledGroups(node plan.Node, keys []plan.ID) (groupCount float64, isComplete bool) {
	groupCount, isComplete = 1, true
	for _, id := range keys {
		distinct := e.EstimateSampledDistinct(node, id)
		groupCount, isComplete = groupCount*max(distinct, 1), isComplete && distinct > 0
	}
	return groupCount, isComplete
}

// EstimateSampledDistinct returns the number of distinct values that the statistics show for the column id, or 0 if they show none.
// It follows copies, unions, the periods of dates, and the functions that keep the length of a string, such as a change of case.
func (e *CardinalityEstimator) EstimateSampledDistinct(node plan.Node, id plan.ID) float64 {
	return e.countSampledValues(node, id, func(statistics catalog.ColumnStatistics) float64 { return statistics.Distinct })
}

// countSampledValues applies countValues to the statistics of the table columns that id is derived from.
func (e *CardinalityEstimator) countSampledValues(node plan.Node, id plan.ID, countValues func(catalog.ColumnStatistics) float64) float64 {
	switch n := node.(type) {
	case *plan.Union:
		var distinct, constantCount float64
		for i, branch := range n.Branches {
			count := e.countSampledValues(branch, n.Columns[i][slices.Index(n.Outputs, id)], countValues)
			if distinct = max(distinct, count); count == 1 {
				constantCount++
			}
		}
		return max(distinct, constantCount)
	case *plan.Project:
		for _, def := range slices.Backward(n.Projections) {
			if def.ID != id {
				continue
			}
			source := stripSameLengthCalls(def.Expr)
			if date, unit, ok := MatchDatePeriod(source); ok {
				source, countValues = date, func(statistics catalog.ColumnStatistics) float64 { return countPeriods(statistics, unit) }
			}
			switch source := source.(type) {
			case *scalar.Column:
				id = source.ID
			case *scalar.Const:
				return 1
			default:
				return 0
			}
		}
		return e.countSampledValues(n.Input, id, countValues)
	case *plan.Join:
		if n.Right.OutputColumns().Has(id) {
			return e.countSampledValues(n.Right, id, countValues)
		}
		return e.countSampledValues(n.Left, id, countValues)
	case *plan.Filter, *plan.Rename, *plan.Materialize, *plan.Check:
		return e.countSampledValues(node.Inputs()[0], FindCopySource(node, id), countValues)
	default:
		scan, column, _ := FindSourceColumn(node, id)
		statistics, _ := e.GetColumnStatistics(scan, column)
		return countValues(statistics)
	}
}

// countPeriods returns the number of units that the dates of a column span, or 0 if statistics has no histogram of dates.
func countPeriods(statistics catalog.ColumnStatistics, unit datefmt.Unit) float64 {
	if len(statistics.Bounds) == 0 || statistics.Bounds[0].Kind() != value.DateTime {
		return 0
	}
	first, last := statistics.Bounds[0].Time(), statistics.Bounds[len(statistics.Bounds)-1].Time()
	return min(statistics.Distinct, float64(unit.CountSinceFirst(last)-unit.CountSinceFirst(first)+1))
}

func stripSameLengthCalls(e scalar.Expr) scalar.Expr {
	if call, ok := e.(*scalar.Call); ok && call.T.Kind == value.String && len(call.Args) == 1 && call.T == call.Args[0].Type() {
		return stripSameLengthCalls(call.Args[0])
	}
	return e
}

// MatchDatePeriod reports whether e is a TRUNC or a TO_CHAR of date that has one distinct value for each year, month or day.
func MatchDatePeriod(e scalar.Expr) (date scalar.Expr, unit datefmt.Unit, ok bool) {
	call, isCall := e.(*scalar.Call)
	if !isCall || call.Fn != fn.TruncDate && call.Fn != fn.DateToChar {
		return nil, 0, false
	}
	argument, isConstant := call.Args[1].(*scalar.Const)
	if !isConstant || argument.Value.IsNull() {
		return nil, 0, false
	}
	if call.Fn == fn.TruncDate {
		unit = fn.GetDateUnit(argument.Value)
		return call.Args[0], unit, unit <= datefmt.Days
	}
	format, err := datefmt.Compile(argument.Value.Text())
	if err != nil || !format.Has(datefmt.Year) ||
		!format.HasOnly(datefmt.Separator, datefmt.Literal, datefmt.Year, datefmt.Month, datefmt.MonthAbbr, datefmt.Day) {
		return nil, 0, false
	}
	hasMonth := format.Has(datefmt.Month) || format.Has(datefmt.MonthAbbr)
	switch {
	case format.Has(datefmt.Day):
		return call.Args[0], datefmt.Days, hasMonth
	case hasMonth:
		return call.Args[0], datefmt.Months, true
	}
	return call.Args[0], datefmt.Years, true
}

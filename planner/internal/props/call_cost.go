package props

import (
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// Call costs are in units of about 100 ns for each row, as measured on PostgreSQL 15 with short strings.
var (
	// stringCallCosts apply if an argument is a string that is not constant.
	stringCallCosts = map[*fn.Function]float64{
		fn.ToDate: 14, fn.IsDate: 10, fn.RegMatch: 12, fn.RegExtract: 30, fn.RegReplace: 30, fn.MD5: 12, fn.SHA256: 12, fn.CRC32: 30,
		fn.Soundex: 30, fn.InitCap: 12, fn.IsNumber: 12, fn.ToInteger: 5, fn.ToBigInt: 5, fn.ToDecimal: 5, fn.ToFloat: 5,
		fn.ReplaceChr: 2, fn.ReplaceStr: 2, fn.Upper: 2, fn.Lower: 2, fn.LPad: 1, fn.RPad: 1, fn.LTrim: 0.5, fn.RTrim: 0.5, fn.Instr: 1,
		fn.Substr: 1,
	}
	dateCallCosts = map[*fn.Function]float64{
		fn.DateToChar: 4, fn.GetDatePart: 1.5, fn.TruncDate: 1, fn.RoundDate: 4, fn.LastDay: 4, fn.SetDatePart: 10, fn.DateDiff: 4,
	}
)

// isoDateCost replaces the cost of a TO_DATE that the engine's own cast performs.
const isoDateCost = 6

// EstimateCallCost returns the cost of the calls that e makes for every row, in units of about 100 ns. Of a Case it counts the first
// condition, and half of the most expensive other part.
func EstimateCallCost(e scalar.Expr) (cost float64) {
	children := scalar.Children(e)
	if _, isCase := e.(*scalar.Case); isCase {
		for _, child := range children[1:] {
			cost = max(cost, EstimateCallCost(child)/2)
		}
		return cost + EstimateCallCost(children[0])
	}
	for _, child := range children {
		cost += EstimateCallCost(child)
	}
	if call, ok := e.(*scalar.Call); ok {
		cost += estimateOwnCost(call)
	}
	return cost
}

func estimateOwnCost(call *scalar.Call) float64 {
	if call.Fn == fn.ToDate && call.OnFailure == scalar.Raise && scalar.IsSame(call.Args[1], scalar.Text("YYYY-MM-DD")) {
		return isoDateCost
	}
	for _, arg := range call.Args {
		switch kind := arg.Type().Kind; {
		case !scalar.Contains[*scalar.Column](arg):
		case kind == value.String:
			return stringCallCosts[call.Fn]
		case kind == value.DateTime:
			return dateCallCosts[call.Fn]
		}
	}
	return 0
}

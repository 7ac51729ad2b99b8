package fn

import (
	"errors"
	"math"
	"strconv"
	"time"

	"mapsql/internal/datefmt"
	"mapsql/internal/value"
)

const (
	dateOutOfRange = "date out of range"
	invalidDate    = "invalid date"
)

var (
	errDateOutOfRange = errors.New("the date is not in the years 1 to 9999")
	errNoSuchDate     = errors.New("there is no such date")

	unitParam = Param{Name: "unit", Accepts: Text, Constant: true}
)

func newOptionalUnitParam(unit string) Param {
	return Param{Name: "unit", Accepts: Text, Constant: true, Optional: true, Default: newConstantDefault(value.Text(unit))}
}

func newDateType(fractionDigits int) value.Type {
	return value.Type{Kind: value.DateTime, Scale: fractionDigits}
}

// GetDateUnit reads a unit that the call's type rule has accepted.
func GetDateUnit(v value.Value) datefmt.Unit {
	unit, _ := datefmt.ParseUnit(v.Text())
	return unit
}

// newUnitTypeRule is the type rule of a function with a unit as its argument at index.
func newUnitTypeRule(index int, rule func(callSite CallSite, unit datefmt.Unit) value.Type) func(CallSite) (value.Type, error) {
	return func(callSite CallSite) (value.Type, error) {
		unit, err := datefmt.ParseUnit(callSite.Args[index].Value.Text())
		if err != nil {
			return value.Type{}, newArgError(index, "%v", err)
		}
		return rule(callSite, unit), nil
	}
}

var (
	truncatedDateTypeRule = newUnitTypeRule(1, func(callSite CallSite, unit datefmt.Unit) value.Type {
		return newDateType(min(callSite.Args[0].Type.Scale, unit.FractionDigits()))
	})
	modifiedDateTypeRule = newUnitTypeRule(1, func(callSite CallSite, unit datefmt.Unit) value.Type {
		return newDateType(max(callSite.Args[0].Type.Scale, unit.FractionDigits()))
	})
)

// Now is the time at which the job started.
var Now = defineFunction(Function{
	Name: "NOW", Internal: true, Volatile: true, Nulls: NullNever, Type: newFixedTypeRule(value.DateTimeType), Facts: newFixedFactsRule(clockFacts),
	Eval: func(env Env, _ []value.Value) (value.Value, error) { return value.Time(env.Now), nil },
})

// SysTimestamp is SYSTIMESTAMP.
var SysTimestamp = defineFunction(Function{
	Name: "SYSTIMESTAMP", Volatile: true, Nulls: NullNever, Params: []Param{newOptionalUnitParam("US")},
	Assumptions: []AssumptionRule{sysTimestampRule}, Facts: newFixedFactsRule(clockFacts),
	Type: newUnitTypeRule(0, func(_ CallSite, unit datefmt.Unit) value.Type { return newDateType(unit.FractionDigits()) }),
	Eval: func(env Env, args []value.Value) (value.Value, error) {
		return value.Time(GetDateUnit(args[0]).Trunc(value.Time(env.Now).Time())), nil
	},
})

// TruncateFraction keeps only the first digits of a second's fraction.
var TruncateFraction = defineFunction(Function{
	Name: "CUT_FRACTION", Internal: true, Facts: deriveSameYearFacts,
	Params: []Param{dateParam, {Name: "digits", Accepts: Number, Constant: true}},
	Type: func(callSite CallSite) (value.Type, error) {
		digits, isInteger := callSite.Args[1].Value.Int64()
		if !isInteger || digits < 0 {
			return value.Type{}, newArgError(1, "the digits of a second must be a whole number, 0 or more")
		}
		return newDateType(int(min(digits, int64(callSite.Args[0].Type.Scale)))), nil
	},
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		digits, _ := args[1].Int64()
		return value.Time(args[0].Time().Truncate(time.Duration(math.Pow10(9 - int(min(digits, 9)))))), nil
	},
})

// TruncDate is TRUNC of a date.
var TruncDate = defineFunction(Function{
	Name: "TRUNC", Variant: "date", Params: []Param{dateParam, newOptionalUnitParam("DD")}, Type: truncatedDateTypeRule,
	Assumptions: []AssumptionRule{defaultUnitRule}, Facts: deriveSameYearFacts,
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		return value.Time(GetDateUnit(args[1]).Trunc(args[0].Time())), nil
	},
})

// RoundDate is ROUND of a date.
var RoundDate = defineFunction(Function{
	Name: "ROUND", Variant: "date", Params: []Param{dateParam, newOptionalUnitParam("DD")}, Type: truncatedDateTypeRule,
	Assumptions: []AssumptionRule{defaultUnitRule},
	Failure: func(callSite CallSite, result value.Type) string {
		return reportFailureUnless(GetDateUnit(callSite.Args[1].Value) >= datefmt.Seconds && result.Scale == callSite.Args[0].Type.Scale, dateOutOfRange)
	},
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		t, unit := args[0].Time(), min(GetDateUnit(args[1]), datefmt.Micros)
		if t.Before(unit.GetMidpoint(t)) {
			return value.Time(unit.Trunc(t)), nil
		}
		return addDateUnits(unit.Trunc(t), unit, 1)
	},
})

// AddToDate is ADD_TO_DATE.
var AddToDate = defineFunction(Function{
	Name: "ADD_TO_DATE", Params: []Param{dateParam, unitParam, {Name: "amount", Accepts: Number}},
	Assumptions: addToDateRules,
	Type:        modifiedDateTypeRule, Failure: findShiftedDateFailure, Facts: deriveShiftedDateFacts,
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		n, ok := RoundDateAmount(args[2])
		if !ok {
			return value.Null, errDateOutOfRange
		}
		return addDateUnits(args[0].Time(), GetDateUnit(args[1]), n)
	},
})

func addDateUnits(t time.Time, unit datefmt.Unit, n int64) (value.Value, error) {
	t, ok := unit.Add(t, n)
	if !ok {
		return value.Null, errDateOutOfRange
	}
	return value.Time(t), nil
}

// RoundDateAmount rounds a number of units, if it is not NULL and fits 64 bits.
func RoundDateAmount(v value.Value) (int64, bool) {
	if v.IsNull() {
		return 0, false
	}
	return HalfAway.RoundToScale(v, 0).Int64()
}

// LastDay is LAST_DAY.
var LastDay = defineFunction(Function{
	Name: "LAST_DAY", Params: []Param{dateParam},
	Assumptions: []AssumptionRule{lastDayRule}, Facts: deriveSameYearFacts,
	Type: func(callSite CallSite) (value.Type, error) { return newDateType(callSite.Args[0].Type.Scale), nil },
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		t := args[0].Time()
		return value.Time(t.AddDate(0, 0, countDaysInMonth(t)-t.Day())), nil
	},
})

func countDaysInMonth(t time.Time) int { return datefmt.CountDaysInMonth(t.Year(), int(t.Month())) }

// DateCompare is DATE_COMPARE.
var DateCompare = defineFunction(Function{
	Name: "DATE_COMPARE", Params: []Param{dateParam, dateParam}, Type: newFixedTypeRule(value.Type{Kind: value.Integer, Precision: 1}),
	ReturnsInteger: true, Facts: newFixedFactsRule(signFacts),
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		return value.Int(int64(value.Compare(args[0], args[1]))), nil
	},
})

// DateDiff is DATE_DIFF.
var DateDiff = defineFunction(Function{
	Name: "DATE_DIFF", Params: []Param{dateParam, dateParam, unitParam},
	Assumptions: []AssumptionRule{dateDiffRule}, Facts: deriveDateDiffFacts,
	Type: newUnitTypeRule(2, func(CallSite, datefmt.Unit) value.Type { return value.DoubleType }),
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		a, b := args[0].Time(), args[1].Time()
		micros := float64(a.UnixMicro() - b.UnixMicro())
		switch unit := GetDateUnit(args[2]); unit {
		case datefmt.Years:
			return value.Float(computeMonthsBetween(a, b) / 12), nil
		case datefmt.Months:
			return value.Float(computeMonthsBetween(a, b)), nil
		case datefmt.Nanos:
			return value.Float(micros * 1000), nil
		default:
			return value.Float(micros / float64(unit.Length().Microseconds())), nil
		}
	},
})

// computeMonthsBetween counts calendar months, and the rest in days of the later date's month. That month
// is taken to reach the earlier date's day, or January 31 to February 1 would be negative.
func computeMonthsBetween(a, b time.Time) float64 {
	earlier, later := b, a
	if a.Before(b) {
		earlier, later = a, b
	}
	const months = datefmt.Months
	rest := a.Sub(months.Trunc(a)) - b.Sub(months.Trunc(b))
	month := time.Duration(max(countDaysInMonth(later), earlier.Day())) * datefmt.Days.Length()
	return float64(months.CountSinceFirst(a)-months.CountSinceFirst(b)) + float64(rest.Microseconds())/float64(month.Microseconds())
}

// GetDatePart is GET_DATE_PART.
var GetDatePart = defineFunction(Function{
	Name: "GET_DATE_PART", Params: []Param{dateParam, unitParam},
	ReturnsInteger: true, Facts: deriveDatePartFacts,
	Type: newUnitTypeRule(1, func(_ CallSite, unit datefmt.Unit) value.Type {
		_, high := unit.Range()
		return value.Type{Kind: value.Integer, Precision: len(strconv.FormatInt(high, 10))}
	}),
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		return value.Int(int64(GetDateUnit(args[1]).Extract(args[0].Time()))), nil
	},
})

// DateParts are the arguments of MakeDateTime.
var DateParts = [...]datefmt.Unit{
	datefmt.Years, datefmt.Months, datefmt.Days, datefmt.Hours, datefmt.Minutes, datefmt.Seconds, datefmt.Nanos,
}

type dateFields [len(DateParts)]int

// setUnit checks n against the unit's range. A unit below a second replaces the entire fraction.
func (f *dateFields) setUnit(unit datefmt.Unit, v value.Value) bool {
	n, ok := RoundDateAmount(v)
	if low, high := unit.Range(); !ok || n < low || n > high {
		return false
	}
	if unit > datefmt.Seconds {
		n *= unit.Length().Nanoseconds()
	}
	f[min(int(unit), len(f)-1)] = int(n)
	return true
}

func (f *dateFields) buildDate() (value.Value, error) {
	if f[2] > datefmt.CountDaysInMonth(f[0], f[1]) {
		return value.Null, errNoSuchDate
	}
	return value.Time(time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6], time.UTC)), nil
}

// SetDatePart is SET_DATE_PART.
var SetDatePart = defineFunction(Function{
	Name: "SET_DATE_PART", Params: []Param{dateParam, unitParam, {Name: "value", Accepts: Number}}, Type: modifiedDateTypeRule,
	Assumptions: setDatePartRules,
	Failure: func(callSite CallSite, _ value.Type) string {
		unit, given := GetDateUnit(callSite.Args[1].Value), callSite.Args[2]
		var f dateFields
		return reportFailureUnless(unit >= datefmt.Days && f.setUnit(unit, given.Value) && f[datefmt.Days] <= 28, invalidDate)
	},
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		var f dateFields
		for i, unit := range DateParts {
			f[i] = unit.Extract(args[0].Time())
		}
		if !f.setUnit(GetDateUnit(args[1]), args[2]) {
			return value.Null, errNoSuchDate
		}
		return f.buildDate()
	},
})

// MakeDateTime is MAKE_DATE_TIME.
var MakeDateTime = defineFunction(Function{
	Name: "MAKE_DATE_TIME", Params: newDatePartParams(), Failure: newFixedFailureRule(invalidDate),
	Assumptions: makeDateTimeRules,
	Type: func(callSite CallSite) (value.Type, error) {
		if nanos := callSite.Args[len(DateParts)-1]; nanos.Constant && nanos.Value.Sign() == 0 {
			return newDateType(0), nil
		}
		return value.DateTimeType, nil
	},
	Eval: func(_ Env, args []value.Value) (value.Value, error) {
		var f dateFields
		for i, unit := range DateParts {
			if !f.setUnit(unit, args[i]) {
				return value.Null, errNoSuchDate
			}
		}
		return f.buildDate()
	},
})

func newDatePartParams() []Param {
	var params []Param
	for _, unit := range DateParts {
		param := Param{Name: unit.String(), Accepts: Number}
		if unit > datefmt.Days {
			param.Optional, param.Default = true, newConstantDefault(value.Int(0))
		}
		params = append(params, param)
	}
	return params
}

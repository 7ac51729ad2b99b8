package expression

import (
	"math"
	"slices"
	"time"

	"mapsql/internal/datefmt"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

func (c *checkContext) recordAssumptions(assumptions ...*fn.Assumption) {
	if c.scope.Assume != nil {
		for _, assumption := range assumptions {
			c.scope.Assume(assumption)
		}
	}
}

// recordCallAssumptions reports the assumptions of a call. args are the arguments as written.
func (c *checkContext) recordCallAssumptions(call *scalar.Call, args []operand) {
	switch {
	case c.scope.Assume == nil:
		return
	case (call.Fn == fn.And || call.Fn == fn.Or) && slices.ContainsFunc(call.Args[1:], hasEffect):
		c.recordAssumptions(fn.ShortCircuit)
	case call.Fn == fn.NumberToChar && args[0].number.format == scaledFormat && args[0].number.scale > 0 && !call.Settings.HighPrecision:
		c.recordAssumptions(fn.ToCharScale)
	}
	if len(call.Fn.Assumptions) == 0 {
		return
	}
	usage := fn.Usage{Settings: call.Settings, Result: call.T, Args: make([]fn.Operand, len(call.Args)), HasCaseFlag: c.hasCaseFlag}
	for i, arg := range call.Args {
		usage.Args[i] = DescribeOperand(arg, c.scope.NotNull)
		usage.Args[i].Omitted, usage.Args[i].Inexact = i >= len(args), i < len(args) && args[i].number.inexact
	}
	c.recordAssumptions(call.Fn.FindAssumptions(usage)...)
}

// recordSearchAssumptions reports the assumptions of one search value of DECODE that its comparison does not.
func (c *checkContext) recordSearchAssumptions(subject, search operand) {
	_, subjectIsConstant := subject.Expr.(*scalar.Const)
	switch {
	case scalar.IsNullConst(search.Expr) && !scalar.IsNeverNull(subject.Expr, c.scope.NotNull):
		c.recordAssumptions(fn.NullArgument)
	case subjectIsConstant && subject.Type().Kind == value.Boolean && search.Type().IsNumber() && search.Type().Kind != value.Boolean:
		c.recordAssumptions(fn.DecodeCondition)
	}
}

func (c *checkContext) recordBranchAssumptions(result scalar.Expr) {
	if c.scope.Assume != nil && HasCall(result, fn.Running) {
		c.recordAssumptions(fn.RunningInBranch)
	}
}

// HasCall reports whether e calls a function of a class.
func HasCall(e scalar.Expr, class fn.Class) bool {
	return scalar.Any(e, func(part scalar.Expr) bool {
		call, ok := part.(*scalar.Call)
		return ok && call.Fn.Class == class
	})
}

// hasEffect reports whether evaluating e may do more than give a value.
func hasEffect(e scalar.Expr) bool { return MayRaise(e) || HasCall(e, fn.Setter) }

// MayRaise is scalar.CanFail, but leaves out lookups, which fail only under the policy Report Error.
func MayRaise(e scalar.Expr) bool {
	return scalar.Any(e, func(part scalar.Expr) bool {
		switch part := part.(type) {
		case *scalar.Call:
			return part.Failure != ""
		case *scalar.Invoke:
			return part.Kind == scalar.Procedure
		case *scalar.Fail:
			return true
		}
		return false
	})
}

// DescribeOperand returns the properties of e that its tree proves. notNull, which may be nil, answers for columns.
func DescribeOperand(e scalar.Expr, notNull func(scalar.ColumnID) bool) fn.Operand {
	e = scalar.ExpandParameters(e)
	operand := fn.Operand{Arg: fn.Arg{Type: e.Type()}, NotNull: scalar.IsNeverNull(e, notNull), LowerBound: math.Inf(-1)}
	if constant, ok := e.(*scalar.Const); ok {
		operand.Constant, operand.Value = true, constant.Value
	}
	switch t := e.Type(); {
	case t.IsNumber():
		operand.LowerBound = inferLowerBound(e)
	case t.Kind == value.String:
		operand.Charset = inferCharset(e)
	case t.Kind == value.DateTime:
		operand.Midnight = isMidnight(e)
	}
	return operand
}

func inferLowerBound(e scalar.Expr) float64 {
	switch e := e.(type) {
	case *scalar.Const:
		if !e.Value.IsNull() {
			return e.Value.Float()
		}
	case *scalar.Call:
		switch e.Fn {
		case fn.Length, fn.Instr, fn.Abs, fn.Count, fn.IndexOf, fn.GetDatePart, fn.ASCII, fn.ChrCode:
			return 0
		case fn.Add:
			return inferLowerBound(e.Args[0]) + inferLowerBound(e.Args[1])
		}
	}
	return math.Inf(-1)
}

func inferCharset(e scalar.Expr) fn.Charset {
	var parts []scalar.Expr // the strings that e's characters come from
	switch e := e.(type) {
	case *scalar.Const:
		return fn.DetectCharset(e.Value.Text())
	case *scalar.Case:
		parts = append(parts, e.Else)
		for _, when := range e.Whens {
			parts = append(parts, when.Then)
		}
	case *scalar.Call:
		switch e.Fn {
		case fn.NumberToChar, fn.NumberToPort, fn.PadNumberText:
			if e.Args[0].Type().IsNumber() {
				return fn.ASCIICharset
			}
			parts = e.Args[:1]
		case fn.MD5, fn.EncHex, fn.EncBase64:
			return fn.ASCIICharset
		case fn.DateToChar:
			return inferDateCharset(getDateFormat(e))
		case fn.Substr, fn.Truncate, fn.LTrim, fn.RTrim, fn.Upper, fn.Lower, fn.InitCap, fn.Reverse:
			parts = e.Args[:1]
		case fn.LPad, fn.RPad:
			parts = []scalar.Expr{e.Args[0], e.Args[2]}
		case fn.Concat, fn.ConcatPair:
			parts = e.Args
		}
	}
	if len(parts) == 0 {
		return fn.AnyCharset
	}
	charset := fn.DigitCharset
	for _, part := range parts {
		charset = min(charset, inferCharset(part))
	}
	return charset
}

func inferDateCharset(format *datefmt.Format) fn.Charset {
	if !slices.ContainsFunc(format.Tokens, func(token datefmt.Token) bool { return !token.Field.IsNumber() }) {
		return fn.DigitCharset
	}
	return min(fn.DetectCharset(format.Source), fn.ASCIICharset)
}

// getDateFormat returns the format of a typed call of TO_DATE or TO_CHAR.
func getDateFormat(call *scalar.Call) *datefmt.Format {
	format, _ := fn.CompileDateFormat(call.Settings, call.Args[1].(*scalar.Const).Value)
	return format
}

func isMidnight(e scalar.Expr) bool {
	switch e := e.(type) {
	case *scalar.Const:
		return e.Value.IsNull() || e.Value.Time().Truncate(24*time.Hour).Equal(e.Value.Time())
	case *scalar.Call:
		hasDateUnit := func() bool { return fn.GetDateUnit(e.Args[1].(*scalar.Const).Value) <= datefmt.Days }
		switch e.Fn {
		case fn.TruncDate, fn.RoundDate:
			return hasDateUnit()
		case fn.AddToDate, fn.SetDatePart:
			return hasDateUnit() && isMidnight(e.Args[0])
		case fn.ToDate:
			return !getDateFormat(e).HasTime()
		}
	}
	return false
}

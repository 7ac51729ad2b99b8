package lower

import (
	"fmt"
	"strings"

	"mapsql/internal/datefmt"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// helperRule returns the helper that computes c, or nil if there is none. raises is set if c must raise its row error.
type helperRule func(c *Call, raises bool) *functionHelper

// functionHelpers contains the functions whose entire lowering may be replaced by a call.
var functionHelpers map[*fn.Function]helperRule

func init() {
	functionHelpers = map[*fn.Function]helperRule{
		fn.Concat: describeConcat, fn.ConcatPair: describeConcat, fn.Substr: describeSubstr, fn.Instr: describeInstr,
		fn.LPad: describePad, fn.RPad: describePad,
		fn.Divide:    describeDivide,
		fn.Multiply:  newDoubleRule("multiply", "The product", "x", "y"),
		fn.AddToDate: describeAddToDate, fn.DateDiff: describeDateDiff, fn.RoundDate: describeRoundDate, fn.SetDatePart: describeSetDatePart,
		fn.MakeDateTime: describeMakeDateTime, fn.TruncateFraction: describeTruncateFraction,
		fn.ParseNumber: func(c *Call, _ bool) *functionHelper {
			return newFunctionHelper(c, "parse_number", "The number that the entire string is, as a database converts it", StringParameter)
		},
		fn.PadNumberText: func(c *Call, _ bool) *functionHelper {
			return newFunctionHelper(c, "pad_number", "A formatted double, padded with zeros as PowerCenter converts it implicitly", StringParameter)
		},
		fn.LastDay:     newSignatureRule(dateParameter),
		fn.DateCompare: newSignatureRule(Parameter{"a", value.DateTimeType}, Parameter{"b", value.DateTimeType}),
		fn.Power:       newDoubleRule("power", "POWER", "base", "exponent"),
		fn.Log:         newDoubleRule("log", "LOG", "base", "x"),
	}
	for _, f := range []*fn.Function{fn.Upper, fn.Lower, fn.InitCap, fn.Reverse, fn.Soundex, fn.IsNumber, fn.IsSpaces, fn.CRC32, fn.DecHex, fn.DecBase64} {
		functionHelpers[f] = newSignatureRule(StringParameter)
	}
	for _, f := range []*fn.Function{fn.Sqrt, fn.Ln, fn.Exp, fn.Sinh, fn.Cosh} {
		functionHelpers[f] = newDoubleRule(strings.ToLower(f.Name), f.Name, doubleParameter.Name)
	}
	for _, f := range []*fn.Function{fn.FutureValue, fn.PresentValue, fn.Payment, fn.Periods} {
		var names []string
		for _, parameter := range f.Params {
			names = append(names, strings.ToLower(parameter.Name))
		}
		functionHelpers[f] = newDoubleRule(strings.ToLower(f.Name), f.Name, names...)
	}
}

// newFunctionHelper pairs parameters with the first arguments of c.
func newFunctionHelper(c *Call, name, comment string, parameters ...Parameter) *functionHelper {
	f := &functionHelper{name: name, comment: comment}
	for i, parameter := range parameters {
		f.arguments = append(f.arguments, helperArgument{parameter, c.Args[i]})
	}
	return f
}

// constantInName is the Parameter of a constant argument that the helper's name states.
var constantInName Parameter

func newIntegerParameter(name string) Parameter { return Parameter{name, value.BigIntType} }

// newSignatureRule names a helper after its function, for the calls whose arguments have the kinds of parameters.
func newSignatureRule(parameters ...Parameter) helperRule {
	return func(c *Call, _ bool) *functionHelper {
		for i, arg := range c.Args {
			if i >= len(parameters) || arg.Type.Kind != parameters[i].Type.Kind {
				return nil
			}
		}
		return newFunctionHelper(c, strings.ToLower(c.Fn.Name), "PowerCenter's "+c.Fn.Name, parameters...)
	}
}

// newDoubleRule is the rule of a function that is computed in doubles.
func newDoubleRule(name, comment string, parameterNames ...string) helperRule {
	return func(c *Call, _ bool) *functionHelper {
		if c.Type.Kind != value.Double || len(c.Args) != len(parameterNames) {
			return nil
		}
		var parameters []Parameter
		for _, name := range parameterNames {
			parameters = append(parameters, Parameter{name, value.DoubleType})
		}
		return newFunctionHelper(c, name, comment+" of doubles", parameters...)
	}
}

func describeDivide(c *Call, raises bool) *functionHelper {
	if c.Type.Kind != value.Double || !fn.CanQuotientOverflow(c.Args[0].Arg, c.Args[1].Arg) {
		return nil // see LowerRaisingDivide
	}
	return newDoubleRule("divide_doubles", "The quotient", "dividend", "divisor")(c, raises)
}

func describeConcat(c *Call, _ bool) *functionHelper {
	if len(c.Args) < 2 || len(c.Args) > maxConcatArgs {
		return nil
	}
	name := "concat"
	if len(c.Args) > 2 {
		name += fmt.Sprint(len(c.Args))
	}
	var parameters []Parameter
	for i, arg := range c.Args {
		if arg.NotNull { // the engine's CONCAT suffices
			return nil
		}
		parameters = append(parameters, Parameter{fmt.Sprint("s", i+1), value.AnyString})
	}
	return newFunctionHelper(c, name, "PowerCenter's ||, which skips NULL and returns NULL only if every operand is NULL", parameters...)
}

// convertPositions converts the arguments of f's integer parameters as fn.ConvertToPosition does.
func (f *functionHelper) convertPositions(c *Call) *functionHelper {
	for i, argument := range f.arguments {
		if argument.Type.Kind == value.BigInt && !argument.Arg.Type.IsInteger() {
			f.arguments[i].SQL = c.convertPosition(argument.Arg)
		}
	}
	return f
}

func describeSubstr(c *Call, _ bool) *functionHelper {
	const comment = "PowerCenter's SUBSTR: a start of 0 is 1, and a negative one counts from the end"
	if len(c.Args) == 2 {
		return newFunctionHelper(c, "substr_to_end", comment, StringParameter, newIntegerParameter("start")).convertPositions(c)
	}
	return newFunctionHelper(c, "substr", comment, StringParameter, newIntegerParameter("start"), newIntegerParameter("char_count")).convertPositions(c)
}

// MaxNamedOccurrence is the last occurrence for which a forward search of an entire string has its own helper. The general one takes
// long to plan.
const MaxNamedOccurrence = 3

func describeInstr(c *Call, _ bool) *functionHelper {
	if len(c.Args) > 4 {
		return nil
	}
	name, comment, occurrence := "instr_nth", "PowerCenter's INSTR: a negative start searches backward", newIntegerParameter("occurrence")
	start := newIntegerParameter("start")
	nth, known := getConstantPosition(c.Args[3])
	if at, isConstant := getConstantPosition(c.Args[2]); known && nth == 1 {
		name, occurrence = "instr", constantInName
	} else if known && nth > 1 && nth <= MaxNamedOccurrence && isConstant && at == 1 {
		name, comment = fmt.Sprint("instr", nth), fmt.Sprint("PowerCenter's INSTR for occurrence ", nth)
		start, occurrence = constantInName, constantInName
	}
	return newFunctionHelper(c, name, comment, StringParameter, Parameter{"search", value.AnyString}, start, occurrence).convertPositions(c)
}

func describePad(c *Call, _ bool) *functionHelper {
	parameters := []Parameter{StringParameter, newIntegerParameter("char_count"), {"padding", value.AnyString}}
	return newFunctionHelper(c, strings.ToLower(c.Fn.Name), "PowerCenter's "+c.Fn.Name, parameters...).convertPositions(c)
}

// convertAmounts converts the arguments of f's integer parameters as fn.RoundDateAmount does. It returns nil if an overflow, which
// becomes NULL, would have to be raised.
func (f *functionHelper) convertAmounts(c *Call, raises bool) *functionHelper {
	for i, argument := range f.arguments {
		if argument.Type.Kind != value.BigInt {
			continue
		}
		if raises && !fn.FitsInteger(argument.Arg.Arg, value.BigInt) {
			return nil
		}
		f.arguments[i].SQL = c.convertDateAmount(argument.Arg).SQL
	}
	return f
}

func describeAddToDate(c *Call, raises bool) *functionHelper {
	if _, known := c.findAdditionLimit(); known {
		return nil
	}
	unit := fn.GetDateUnit(c.Args[1].Value).String()
	return newFunctionHelper(c, "add_"+unit+"s", "PowerCenter's ADD_TO_DATE in "+unit+"s", dateParameter, constantInName, newIntegerParameter("amount")).convertAmounts(c, raises)
}

func describeDateDiff(c *Call, _ bool) *functionHelper {
	unit := fn.GetDateUnit(c.Args[2].Value)
	if unit > datefmt.Months {
		return nil
	}
	return newFunctionHelper(c, "date_diff_"+unit.String()+"s", "PowerCenter's DATE_DIFF in "+unit.String()+"s, with a fraction",
		Parameter{"later", value.DateTimeType}, Parameter{"earlier", value.DateTimeType}, constantInName)
}

func describeTruncateFraction(c *Call, _ bool) *functionHelper {
	return newFunctionHelper(c, fmt.Sprint("truncate_fraction", c.Type.Scale), fmt.Sprintf("The date with %d digits of its second's fraction", c.Type.Scale),
		dateParameter, constantInName)
}

func describeRoundDate(c *Call, _ bool) *functionHelper {
	unit := fn.GetDateUnit(c.Args[1].Value).String()
	return newFunctionHelper(c, "round_to_"+unit, "PowerCenter's ROUND of a date to the "+unit, dateParameter, constantInName)
}

func describeSetDatePart(c *Call, raises bool) *functionHelper {
	unit := fn.GetDateUnit(c.Args[1].Value).String()
	return newFunctionHelper(c, "set_"+unit, "PowerCenter's SET_DATE_PART of the "+unit, dateParameter, constantInName, newIntegerParameter("n")).convertAmounts(c, raises)
}

func describeMakeDateTime(c *Call, raises bool) *functionHelper {
	var parameters []Parameter
	for _, unit := range fn.DateParts {
		parameters = append(parameters, newIntegerParameter(unit.String()+"s"))
	}
	return newFunctionHelper(c, "make_date_time", "PowerCenter's MAKE_DATE_TIME", parameters...).convertAmounts(c, raises)
}

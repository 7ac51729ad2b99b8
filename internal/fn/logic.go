package fn

import (
	"slices"

	"mapsql/internal/value"
)

// The connectives, of two or more conditions. Any number but 0 is true, and NULL is unknown.
var (
	And = defineConnective("AND", false)
	Or  = defineConnective("OR", true)
	Not = defineFunction(Function{
		Name: "NOT", Params: []Param{{Name: "condition", Accepts: Number}}, Type: newFixedTypeRule(value.BooleanType),
		Eval: func(_ Env, args []value.Value) (value.Value, error) { return value.Bool(!args[0].IsTrue()), nil },
	})
)

// The comparisons.
var (
	Equal          = defineComparison("=", func(order int) bool { return order == 0 })
	NotEqual       = defineComparison("<>", func(order int) bool { return order != 0 })
	Less           = defineComparison("<", func(order int) bool { return order < 0 })
	LessOrEqual    = defineComparison("<=", func(order int) bool { return order <= 0 })
	Greater        = defineComparison(">", func(order int) bool { return order > 0 })
	GreaterOrEqual = defineComparison(">=", func(order int) bool { return order >= 0 })

	// NotDistinct is equality under which NULL equals NULL.
	NotDistinct = defineFunction(Function{
		Name: "NOT_DISTINCT", Internal: true, Params: operandPair, Nulls: NullNever, Type: newComparableTypeRule(value.BooleanType),
		Assumptions: []AssumptionRule{inexactRule, {NullArgument, func(u Usage) bool { return !u.Args[0].NotNull && !u.Args[1].NotNull }}},
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			return value.Bool(args[0].IsNull() && args[1].IsNull() || isEqualNonNull(args[0], args[1])), nil
		},
	})
)

// The tests and searches. The checker has already applied a case flag to the arguments.
var (
	IsNull = defineFunction(Function{
		Name: "ISNULL", Params: []Param{anyValue}, Nulls: NullNever, Type: newFixedTypeRule(value.BooleanType),
		Eval: func(_ Env, args []value.Value) (value.Value, error) { return value.Bool(args[0].IsNull()), nil },
	})
	In = defineFunction(Function{
		Name: "IN", Params: valueAndCandidates, Nulls: NullIfFirst, Type: newComparableTypeRule(value.BooleanType),
		Assumptions: []AssumptionRule{inexactRule, caseSensitiveRule},
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			return value.Bool(findCandidatePosition(args) > 0), nil
		},
	})
	IndexOf = defineFunction(Function{
		Name: "INDEXOF", Params: valueAndCandidates, Nulls: NullIfFirst,
		ReturnsInteger: true, Assumptions: []AssumptionRule{inexactRule, caseSensitiveRule},
		Type: func(callSite CallSite) (value.Type, error) {
			return newComparableTypeRule(value.Int(int64(len(callSite.Args))).Type())(callSite)
		},
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			return value.Int(int64(findCandidatePosition(args))), nil
		},
	})
)

// The functions that return one of their arguments.
var (
	Greatest = defineMinMax("GREATEST", slices.MaxFunc[[]value.Value])
	Least    = defineMinMax("LEAST", slices.MinFunc[[]value.Value])
	Choose   = defineFunction(Function{
		Name: "CHOOSE", Nulls: NullOwn, Type: newCommonTypeRule(1), Facts: newChoiceFactsRule(1), Eval: evalChoose,
		Assumptions: chooseRules,
		Params:      []Param{{Name: "index", Accepts: Number}, {Name: "value", Accepts: Anything, Repeats: true}},
	})
	Coalesce = defineFunction(Function{
		Name: "COALESCE", Internal: true, Params: valueList, Nulls: NullIfAll, Type: newCommonTypeRule(0), Facts: newChoiceFactsRule(0),
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			if i := slices.IndexFunc(args, func(v value.Value) bool { return !v.IsNull() }); i >= 0 {
				return args[i], nil
			}
			return value.Null, nil
		},
	})
	NullIf = defineFunction(Function{
		Name: "NULLIF", Internal: true, Params: operandPair, Nulls: NullOwn, Facts: deriveNullIfFacts,
		Type: func(callSite CallSite) (value.Type, error) {
			return newComparableTypeRule(callSite.Args[0].Type)(callSite)
		},
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			if isEqualNonNull(args[0], args[1]) {
				return value.Null, nil
			}
			return args[0], nil
		},
	})
)

var (
	operandPair        = []Param{{Name: "left", Accepts: Anything}, {Name: "right", Accepts: Anything}}
	valueList          = []Param{{Name: "value", Accepts: Anything, Repeats: true}}
	valueAndCandidates = []Param{anyValue, {Name: "candidate", Accepts: Anything, Repeats: true}}
)

// defineConnective defines AND or OR by the truth value that decides it.
func defineConnective(name string, decisive bool) *Function {
	return defineFunction(Function{
		Name: name, Nulls: NullOwn, Type: newFixedTypeRule(value.BooleanType),
		Params: []Param{{Name: "condition", Accepts: Number}, {Name: "condition", Accepts: Number, Repeats: true}},
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			result := value.Bool(!decisive)
			for _, arg := range args {
				if arg.IsNull() {
					result = value.Null
				} else if arg.IsTrue() == decisive {
					return value.Bool(decisive), nil
				}
			}
			return result, nil
		},
	})
}

func defineComparison(symbol string, holds func(order int) bool) *Function {
	return defineFunction(Function{
		Name: symbol, Params: operandPair, Type: newComparableTypeRule(value.BooleanType), Assumptions: []AssumptionRule{inexactRule},
		Facts: newComparisonFactsRule(holds),
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			return value.Bool(holds(value.Compare(args[0], args[1]))), nil
		},
	})
}

func defineMinMax(name string, pick func([]value.Value, func(a, b value.Value) int) value.Value) *Function {
	return defineFunction(Function{
		Name: name, Params: valueList, Type: newCommonTypeRule(0), Assumptions: []AssumptionRule{nullArgumentRule, caseSensitiveRule},
		Facts: newChoiceFactsRule(0),
		Eval:  func(_ Env, args []value.Value) (value.Value, error) { return pick(args, value.Compare), nil },
	})
}

func isEqualNonNull(a, b value.Value) bool {
	return !a.IsNull() && !b.IsNull() && value.Compare(a, b) == 0
}

// findCandidatePosition finds the first argument among the others, counting from 1.
func findCandidatePosition(args []value.Value) int {
	return 1 + slices.IndexFunc(args[1:], func(candidate value.Value) bool { return isEqualNonNull(args[0], candidate) })
}

// evalChoose rounds the index, as every function that expects an integer does.
func evalChoose(_ Env, args []value.Value) (value.Value, error) {
	if index := args[0].Float() + 0.5; index >= 1 && index < float64(len(args)) {
		return args[int(index)], nil
	}
	return value.Null, nil
}

// newCommonTypeRule returns a type rule for the common type of the arguments from index first on.
func newCommonTypeRule(first int) func(CallSite) (value.Type, error) {
	return func(callSite CallSite) (value.Type, error) {
		var common value.Type
		for i := first; i < len(callSite.Args); i++ {
			wider, isCompatible := value.CommonType(common, callSite.Args[i].Type)
			if !isCompatible {
				return value.Type{}, newArgError(i, "a %s does not go with a %s", callSite.Args[i].Type.Kind, common.Kind)
			}
			common = wider
		}
		return common, nil
	}
}

// newComparableTypeRule is the type rule of a function whose arguments must be comparable.
func newComparableTypeRule(result value.Type) func(CallSite) (value.Type, error) {
	return func(callSite CallSite) (value.Type, error) {
		_, err := newCommonTypeRule(0)(callSite)
		return result, err
	}
}

// Negated maps each comparison to the one that is true where it is false.
var Negated = map[*Function]*Function{
	Equal: NotEqual, NotEqual: Equal, Less: GreaterOrEqual, GreaterOrEqual: Less, Greater: LessOrEqual, LessOrEqual: Greater,
}

// Mirrored maps each comparison to its equivalent with swapped operands.
var Mirrored = map[*Function]*Function{
	Equal: Equal, NotEqual: NotEqual, Less: Greater, Greater: Less, LessOrEqual: GreaterOrEqual, GreaterOrEqual: LessOrEqual,
}

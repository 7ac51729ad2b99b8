package fn

import "mapsql/internal/value"

// MaxNonNull and MinNonNull return the greater and the lesser of two values, ignoring a NULL.
var (
	MaxNonNull = defineNonNullMinMax("MAX_NON_NULL", 1)
	MinNonNull = defineNonNullMinMax("MIN_NON_NULL", -1)
)

// defineNonNullMinMax defines a function that returns its second argument if sign is the sign of its comparison with the first.
func defineNonNullMinMax(name string, sign int) *Function {
	return defineFunction(Function{
		Name: name, Internal: true, Params: operandPair, Nulls: NullIfAll, Type: newCommonTypeRule(0),
		Eval: func(_ Env, args []value.Value) (value.Value, error) {
			if args[0].IsNull() || !args[1].IsNull() && value.Compare(args[1], args[0])*sign > 0 {
				return args[1], nil
			}
			return args[0], nil
		},
	})
}

package lower

import (
	"math"
	"slices"

	"mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// Logic contains a dialect's primitives for comparisons and conditions.
type Logic struct {
	FunctionGroup
	// NotDistinct is the operator under which NULL equals NULL, if there is one.
	NotDistinct *sqltree.Operator
	// CompareStrings applies = or <> to two strings. It is nil if comparing their TextKeys is as short.
	CompareStrings func(op sqltree.Operator, a, b Arg) sqltree.Expr
	// SupportsGreatest is set if the engine has GREATEST and LEAST.
	SupportsGreatest bool
	// GreatestKeepsNull is set if they return NULL when any argument is NULL.
	GreatestKeepsNull bool
	// RoundsToCompare is set if the engine compares decimals in a common type whose scale may be too small.
	RoundsToCompare bool
	// HashesInWidest is set if a hash join stores two decimals with the greater precision and the greater scale, which may leave too
	// few integer digits.
	HashesInWidest bool
	// ComparesInBranches enables pushComparisonIntoCase, which folds the comparison of a constant with each constant string branch.
	ComparesInBranches bool
}

// StandardNotDistinct is the standard SQL syntax of Logic.NotDistinct.
var StandardNotDistinct = &sqltree.Operator{Text: "IS NOT DISTINCT FROM", Level: sqltree.CompareLevel}

// NullSafeEqual is MySQL's and Spark's.
var NullSafeEqual = &sqltree.Operator{Text: "<=>", Level: sqltree.CompareLevel}

func init() {
	registerLowerings(Funcs{
		fn.And: newConnectiveLowering(sqltree.OpAnd), fn.Or: newConnectiveLowering(sqltree.OpOr),
		fn.Not: func(c *Call) sqltree.Expr {
			return c.convertPredicateToInt(&sqltree.Not{X: &sqltree.IntToBool{X: c.Args[0].SQL}})
		},

		fn.Equal: newComparisonLowering(sqltree.OpEq), fn.NotEqual: newComparisonLowering(sqltree.OpNe),
		fn.Less: newComparisonLowering(sqltree.OpLt), fn.LessOrEqual: newComparisonLowering(sqltree.OpLe),
		fn.Greater: newComparisonLowering(sqltree.OpGt), fn.GreaterOrEqual: newComparisonLowering(sqltree.OpGe),
		fn.NotDistinct: lowerNotDistinct,

		fn.IsNull: func(c *Call) sqltree.Expr {
			return &sqltree.BoolToInt{Predicate: sqltree.IsNull(c.Args[0].SQL), NeverNull: true}
		},
		fn.In: BuildIn, fn.IndexOf: lowerIndexOf, fn.Choose: lowerChoose,
		fn.Greatest: newMinMaxLowering("GREATEST", sqltree.OpGe), fn.Least: newMinMaxLowering("LEAST", sqltree.OpLe),
		fn.Coalesce: lowerCoalesce, fn.NullIf: BuildNullIf,
	})
}

func mayBeNull(arg Arg) bool { return !arg.NotNull }

// convertPredicateToInt returns the value of a predicate that is unknown only where an argument is NULL.
func (c *Call) convertPredicateToInt(predicate sqltree.Expr) sqltree.Expr {
	return &sqltree.BoolToInt{Predicate: predicate, NeverNull: !slices.ContainsFunc(c.Args, mayBeNull)}
}

func newConnectiveLowering(op sqltree.Operator) Func {
	return func(c *Call) sqltree.Expr {
		var conditions []sqltree.Expr
		ordered := 0
		for i, arg := range c.Args {
			conditions = append(conditions, &sqltree.IntToBool{X: arg.SQL})
			if arg.Raises {
				ordered = i + 1
			}
		}
		result := c.convertPredicateToInt(op.Of(conditions[0], conditions[1:]...))
		if ordered == 0 {
			return result
		}
		// Engines reorder AND and OR, and so could skip an error or raise one too many. CASE keeps its order.
		inOrder := &sqltree.Case{Else: result}
		for _, condition := range conditions[:ordered] {
			when := sqltree.When{Cond: condition, Then: sqltree.Int(1)}
			if op == sqltree.OpAnd {
				when = sqltree.When{Cond: &sqltree.Not{X: condition}, Then: sqltree.Int(0)}
			}
			inOrder.Whens = append(inOrder.Whens, when)
		}
		return inOrder
	}
}

func newComparisonLowering(op sqltree.Operator) Func {
	return func(c *Call) sqltree.Expr {
		left, right := c.Args[0], c.Args[1]
		// ISNULL(x) = FALSE is a common way to write NOT ISNULL(x).
		if n, isInteger := right.Value.Int64(); left.Type.Kind == value.Boolean && isInteger && (n == 0 || n == 1) {
			switch {
			case op == sqltree.OpEq && n == 1 || op == sqltree.OpNe && n == 0:
				return left.SQL
			case op == sqltree.OpEq || op == sqltree.OpNe:
				return c.convertPredicateToInt(&sqltree.Not{X: &sqltree.IntToBool{X: left.SQL}})
			}
		}
		return c.convertPredicateToInt(c.Compare(op, left, right))
	}
}

// Compare is the predicate that applies a comparison operator as the evaluator does.
func (t *FunctionLowerings) Compare(op sqltree.Operator, a, b Arg) sqltree.Expr {
	ordered := op != sqltree.OpEq && op != sqltree.OpNe
	if a.Type.Kind == value.String && !ordered && t.Logic.CompareStrings != nil {
		return t.Logic.CompareStrings(op, a, b)
	}
	left, right := t.buildComparisonKeys(a, b, ordered)
	last := len(left) - 1
	predicate := op.Of(left[last], right[last])
	for i := last - 1; i >= 0; i-- {
		tie := sqltree.And(sqltree.OpEq.Of(left[i], right[i]), predicate)
		switch op {
		case sqltree.OpEq:
			predicate = tie
		case sqltree.OpNe:
			predicate = sqltree.OpOr.Of(op.Of(left[i], right[i]), predicate)
		case sqltree.OpLt, sqltree.OpLe:
			predicate = sqltree.OpOr.Of(sqltree.OpLt.Of(left[i], right[i]), tie)
		default:
			predicate = sqltree.OpOr.Of(sqltree.OpGt.Of(left[i], right[i]), tie)
		}
	}
	return predicate
}

func (t *FunctionLowerings) buildComparisonKeys(a, b Arg, ordered bool) (left, right []sqltree.Expr) {
	if a.Type.Kind != value.String {
		both := t.castForComparison(a, b)
		if t.Logic.HashesInWidest && !ordered && !a.Constant && !b.Constant && a.Type.IsBounded() && b.Type.IsBounded() {
			common, _ := value.CommonType(a.Type, b.Type)
			for i, arg := range []Arg{a, b} {
				if common.IsBounded() && arg.Type.Scale > min(a.Type.Scale, b.Type.Scale) {
					both[i] = sqltree.CastTo(arg.SQL, common)
				}
			}
		}
		return both[:1], both[1:]
	}
	left, right = t.TextKeys(a.SQL, ordered), t.TextKeys(b.SQL, ordered)
	if !ordered || t.TextOfKey == nil {
		right[0] = b.SQL // one side's collation decides
	}
	return left, right
}

// castForComparison returns the SQL of args, cast to double where no exact type of the engine represents them all.
func (t *FunctionLowerings) castForComparison(args ...Arg) []sqltree.Expr {
	var common value.Type
	for _, arg := range args {
		common, _ = value.CommonType(common, arg.Type)
	}
	if common = t.PhysicalType(common); common.Kind == value.Double {
		return (&Context{FunctionLowerings: t}).widenAlternatives(common, args)
	}
	sql := make([]sqltree.Expr, len(args))
	for i, arg := range args {
		if sql[i] = arg.SQL; t.Logic.RoundsToCompare && t.mayReduceScale(arg, common) {
			sql[i] = sqltree.CastTo(arg.SQL, common)
		}
	}
	return sql
}

// widenAlternatives returns the SQL of the alternatives for a result of type to. An engine widens them to the widest among them, so
// they are cast only if none has the result's kind.
func (ctx *Context) widenAlternatives(to value.Type, alternatives []Arg) []sqltree.Expr {
	reached := !to.IsNumber() || !mayRemainSmallInt(to, alternatives) && slices.ContainsFunc(alternatives, func(arg Arg) bool {
		return arg.SQL != sqltree.Null && max(arg.Type.Kind, value.Integer) >= to.Kind
	})
	sql := make([]sqltree.Expr, len(alternatives))
	for i, arg := range alternatives {
		sql[i] = arg.SQL
		if (!reached || ctx.mayReduceScale(arg, to)) && arg.SQL != sqltree.Null {
			sql[i] = ctx.castToWider(arg, to)
		}
	}
	return sql
}

// mayRemainSmallInt reports whether the engine may type a CASE as smallint although to is wider: small literals adopt the type of a
// smallint alternative.
func mayRemainSmallInt(to value.Type, alternatives []Arg) bool {
	if to.Kind != value.Integer || to.Precision <= value.SmallIntType.Precision {
		return false
	}
	small := false
	for _, arg := range alternatives {
		switch {
		case arg.SQL == sqltree.Null, arg.Constant && (arg.Value.IsNull() || math.Abs(arg.Value.Float()) <= -math.MinInt16):
		case !arg.Constant && getMinPhysicalKind(arg) == value.SmallInt:
			small = true
		default:
			return false
		}
	}
	return small
}

// mayReduceScale reports whether arg could reduce the scale of the other alternatives. An engine's inferred decimal type may be far
// wider than its values, and past the maximum precision it keeps integer digits and rounds.
func (t *FunctionLowerings) mayReduceScale(arg Arg, to value.Type) bool {
	wide := arg.Type.Kind == value.Decimal || t.Logic.RoundsToCompare && arg.Type.IsInteger() && integerAsDecimal+to.Scale > value.MaxDigits
	return !t.ExactAnyDecimal && to.IsBounded() && !arg.Constant && wide && arg.Type.Scale < to.Scale
}

// integerAsDecimal is the maximum precision that an engine assigns to an integer combined with a decimal.
const integerAsDecimal = 20

// canUseNativeEquality reports whether the engine's own equality is right for values of the argument's type.
func (t *FunctionLowerings) canUseNativeEquality(arg Arg) bool {
	return arg.Type.Kind != value.String || slices.Equal(t.TextKeys(arg.SQL, false), []sqltree.Expr{arg.SQL})
}

func lowerNotDistinct(c *Call) sqltree.Expr {
	a, b := c.Args[0], c.Args[1]
	predicate := c.Compare(sqltree.OpEq, a, b)
	switch {
	case a.NotNull && b.NotNull:
	case c.Logic.NotDistinct != nil && c.canUseNativeEquality(a):
		both := c.castForComparison(a, b)
		predicate = c.Logic.NotDistinct.Of(both[0], both[1])
	default:
		same := sqltree.OpOr.Of(predicate, sqltree.And(sqltree.IsNull(a.SQL), sqltree.IsNull(b.SQL)))
		predicate = &sqltree.IntToBool{X: sqltree.If(same, sqltree.Int(1), sqltree.Int(0))}
	}
	return &sqltree.BoolToInt{Predicate: predicate, NeverNull: true}
}

// BuildIn is the portable lowering of IN.
func BuildIn(c *Call) sqltree.Expr {
	subject := c.Args[0]
	var found sqltree.Expr
	if c.canUseNativeEquality(subject) {
		all := c.castForComparison(c.Args...)
		found = &sqltree.In{X: all[0], List: all[1:]}
	} else {
		found = c.Compare(sqltree.OpEq, subject, c.Args[1])
		for _, candidate := range c.Args[2:] {
			found = sqltree.OpOr.Of(found, c.Compare(sqltree.OpEq, subject, candidate))
		}
	}
	if !slices.ContainsFunc(c.Args[1:], mayBeNull) {
		return c.convertPredicateToInt(found)
	}
	return buildSearchCase(subject, []sqltree.When{{Cond: found, Then: sqltree.Int(1)}})
}

func lowerIndexOf(c *Call) sqltree.Expr {
	var whens []sqltree.When
	for i, candidate := range c.Args[1:] {
		whens = append(whens, sqltree.When{Cond: c.Compare(sqltree.OpEq, c.Args[0], candidate), Then: sqltree.Int(int64(i + 1))})
	}
	return buildSearchCase(c.Args[0], whens)
}

// buildSearchCase returns a CASE of whens that defaults to 0, or to NULL if subject is NULL.
func buildSearchCase(subject Arg, whens []sqltree.When) sqltree.Expr {
	if subject.NotNull {
		return &sqltree.Case{Whens: whens, Else: sqltree.Int(0)}
	}
	return &sqltree.Case{Whens: append(whens, sqltree.When{Cond: sqltree.IsNotNull(subject.SQL), Then: sqltree.Int(0)})}
}

func lowerChoose(c *Call) sqltree.Expr {
	index, choice := c.Args[0], &sqltree.Case{}
	test := func(position int) sqltree.Expr { return sqltree.Int(int64(position)) }
	if index.Type.IsIntegral() {
		choice.Operand = index.SQL
	} else {
		test = func(position int) sqltree.Expr {
			return c.Compare(sqltree.OpLt, index, NewConstantArg(value.Scaled(int64(10*position+5), 1)))
		}
		choice.Whens = []sqltree.When{{Cond: test(0), Then: sqltree.Null}}
	}
	for i, alternative := range c.widenAlternatives(c.Type, c.Args[1:]) {
		choice.Whens = append(choice.Whens, sqltree.When{Cond: test(i + 1), Then: alternative})
	}
	return choice
}

func newMinMaxLowering(name string, compareOp sqltree.Operator) Func {
	return func(c *Call) sqltree.Expr {
		values := c.widenAlternatives(c.Type, c.Args)
		if len(values) == 1 {
			return values[0]
		}
		var result sqltree.Expr
		if c.Logic.SupportsGreatest && c.canUseNativeEquality(c.Args[0]) {
			if c.Type.Kind == value.String {
				values[0] = c.TextKeys(values[0], true)[0]
			}
			if result = sqltree.Call(name, values...); c.Logic.GreatestKeepsNull {
				return result
			}
		} else {
			result = c.buildMinMaxCase(compareOp, values)
		}
		return propagateNull(result, c.Args...)
	}
}

// buildMinMaxCase returns a CASE that selects the first argument that satisfies compareOp against all later ones.
func (c *Call) buildMinMaxCase(compareOp sqltree.Operator, values []sqltree.Expr) sqltree.Expr {
	last := len(values) - 1
	choice := &sqltree.Case{Else: values[last]}
	for i, arg := range c.Args[:last] {
		var wins sqltree.Expr
		for _, later := range c.Args[i+1:] {
			wins = sqltree.And(wins, c.Compare(compareOp, arg, later))
		}
		choice.Whens = append(choice.Whens, sqltree.When{Cond: wins, Then: values[i]})
	}
	return choice
}

func lowerCoalesce(c *Call) sqltree.Expr {
	values := c.widenAlternatives(c.Type, c.Args)
	if len(values) == 1 {
		return values[0]
	}
	return sqltree.Call("COALESCE", values...)
}

// BuildNullIf is the portable lowering of NULLIF.
func BuildNullIf(c *Call) sqltree.Expr {
	a, b := c.Args[0], c.Args[1]
	rounds := c.Logic.RoundsToCompare && a.Type.IsNumber() && a.Type.Scale != b.Type.Scale
	if common, _ := value.CommonType(a.Type, b.Type); c.canUseNativeEquality(a) && c.PhysicalType(common).Kind == a.Type.Kind && !rounds {
		return sqltree.Call("NULLIF", a.SQL, b.SQL)
	}
	return sqltree.If(c.Compare(sqltree.OpEq, a, b), sqltree.Null, a.SQL)
}

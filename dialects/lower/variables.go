package lower

import (
	"slices"
	"strings"

	"mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// maxHoistedSize limits the nodes of a variable's value. A declaration repeats the subexpressions that a query would compute once.
const maxHoistedSize = 150

// lowerRunConstant returns a variable for e, or nil unless e is a conversion that is constant for the run.
func (ctx *Context) lowerRunConstant(e *scalar.Call, t value.Type) sqltree.Expr {
	if converted := convertParameter(e); converted != nil && !ctx.HasHelpers {
		return ctx.ReadParameter(converted)
	}
	// The primary script may raise the error of an invalid number before a row needs it.
	if ctx.DeclareComputed == nil || t.Kind != value.DateTime && e.Fn != fn.ParseNumber || scalar.CanFail(e) && (!ctx.Primary || e.Fn != fn.ParseNumber) {
		return nil
	}
	saved := findSoleInput[*scalar.Variable](e)
	if saved == nil {
		return nil
	}
	declare, raiseCount := ctx.DeclareComputed, ctx.raiseCount
	ctx.DeclareComputed = nil // the operands get no variables of their own
	computed := ctx.lowerCall(e, t)
	ctx.DeclareComputed = declare
	if budget := maxHoistedSize; exceedsSize(computed, &budget) {
		return computed
	}
	ctx.raiseCount = raiseCount
	return declare(saved, computed, e.T)
}

// parsingFunctions are long and slow in SQL unless a helper function implements them.
var parsingFunctions = []*fn.Function{
	fn.IsDate, fn.IsNumber, fn.ToDate, fn.ToDecimal, fn.ToAnyDecimal, fn.FitDecimal, fn.ToFloat, fn.ToSmallInt, fn.ToInteger, fn.ToBigInt,
}

// convertParameter returns the result of e as a parameter if e parses a string that is computed from one parameter, and otherwise nil.
func convertParameter(e *scalar.Call) *scalar.Parameter {
	if !slices.Contains(parsingFunctions, e.Fn) || e.Args[0].Type().Kind != value.String {
		return nil
	}
	source := findSoleInput[*scalar.Parameter](e)
	if source == nil {
		return nil
	}
	result, ok := scalar.ExpandParameters(e).(*scalar.Const)
	if !ok {
		return nil
	}
	return &scalar.Parameter{Name: source.Name + "_" + strings.ToLower(e.Fn.Name), Value: result.Value, T: e.T}
}

// findSoleInput returns the one parameter or saved value that e reads, or nil if e reads anything else or is volatile.
func findSoleInput[P interface {
	*T
	scalar.Expr
}, T comparable](e scalar.Expr) P {
	var found P
	if scalar.Any(e, func(part scalar.Expr) bool {
		switch part := part.(type) {
		case P:
			if found == nil {
				found = part
			}
			return *part != *found
		case *scalar.Const, *scalar.Call, *scalar.Case:
			return false
		}
		return true
	}) || scalar.IsVolatile(e) {
		return nil
	}
	return found
}

func exceedsSize(e sqltree.Expr, budget *int) bool {
	if *budget--; *budget >= 0 {
		sqltree.VisitChildren(e, func(child sqltree.Expr) { exceedsSize(child, budget) })
	}
	return *budget < 0
}

// lowerExpandingOnRefusal lowers e, with the values of its parameters if the dialect supports it only for constants.
func (ctx *Context) lowerExpandingOnRefusal(e *scalar.Call, t value.Type) sqltree.Expr {
	refusalCount := len(ctx.refusals)
	lowered := ctx.lowerCall(e, t)
	if len(ctx.refusals) == refusalCount || !scalar.Contains[*scalar.Parameter](e) {
		return lowered
	}
	expanded := scalar.ExpandParameters(e)
	if ctx.PhysicalType(expanded.Type()).Kind != t.Kind {
		return lowered
	}
	ctx.refusals = ctx.refusals[:refusalCount]
	return ctx.lowerExpr(expanded, t)
}

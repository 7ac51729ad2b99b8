package plan

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/scalar"
)

// FindProjectedExpr returns the definition of e, if it is a column of one of the projections at the top of node, or else nil.
func FindProjectedExpr(e scalar.Expr, node Node) scalar.Expr {
	column, isColumn := e.(*scalar.Column)
	for ; isColumn; node = node.Inputs()[0] {
		switch n := node.(type) {
		case *Project:
			if i := slices.IndexFunc(n.Projections, func(def Projection) bool { return def.ID == column.ID }); i >= 0 {
				return n.Projections[i].Expr
			}
		case *Check:
		default:
			return nil
		}
	}
	return nil
}

var numberCasts = []*fn.Function{fn.FitDecimal, fn.ToSmallInt, fn.ToInteger, fn.ToBigInt}

// MatchNarrowingCast returns e if it converts a number to a type that it may not fit, and otherwise nil. e may be nil.
func MatchNarrowingCast(e scalar.Expr) *scalar.Call {
	cast, ok := e.(*scalar.Call)
	if !ok || !slices.Contains(numberCasts, cast.Fn) || cast.Failure == "" || !cast.Args[0].Type().IsNumber() {
		return nil
	}
	return cast
}

package sqltree

import "mapsql/internal/value"

// Null is NULL without a cast.
var Null Expr = &Literal{}

// True is a predicate that is always true.
var True = OpEq.Of(Int(1), Int(1))

// ExistsIn returns a predicate that is true if from has a row that satisfies where, which may be nil.
func ExistsIn(from Relation, where Expr) Expr {
	return &Exists{Query: SelectFrom(from, where, Int(1))}
}

// Int returns an integer literal.
func Int(n int64) Expr { return &Literal{value.Int(n)} }

// Text returns a string literal.
func Text(s string) Expr { return &Literal{value.Text(s)} }

// Word returns a keyword.
func Word(word string) Expr { return &Keyword{word} }

// ColumnNamed returns an unqualified column reference.
func ColumnNamed(name string) *Column { return &Column{Name: Ident{Name: name}} }

// Call returns a scalar function call.
func Call(name string, args ...Expr) *Function { return &Function{Name: name, Args: args} }

// Of applies the operator left-associatively to one or more operands.
func (op Operator) Of(first Expr, rest ...Expr) Expr {
	for _, next := range rest {
		first = &Binary{op, first, next}
	}
	return first
}

// And returns the conjunction of the non-nil predicates, or nil if there are none.
func And(predicates ...Expr) Expr {
	var all Expr
	for _, predicate := range predicates {
		switch {
		case predicate == nil:
		case all == nil:
			all = predicate
		default:
			all = OpAnd.Of(all, predicate)
		}
	}
	return all
}

// IsNull is x IS NULL.
func IsNull(x Expr) Expr { return &NullTest{X: x} }

// IsNotNull is x IS NOT NULL.
func IsNotNull(x Expr) Expr { return &NullTest{X: x, Not: true} }

// If returns a CASE with one branch. If otherwise is nil, the result defaults to NULL.
func If(cond, then, otherwise Expr) Expr { return &Case{Whens: []When{{cond, then}}, Else: otherwise} }

// CastTo converts to the dialect's type for t.
func CastTo(x Expr, t value.Type) Expr { return &Cast{X: x, To: t} }

// CastNative converts x to the type that the dialect calls native.
func CastNative(x Expr, native string) Expr { return &Cast{X: x, Native: native} }

// Share marks x as safe to compute before the expression that uses it.
func Share(x Expr) Expr { return ShareAs("", x) }

// ShareAs is Share with a Shared.Name. An expression that is already shared keeps its name.
func ShareAs(name string, x Expr) Expr {
	switch x.(type) {
	case *Shared, *ColumnRef, *Column, *Literal, *Variable:
		return x
	}
	return &Shared{X: x, Name: name}
}

// Unwrap returns x without its Shared marks.
func Unwrap(x Expr) Expr {
	for {
		shared, ok := x.(*Shared)
		if !ok {
			return x
		}
		x = shared.X
	}
}

// SelectFrom returns a query for items over the rows of from that satisfy where. from and where may be nil.
func SelectFrom(from Relation, where Expr, items ...Expr) *Query {
	return &Query{Body: []*Select{{Items: mapSlice(items, func(e Expr) Item { return Item{Expr: e} }), From: from, Where: where}}}
}

// SelectAll returns SELECT * FROM from.
func SelectAll(from Relation) *Query { return SelectFrom(from, nil, Word("*")) }

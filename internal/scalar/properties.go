package scalar

import (
	"slices"

	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// IsNeverNull reports whether e is provably not NULL. notNull, which may be nil, answers for columns.
func IsNeverNull(e Expr, notNull func(ColumnID) bool) bool {
	never := func(e Expr) bool { return IsNeverNull(e, notNull) }
	maybe := func(e Expr) bool { return !never(e) }
	switch e := e.(type) {
	case *Column:
		return notNull != nil && notNull(e.ID)
	case *Const:
		return !e.Value.IsNull()
	case *Fail:
		return true
	case *Case:
		return never(e.Else) && !slices.ContainsFunc(e.Whens, func(when When) bool { return maybe(when.Then) })
	case *Call:
		if e.Failure != "" && e.OnFailure == ReturnNull {
			return false
		}
		return excludesNull(e.Fn, e.Args, never)
	}
	return false
}

// excludesNull reports whether the arguments for which isNotNull is true prove that f, unless it fails, does not return NULL.
func excludesNull[T any](f *fn.Function, args []T, isNotNull func(T) bool) bool {
	switch f.Nulls {
	case fn.NullIfAny:
		return !slices.ContainsFunc(args, func(arg T) bool { return !isNotNull(arg) })
	case fn.NullIfFirst:
		return isNotNull(args[0])
	case fn.NullIfAll:
		return slices.ContainsFunc(args, isNotNull)
	}
	return f.Nulls == fn.NullNever
}

// IsSame reports whether the structure of a and b proves that they have the same value in each row.
func IsSame(a, b Expr) bool {
	switch a := a.(type) {
	case *Column:
		b, ok := b.(*Column)
		return ok && a.ID == b.ID
	case *Const:
		b, ok := b.(*Const)
		return ok && a.T.Kind == b.T.Kind && a.Value == b.Value
	case *Variable:
		b, ok := b.(*Variable)
		return ok && *a == *b
	case *Call:
		b, ok := b.(*Call)
		return ok && a.Fn == b.Fn && a.T == b.T && a.Fn.Class == fn.Scalar && !isVolatileCall(a) &&
			(a.Settings == b.Settings || a.T.Kind == value.Boolean && a.Fn != fn.IsDate) &&
			(a.OnFailure == b.OnFailure || a.Failure == "" && b.Failure == "") && slices.EqualFunc(a.Args, b.Args, IsSame)
	case *Case:
		b, ok := b.(*Case)
		return ok && a.T == b.T && IsSame(a.Else, b.Else) &&
			slices.EqualFunc(a.Whens, b.Whens, func(x, y When) bool { return IsSame(x.Cond, y.Cond) && IsSame(x.Then, y.Then) })
	}
	return false
}

// IsNullConst reports whether e is the constant NULL.
func IsNullConst(e Expr) bool {
	c, ok := e.(*Const)
	return ok && c.Value.IsNull()
}

// IsColumnOrConst reports whether e is a column, a constant or a parameter.
func IsColumnOrConst(e Expr) bool {
	switch e.(type) {
	case *Column, *Const, *Parameter:
		return true
	}
	return false
}

// CanFail reports whether evaluating e can end in a row error.
func CanFail(e Expr) bool {
	return Any(e, func(part Expr) bool {
		switch part := part.(type) {
		case *Call:
			return part.Failure != "" && part.OnFailure != ReturnNull
		case *Fail, *Invoke:
			return true
		}
		return false
	})
}

// IsVolatile reports whether two evaluations of e on one row may differ. The clock is constant within a job.
func IsVolatile(e Expr) bool {
	return Any(e, func(e Expr) bool {
		if invoke, ok := e.(*Invoke); ok {
			return invoke.Kind == Procedure
		}
		call, ok := e.(*Call)
		return ok && isVolatileCall(call)
	})
}

func isVolatileCall(call *Call) bool { return call.Fn.Volatile && call.T.Kind != value.DateTime }

// CountNodes returns the number of nodes of e.
func CountNodes(e Expr) int {
	size := 1
	for _, child := range Children(e) {
		size += CountNodes(child)
	}
	return size
}

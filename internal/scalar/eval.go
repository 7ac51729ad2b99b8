package scalar

import (
	"errors"
	"slices"
	"time"

	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// Failure is a row error, or with Abort the end of the job.
type Failure struct {
	Message string
	Abort   bool
}

func (f *Failure) Error() string { return f.Message }

// Evaluator computes expressions over one row at a time. It is not safe for concurrent use.
type Evaluator struct {
	Now    time.Time
	Column func(ColumnID) value.Value
	// Other computes an Invoke, a Variable, or a Call whose function is not of the Scalar class.
	Other func(Expr) (value.Value, error)

	stack []value.Value // the arguments of the calls in progress
}

// Eval computes e. A row error is a *Failure.
func (ev *Evaluator) Eval(e Expr) (value.Value, error) {
	v, err := ev.evalNode(e)
	if err != nil {
		return value.Null, err
	}
	if v.Kind() == value.Decimal && e.Type().Kind == value.Double {
		return value.Float(v.Float()), nil
	}
	return v, nil
}

func (ev *Evaluator) evalNode(e Expr) (value.Value, error) {
	switch e := e.(type) {
	case *Const:
		return e.Value, nil
	case *Parameter:
		return e.Value, nil
	case *Column:
		return ev.Column(e.ID), nil
	case *Case:
		return ev.evalCase(e)
	case *Fail:
		message, err := ev.Eval(e.Message)
		if err != nil {
			return value.Null, err
		}
		return value.Null, &Failure{Message: message.Text(), Abort: e.Abort}
	case *Call:
		if e.Fn.Class == fn.Scalar {
			base := len(ev.stack)
			v, err := ev.evalCall(e)
			ev.stack = ev.stack[:base]
			return v, err
		}
	}
	if ev.Other == nil {
		return value.Null, errors.New("the expression needs more than one row's values")
	}
	return ev.Other(e)
}

func (ev *Evaluator) evalCase(e *Case) (value.Value, error) {
	for _, when := range e.Whens {
		cond, err := ev.Eval(when.Cond)
		if err != nil {
			return value.Null, err
		}
		if cond.IsTrue() {
			return ev.Eval(when.Then)
		}
	}
	return ev.Eval(e.Else)
}

func (ev *Evaluator) evalCall(e *Call) (value.Value, error) {
	base := len(ev.stack)
	for _, arg := range e.Args {
		v, err := ev.Eval(arg)
		if err != nil {
			return value.Null, err
		}
		ev.stack = append(ev.stack, v)
		if isShortCircuit(e.Fn, v) {
			break
		}
	}
	args := ev.stack[base:len(ev.stack):len(ev.stack)]
	if propagatesNull(e.Fn, args, value.Value.IsNull) {
		return value.Null, nil
	}
	v, err := e.Fn.Eval(fn.Env{Settings: e.Settings, Result: e.T, Now: ev.Now}, args)
	switch {
	case err == nil:
		return v, nil
	case e.OnFailure == ReturnNull:
		return value.Null, nil
	}
	return value.Null, &Failure{Message: err.Error()}
}

// propagatesNull reports whether a NULL among args makes f's result NULL.
func propagatesNull[T any](f *fn.Function, args []T, isNull func(T) bool) bool {
	return f.Nulls == fn.NullIfAny && slices.ContainsFunc(args, isNull) || f.Nulls == fn.NullIfFirst && isNull(args[0])
}

// isShortCircuit reports whether f is AND or OR and the operand v determines its result.
func isShortCircuit(f *fn.Function, v value.Value) bool {
	return f == fn.And && !v.IsNull() && !v.IsTrue() || f == fn.Or && v.IsTrue()
}

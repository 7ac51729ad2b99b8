// Package fn is the registry of functions and operators. Each is defined once, here, and lowered in dialects.
package fn

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mapsql/internal/value"
)

// Settings are the session's settings that change a call's type or meaning.
type Settings struct {
	HighPrecision bool
	DateFormat    string
	WholeSeconds  bool // a port drops the fraction of a second
}

// Class specifies which rows a function's value depends on.
type Class uint8

// The classes. Only a Scalar function has Eval; the others are computed by the operator that has the rows.
const (
	Scalar    Class = iota
	Aggregate       // the rows of a group
	Running         // the rows so far
	Setter          // SETVARIABLE and its kin
)

// TypeSet is a set of argument types.
type TypeSet uint8

// The sets.
const (
	Number TypeSet = 1 << iota
	Text
	Date
	Bytes
	Anything = Number | Text | Date | Bytes
)

// Param describes one argument.
type Param struct {
	Name     string
	Accepts  TypeSet // a number or date is converted to text, and text to a number, where only that is accepted
	Optional bool
	Repeats  bool // at most one parameter repeats; those after it take the last arguments
	Constant bool // must be known when compiling
	// Default supplies an omitted optional argument to Type, Eval and the lowerings.
	Default func(Settings) value.Value
}

// Arg is what is known of an argument when compiling.
type Arg struct {
	Type     value.Type
	Constant bool
	Value    value.Value // if Constant
	Facts    value.Facts // for Function.Facts and Function.Failure; no type rule reads them
}

// CallSite is one call as its type rule sees it.
type CallSite struct {
	Settings Settings
	Args     []Arg
}

// Env is the context of an evaluation.
type Env struct {
	Settings Settings
	Result   value.Type // the call's type
	Now      time.Time
}

// NullRule specifies how NULL arguments propagate to the result.
type NullRule uint8

// The rules.
const (
	NullIfAny   NullRule = iota // exactly when an argument is NULL; Eval never sees one
	NullIfFirst                 // exactly when the first is NULL; Eval sees the others
	NullIfAll                   // exactly when all are NULL
	NullNever
	NullOwn // Eval decides
)

// Function is one signature of a function or an operator.
type Function struct {
	Name     string // as users write it, in upper case
	Variant  string // distinguishes functions that share a Name
	Internal bool   // made by the compiler; users cannot call it
	Class    Class
	Params   []Param
	Nulls    NullRule
	Volatile bool // two calls with equal arguments may differ
	// SlowOnText is set if a call on a string costs an engine about as much as storing several columns.
	SlowOnText bool
	// ReturnsInteger is set if PowerCenter types the result as an integer regardless of the argument types.
	ReturnsInteger bool

	// Type returns the result type with the tightest valid bounds, or an error if the call is invalid.
	Type func(CallSite) (value.Type, error)
	// Failure names the row error that this call can raise, or is "" where types, constants and facts rule it out.
	// It is nil for a function that never fails. One that can fail has NullIfAny or NullIfFirst, because
	// SQL recognises the failure by a NULL that the arguments do not explain.
	Failure func(callSite CallSite, result value.Type) string
	// Validator, if not nil, takes the same arguments and is false exactly where this function fails.
	Validator *Function
	// Facts is nil if nothing is known of the result but its type.
	Facts FactsRule
	// Eval computes one value. Its error is a row error.
	Eval func(env Env, args []value.Value) (value.Value, error)
	// Assumptions lists the conditions under which a call returns PowerCenter's value, and the calls that each applies to.
	Assumptions []AssumptionRule
}

// ID is unique among functions.
func (f *Function) ID() string {
	if f.Variant == "" {
		return f.Name
	}
	return f.Name + " of " + f.Variant
}

// ArgError is a type error in one argument.
type ArgError struct {
	Index   int
	Message string
}

func (e *ArgError) Error() string { return e.Message }

func newArgError(index int, format string, args ...any) error {
	return &ArgError{Index: index, Message: fmt.Sprintf(format, args...)}
}

var (
	all    []*Function
	byName = map[string][]*Function{}
)

// defineFunction adds a function to the registry.
func defineFunction(f Function) *Function {
	all = append(all, &f)
	if !f.Internal {
		byName[f.Name] = append(byName[f.Name], &f)
	}
	return &f
}

// FindByName returns the user-callable functions named name, ignoring case.
func FindByName(name string) []*Function { return byName[strings.ToUpper(name)] }

// ListAll returns every function, ordered by ID.
func ListAll() []*Function {
	return slices.SortedFunc(slices.Values(all), func(a, b *Function) int { return strings.Compare(a.ID(), b.ID()) })
}

// newFixedTypeRule is the type rule of a function whose type is fixed.
func newFixedTypeRule(t value.Type) func(CallSite) (value.Type, error) {
	return func(CallSite) (value.Type, error) { return t, nil }
}

// newFixedFailureRule is the Failure of a function that no argument type makes safe.
func newFixedFailureRule(failure string) func(CallSite, value.Type) string {
	return func(CallSite, value.Type) string { return failure }
}

// newConstantDefault is the Default of a parameter that the settings do not change.
func newConstantDefault(v value.Value) func(Settings) value.Value {
	return func(Settings) value.Value { return v }
}

// reportFailureUnless returns failure, or "" if safe.
func reportFailureUnless(safe bool, failure string) string {
	if safe {
		return ""
	}
	return failure
}

func newNumberParams(names ...string) []Param {
	params := make([]Param, len(names))
	for i, name := range names {
		params[i] = Param{Name: name, Accepts: Number}
	}
	return params
}

func newConstantNumberParams(names ...string) []Param {
	params := newNumberParams(names...)
	for i := range params {
		params[i].Constant = true
	}
	return params
}

func newZeroDefaultParam(name string) Param {
	return Param{Name: name, Accepts: Number, Optional: true, Default: newConstantDefault(value.Int(0))}
}

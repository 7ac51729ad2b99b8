package lower

import (
	"maps"

	"mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// Func lowers one call. A predicate is returned as a sqltree.BoolToInt.
type Func func(c *Call) sqltree.Expr

// Funcs maps functions to their lowerings.
type Funcs map[*fn.Function]Func

// FunctionGroup contains a dialect's overrides for one group of functions.
type FunctionGroup struct {
	Overrides Funcs
	// Raising contains the forms, used when Call.Raise is set, that leave the check to the engine.
	Raising Funcs
	Refused map[*fn.Function]string // with the reason
}

// FunctionLowerings contains a dialect's expression primitives and overrides.
type FunctionLowerings struct {
	Dialect string
	// ExactAnyDecimal is set if the engine has arbitrary-precision decimals; otherwise value.AnyDecimal is a double.
	ExactAnyDecimal bool
	// TextKeys returns the keys to compare, in sequence, so that strings are in binary order and trailing spaces are significant. The
	// first key equals text, unless ordered and TextOfKey are set. If ordered is false, only equality matters.
	TextKeys  func(text sqltree.Expr, ordered bool) []sqltree.Expr
	TextOfKey func(key sqltree.Expr) sqltree.Expr
	// ExplicitCollation applies a collation that overrides any other, on an engine where two would conflict. It may be nil.
	ExplicitCollation func(text sqltree.Expr) sqltree.Expr
	// Raise is an expression of type t that raises an engine error when, and only when, it is evaluated.
	Raise func(message sqltree.Expr, t value.Type) sqltree.Expr
	// RaiseByHelper replaces Raise in a script that has helpers. It may be nil.
	RaiseByHelper func(message sqltree.Expr, t value.Type) sqltree.Expr
	// FormatHelperType returns the type of a helper's parameter or result. It is nil if helpers are macros, which have none.
	FormatHelperType func(t value.Type) string

	Logic   Logic
	Numbers Numbers
	Text    Text
	Dates   Dates
}

// NewIdentityKeys is the TextKeys of an engine that compares all the text of a script in binary.
func NewIdentityKeys(text sqltree.Expr, _ bool) []sqltree.Expr { return []sqltree.Expr{text} }

func (t *FunctionLowerings) listGroups() [4]*FunctionGroup {
	return [4]*FunctionGroup{&t.Logic.FunctionGroup, &t.Numbers.FunctionGroup, &t.Text.FunctionGroup, &t.Dates.FunctionGroup}
}

// portable contains the lowerings that all dialects share.
var portable = Funcs{}

func registerLowerings(funcs Funcs) { maps.Copy(portable, funcs) }

// FindLowering returns the dialect's lowering of f, or the reason that f is unsupported. Both are empty if neither is registered.
func (t *FunctionLowerings) FindLowering(f *fn.Function) (lowering Func, refusal string) {
	for _, group := range t.listGroups() {
		if group.Overrides[f] != nil || group.Refused[f] != "" {
			return group.Overrides[f], group.Refused[f]
		}
	}
	if f == fn.Rate {
		return nil, "the rate has no formula, and the search for it does not fit in an SQL expression"
	}
	return portable[f], fn.Unreproducible[f]
}

// PhysicalType returns the type in which the engine stores values of type of.
func (t *FunctionLowerings) PhysicalType(of value.Type) value.Type {
	if of == value.AnyDecimal && !t.ExactAnyDecimal {
		return value.DoubleType
	}
	return of
}

package lower

import (
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// DeriveFacts returns what is proved of arg in every row, whatever branch or filter encloses the call. The caller must not have
// replaced arg.SQL.
func (c *Call) DeriveFacts(arg Arg) value.Facts {
	if arg.source == nil {
		return value.NewTypeFacts(arg.Type)
	}
	return scalar.Prover{Columns: c.ColumnFacts, TrustsTypes: true}.Derive(arg.source)
}

// findExceededLimits reports whether the number arg may be less than low, and whether it may be greater than high.
func (c *Call) findExceededLimits(arg Arg, low, high int64) (mayBeBelow, mayBeAbove bool) {
	facts := c.DeriveFacts(arg)
	return facts.Min.IsNull() || value.Compare(facts.Min, value.Int(low)) < 0, facts.Max.IsNull() || value.Compare(facts.Max, value.Int(high)) > 0
}

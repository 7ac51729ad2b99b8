package lower

import (
	"strconv"
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// Rounding a double to 15 digits moves it by at most half a unit of the last digit, which is between 5e-16 and 5e-15 of its
// magnitude. These relative offsets lie outside that interval even after the two operations that apply them, so the results for them
// enclose the exact one. They differ for every magnitude from 1e14.
var minRoundingOffset, maxRoundingOffset = NewNumeral("2e-16"), NewNumeral("2e-14")

// usesRoundingHelper reports whether a double is rounded to scale by a helper that rarely needs Numbers.Digits.
func (c *Call) usesRoundingHelper(scale int) bool {
	return c.Numbers.SlowDigits && c.HasHelpers && scale >= 0 && scale < value.DoubleDigits
}

// callRoundingHelper returns x, rounded as its 15 digits would be by the SQL function ROUND, TRUNC, FLOOR or CEILING. buildExact
// returns the same through Numbers.Digits.
func (c *Call) callRoundingHelper(function string, x sql.Expr, scale int, buildExact func(c *Call, x sql.Expr) sql.Expr) sql.Expr {
	name := strings.ToLower(function)
	if scale > 0 {
		name += strconv.Itoa(scale)
	}
	if call, ok := sql.Unwrap(x).(*sql.Function); ok && call.Name == sql.HelperPrefix+name {
		return x
	}
	return c.CallHelper(&Helper{
		Name: name, Parameters: []Parameter{doubleParameter}, Result: value.DoubleType,
		Comment: function + " of the 15 digits of x to scale " + strconv.Itoa(scale) + ". They are formatted only if x is near a boundary",
		Build: func(c *Call) sql.Expr {
			x := c.Args[0].SQL
			scaled := x
			if scale > 0 {
				scaled = sql.OpMultiply.Of(x, PowerOfTen(scale))
			}
			low, high := roundWithOffset(function, scaled, minRoundingOffset), roundWithOffset(function, scaled, maxRoundingOffset)
			rounded := sql.CastTo(low, value.BigIntType) // an integer has no negative zero
			if scale > 0 {
				rounded = sql.OpDivide.Of(rounded, PowerOfTen(scale))
			}
			// Unlike a comparison, the difference excludes infinity.
			return sql.If(sql.OpEq.Of(sql.OpSubtract.Of(high, low), sql.Int(0)), rounded, buildExact(c, x))
		},
	}, x)
}

// roundWithOffset applies function to x, after moving x by a relative offset against the direction in which function drops digits.
func roundWithOffset(function string, x, offset sql.Expr) sql.Expr {
	op, magnitude := sql.OpAdd, x
	switch function {
	case "FLOOR":
		magnitude = buildAbs(x)
	case "CEILING":
		op, magnitude = sql.OpSubtract, buildAbs(x)
	}
	return sql.Call(function, op.Of(x, sql.OpMultiply.Of(magnitude, offset)))
}

// roundDoubleByHelper is roundDouble for a scale that usesRoundingHelper.
func (c *Call) roundDoubleByHelper(x sql.Expr, scale int, direction fn.Rounding) sql.Expr {
	function := "ROUND"
	if direction == fn.TowardZero {
		function = "TRUNC"
	}
	return c.callRoundingHelper(function, x, scale, func(c *Call, x sql.Expr) sql.Expr {
		return c.roundDoubleDigits(x, NewConstantArg(value.Int(int64(scale))), direction)
	})
}

// convertDoubleByHelper converts x to the bounded type to, whose scale usesRoundingHelper. The cast of the rounded double is exact
// up to 15 digits.
func (c *Call) convertDoubleByHelper(x sql.Expr, to value.Type, direction fn.Rounding) sql.Expr {
	x = sql.ShareAs("double", x)
	converted := c.Numbers.Fit(NewComputedArg(c.roundDoubleByHelper(x, to.Scale, direction), value.DoubleType), to, c.needsGuard())
	if to.IntegerDigits()+to.Scale <= value.DoubleDigits {
		return converted
	}
	isExact := sql.OpLt.Of(buildAbs(x), NewNumeral("1e"+strconv.Itoa(value.DoubleDigits-to.Scale)))
	return sql.If(isExact, converted, c.convertDoubleDigits(x, to, direction))
}

package lower

import (
	"math"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/datefmt"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// maxDateKeyDigits is the number of digits that always fit an integer.
const maxDateKeyDigits = 9

var dateKeyUnits = map[datefmt.Field]datefmt.Unit{
	datefmt.Year: datefmt.Years, datefmt.Month: datefmt.Months, datefmt.Day: datefmt.Days,
	datefmt.Hour24: datefmt.Hours, datefmt.Minute: datefmt.Minutes, datefmt.Second: datefmt.Seconds,
}

// readDateKey returns text as an integer if it is a date in a format of digits alone, such as TO_CHAR(date, 'YYYYMMDD'), which needs no
// search for a numeric prefix. It returns any other text unchanged.
func (c *Call) readDateKey(text Arg) Arg {
	call, isCall := text.source.(*scalar.Call)
	if !isCall || call.Fn != fn.DateToChar {
		return text
	}
	pattern, isConstant := call.Args[1].(*scalar.Const)
	if !isConstant || pattern.Value.IsNull() {
		return text
	}
	format, _ := fn.CompileDateFormat(call.Settings, pattern.Value) // the type rule has accepted it
	for _, token := range format.Tokens {
		if _, isNumber := dateKeyUnits[token.Field]; !isNumber {
			return text
		}
	}
	digitCount := format.Width()
	if digitCount == 0 || digitCount > maxDateKeyDigits {
		return text
	}
	keyType := value.Type{Kind: value.Integer, Precision: digitCount}
	if c.Dates.HasSlowParts {
		return NewComputedArg(c.Dates.ReadDigits(text.SQL), keyType)
	}
	date := sql.ShareAs("date", c.LowerValue(call.Args[0], value.Type{}))
	var key sql.Expr
	for _, token := range format.Tokens {
		part := c.Dates.Part(date, dateKeyUnits[token.Field])
		if digitCount -= token.Field.Width(); digitCount > 0 {
			part = sql.OpMultiply.Of(part, sql.Int(int64(math.Pow10(digitCount))))
		}
		if key == nil {
			key = part
		} else {
			key = sql.OpAdd.Of(key, part)
		}
	}
	return NewComputedArg(key, keyType)
}

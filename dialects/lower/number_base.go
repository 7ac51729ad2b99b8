package lower

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

func init() { registerNumbers(Funcs{fn.ConvertBase: lowerConvertBase}) }

const baseDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"

// listBasePowers returns the powers of base that fit a bigint, in ascending order from 1.
func listBasePowers(base int64) []int64 {
	powers := []int64{1}
	for last := int64(1); last <= math.MaxInt64/base; last *= base {
		powers = append(powers, last*base)
	}
	return powers
}

// lowerConvertBase unrolls one term per digit; a bigint has few enough.
func lowerConvertBase(c *Call) sql.Expr {
	from, _ := c.Args[1].Value.Int64()
	to, _ := c.Args[2].Value.Int64()
	n := c.parseInBase(c.Args[0], from)
	if to == 10 {
		return sql.CastTo(n, value.AnyString)
	}
	// The remainder is subtracted first, so that the quotient is an integer however the engine divides.
	var digits []sql.Expr
	for _, power := range listBasePowers(to) {
		kept := n
		if power <= math.MaxInt64/to {
			kept = sql.OpModulo.Of(n, sql.Int(power*to))
		}
		digit := sql.CastTo(sql.OpDivide.Of(sql.OpSubtract.Of(kept, sql.OpModulo.Of(n, sql.Int(power))), sql.Int(power)), value.IntegerType)
		digits = append(digits, sql.Call("SUBSTR", sql.Text(baseDigits[:to]), sql.OpAdd.Of(digit, sql.Int(1)), sql.Int(1)))
	}
	higher := sql.Call("LTRIM", sql.Call("REVERSE", sql.Call("CONCAT", digits[1:]...)), sql.Text("0"))
	return sql.OpConcat.Of(higher, digits[0])
}

// parseInBase returns a bigint, or NULL if text is not a valid bigint in base.
func (c *Call) parseInBase(text Arg, base int64) sql.Expr {
	powers := listBasePowers(base)
	if length := text.Type.Precision; length > 0 && length < len(powers) {
		powers = powers[:length]
	}
	alphabet := baseDigits[:base]
	significant := sql.ShareAs("digits", sql.Call("LTRIM", text.SQL, sql.Text("0")))
	padded := sql.ShareAs("padded", sql.Call("UPPER", sql.Call("LPAD", significant, sql.Int(int64(len(powers))), sql.Text("0"))))
	wide := value.DecimalType(value.MaxDigits, 0)
	terms := make([]sql.Expr, len(powers))
	for i, power := range powers {
		digit := sql.Call("STRPOS", sql.Text(alphabet[1:]), sql.Call("SUBSTR", padded, sql.Int(int64(len(powers)-i)), sql.Int(1)))
		terms[i] = sql.OpMultiply.Of(sql.CastTo(digit, wide), sql.Int(power))
	}
	valid := sql.And(
		sql.OpNe.Of(text.SQL, sql.Text("")),
		sql.OpEq.Of(sql.Call("LTRIM", text.SQL, sql.Text(alphabet+strings.ToLower(alphabet[min(base, 10):]))), sql.Text("")),
		sql.OpLe.Of(sql.Call("LENGTH", significant), sql.Int(int64(len(powers)))))
	sum := sql.ShareAs("sum", sql.If(valid, sql.OpAdd.Of(terms[0], terms[1:]...), nil))
	return sql.ShareAs("number", c.Numbers.Fit(NewComputedArg(sum, wide), value.BigIntType, true))
}

// ConvertBaseByConv checks the text before the engine's CONV, which skips bad digits and reads 64 bits.
func ConvertBaseByConv(c *Call) sql.Expr {
	text := c.Args[0].SQL
	from, _ := c.Args[1].Value.Int64()
	to, _ := c.Args[2].Value.Int64()
	greatest := strings.ToUpper(strconv.FormatInt(math.MaxInt64, int(from)))
	alphabet := baseDigits[:from] + strings.ToLower(baseDigits[10:max(from, 10)])
	var valid sql.Expr = sql.Call("REGEXP_LIKE", text, sql.Text(fmt.Sprintf(`^0*[%s]{1,%d}\z`, alphabet, len(greatest))))
	if length := c.Args[0].Type.Precision; length == 0 || length >= len(greatest) {
		width := sql.Int(int64(len(greatest)))
		padded := sql.Call("LPAD", sql.Call("UPPER", sql.Call("RIGHT", text, width)), width, sql.Text("0"))
		valid = sql.And(valid, sql.OpLe.Of(padded, sql.Text(greatest)))
	}
	return sql.Call("CONV", sql.If(valid, text, nil), sql.Int(from), sql.Int(to))
}

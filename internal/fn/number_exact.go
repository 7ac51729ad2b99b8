package fn

import (
	"errors"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"

	"mapsql/internal/value"
)

// The limits of numbers.
const (
	// HighPrecisionDigits is what a decimal holds with high precision on.
	HighPrecisionDigits = 28
	// maxScale is the maximum scale of a bounded product, which leaves 20 integer digits.
	maxScale = 18
)

var (
	errOverflow   = errors.New("numeric overflow")
	errZeroDivide = errors.New(ZeroDivisorFailure)
)

// ZeroDivisorFailure is the Failure of a call that fails only if its divisor is 0.
const ZeroDivisorFailure = "division by zero"

const zeroOrOverflow = "division by zero or overflow"

// integerDigits is the number of digits that always fit each integer kind.
var integerDigits = map[value.Kind]int{value.Boolean: 0, value.SmallInt: 4, value.Integer: 9, value.BigInt: 18}

// operandType is the argument's type, where a bare NULL counts as the smallest number.
func (a Arg) operandType() value.Type {
	if a.Type.Kind == value.Untyped {
		return value.Type{Kind: value.Integer, Precision: 1}
	}
	return a.Type
}

// getConstantNumber returns the argument if it is a constant number.
func (a Arg) getConstantNumber() (float64, bool) {
	if !a.Constant || a.Value.IsNull() || !a.Type.IsNumber() {
		return 0, false
	}
	return a.Value.Float(), true
}

// getMaxMagnitude bounds the argument's absolute value.
func (a Arg) getMaxMagnitude() float64 {
	if x, known := a.getConstantNumber(); known {
		return math.Abs(x)
	}
	if t := a.operandType(); t.IsBounded() {
		return math.Pow10(t.IntegerDigits())
	}
	return math.Inf(1)
}

// newExactType is the narrowest type, of kind least or wider, for the given digits.
func newExactType(lowerBound value.Kind, integerDigitCount, scale int) value.Type {
	t := value.Type{Kind: max(lowerBound, value.Integer), Precision: min(max(integerDigitCount+scale, 1), value.MaxDigits), Scale: scale}
	for t.Kind < value.Decimal && (scale > 0 || integerDigitCount > integerDigits[t.Kind]) {
		t.Kind++
	}
	return t
}

// checkFinite is f as a value, or an overflow.
func checkFinite(f float64) (value.Value, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return value.Null, errOverflow
	}
	return value.Float(f + 0), nil // adding 0 turns -0 into 0
}

// maxInt64Power is the greatest power of ten in an int64.
const maxInt64Power = 18

func computeInt64PowerOfTen(n int) int64 { return int64(math.Pow10(n)) }

func computeBigPowerOfTen(n int) *apd.BigInt {
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
}

// multiplyInt64 multiplies, if the product fits.
func multiplyInt64(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return a * b, high == 0 && low <= math.MaxInt64
}

// alignInt64Scales returns the coefficients of a and b at a common scale, if they fit an int64.
func alignInt64Scales(a, b value.Value) (x, y int64, scale int, ok bool) {
	x, xScale, xFits := a.Scaled()
	y, yScale, yFits := b.Scaled()
	scale = max(xScale, yScale)
	if !xFits || !yFits || scale > maxInt64Power {
		return 0, 0, 0, false
	}
	x, xFits = multiplyInt64(x, computeInt64PowerOfTen(scale-xScale))
	y, yFits = multiplyInt64(y, computeInt64PowerOfTen(scale-yScale))
	return x, y, scale, xFits && yFits
}

// getCoefficient returns v as digits / 10^scale.
func getCoefficient(v value.Value) (digits *apd.BigInt, scale int) {
	d := value.Exact(v.Decimal()).Decimal()
	if d.Negative {
		d.Coeff.Neg(&d.Coeff)
	}
	return &d.Coeff, int(-d.Exponent)
}

// alignBigScales returns the coefficients of a and b at a common scale.
func alignBigScales(a, b value.Value) (x, y *apd.BigInt, scale int) {
	x, xScale := getCoefficient(a)
	y, yScale := getCoefficient(b)
	scale = max(xScale, yScale)
	return x.Mul(x, computeBigPowerOfTen(scale-xScale)), y.Mul(y, computeBigPowerOfTen(scale-yScale)), scale
}

func newExactValue(digits *apd.BigInt, scale int) value.Value {
	return value.Exact(apd.NewWithBigInt(digits, int32(-scale)))
}

// Rounding is a rounding mode.
type Rounding uint8

// The directions.
const (
	HalfAway Rounding = iota
	TowardZero
	Upward
	Downward
)

// computeIncrement is what to add to a truncated quotient, given the sign of the part cut off and whether that is half or more.
func (r Rounding) computeIncrement(sign int, half bool) int64 {
	if r == HalfAway && half || r == Upward && sign > 0 || r == Downward && sign < 0 {
		return int64(sign)
	}
	return 0
}

func (r Rounding) divide(x, y *apd.BigInt) *apd.BigInt {
	quotient, rest := new(apd.BigInt).QuoRem(x, y, new(apd.BigInt))
	sign := rest.Sign() * y.Sign()
	return quotient.Add(quotient, apd.NewBigInt(r.computeIncrement(sign, rest.Lsh(rest, 1).CmpAbs(y) >= 0)))
}

// RoundToScale returns v as an exact number rounded to fractionDigits, which may be negative.
func (r Rounding) RoundToScale(v value.Value, fractionDigits int) value.Value {
	if digits, scale, small := v.Scaled(); small && fractionDigits >= 0 && scale <= maxInt64Power {
		if scale <= fractionDigits {
			return v
		}
		unit := computeInt64PowerOfTen(scale - fractionDigits)
		rest := digits % unit
		return value.Scaled(digits/unit+r.computeIncrement(value.Int(rest).Sign(), 2*max(rest, -rest) >= unit), fractionDigits)
	}
	digits, scale := getCoefficient(v)
	if scale <= fractionDigits {
		return newExactValue(digits, scale)
	}
	return newExactValue(r.divide(digits, computeBigPowerOfTen(scale-fractionDigits)), fractionDigits)
}

// countIntegerDigits counts the digits before an exact number's point. It is 0 or less for a fraction.
func countIntegerDigits(v value.Value) int {
	if v.Sign() == 0 {
		return 0
	}
	d := v.Decimal()
	return int(d.NumDigits()) + int(d.Exponent)
}

// fitDecimal rounds v to the bounded type t. It returns errOverflow if the integer digits do not fit.
func fitDecimal(v value.Value, t value.Type) (value.Value, error) {
	if v = HalfAway.RoundToScale(v, t.Scale); countIntegerDigits(v) > t.IntegerDigits() {
		return value.Null, errOverflow
	}
	return addNumbers(t, v, value.Scaled(0, t.Scale)) // a folded constant takes its scale from the value
}

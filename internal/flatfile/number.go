package flatfile

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// parseNumber reads a number in the field's notation. The result has no trailing zeros after its point.
func (f *Field) parseNumber(text string) (value.Value, bool) {
	if f.ThousandsSeparator != 0 {
		if _, fraction, _ := strings.Cut(text, string(f.getDecimalSeparator())); strings.ContainsRune(fraction, f.ThousandsSeparator) {
			return value.Null, false
		}
		text = strings.ReplaceAll(text, string(f.ThousandsSeparator), "")
	}
	if f.getDecimalSeparator() != '.' {
		if strings.Contains(text, ".") {
			return value.Null, false
		}
		text = strings.Replace(text, string(f.getDecimalSeparator()), ".", 1)
	}
	if digits, scale, ok := value.ParseSmall(text); ok {
		for scale > 0 && digits%10 == 0 {
			digits, scale = digits/10, scale-1
		}
		return value.Scaled(digits, scale), true
	}
	if len(text) > maxNumberText || strings.Trim(text, "0123456789+-.eE") != "" || strings.Contains(text, ".-") || strings.Contains(text, ".+") {
		return value.Null, false
	}
	number, ok := value.ParseExact(text)
	if !ok || math.IsInf(number.Float(), 0) {
		return value.Null, false
	}
	reduced := number.Decimal()
	reduced.Reduce(reduced)
	return value.Exact(reduced), true
}

// maxNumberText is past the digits of any double.
const maxNumberText = 1000

// countDigits counts the digits of an exact number before and after its point.
func countDigits(number value.Value) (integerDigitCount, scale int) {
	digits, scale, small := number.Scaled()
	if !small {
		d := number.Decimal()
		return max(0, int(d.NumDigits())+int(d.Exponent)), int(-d.Exponent)
	}
	for ; digits != 0; digits /= 10 {
		integerDigitCount++
	}
	return max(0, integerDigitCount-scale), scale
}

// fitsKind reports whether an integer lies in the range of an integer kind.
func fitsKind(number value.Value, kind value.Kind) bool {
	n, ok := number.Int64()
	lowerBound, greatest := fn.GetIntegerRange(kind)
	return ok && lowerBound <= n && n <= greatest
}

// appendNumber writes a finite number rounded and padded to the field's scale. A field with no bounds takes it as it is.
func (f *Field) appendNumber(dst []byte, number value.Value) []byte {
	scale := f.Type.Scale
	if f.Type.Precision == 0 && !f.Type.IsInteger() {
		reduced := number.Decimal()
		reduced.Reduce(reduced)
		scale = max(0, int(-reduced.Exponent))
	}
	number = fn.HalfAway.RoundToScale(number, scale)
	var scratch [64]byte
	var digits []byte
	small, has, isSmall := number.Scaled()
	if isSmall {
		digits = bytes.TrimPrefix(strconv.AppendInt(scratch[:0], small, 10), []byte("-"))
	} else {
		d := number.Decimal()
		digits, has = []byte(d.Coeff.String()), int(-d.Exponent)
	}
	if number.Sign() < 0 {
		dst = append(dst, '-')
	}
	integerDigitCount := max(0, len(digits)-has)
	if integerDigitCount == 0 {
		dst = append(dst, '0')
	}
	for i, digit := range digits[:integerDigitCount] {
		if f.ThousandsSeparator != 0 && i > 0 && (integerDigitCount-i)%3 == 0 {
			dst = utf8.AppendRune(dst, f.ThousandsSeparator)
		}
		dst = append(dst, digit)
	}
	if scale == 0 {
		return dst
	}
	dst = appendRepeated(utf8.AppendRune(dst, f.getDecimalSeparator()), "0", has-len(digits))
	return appendRepeated(append(dst, digits[integerDigitCount:]...), "0", scale-has)
}

func appendRepeated(dst []byte, text string, count int) []byte {
	for range count {
		dst = append(dst, text...)
	}
	return dst
}

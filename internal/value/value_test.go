package value

import (
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"
)

func TestTextAndEncodingOfValues(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		number := Scaled(rapid.Int64().Draw(t, "digits"), rapid.IntRange(0, 25).Draw(t, "scale"))
		if actual, expected := number.String(), number.Decimal().Text('f'); actual != expected {
			t.Errorf("a number is written %s, expected %s", actual, expected)
		}
		moment := time.UnixMicro(rapid.Int64Range(-62135596800e6, 253402300799e6).Draw(t, "time")).UTC()
		if actual, expected := Time(moment).String(), moment.Format(TimeLayout); actual != expected {
			t.Errorf("a time is written %s, expected %s", actual, expected)
		}
		wide, _ := ParseExact("123456789012345678901234567890.5")
		fine := wide.Decimal()
		fine.Exponent = -500 // as in a long product; ParseExact rejects this scale
		values := []Value{number, Null, Time(moment), Text(rapid.String().Draw(t, "text")), Float(rapid.Float64().Draw(t, "double")), wide, Exact(fine)}
		var encoded []byte
		for _, v := range values {
			encoded = v.Encode(encoded)
		}
		for _, expected := range values {
			var actual Value
			if actual, encoded = Decode(encoded); actual.Kind() != expected.Kind() || actual.String() != expected.String() {
				t.Errorf("%s is decoded as %s", expected, actual)
			}
		}
	})
}

func TestParseSmallAgreesWithDecimalLibrary(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{0,12}[.e-]?[0-9]{0,9}`).Draw(t, "text")
		digits, scale, ok := ParseSmall(text)
		if !ok {
			return
		}
		expected, _, err := apd.NewFromString(text)
		if err != nil || Scaled(digits, scale) != Exact(expected) {
			t.Fatalf("%q is %d with scale %d, expected %v (error: %v)", text, digits, scale, expected, err)
		}
	})
}

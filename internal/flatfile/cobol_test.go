package flatfile

import (
	"math/rand/v2"
	"strings"
	"testing"

	"mapsql/internal/value"
)

// newCOBOLLayout lays out fields side by side, each as wide as its picture or its text.
func newCOBOLLayout(codePage string, options FixedWidth, fields ...Field) *Layout {
	end := 0
	for i := range fields {
		f := &fields[i]
		if f.Offset, f.Width = end, f.PictureWidth(); f.Width == 0 {
			f.Width = f.Type.Precision
		}
		end += f.Width
	}
	return &Layout{CodePage: codePage, FixedWidth: &options, Fields: fields}
}

func newCOBOLField(picture, usage string, sign Sign) Field {
	return Field{Name: "N", Type: value.AnyDecimal, Picture: picture, Usage: usage, Sign: sign}
}

func TestCOBOLNumbersEncodeAndDecode(t *testing.T) {
	for _, c := range []struct {
		field                   Field
		codePage, bytes, number string
	}{
		{newCOBOLField("S9(3)V99", "", Trailing), "", "0123D", "12.34"},
		{newCOBOLField("S9(3)V99", "", Trailing), "", "0123}", "-12.3"},
		{newCOBOLField("S999", "", Trailing), "", "00{", "0"},
		{newCOBOLField("S999", "", Leading), "", "J23", "-123"},
		{newCOBOLField("S999", "", LeadingSeparate), "", "+007", "7"},
		{newCOBOLField("SV99", "", TrailingSeparate), "", "05-", "-0.05"},
		{newCOBOLField("9(2)V9", "DISPLAY", Trailing), "", "015", "1.5"},
		{newCOBOLField("S999", "", Trailing), "IBM037", "\xf1\xf2\xd3", "-123"},
		{newCOBOLField("S999", "", Trailing), "IBM1047", "\xf1\xf2\xc0", "120"},
		{newCOBOLField("S99", "", LeadingSeparate), "IBM037", "\x60\xf0\xf9", "-9"},
		{newCOBOLField("S9(3)V99", "COMP-3", Trailing), "IBM037", "\x12\x34\x5c", "123.45"},
		{newCOBOLField("S9(4)", "COMP-3", Trailing), "MS1252", "\x00\x10\x0d", "-100"},
		{newCOBOLField("999", "PACKED-DECIMAL", Trailing), "", "\x40\x4f", "404"},
		{newCOBOLField("S9(20)V9", "COMP-3", Trailing), "", "\x12\x34\x56\x78\x90\x12\x34\x56\x78\x90\x1d", "-12345678901234567890.1"},
		{newCOBOLField("S9(4)", "COMP", Trailing), "", "\xff\xfe", "-2"},
		{newCOBOLField("9(4)", "COMPUTATIONAL", Trailing), "", "\x0d\x0a", "3338"},
		{newCOBOLField("S9(7)V99", "BINARY", Trailing), "IBM037", "\x00\x01\x00\x00", "655.36"},
	} {
		layout := newCOBOLLayout(c.codePage, FixedWidth{}, c.field)
		rows, err := readAll(writeFile(t, t.TempDir(), "f", c.bytes+c.bytes), layout, nil)
		if actual := strings.Join(rows, ";"); err != nil || actual != c.number+";"+c.number {
			t.Errorf("%s %q: read %s, %v; expected %s twice", c.field.Picture, c.bytes, actual, err, c.number)
		}
		number, _ := value.ParseExact(c.number)
		if actual, err := writeAll(&Target{Layout: *layout, AsSource: true}, []value.Value{number}); err != nil || actual != c.bytes {
			t.Errorf("%s %s: wrote %q, %v; expected %q", c.field.Picture, c.number, actual, err, c.bytes)
		}
	}
}

func TestCOBOLRecords(t *testing.T) {
	lines, two := FixedWidth{LineSequential: true}, Field{Name: "T", Type: value.StringType(2), Picture: "XX"}
	zoned, packed, lenient := newCOBOLField("S99", "", Trailing), newCOBOLField("S999", "COMP-3", Trailing), newCOBOLField("S99", "", Trailing)
	lenient.NullIfInvalid = true
	for _, c := range []struct {
		name, content, expected string
		layout                  *Layout
	}{
		{"zoned", "12\n1r\n 5\n  \n1\nA1\n", "12;-12;5;NULL;bad 5;bad 6", newCOBOLLayout("", lines, zoned)},
		{"another record type", "ab1J\n*Exy\n", "ab|-11;*E|NULL", newCOBOLLayout("", lines, two, lenient)},
		{"packed", "\x12\x3c\x40\x40\x00\x00\x1a\x3c\x12\x34", "123;NULL;NULL;bad 4;bad 5", newCOBOLLayout("IBM037", FixedWidth{}, packed)},
		{"a line end in a number", "ab\x01\x0d\r\ncd\x02\x0a\n", "ab|-10;cd|20", newCOBOLLayout("", lines, two, packed)},
		{"low values", "\xc1\x00\x00\x00", "A;NULL", newCOBOLLayout("IBM037", FixedWidth{}, two)},
		{"EBCDIC lines", "\xc1\x40\x15\x81\x82\x15", "A ;ab", newCOBOLLayout("EBCDIC-US", lines, two)},
		{"delimited EBCDIC", "\xc1\x6b\xf1\x0d\x25\x4b\x6b\xf2\x25", "A|1;.|2", newCSVLayout(func(l *Layout) { l.CodePage = "IBM037" }, text9, integerField)},
		{"ASCII for EBCDIC", "ab12cd34", "the file's encoding is ASCII", newCOBOLLayout("IBM037", FixedWidth{}, two, zoned)},
		{"EBCDIC for ASCII", "\x40\x40\xf1\xc2", "the file's encoding is EBCDIC", newCOBOLLayout("MS1252", FixedWidth{}, two, zoned)},
		{"a short record", "ab\x01\x0cc", "the record ends after 1 bytes", newCOBOLLayout("", FixedWidth{}, two, packed)},
	} {
		rows, err := readAll(writeFile(t, t.TempDir(), "f", c.content), c.layout, nil)
		if actual := strings.Join(rows, ";"); err == nil && actual != c.expected || err != nil && !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s: got %s, %v; expected %s", c.name, actual, err, c.expected)
		}
	}
}

func TestCOBOLNumberThatDoesNotFit(t *testing.T) {
	for number, field := range map[string]Field{
		"-1": newCOBOLField("99", "ZONED", Trailing), "99.95": newCOBOLField("S99V9", "", Trailing),
		"100": newCOBOLField("S99", "COMP-3", Trailing), "10000": newCOBOLField("S9(4)", "COMP", Trailing),
	} {
		v, _ := value.ParseExact(number)
		if actual, err := writeAll(&Target{Layout: *newCOBOLLayout("", FixedWidth{}, field)}, []value.Value{v}); err == nil || !strings.Contains(err.Error(), "does not fit") {
			t.Errorf("%s in %s: wrote %q, %v", number, field.Picture, actual, err)
		}
	}
}

func TestCOBOLNumbersRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		field := newCOBOLField("S9(9)V999", []string{"", "COMP-3", "COMP"}[random.IntN(3)], Sign(random.IntN(4)))
		c, _ := field.newCodec()
		expected := value.Scaled((random.Int64N(2e12-1)-1e12+1)>>random.IntN(40), 3)
		bytes, _ := c.encodeNumber(nil, expected, field.PictureWidth())
		if actual, ok := c.decodeNumber(string(bytes)); !ok || actual.Decimal().Cmp(expected.Decimal()) != 0 {
			t.Fatalf("%+v: %s came back from %q as %s", field, expected, bytes, actual)
		}
	}
}

func FuzzCOBOL(f *testing.F) {
	f.Add("S9(3)V99", "COMP-3", "\x12\x34\x5c", uint8(0))
	f.Add("S99", "", "1J", uint8(2))
	f.Fuzz(func(t *testing.T, picture, usage, bytes string, sign uint8) {
		field := newCOBOLField(picture, usage, Sign(sign%4))
		c, _ := field.newCodec()
		if c == nil || bytes == "" || len(bytes) > value.MaxDigits {
			return
		}
		if number, ok := c.decodeNumber(bytes); ok {
			if again, fits := c.encodeNumber(nil, number, len(bytes)); fits && len(again) != len(bytes) {
				t.Errorf("%s takes %d bytes, not %d", number, len(again), len(bytes))
			}
		}
	})
}

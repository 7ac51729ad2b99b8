package flatfile

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mapsql/internal/value"
)

// Sign is the position of a zoned number's sign.
type Sign uint8

// The sign positions. The first two are overpunched on a digit.
const (
	Trailing Sign = iota
	Leading
	TrailingSeparate
	LeadingSeparate
)

func (s Sign) isLeading() bool  { return s == Leading || s == LeadingSeparate }
func (s Sign) isSeparate() bool { return s == TrailingSeparate || s == LeadingSeparate }

type storage uint8

const (
	zoned storage = iota
	packed
	binary
)

var storages = map[string]storage{
	"": zoned, "DISPLAY": zoned, "ZONED": zoned, "COMP-3": packed, "PACKED-DECIMAL": packed,
	"COMP": binary, "COMP-4": binary, "BINARY": binary,
}

// numberCodec describes how a COBOL field stores a number.
type numberCodec struct {
	storage       storage
	digits, scale int
	signed        bool
	sign          Sign
}

var (
	numberPicture = regexp.MustCompile(`^(S?)((?:9(?:\(\d{1,2}\))?)*)(?:V((?:9(?:\(\d{1,2}\))?)*))?$`)
	// The bytes of such a picture are just their text: characters, or a number as it is printed.
	textPicture = regexp.MustCompile(`^(?:[XA9Z.+-](?:\(\d+\))?)*$`)
	nines       = regexp.MustCompile(`9(?:\((\d+)\))?`)
)

// newCodec returns the field's codec, or nil for a field that is stored as text.
func (f *Field) newCodec() (*numberCodec, error) {
	usage, picture := strings.Replace(strings.ToUpper(f.Usage), "COMPUTATIONAL", "COMP", 1), strings.ToUpper(f.Picture)
	storage, known := storages[usage]
	if !known {
		return nil, fmt.Errorf("the mainframe storage %s is not supported", f.Usage)
	}
	if (usage == "" || usage == "DISPLAY") && textPicture.MatchString(picture) {
		return nil, nil
	}
	parts := numberPicture.FindStringSubmatch(picture)
	switch {
	case picture == "":
		return nil, fmt.Errorf("the storage %s needs a picture", f.Usage)
	case parts == nil:
		return nil, fmt.Errorf("the COBOL picture %s is not supported", f.Picture)
	case !f.Type.IsNumber():
		return nil, fmt.Errorf("the picture %s is a number, and the field is not", f.Picture)
	}
	c := &numberCodec{storage: storage, scale: countNines(parts[3]), signed: parts[1] != "", sign: f.Sign}
	if c.digits = countNines(parts[2]) + c.scale; c.digits == 0 || c.digits > value.MaxDigits {
		return nil, fmt.Errorf("the picture %s must have 1 to %d digits", f.Picture, value.MaxDigits)
	}
	return c, nil
}

func countNines(picture string) (count int) {
	for _, nine := range nines.FindAllStringSubmatch(picture, -1) {
		times, _ := strconv.Atoi(cmp.Or(nine[1], "1")) // the picture has matched
		count += times
	}
	return count
}

// PictureWidth is the bytes that IBM's COBOL gives a number of the field's picture, or 0 for any other field.
func (f *Field) PictureWidth() int {
	c, _ := f.newCodec()
	switch {
	case c == nil && f.Picture != "" && numberPicture.MatchString(f.Picture):
		return countNines(f.Picture)
	case c == nil:
		return 0
	case c.storage == packed:
		return c.digits/2 + 1
	case c.storage == zoned && c.signed && c.sign.isSeparate():
		return c.digits + 1
	case c.storage == zoned:
		return c.digits
	case c.digits <= 4:
		return 2
	case c.digits <= 9:
		return 4
	}
	return 8
}

// isRaw reports whether the field's bytes are not characters.
func (c *numberCodec) isRaw() bool { return c != nil && c.storage != zoned }

// The digits 0 to 9 with a sign punched over them. COBOL on ASCII machines has a second series for minus.
const plusDigits, minusDigits, asciiMinusDigits = "{ABCDEFGHI", "}JKLMNOPQR", "pqrstuvwxy"

// decodeNumber decodes the characters of a zoned number, or the bytes of any other.
func (c *numberCodec) decodeNumber(field string) (number value.Value, ok bool) {
	var digits string
	var negative bool
	switch c.storage {
	case zoned:
		digits, negative = c.decodeOverpunch(strings.TrimLeft(field, " "))
	case packed:
		nibbles := fmt.Sprintf("%x", field)
		sign := nibbles[len(nibbles)-1]
		if digits, negative = nibbles[:len(nibbles)-1], sign == 'd' || sign == 'b'; sign < 'a' {
			return value.Null, false
		}
	case binary:
		n := new(big.Int).SetBytes([]byte(field))
		if negative = c.signed && field[0] >= 0x80; negative {
			n.Sub(computeBinaryModulus(len(field)), n)
		}
		digits = n.String()
	}
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return value.Null, false
	}
	digits = strings.Repeat("0", max(0, c.scale-len(digits))) + digits
	text := digits[:len(digits)-c.scale] + "." + digits[len(digits)-c.scale:]
	if negative {
		text = "-" + text
	}
	return new(Field).parseNumber(strings.TrimSuffix(text, "."))
}

func computeBinaryModulus(width int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*width)) }

// decodeOverpunch takes the sign off a zoned number. A plus or a minus can mean nothing else, at whichever end it stands.
func (c *numberCodec) decodeOverpunch(text string) (digits string, negative bool) {
	last := len(text) - 1
	switch {
	case !c.signed || text == "":
		return text, false
	case text[0] == '-' || text[0] == '+':
		return text[1:], text[0] == '-'
	case text[last] == '-' || text[last] == '+' || text[last] == ' ' && c.sign == TrailingSeparate:
		return text[:last], text[last] == '-'
	case c.sign.isSeparate():
		return text, false
	}
	at := last
	if c.sign.isLeading() {
		at = 0
	}
	i := strings.IndexByte(plusDigits+minusDigits+asciiMinusDigits, text[at])
	if i < 0 {
		return text, false
	}
	return text[:at] + strconv.Itoa(i%10) + text[at+1:], i >= 10
}

// encodeNumber encodes number in width characters or, if it is not zoned, bytes. It overwrites buffer, which may be nil.
func (c *numberCodec) encodeNumber(buffer []byte, number value.Value, width int) (field []byte, fits bool) {
	var scratch [64]byte
	text := (&Field{Type: value.DecimalType(value.MaxDigits, c.scale)}).appendNumber(scratch[:0], number)
	negative := text[0] == '-'
	significant := bytes.TrimLeft(slices.DeleteFunc(text, func(b byte) bool { return b == '.' }), "-0")
	room := c.getDigitCapacity(width)
	if len(significant) > min(room, c.digits) || negative && !c.signed {
		return nil, false
	}
	digits := append(appendRepeated(buffer[:0], "0", room-len(significant)), significant...)
	switch c.storage {
	case packed:
		return c.encodePacked(digits, negative), true
	case binary:
		n, _ := new(big.Int).SetString(string(digits), 10)
		if n.BitLen() > 8*width || c.signed && n.BitLen() == 8*width {
			return nil, false
		}
		if negative {
			n.Sub(computeBinaryModulus(width), n)
		}
		return n.FillBytes(make([]byte, width)), true
	}
	return c.encodeOverpunch(digits, negative), true
}

// getDigitCapacity is how many digits are written to a field of some width.
func (c *numberCodec) getDigitCapacity(width int) int {
	switch {
	case c.storage == packed:
		return 2*width - 1
	case c.storage == binary:
		return c.digits
	case c.signed && c.sign.isSeparate():
		return width - 1
	}
	return width
}

func (c *numberCodec) encodePacked(digits []byte, negative bool) []byte {
	sign := byte(0xf)
	if negative {
		sign = 0xd
	} else if c.signed {
		sign = 0xc
	}
	nibblePairs := make([]byte, len(digits)/2+1)
	for i := range digits {
		nibblePairs[i/2] |= (digits[i] - '0') << (4 * (1 - i%2))
	}
	nibblePairs[len(nibblePairs)-1] |= sign
	return nibblePairs
}

func (c *numberCodec) encodeOverpunch(digits []byte, negative bool) []byte {
	sign, punched := byte('+'), plusDigits
	if negative {
		sign, punched = '-', minusDigits
	}
	switch last := len(digits) - 1; {
	case !c.signed:
	case c.sign == LeadingSeparate:
		return slices.Insert(digits, 0, sign)
	case c.sign == TrailingSeparate:
		return append(digits, sign)
	case c.sign == Leading:
		digits[0] = punched[digits[0]-'0']
	default:
		digits[last] = punched[digits[last]-'0']
	}
	return digits
}

// newCodecs has an entry for each field of a supported layout.
func (l *Layout) newCodecs() []*numberCodec {
	codings := make([]*numberCodec, len(l.Fields))
	for i := range l.Fields {
		codings[i], _ = l.Fields[i].newCodec()
	}
	return codings
}

// CanStoreNull reports whether a NULL that is written to the field is read back as one. COBOL's numbers have none.
func (l *Layout) CanStoreNull(f *Field) bool {
	c, _ := f.newCodec()
	return !c.writesNullAsZero(l.FixedWidth)
}

func (c *numberCodec) writesNullAsZero(fixed *FixedWidth) bool {
	return c != nil && (c.isRaw() || fixed.NullCharacter == "")
}

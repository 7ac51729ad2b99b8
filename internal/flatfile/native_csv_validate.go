package flatfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"mapsql/internal/datefmt"
	"mapsql/internal/value"
)

// ErrNotNativeCSV indicates that only a Reader is guaranteed to parse a file correctly.
var ErrNotNativeCSV = errors.New("the file is outside the CSV subset that the engine's own reader supports")

// ValidateNativeCSV returns nil only if a Reader would reject no row and change no value of the file at path, and every line and field
// is unambiguous to a CSV library. The source must satisfy SupportsNativeCSV. types maps the index of each used field to its physical
// type. The error wraps ErrPrecisionExceeded for a number that does not fit its type.
func ValidateNativeCSV(ctx context.Context, path string, layout *Layout, types map[int]value.Type) error {
	page, _ := findCodePage(layout.CodePage) // SupportsNativeCSV has checked it
	f, err := openFile(path, layout, page)
	if err != nil {
		return err
	}
	defer f.close()
	p := newCSVValidator(layout, page, types)
	buffer, buffered := make([]byte, bufferSize), 0
	for ended := false; !ended; {
		if err := ctx.Err(); err != nil {
			return err
		}
		n, err := io.ReadFull(f.in, buffer[buffered:])
		if ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !ended {
			return err
		}
		chunk := buffer[:buffered+n]
		if ended && len(chunk) > 0 && chunk[len(chunk)-1] != '\n' {
			chunk = append(chunk, p.lineEnd()...)
		}
		completeLength := bytes.LastIndexByte(chunk, '\n') + 1
		if completeLength == 0 && !ended {
			return fmt.Errorf("%s:%d: %w", path, p.line+1, ErrNotNativeCSV)
		}
		if err := p.validateLines(chunk[:completeLength]); err != nil {
			return fmt.Errorf("%s:%d: %w", path, p.line, err)
		}
		buffered = copy(buffer, chunk[completeLength:])
	}
	if p.line-p.emptyLineCount <= layout.SkipRows {
		return fmt.Errorf("%s has no rows: %w", path, ErrNotNativeCSV)
	} else if p.endsEmpty {
		return fmt.Errorf("%s ends in a line of delimiters: %w", path, ErrNotNativeCSV)
	}
	return nil
}

// csvValidator is the state of ValidateNativeCSV.
type csvValidator struct {
	fields           []fieldConstraint
	skip             int
	delimiter, quote byte
	escape           rune
	asciiOnly        bool
	ends             [256]bool // the bytes that an unquoted field does not hold

	line, emptyLineCount int
	crlf                 bool
	endsEmpty            bool // the last record has only delimiters, so that a Reader drops it
}

// fieldConstraint describes the valid values of a field. Its kind is Untyped if any value is valid.
type fieldConstraint struct {
	declared, physical value.Type
	date               *datefmt.Format
}

func newCSVValidator(layout *Layout, page codePage, types map[int]value.Type) *csvValidator {
	p := &csvValidator{
		fields: make([]fieldConstraint, len(layout.Fields)), skip: layout.SkipRows,
		delimiter: layout.Delimiters[0], quote: byte(layout.Quote), asciiOnly: !page.isUTF8(),
	}
	if layout.Escape != layout.Quote {
		p.escape = layout.Escape
	}
	for _, c := range []byte{p.delimiter, p.quote, '\r', '\n'} {
		p.ends[c] = true
	}
	for i, physical := range types {
		p.fields[i] = fieldConstraint{declared: layout.Fields[i].Type, physical: physical, date: layout.Fields[i].GetNativeDateFormat()}
	}
	return p
}

func (p *csvValidator) lineEnd() string {
	if p.crlf {
		return "\r\n"
	}
	return "\n"
}

// validateLines checks text that ends with a line feed.
func (p *csvValidator) validateLines(text []byte) error {
	if !utf8.Valid(text) || p.asciiOnly && !isASCII(text) || bytes.IndexByte(text, 0) >= 0 || bytes.Contains(text, []byte(endOfFile)) ||
		p.escape != 0 && bytes.ContainsRune(text, p.escape) ||
		p.line == 0 && bytes.HasPrefix(text, []byte("\ufeff")) {
		return ErrNotNativeCSV
	}
	for len(text) > 0 {
		p.line++
		size := 0
		if text[0] == '\n' || text[0] == '\r' {
			// Libraries differ on a blank line, unless it ends a file of several fields.
			if p.emptyLineCount++; len(p.fields) == 1 {
				return ErrNotNativeCSV
			}
		} else {
			var err error
			if size, err = p.validateRecord(text); err != nil {
				return err
			}
			p.endsEmpty = text[0] == p.delimiter && bytes.Count(text[:size], text[:1]) == size
		}
		crlf := text[size] == '\r'
		if p.line == 1 {
			p.crlf = crlf
		}
		if crlf {
			size++
		}
		if crlf != p.crlf || text[size] != '\n' {
			return ErrNotNativeCSV
		}
		text = text[size+1:]
	}
	return nil
}

// validateRecord checks the fields that text starts with, and returns their size.
func (p *csvValidator) validateRecord(text []byte) (int, error) {
	isRow := p.line > p.skip
	for at, i := 0, 0; p.emptyLineCount == 0; at, i = at+1, i+1 {
		start := at
		for !p.ends[text[at]] {
			at++
		}
		field := text[start:at]
		if at == start && text[at] == p.quote {
			if at = p.findClosingQuote(text, at+1); at < 0 {
				break
			}
			field, at = text[start+1:at], at+1
		}
		if isRow && i < len(p.fields) && len(field) > 0 {
			if err := p.fields[i].validateValue(field); err != nil {
				return 0, err
			}
		}
		if text[at] != p.delimiter {
			if isRow && i != len(p.fields)-1 {
				break
			}
			return at, nil
		}
	}
	return 0, ErrNotNativeCSV
}

// findClosingQuote passes doubled quotes. It returns -1 if the line ends first.
func (p *csvValidator) findClosingQuote(text []byte, at int) int {
	for ; text[at] != '\n' && text[at] != '\r'; at++ {
		if text[at] == p.quote {
			if text[at+1] != p.quote {
				return at
			}
			at++
		}
	}
	return -1
}

func (f *fieldConstraint) validateValue(text []byte) error {
	switch f.declared.Kind {
	case value.Untyped:
	case value.String:
		if limit := f.declared.Precision; limit > 0 && len(text) > limit && utf8.RuneCount(text) > limit {
			return ErrNotNativeCSV
		}
	case value.DateTime:
		if !isNativeDate(f.date, text) {
			return ErrNotNativeCSV
		}
	default:
		return f.validateNumber(text)
	}
	return nil
}

// validateNumber accepts a minus sign, digits and, unless the field is an integer, a point and more digits.
func (f *fieldConstraint) validateNumber(text []byte) error {
	digits, negative := text, text[0] == '-'
	if negative {
		digits = text[1:]
	}
	point := 0
	for point < len(digits) && digits[point]-'0' < 10 {
		point++
	}
	integerDigitCount, scale := point, 0
	for integerDigitCount > 0 && digits[point-integerDigitCount] == '0' {
		integerDigitCount--
	}
	if point < len(digits) {
		if digits[point] != '.' || point+1 == len(digits) || f.declared.IsInteger() {
			return ErrNotNativeCSV
		}
		for i, digit := range digits[point+1:] {
			if digit-'0' >= 10 {
				return ErrNotNativeCSV
			} else if digit != '0' {
				scale = i + 1
			}
		}
	}
	const smallIntDigits, integerDigits = 4, 9 // so many always fit
	switch kind := f.declared.Kind; {
	case len(digits) == 0 || len(digits) > value.MaxDigits+1 || negative && integerDigitCount+scale == 0: // a double would keep the sign of -0
		return ErrNotNativeCSV
	case kind == value.SmallInt && integerDigitCount > smallIntDigits, kind == value.Integer && integerDigitCount > integerDigits, kind == value.BigInt && integerDigitCount > value.SmallDigits:
		if number, ok := value.ParseExact(string(text)); !ok || !fitsKind(number, kind) {
			return ErrNotNativeCSV
		}
	}
	if f.physical.IsBounded() && (integerDigitCount > f.physical.IntegerDigits() || scale > f.physical.Scale) {
		return ErrPrecisionExceeded
	}
	return nil
}

// isNativeDate accepts a day that exists, with the format's own separators.
func isNativeDate(format *datefmt.Format, text []byte) bool {
	var parts [datefmt.Nano + 1]int
	for i := range format.Tokens {
		token := &format.Tokens[i]
		if token.Field == datefmt.Separator {
			if len(text) == 0 || text[0] != token.Text[0] {
				return false
			}
			text = text[1:]
			continue
		}
		n, size, width := 0, 0, token.Field.Width()
		for ; size < width && size < len(text) && text[size]-'0' < 10; size++ {
			n = n*10 + int(text[size]-'0')
		}
		if low, high := token.Field.Range(); n < low || n > high || size < width && (size == 0 || token.Fixed || token.Field.IsFraction()) {
			return false
		}
		parts[token.Field], text = n, text[size:]
	}
	return len(text) == 0 && parts[datefmt.Day] <= datefmt.CountDaysInMonth(parts[datefmt.Year], parts[datefmt.Month])
}

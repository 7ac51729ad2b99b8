package flatfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"mapsql/internal/datefmt"
	"mapsql/internal/value"
)

// Writer writes the rows of a target file.
type Writer struct {
	out           *bufio.Writer
	target        *Target
	layout        *Layout // of the record
	fileNameIndex int     // the field of a row that is not written, or -1
	codings       []*numberCodec
	space, end    string // in the code page
	page          codePage
	encoder       *encoding.Encoder
	dates         []*datefmt.Format
	delimiter     string

	rows        int
	line, field []byte
	record      []value.Value
}

// NewWriter starts a target file. Its header, if it has one, is written only with withHeader.
func NewWriter(w io.Writer, target *Target, withHeader bool) (*Writer, error) {
	if err := target.Layout.Validate(); err != nil {
		return nil, err
	}
	layout := target.Layout.withoutFileNameField()
	page, _ := findCodePage(layout.CodePage) // Validate has checked it, and the date formats
	writer := &Writer{
		out: bufio.NewWriterSize(w, bufferSize), target: target, layout: layout,
		page: page, encoder: page.encoding.NewEncoder(), delimiter: truncateString(layout.Delimiters, 1),
	}
	writer.fileNameIndex, writer.codings = target.Layout.FindFileNameField(), layout.newCodecs()
	if writer.space, writer.end = page.encodeASCII(" "), page.encodeASCII("\n"); target.AsSource || layout.isBinary(page) {
		writer.end = page.encodeASCII(layout.getRecordTerminator())
	}
	if layout.DelimitersAsOne {
		writer.delimiter = layout.Delimiters
	}
	if page.wide {
		// Each line is encoded alone, which would repeat the mark that plain UTF-16 starts with.
		if marked, _ := writer.encoder.String("\n"); len(marked) > 2 {
			return nil, errors.New("a target in the code page UTF-16 is not supported: use UTF-16LE or UTF-16BE")
		}
	}
	for i := range layout.Fields {
		format, _ := layout.Fields[i].CompileDateFormat()
		writer.dates = append(writer.dates, format)
	}
	if withHeader && target.Header == FieldNames {
		if err := writer.writeHeader(); err != nil {
			return nil, fmt.Errorf("the header of %s: %w", target.Name, err)
		}
	}
	return writer, nil
}

// getRecordTerminator is what a reader expects after each record.
func (l *Layout) getRecordTerminator() string {
	switch fixed := l.FixedWidth; {
	case fixed == nil:
		return string(cmp.Or(l.RowDelimiter, '\n'))
	case fixed.LineSequential || fixed.PadBytes == 1:
		return "\n"
	case fixed.PadBytes == 2:
		return "\r\n"
	default:
		return strings.Repeat(" ", max(0, fixed.PadBytes))
	}
}

func (w *Writer) writeHeader() error {
	for i, field := range w.layout.Fields {
		name := field.Name
		if i == 0 {
			name = "#" + name
		}
		if err := w.appendField(i, append(w.field[:0], name...), value.String); err != nil {
			return err
		}
	}
	return w.endLine()
}

// Write writes a row that has a value for each field. It returns a *BadRow, and writes nothing, if a number or a date
// does not fit its fixed-width field or the code page lacks a character, or if a split target cannot take the row's file name.
func (w *Writer) Write(row []value.Value) error {
	if fields := w.target.Layout.Fields; len(row) != len(fields) {
		return fmt.Errorf("%s has %d fields, and a row has %d", w.target.Name, len(fields), len(row))
	}
	w.rows++
	w.line = w.line[:0]
	record := row
	if w.fileNameIndex >= 0 {
		if _, err := ValidateLocalName(row[w.fileNameIndex]); err != nil && w.target.Split {
			return w.newBadRow(row, fmt.Sprintf("field %s: %v", w.target.Layout.Fields[w.fileNameIndex].Name, err))
		}
		w.record = append(append(w.record[:0], row[:w.fileNameIndex]...), row[w.fileNameIndex+1:]...)
		record = w.record
	}
	for i, v := range record {
		if v.IsNull() && w.codings[i].writesNullAsZero(w.layout.FixedWidth) {
			v = value.Int(0)
		}
		err := w.formatField(i, v)
		if err == nil && w.codings[i].isRaw() {
			w.copyAtOffset(&w.layout.Fields[i], w.field, 0)
		} else if err == nil {
			err = w.appendField(i, w.field, v.Kind())
		}
		if err != nil {
			return w.newBadRow(row, fmt.Sprintf("field %s: %v", w.layout.Fields[i].Name, err))
		}
	}
	return w.endLine()
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func (w *Writer) newBadRow(row []value.Value, reason string) *BadRow {
	texts := make([]string, len(row))
	for i, v := range row {
		if !v.IsNull() {
			texts[i] = v.String()
		}
	}
	return &BadRow{File: w.target.Name, Line: w.rows, Text: strings.Join(texts, ","), Reason: reason}
}

// formatField leaves the text of v in w.field.
func (w *Writer) formatField(i int, v value.Value) error {
	field := &w.layout.Fields[i]
	w.field = w.field[:0]
	switch kind := v.Kind(); {
	case v.IsNull():
	case kind == value.DateTime && w.dates[i] != nil:
		w.field = w.dates[i].Append(w.field, v.Time())
	case kind == value.Double && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return fmt.Errorf("%s is not a number", v)
	case w.codings[i] != nil:
		var fits bool
		if w.field, fits = w.codings[i].encodeNumber(w.field, v, field.Width); !fits {
			return fmt.Errorf("%s does not fit the picture %s", v, field.Picture)
		}
	case field.Type.IsNumber() && (kind == value.Decimal || kind == value.Double):
		w.field = field.appendNumber(w.field, v)
	default:
		text := v.String()
		if field.Type.Kind == value.String {
			text = truncateString(text, field.Type.Precision)
		}
		if quote := w.layout.Quote; quote != 0 && w.layout.FixedWidth == nil {
			w.field = utf8.AppendRune(append(utf8.AppendRune(w.field, quote), text...), quote)
		} else {
			w.field = append(w.field, text...)
		}
	}
	return nil
}

// appendField puts the text of a field on the line, in the file's code page.
func (w *Writer) appendField(i int, text []byte, kind value.Kind) error {
	if w.layout.FixedWidth != nil {
		return w.appendFixedWidthField(&w.layout.Fields[i], text, kind)
	}
	var err error
	if i > 0 {
		if w.line, err = w.appendEncoded(w.line, []byte(w.delimiter)); err != nil {
			return err
		}
	}
	w.line, err = w.appendEncoded(w.line, text)
	return err
}

func (w *Writer) appendFixedWidthField(field *Field, text []byte, kind value.Kind) error {
	if fixed := w.layout.FixedWidth; kind == value.Untyped {
		if text = append(text, fixed.NullCharacter...); fixed.RepeatNull {
			text = appendRepeated(text, fixed.NullCharacter, field.Width-1)
		}
	}
	encoded, err := w.appendEncoded(nil, text)
	if len(encoded) > field.Width && kind != value.String && kind != value.Untyped {
		return fmt.Errorf("%s does not fit in %d bytes", text, field.Width)
	}
	for err == nil && len(encoded) > field.Width {
		// No character takes more than UTFMax bytes, so at least this many must go.
		for range (len(encoded) - field.Width + utf8.UTFMax - 1) / utf8.UTFMax {
			_, size := utf8.DecodeLastRune(text)
			text = text[:len(text)-size]
		}
		encoded, err = w.appendEncoded(encoded[:0], text)
	}
	indent := 0
	if kind == value.Decimal || kind == value.Double {
		indent = field.Width - len(encoded)
	}
	w.copyAtOffset(field, encoded, indent)
	return err
}

func (w *Writer) copyAtOffset(field *Field, encoded []byte, indent int) {
	w.line = appendRepeated(w.line, w.space, field.Offset+field.Width-len(w.line))
	copy(w.line[field.Offset+indent:], encoded)
}

func (w *Writer) appendEncoded(dst, text []byte) ([]byte, error) {
	if !w.page.wide && !w.page.ebcdic && (w.page.isUTF8() || isASCII(text)) {
		return append(dst, text...), nil
	}
	copied := string(text)
	encoded, err := w.encoder.String(copied)
	if err != nil {
		return dst, fmt.Errorf("%q has a character that the code page %s lacks", truncateString(copied, maxQuotedLength), w.page.name)
	}
	return append(dst, encoded...), nil
}

func (w *Writer) endLine() error {
	w.line = append(w.line, w.end...)
	_, err := w.out.Write(w.line)
	return err
}

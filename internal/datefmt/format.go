// Package datefmt reads and writes dates in PowerCenter's format strings.
package datefmt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Field is the kind of a token.
type Field uint8

// The fields.
const (
	Separator Field = iota // one space or punctuation mark; parsing accepts any such character
	Literal                // text that stands for itself
	Year
	Year3
	Year2
	Year1
	YearRR
	Quarter
	Month
	MonthAbbr
	MonthName
	WeekOfYear
	WeekOfMonth
	Weekday
	WeekdayAbbr
	WeekdayName
	Day
	DayOfYear
	Julian
	Hour24
	Hour12
	Meridian
	Minute
	Second
	SecondOfDay
	Milli
	Micro
	Nano
)

// componentSet is a bit set of date components.
type componentSet uint8

const (
	yearPart componentSet = 1 << iota
	monthPart
	dayPart
	hourPart
	meridianPart
	minutePart
	secondPart
	fractionPart
	timeParts = hourPart | meridianPart | minutePart | secondPart | fractionPart
)

type fieldRule struct {
	symbols    []string
	width      int // characters at most
	low, high  int // of a number; high is 0 for anything else
	padded     bool
	names      []string
	components componentSet
	writeOnly  bool
}

var (
	monthNames   = strings.Fields("January February March April May June July August September October November December")
	weekdayNames = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
)

// The Julian day numbers of 0001-01-01 and 9999-12-31.
const (
	FirstJulian = 1721426
	LastJulian  = 5373484
)

var rules = [...]fieldRule{
	Year:        {symbols: []string{"YYYY"}, width: 4, low: 1, high: 9999, padded: true, components: yearPart},
	Year3:       {symbols: []string{"YYY"}, width: 3, high: 999, padded: true, components: yearPart},
	Year2:       {symbols: []string{"YY"}, width: 2, high: 99, padded: true, components: yearPart},
	Year1:       {symbols: []string{"Y"}, width: 1, high: 9, components: yearPart},
	YearRR:      {symbols: []string{"RR"}, width: 2, high: 99, padded: true, components: yearPart},
	Quarter:     {symbols: []string{"Q"}, width: 1, low: 1, high: 4, writeOnly: true},
	Month:       {symbols: []string{"MM"}, width: 2, low: 1, high: 12, components: monthPart},
	MonthAbbr:   {symbols: []string{"MON"}, width: 3, names: abbreviateNames(monthNames), components: monthPart},
	MonthName:   {symbols: []string{"MONTH"}, width: 9, names: monthNames, components: monthPart},
	WeekOfYear:  {symbols: []string{"WW"}, width: 2, low: 1, high: 53, writeOnly: true},
	WeekOfMonth: {symbols: []string{"W"}, width: 1, low: 1, high: 5, writeOnly: true},
	Weekday:     {symbols: []string{"D"}, width: 1, low: 1, high: 7, writeOnly: true},
	WeekdayAbbr: {symbols: []string{"DY"}, width: 3, names: abbreviateNames(weekdayNames)},
	WeekdayName: {symbols: []string{"DAY"}, width: 9, names: weekdayNames},
	Day:         {symbols: []string{"DD"}, width: 2, low: 1, high: 31, components: dayPart},
	DayOfYear:   {symbols: []string{"DDD"}, width: 3, low: 1, high: 366, components: monthPart | dayPart},
	Julian:      {symbols: []string{"J"}, width: 7, low: FirstJulian, high: LastJulian, padded: true, components: yearPart | monthPart | dayPart},
	Hour24:      {symbols: []string{"HH24"}, width: 2, high: 23, components: hourPart | meridianPart},
	Hour12:      {symbols: []string{"HH12", "HH"}, width: 2, low: 1, high: 12, components: hourPart},
	Meridian:    {symbols: []string{"AM", "PM", "A.M.", "P.M."}, width: 2, names: []string{"AM", "PM", "A.M.", "P.M."}, components: meridianPart},
	Minute:      {symbols: []string{"MI"}, width: 2, high: 59, components: minutePart},
	Second:      {symbols: []string{"SS"}, width: 2, high: 59, components: secondPart},
	SecondOfDay: {symbols: []string{"SSSSS"}, width: 5, high: 86399, components: timeParts &^ fractionPart},
	Milli:       {symbols: []string{"MS"}, width: 3, high: 999, components: fractionPart},
	Micro:       {symbols: []string{"US"}, width: 6, high: 999999, components: fractionPart},
	Nano:        {symbols: []string{"NS"}, width: 9, high: 999999999, components: fractionPart},
}

func abbreviateNames(names []string) []string {
	short := make([]string, len(names))
	for i, name := range names {
		short[i] = name[:3]
	}
	return short
}

// IsNumber reports whether the field is written in digits.
func (f Field) IsNumber() bool { return rules[f].high > 0 }

// IsFraction reports whether the field is the digits after a second's point.
func (f Field) IsFraction() bool { return rules[f].components == fractionPart }

// Symbol is the field's first spelling in a format. A Separator and a Literal have none.
func (f Field) Symbol() string { return rules[f].symbols[0] }

// Width is the most characters that the field is written in. A number is padded to it with zeros.
func (f Field) Width() int { return rules[f].width }

// Range bounds a number.
func (f Field) Range() (low, high int) { return rules[f].low, rules[f].high }

// Names lists, in order, the words that the field is read from. The caller must not change the slice.
func (f Field) Names() []string { return rules[f].names }

// Token is one item of a format.
type Token struct {
	Field Field
	Text  string // of a Separator or Literal; otherwise the field's spelling
	// Fixed is set if parsing requires exactly the field's Width in digits.
	Fixed bool
	// MayEnd is set if the input may end before this token.
	MayEnd bool
}

// Format is a compiled format string. It is immutable.
type Format struct {
	Source string
	Tokens []Token

	parseErr   error
	readsClock bool
}

// MaxLength is the longest format string, in bytes.
const MaxLength = 256

// Compile splits a format string, in any case, into tokens.
func Compile(format string) (*Format, error) {
	switch {
	case format == "":
		return nil, errors.New("the date format is empty")
	case len(format) > MaxLength:
		return nil, fmt.Errorf("the date format is longer than %d bytes", MaxLength)
	case !utf8.ValidString(format) || strings.ContainsRune(format, 0):
		return nil, fmt.Errorf("the date format %q is not text", format)
	}
	f := &Format{Source: format}
	for rest := format; rest != ""; {
		token, length, err := scanToken(rest)
		if err != nil {
			return nil, fmt.Errorf("date format %q: %w", format, err)
		}
		if token.Text != "" {
			f.Tokens = append(f.Tokens, token)
		}
		rest = rest[length:]
	}
	f.compileParser()
	return f, nil
}

func scanToken(rest string) (token Token, length int, err error) {
	for field, rule := range rules {
		for _, symbol := range rule.symbols {
			if len(symbol) > length && hasPrefixFold(rest, symbol) {
				token, length = Token{Field: Field(field), Text: symbol}, len(symbol)
			}
		}
	}
	switch first := rest[0]; {
	case length > 0:
		return token, length, nil
	case first == '"':
		text, _, closed := strings.Cut(rest[1:], `"`)
		if !closed {
			return token, 0, errors.New("a double quote is not closed")
		}
		return Token{Field: Literal, Text: text}, len(text) + 2, nil
	case isSeparator(first):
		return Token{Field: Separator, Text: rest[:1]}, 1, nil
	case isLetter(first):
		return token, 0, fmt.Errorf("no part of a date is written %q; put plain text in double quotes", rest)
	}
	_, length = utf8.DecodeRuneInString(rest)
	return Token{Field: Literal, Text: rest[:length]}, length, nil
}

// compileParser determines which numbers have a fixed width, and whether the format can be parsed at all.
func (f *Format) compileParser() {
	var seen componentSet
	for i := range f.Tokens {
		token := &f.Tokens[i]
		rule := &rules[token.Field]
		switch {
		case rule.writeOnly:
			f.parseErr = fmt.Errorf("date format %q: %s can be written but not read", f.Source, token.Text)
		case seen&rule.components != 0:
			f.parseErr = fmt.Errorf("date format %q: %s repeats what an earlier part says", f.Source, token.Text)
		case (token.Field == MonthName || token.Field == WeekdayName) && f.startsWithLetter(i+1):
			f.parseErr = fmt.Errorf("date format %q: %s can be read only if no letter follows it", f.Source, token.Text)
		}
		seen |= rule.components
		token.Fixed = token.Field.IsNumber() && (rule.padded || f.isAdjacentToDigits(i))
	}
	if seen == 0 && f.parseErr == nil {
		f.parseErr = fmt.Errorf("date format %q: it names no part of a date", f.Source)
	}
	if f.Has(Meridian) && !f.Has(Hour12) {
		f.parseErr = fmt.Errorf("date format %q: AM and PM can be read only with HH or HH12", f.Source)
	}
	f.readsClock = !f.Has(Year) && !f.Has(Julian)
}

func (f *Format) startsWithLetter(i int) bool {
	return i < len(f.Tokens) && !f.Tokens[i].Field.IsNumber() && isLetter(f.Tokens[i].Text[0])
}

// isAdjacentToDigits reports whether nothing but its width tells where a number starts or ends.
func (f *Format) isAdjacentToDigits(i int) bool {
	if i > 0 {
		if before := f.Tokens[i-1]; before.Field.IsNumber() || before.Field == Literal && isDigit(before.Text[len(before.Text)-1]) {
			return true
		}
	}
	if i+1 == len(f.Tokens) {
		return false
	}
	after := f.Tokens[i+1]
	return after.Field.IsNumber() || after.Field == Literal && isDigit(after.Text[0])
}

// WithOptionalTime returns the format as it is parsed when it is the session's default: the input may end after the date or after the
// seconds.
func (f *Format) WithOptionalTime() *Format {
	lenient := *f
	lenient.Tokens = slices.Clone(f.Tokens)
	tokens := lenient.Tokens
	for _, optional := range []componentSet{fractionPart, timeParts} {
		start := len(tokens)
		for start > 0 && rules[tokens[start-1].Field].components&^optional == 0 {
			start--
		}
		if start > 0 && slices.ContainsFunc(tokens[start:], func(t Token) bool { return rules[t.Field].components != 0 }) {
			tokens[start].MayEnd = true
		}
	}
	return &lenient
}

// Has reports whether the format holds the field.
func (f *Format) Has(field Field) bool {
	return slices.ContainsFunc(f.Tokens, func(t Token) bool { return t.Field == field })
}

// HasFullDate reports whether the format has a year, a month and a day.
func (f *Format) HasFullDate() bool {
	const dateParts = yearPart | monthPart | dayPart
	return f.collectComponents()&dateParts == dateParts
}

// HasTime reports whether the format has a part of the time of day.
func (f *Format) HasTime() bool { return f.collectComponents()&timeParts != 0 }

func (f *Format) collectComponents() (parts componentSet) {
	for _, token := range f.Tokens {
		parts |= rules[token.Field].components
	}
	return parts
}

// HasOnly reports whether the format holds nothing but these fields.
func (f *Format) HasOnly(fields ...Field) bool {
	return !slices.ContainsFunc(f.Tokens, func(t Token) bool { return !slices.Contains(fields, t.Field) })
}

// ValidateParsable returns an error if the format cannot be used with Parse.
func (f *Format) ValidateParsable() error { return f.parseErr }

// Width is the most characters that Append writes.
func (f *Format) Width() int {
	width := 0
	for _, token := range f.Tokens {
		if token.Field <= Literal {
			width += utf8.RuneCountInString(token.Text)
		}
		width += token.Field.Width()
	}
	return width
}

// FractionDigits is how many digits of a second's fraction Parse can give.
func (f *Format) FractionDigits() int {
	for _, token := range f.Tokens {
		if token.Field.IsFraction() {
			return min(token.Field.Width(), Micro.Width())
		}
	}
	return 0
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func isSeparator(c byte) bool { return c >= ' ' && c <= '~' && !isDigit(c) && !isLetter(c) }

// hasPrefixFold ignores the case of ASCII letters, and of no others.
func hasPrefixFold(text, word string) bool {
	if len(text) < len(word) {
		return false
	}
	for i := range len(word) {
		if text[i] != word[i] && (!isLetter(word[i]) || text[i] != word[i]^0x20) {
			return false
		}
	}
	return true
}

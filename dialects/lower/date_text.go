package lower

import (
	"slices"
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/datefmt"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

// DateFormat is the format of a call of TO_DATE, IS_DATE or TO_CHAR.
func (c *Call) DateFormat() *datefmt.Format {
	format, _ := fn.CompileDateFormat(c.Settings, c.Args[1].Value) // the type rule has accepted it
	return format
}

func lowerDateToChar(c *Call) sql.Expr {
	date, tokens := c.Args[0], c.DateFormat().Tokens
	var texts []sql.Expr
	dated := false
	for len(tokens) > 0 {
		text, consumed := sql.Text(tokens[0].Text), 1
		if field := tokens[0].Field; field > datefmt.Literal {
			dated = true
			if text, consumed = c.Dates.Write(date.SQL, tokens); consumed == 0 {
				text, consumed = c.formatLastDigits(c.computeDateField(date, field), field.Width()), 1
			}
		}
		texts, tokens = append(texts, text), tokens[consumed:]
	}
	if !dated {
		return sql.If(sql.IsNotNull(date.SQL), sql.Text(string(c.DateFormat().Append(nil, datefmt.First))), nil)
	}
	return c.Text.Join.Of(texts[0], texts[1:]...)
}

func (c *Call) formatLastDigits(n sql.Expr, digits int) sql.Expr {
	text := sql.CastTo(n, value.StringType(10))
	if digits > 1 {
		text = c.Text.Join.Of(sql.Text(strings.Repeat("0", digits-1)), text)
	}
	return sql.Call("RIGHT", text, sql.Int(int64(digits)))
}

// computeDateField computes a field that the engine's formats do not support.
func (c *Call) computeDateField(date Arg, field datefmt.Field) sql.Expr {
	part := func(unit datefmt.Unit) sql.Expr { return c.buildDatePart(date.SQL, unit) }
	inGroupsOf := func(n sql.Expr, size int64) sql.Expr {
		return c.Numbers.Quotient.Of(addConstant(n, size-1), sql.Int(size))
	}
	switch field {
	case datefmt.Quarter:
		return inGroupsOf(part(datefmt.Months), 3)
	case datefmt.WeekOfMonth:
		return inGroupsOf(part(datefmt.Days), 7)
	case datefmt.WeekOfYear:
		return inGroupsOf(c.computeDateField(date, datefmt.DayOfYear), 7)
	case datefmt.DayOfYear:
		return addConstant(c.Dates.Count(datefmt.Days, c.truncateDate(date, datefmt.Years), c.truncateDate(date, datefmt.Days)), 1)
	case datefmt.Weekday: // the first date is a Monday
		return addConstant(sql.OpModulo.Of(addConstant(c.countUnitsSinceFirst(date, datefmt.Days), 1), sql.Int(7)), 1)
	case datefmt.Julian:
		return addConstant(c.countUnitsSinceFirst(date, datefmt.Days), datefmt.FirstJulian)
	case datefmt.Milli:
		return part(datefmt.Millis)
	case datefmt.SecondOfDay:
		return sql.OpAdd.Of(sql.OpMultiply.Of(part(datefmt.Hours), sql.Int(3600)),
			sql.OpMultiply.Of(part(datefmt.Minutes), sql.Int(60)), part(datefmt.Seconds))
	}
	return part(datefmt.Years)
}

// FormatByPattern returns a Dates.Write for a function with a pattern argument. formatToken returns the pattern for token, or "" if it
// is unsupported; before is the preceding token, if any.
func FormatByPattern(write func(date sql.Expr, pattern string) sql.Expr, formatToken func(before, token datefmt.Token) string,
) func(sql.Expr, []datefmt.Token) (sql.Expr, int) {
	return func(date sql.Expr, tokens []datefmt.Token) (sql.Expr, int) {
		var pattern string
		var before datefmt.Token
		for i, token := range tokens {
			formatted := formatToken(before, token)
			if formatted == "" {
				return write(date, pattern), i
			}
			pattern, before = pattern+formatted, token
		}
		return write(date, pattern), len(tokens)
	}
}

// SplitDateString is a string split into date fields.
type SplitDateString struct {
	// IsValid is true if the string matches the format, its numbers are in range and its weekday names are valid.
	IsValid sql.Expr
	// Fields contains the substring of each field. An omitted field is NULL or empty.
	Fields map[datefmt.Field]sql.Expr
}

// BuildFieldRangeTest tests a field's number.
func BuildFieldRangeTest(n sql.Expr, field datefmt.Field) sql.Expr {
	low, high := field.Range()
	return &sql.Between{X: n, Low: sql.Int(int64(low)), High: sql.Int(int64(high))}
}

// IsDateName tests ASCII text, in a binary collation, against a field's names.
func IsDateName(substring sql.Expr, field datefmt.Field) sql.Expr {
	in := &sql.In{X: sql.Call("UPPER", substring)}
	for _, name := range field.Names() {
		in.List = append(in.List, sql.Text(strings.ToUpper(name)))
	}
	return in
}

// BuildIsDate is the portable form of IS_DATE.
func BuildIsDate(c *Call) sql.Expr {
	return propagateNull(&sql.BoolToInt{Predicate: sql.IsNotNull(c.Apply(fn.ToDate, c.Args...).SQL), NeverNull: true}, c.Args[0])
}

// BuildToDate is the portable form of TO_DATE.
func BuildToDate(c *Call) sql.Expr {
	format := c.DateFormat()
	text := c.Dates.Split(c.Args[0].SQL, format)
	one := sql.Int(1)
	r := dateParser{Call: c, year: c.buildCurrentYear(), month: one, day: one, clock: [3]sql.Expr{sql.Int(0), sql.Int(0), sql.Int(0)}}
	optional := false
	for _, token := range format.Tokens {
		if optional = optional || token.MayEnd; token.Field > datefmt.Literal {
			r.parseField(token.Field, text.Fields[token.Field], optional)
		}
	}
	if r.afternoon != nil {
		r.clock[0] = sql.OpAdd.Of(sql.OpModulo.Of(r.clock[0], sql.Int(12)), sql.If(r.afternoon, sql.Int(12), sql.Int(0)))
	}
	if r.month != one {
		r.day = guardDayRange(r.day, c.buildDaysInMonth(r.year, r.month))
	}
	if r.dayOfYear != nil {
		r.addOffset(datefmt.Days, addConstant(guardDayRange(r.dayOfYear, addConstant(c.buildDaysInMonth(r.year, sql.Int(2)), 337)), -1))
	}
	date := c.Dates.Make(slices.Concat([]sql.Expr{r.year, r.month, r.day}, r.clock[:])...)
	for _, step := range r.offsets {
		date = c.Dates.Add(date, step.unit, step.n)
	}
	return sql.If(text.IsValid, date, nil)
}

// ExpandYear returns the year that n, the number in a field of fewer than four year digits, denotes.
func (c *Call) ExpandYear(field datefmt.Field, n sql.Expr) sql.Expr {
	return c.expandYearFrom(c.buildCurrentYear(), field, n)
}

func (c *Call) expandYearFrom(current sql.Expr, field datefmt.Field, n sql.Expr) sql.Expr {
	if field == datefmt.YearRR {
		return sql.OpAdd.Of(addConstant(c.roundYearDown(addConstant(current, 50), 100), -50), sql.OpModulo.Of(addConstant(n, 50), sql.Int(100)))
	}
	_, high := field.Range()
	return sql.OpAdd.Of(c.roundYearDown(current, int64(high+1)), n)
}

func (c *Call) buildCurrentYear() sql.Expr {
	if c.Now.IsZero() {
		return c.Dates.Part(c.Dates.Clock, datefmt.Years)
	}
	return sql.Int(int64(c.Now.Year()))
}

// dateParser accumulates the date components parsed from the fields of a string.
type dateParser struct {
	*Call
	year, month, day     sql.Expr
	clock                [3]sql.Expr
	dayOfYear, afternoon sql.Expr
	offsets              []dateOffset
}

type dateOffset struct {
	unit datefmt.Unit
	n    sql.Expr
}

func (r *dateParser) addOffset(unit datefmt.Unit, n sql.Expr) {
	r.offsets = append(r.offsets, dateOffset{unit, n})
}

func (r *dateParser) parseField(field datefmt.Field, substring sql.Expr, optional bool) {
	if field.IsFraction() {
		substring = sql.Call("LEFT", r.Text.Join.Of(substring, sql.Text("00000")), sql.Int(6))
	}
	n := r.Dates.ReadDigits(substring)
	if optional {
		n = sql.Call("COALESCE", n, sql.Int(0))
	}
	n = sql.ShareAs(nameDateField(field), n)
	switch field {
	case datefmt.Year:
		r.year = n
	case datefmt.Year3, datefmt.Year2, datefmt.Year1, datefmt.YearRR:
		r.year = r.ExpandYear(field, n)
	case datefmt.Month:
		r.month = n
	case datefmt.MonthAbbr, datefmt.MonthName:
		number := &sql.Case{Operand: sql.Call("UPPER", substring)}
		for i, name := range field.Names() {
			number.Whens = append(number.Whens, sql.When{Cond: sql.Text(strings.ToUpper(name)), Then: sql.Int(int64(i + 1))})
		}
		r.month = sql.ShareAs("month", number)
	case datefmt.Day:
		r.day = n
	case datefmt.DayOfYear:
		r.dayOfYear = n
	case datefmt.Julian:
		r.year = sql.Int(1)
		r.addOffset(datefmt.Days, addConstant(n, -datefmt.FirstJulian))
	case datefmt.Hour24, datefmt.Hour12:
		r.clock[0] = n
	case datefmt.Meridian:
		r.afternoon = &sql.In{X: sql.Call("LEFT", substring, sql.Int(1)), List: []sql.Expr{sql.Text("P"), sql.Text("p")}}
	case datefmt.Minute:
		r.clock[1] = n
	case datefmt.Second:
		r.clock[2] = n
	case datefmt.SecondOfDay:
		r.addOffset(datefmt.Seconds, n)
	case datefmt.Milli, datefmt.Micro, datefmt.Nano:
		r.addOffset(datefmt.Micros, n)
	}
}

func (c *Call) roundYearDown(year sql.Expr, step int64) sql.Expr {
	if n, known := getIntLiteral(year); known {
		return sql.Int(n / step * step)
	}
	return sql.OpMultiply.Of(c.Numbers.Quotient.Of(year, sql.Int(step)), sql.Int(step))
}

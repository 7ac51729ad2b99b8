package lowertest_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"mapsql/internal/datefmt"
	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/testutil/enginetest"
	"mapsql/internal/testutil/lowertest"
	"mapsql/internal/value"
)

var (
	dateUnits    = strings.Fields("YYYY MM DD HH MI SS MS US NS")
	wholeSeconds = []string{
		"NULL", "0001-01-01", "0001-01-16 12:30:30", "0999-07-01 00:00:59", "1582-10-10", "1900-02-28 11:59:59", "1969-12-31 23:29:29",
		"2000-02-29 12:00:00", "2023-01-31 23:00:00", "2023-02-01", "2024-03-10 02:30:00", "9999-06-30", "9999-12-31 23:59:59",
	}
	coarseDates = lowertest.NewColumn("d", value.Type{Kind: value.DateTime}, wholeSeconds...)
	fineDates   = lowertest.NewColumn("d", value.DateTimeType, append([]string{
		"0001-01-01 00:00:00.000001", "1969-12-31 23:59:59.9995", "1960-05-15 01:02:03.499499", "2024-12-31 13:04:05.5", "9999-12-31 23:59:59.999999",
	}, wholeSeconds...)...)
)

func TestDatePartsAgreeWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	for _, d := range []lowertest.Column{coarseDates, fineDates} {
		pairs := lowertest.CrossJoin(d, renameColumn("e", d))
		for _, unit := range dateUnits {
			for _, call := range []string{"TRUNC(d, '%s')", "ROUND(d, '%s')", "GET_DATE_PART(d, '%s')", "SYSTIMESTAMP('%s')"} {
				h.CheckWithLiterals(t, fmt.Sprintf(call, unit), d)
			}
		}
		for _, unit := range dateUnits { // in a loop of their own, so that the pairs are loaded once
			h.CheckWithLiterals(t, "DATE_DIFF(d, e, '"+unit+"')", pairs...)
		}
		for _, text := range []string{"LAST_DAY(d)", "ROUND(d)", "DATE_COMPARE(d, e)", "DATE_DIFF(d, NULL, 'MM')", "LAST_DAY(NULL)", "TO_CHAR(d)"} {
			h.CheckWithLiterals(t, text, pairs...)
		}
		for digits := range int64(8) {
			call, err := scalar.NewCall(h.Settings, fn.TruncateFraction, &scalar.Column{T: d.Type}, scalar.Int(digits))
			if err != nil {
				t.Fatal(err)
			}
			h.Compare(t, fmt.Sprint("cut to ", digits), call, d)
		}
	}
}

var dateAmounts = []lowertest.Column{
	lowertest.NewColumn("n", value.SmallIntType, "NULL", "0", "1", "-1", "2", "12", "29", "31", "60", "9998", "-32768"),
	lowertest.NewColumn("n", value.IntegerType, "999", "119987", "-3652058", "87649415", "999999999", "2147483647", "-2147483648"),
	lowertest.NewColumn("n", value.BigIntType, "5", "-1001", "5258964959", "-315537897599", "315537897599999", "-315537897599999999",
		"9223372036854775807", "-9223372036854775808"),
	lowertest.NewColumn("n", value.DecimalType(5, 2), "NULL", "0.49", "0.50", "-2.50", "12.49", "23.50"),
	lowertest.NewColumn("n", value.DecimalType(30, 0), "3", "100000000000000000000000000000"),
	lowertest.NewColumn("n", value.DoubleType, "NULL", "2.5", "-0.5", "1.4999999999999998", "1e10", "1e300"),
}

func TestDateArithmeticAgreesWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	for i, unit := range dateUnits {
		for _, name := range []string{"ADD_TO_DATE", "SET_DATE_PART"} {
			// Each unit meets half the kinds of amount.
			for kind := i % 2; kind < len(dateAmounts); kind += 2 {
				h.CheckWithLiterals(t, name+"(d, '"+unit+"', n)", lowertest.CrossJoin(fineDates, dateAmounts[kind])...)
			}
			for j, n := range []scalar.Expr{
				scalar.Int(0), scalar.Int(-1), scalar.Int(30), scalar.Int(1e11), scalar.Null(value.Type{}), scalar.Literal(value.Scaled(15, 1)),
			} {
				call, err := scalar.NewCall(h.Settings, fn.FindByName(name)[0], &scalar.Column{T: fineDates.Type}, scalar.Text(unit), n)
				if err != nil {
					t.Fatal(err)
				}
				if lowertest.IsSampled(i, j) {
					h.Compare(t, fmt.Sprint(name, " ", unit, " ", n), call, fineDates)
				}
			}
		}
	}
}

func TestMakeDateTimeAgreesWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	days := lowertest.CrossJoin(lowertest.NewColumn("y", value.IntegerType, "NULL", "0", "1", "1900", "2000", "9999", "10000"),
		lowertest.NewColumn("m", value.SmallIntType, "0", "2", "4", "12", "13"), lowertest.NewColumn("d", value.BigIntType, "0", "1", "29", "31", "32"))
	for _, parts := range []string{"y, m, d", "y, 2, 29, m, d, 59, 999999999", "2023, 13, d", "2023, 2, 30, m", "y, m, 1, 24", "y, NULL, d"} {
		h.Check(t, "MAKE_DATE_TIME("+parts+")", days...)
	}
	for _, n := range dateAmounts {
		h.CheckWithLiterals(t, "MAKE_DATE_TIME(2000, 1, 1, n, n, n, n)", n)
	}
}

func TestDateFormattingAgreesWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	tokens := append(strings.Fields(`YYYY YYY YY Y RR Q MM MON MONTH WW W D DY DAY DD DDD J HH24 HH AM p.m. MI SS SSSSS MS US NS
		"" "" "TH" "%d\" - / , % \ _ 0 é`), " ")
	formats := []string{strings.Join(tokens, " "), "Y,YYY", `D""D""AM`, `SS""SS`, `"only"`, `""`, "RRYY", `MM""MON`}
	random := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		format := ""
		for range 1 + random.IntN(8) {
			format += tokens[random.IntN(len(tokens))]
		}
		formats = append(formats, format)
	}
	for _, format := range formats {
		if _, err := datefmt.Compile(format); err == nil {
			h.CheckWithLiterals(t, "TO_CHAR(d, '"+format+"')", fineDates)
		}
	}
}

// generateParseFormat picks at most one token of each kind.
func generateParseFormat(random *rand.Rand, kinds []string) string {
	separators := []string{"", "", "-", "/", " ", ":", ".", ", ", "_", `\`, " -", `"T"`, "0", "年"}
	for {
		format := ""
		for _, kind := range random.Perm(len(kinds)) {
			if tokens := strings.Fields(kinds[kind]); random.IntN(4) > 0 {
				format += separators[random.IntN(len(separators)-3*min(1, random.IntN(8)))] + tokens[random.IntN(len(tokens))]
			}
		}
		if compiled, err := datefmt.Compile(format); err == nil && compiled.ValidateParsable() == nil {
			return format
		}
	}
}

// generateDateStrings writes dates in a format, and damages some.
func generateDateStrings(random *rand.Rand, source string) lowertest.Column {
	format, _ := datefmt.Compile(source)
	texts := lowertest.NewColumn("s", value.AnyString, "NULL", "")
	add := func(text string) { texts.Values = append(texts.Values, value.Text(text)) }
	strays := []rune("00011223344669 -+/.:_aT\n\t٣ſ")
	for _, date := range fineDates.Values {
		if date.IsNull() {
			continue
		}
		text := string(format.Append(nil, date.Time()))
		add(text)
		add(strings.ToLower(strings.NewReplacer("PM", "P.M.", "/0", "-", "-0", " ", ":0", ":").Replace(text)))
		for _, change := range [][2]string{{"28", "29"}, {"29", "30"}, {"30", "31"}, {"23", "24"}, {"59", "60"}, {"01", "00"}, {"365", "366"}, {"2000", "2100"}} {
			if changed := strings.Replace(text, change[0], change[1], 1); changed != text {
				add(changed)
			}
		}
		for range 6 {
			chars, stray := []rune(text), string(strays[random.IntN(len(strays))])
			at := random.IntN(len(chars))
			before, after := string(chars[:at]), string(chars[at+1:])
			add([]string{before + stray + after, before + stray + after, before + after, before, text + stray, before + stray + string(chars[at:])}[random.IntN(6)])
		}
	}
	return texts
}

func TestDateParsingAgreesWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	random := rand.New(rand.NewPCG(5, 6))
	formats := []string{
		"YYYY-MM-DD", "YYYYMMDD", "MM/DD/YYYY", "DD.MM.YYYY", "DDMMYYYY", "YYYYMM", "MM/DD/RR", "YYMMDD", "DD-MON-YYYY", "DDMONYYYY", "YYYY-MM-DD HH24:MI:SS",
		"YYYYMMDDHH24MISS", "MM/DD/YYYY HH24:MI:SS", h.Settings.DateFormat, "MON DD YYYY HH12:MI:SSAM", "YYYY DDD", "J", "J SSSSS.NS", "HH24:MI", "MM-DD",
		`YYYY"$\d"MM"$"`, "MSYYYYMMDD", "MI YYYY-MM-DD HH24", "YYYY-MM-DD MI", "DD-MON-RR HH:MI:SS.NS AM", "YYYY-MM-DD HH24", "YYYY",
	}
	for range 4 {
		formats = append(formats,
			generateParseFormat(random, []string{"YYYY", "MM MON", "DD", "HH24 HH", "MI", "SS", "MS US"}),
			generateParseFormat(random, []string{"YYYY YYY YY Y RR", "MM MON MONTH", "DD DDD", "DY DAY", "HH24 HH", "AM", "MI", "SS", "MS US NS"}))
	}
	for i, format := range formats {
		session := *h
		if i%3 == 0 {
			session.Settings.DateFormat = format
		}
		texts := generateDateStrings(random, format)
		session.CheckWithLiterals(t, "TO_DATE(s, '"+format+"')", texts)
		if lowertest.IsSampled(i, 0) {
			session.CheckWithLiterals(t, "IS_DATE(s, '"+format+"')", texts)
		}
	}
	var separated []string
	for char := ' '; char <= '~'; char++ {
		separated = append(separated, fmt.Sprintf("2020%c1%[1]c02%[1]c%[1]c3", char))
	}
	h.CheckWithLiterals(t, "TO_DATE(s, 'YYYY-MM-DD, HH24')", lowertest.NewColumn("s", value.AnyString, separated...))
	h.Check(t, "TO_DATE(s)", lowertest.NewColumn("s", value.AnyString, "1/2/2003", "01/02/2003 4:05:06", "01/02/2003 04:05", "01-02-2003 04:05:06.5"))
	for _, text := range []string{"'2023-02-30'", "'abcd-ef-gh'", "'2024-02-29'", "NULL"} {
		h.CheckWithLiterals(t, "TO_DATE("+text+", 'YYYY-MM-DD')")
		h.CheckWithLiterals(t, "TO_DATE("+text+", 'YYYY-MM-DD HH AM')")
	}
}

func TestEveryDayOfTheMonthAgreesWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	texts := lowertest.Column{Name: "s", Type: value.AnyString}
	add := func(day, month, year int) {
		texts.Values = append(texts.Values, value.Text(fmt.Sprintf("%d/%d/%04d", day, month, year)))
	}
	for i := range 100 {
		add(29, 2, 1900+i)
		add(29, 2, 100*i)
		add(28+i%5, i/5, 2023)
	}
	h.CheckWithLiterals(t, "TO_DATE(s, 'DD/MM/YYYY')", texts)
	for _, year := range []int{1998, 2049, 2050, 2100} {
		h.Now = time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		for _, token := range []string{"RR", "YY"} {
			h.CheckWithLiterals(t, "TO_DATE(s, 'MM/DD/"+token+"')", lowertest.NewColumn("s", value.AnyString, "02/29/00", "1/1/49", "1/1/50", "1/1/99"))
		}
	}
}

// Engines keep older calendars, and take small years for short ones.
func TestDatesOfEveryCenturyAgreeWithEngines(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	d := lowertest.NewColumn("d", value.DateTimeType, "0004-02-29", "0069-12-31", "0070-01-01", "0099-12-31", "0100-02-28", "0100-03-01", "0200-03-01", "1500-02-28")
	for year := 1; year < 9900; year += 100 {
		d.Values = append(d.Values, value.Time(time.Date(year+random.IntN(99), 1, 1+random.IntN(365), 0, 0, random.IntN(86400), 1000*random.IntN(1e6), time.UTC)))
	}
	e := renameColumn("e", d)
	e.Values = slices.Concat(d.Values[1:], d.Values[:1])
	h := newStrictHarness(t)
	for _, text := range []string{
		"TO_CHAR(d, 'YYYY YY MON DD DDD DY D WW J')", "LAST_DAY(d)", "TRUNC(d, 'MM')", "ROUND(d, 'YYYY')", "ADD_TO_DATE(d, 'DD', 1)", "ADD_TO_DATE(d, 'MM', -11)",
		"DATE_DIFF(d, e, 'MM')", "DATE_DIFF(d, e, 'DD')", "SET_DATE_PART(d, 'DD', 29)", "TO_DATE(TO_CHAR(d))", "TO_DATE(TO_CHAR(d, 'J'), 'J')",
		"TO_DATE(TO_CHAR(d, 'YYYYMMDD'), 'YYYYMMDD')", "TO_DATE(TO_CHAR(d, 'DD MONTH YYYY'), 'DD MONTH YYYY')",
	} {
		h.CheckWithLiterals(t, text, d, e)
	}
}

func TestDatesReadTheEnginesClockAndNoOtherSetting(t *testing.T) {
	otherSettings := map[string]string{
		"duckdb":    "SET TimeZone = 'America/New_York'",
		"postgres":  "SET TimeZone = 'America/New_York'; SET DateStyle = 'German, DMY'",
		"sqlserver": "SET DATEFIRST 3",
		"mysql":     "SET time_zone = '-05:00', default_week_format = 3",
		"spark":     "SET TIME ZONE 'America/New_York'",
	}
	enginetest.RunOnAllEngines(t, func(t *testing.T, e enginetest.Engine) {
		db, err := enginetest.Open(t, e).Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		if _, err := db.ExecContext(t.Context(), otherSettings[e.Name]); err != nil {
			t.Fatal(err)
		}
		for _, predicate := range []string{
			"TO_CHAR(TO_DATE('03/10/2024 02:30:00'), 'D Dy HH24:MI') = '1 Sun 02:30'",
			"DATE_DIFF(TRUNC(TO_DATE('03/10/2024 02:30:00'), 'HH'), TO_DATE('03/10/2024'), 'MI') = 120",
			"TO_CHAR(ADD_TO_DATE(TO_DATE('03/10/2024'), 'HH', 24), 'DD HH24') = '11 00'",
			"TRUNC(SYSTIMESTAMP(), 'YY') = TO_DATE(TO_CHAR(SYSTIMESTAMP(), 'YY'), 'YY')",
			"TRUNC(SYSTIMESTAMP(), 'YY') = TO_DATE(TO_CHAR(SYSTIMESTAMP(), 'RR'), 'RR')",
			"TO_CHAR(SYSTIMESTAMP(), 'YYYY') > '2020'",
		} {
			var actual int
			condition, _ := lowerToSQL(t, e.Name, predicate)
			if err := db.QueryRowContext(t.Context(), "SELECT CASE WHEN "+condition+" THEN 1 ELSE 0 END").Scan(&actual); err != nil || actual != 1 {
				t.Errorf("%s: got %d, %v", predicate, actual, err)
			}
		}
	})
}

func TestSimpleDateCallsLowerToSimpleSQL(t *testing.T) {
	for _, test := range [][3]string{
		{"postgres", "TO_CHAR(d, 'YYYY-MM')", "TO_CHAR(d, 'YYYY-MM')"},
		{"duckdb", "TO_CHAR(d, 'YYYY-MM')", "STRFTIME(d, '%Y-%m')"},
		{"sqlserver", "TO_CHAR(d, 'YYYY-MM')", "CONVERT(nvarchar(7), d, 121)"},
		{"sqlserver", "TO_CHAR(d, 'DD-MON-RR')", "FORMAT(d, N'dd-MMM-yy', N'en-US')"},
		{"postgres", "ADD_TO_DATE(d, 'MM', 2)", "CASE WHEN d >= TIMESTAMP '9999-11-01 00:00:00' THEN NULL ELSE d + INTERVAL '2 month' END"},
		{"mysql", "TO_CHAR(d, 'YYYY-MM')", "DATE_FORMAT(d, '%Y-%m')"},
		{"spark", "TO_CHAR(d, 'DD-MON-RR')", "DATE_FORMAT(CAST(d AS DATE), 'dd-MMM-yy')"},
		{"duckdb", "TRUNC(d, 'SS')", "d"},
		{"sqlserver", "TO_DATE(s, 'YYYYMMDD')", "CASE WHEN TRANSLATE(TRANSLATE(s COLLATE Latin1_General_100_BIN2, N' ', N'/') " +
			"COLLATE Latin1_General_100_BIN2, N'012345678', N'999999999') " +
			"IN (N'99999999') THEN TRY_CONVERT(datetime2(6), TRANSLATE(s COLLATE Latin1_General_100_BIN2, N' ', N'/'), 112) END"},
	} {
		if actual, _ := lowerToSQL(t, test[0], test[1], coarseDates, lowertest.NewColumn("s", value.AnyString)); actual != test[2] {
			t.Errorf("%s on %s:\n got %s\nwant %s", test[1], test[0], actual, test[2])
		}
	}
}

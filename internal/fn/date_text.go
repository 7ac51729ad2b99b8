package fn

import (
	"sync"

	"mapsql/internal/datefmt"
	"mapsql/internal/value"
)

var (
	dateParam       = Param{Name: "date", Accepts: Date}
	dateTextParam   = Param{Name: "text", Accepts: Text}
	dateFormatParam = Param{
		Name: "format", Accepts: Text, Optional: true, Constant: true,
		Default: func(s Settings) value.Value { return value.Text(s.DateFormat) },
	}
)

// The conversions between dates and text.
var (
	ToDate = defineFunction(Function{
		Name: "TO_DATE", SlowOnText: true, Params: []Param{dateTextParam, dateFormatParam},
		Assumptions: parseDateRules,
		Type: func(callSite CallSite) (value.Type, error) {
			format, err := compileParseFormat(callSite)
			if err != nil {
				return value.Type{}, err
			}
			return newDateType(format.FractionDigits()), nil
		},
		Failure: newFixedFailureRule(invalidDate), Validator: IsDate,
		Eval: parseDate,
	})
	IsDate = defineFunction(Function{
		Name: "IS_DATE", SlowOnText: true, Params: []Param{dateTextParam, dateFormatParam},
		Assumptions: parseDateRules,
		Type: func(callSite CallSite) (value.Type, error) {
			_, err := compileParseFormat(callSite)
			return value.BooleanType, err
		},
		Eval: func(env Env, args []value.Value) (value.Value, error) {
			_, err := parseDate(env, args)
			return value.Bool(err == nil), nil
		},
	})
	DateToChar = defineFunction(Function{
		Name: "TO_CHAR", Variant: "date", Params: []Param{dateParam, dateFormatParam}, Facts: deriveDateTextFacts,
		Type: func(callSite CallSite) (value.Type, error) {
			format, err := CompileDateFormat(callSite.Settings, callSite.Args[1].Value)
			if err != nil {
				return value.Type{}, newArgError(1, "%v", err)
			}
			return value.StringType(max(1, format.Width())), nil
		},
		Eval: func(env Env, args []value.Value) (value.Value, error) {
			format, err := CompileDateFormat(env.Settings, args[1])
			if err != nil {
				return value.Null, err
			}
			var buffer [40]byte
			return value.Text(string(format.Append(buffer[:0], args[0].Time()))), nil
		},
	})
)

// dateFormats contains a *compiledFormat for each format string. They are constants, so there are few.
var dateFormats sync.Map

type compiledFormat struct{ strict, ofSession *datefmt.Format }

// CompileDateFormat compiles a format argument. In the session's own format a string may leave out the time.
func CompileDateFormat(settings Settings, format value.Value) (*datefmt.Format, error) {
	cached, ok := dateFormats.Load(format.Text())
	if !ok {
		strict, err := datefmt.Compile(format.Text())
		if err != nil {
			return nil, err
		}
		cached, _ = dateFormats.LoadOrStore(format.Text(), &compiledFormat{strict, strict.WithOptionalTime()})
	}
	if format.Text() == settings.DateFormat {
		return cached.(*compiledFormat).ofSession, nil
	}
	return cached.(*compiledFormat).strict, nil
}

func compileParseFormat(callSite CallSite) (*datefmt.Format, error) {
	format, err := CompileDateFormat(callSite.Settings, callSite.Args[1].Value)
	if err == nil {
		err = format.ValidateParsable()
	}
	if err != nil {
		return nil, newArgError(1, "%v", err)
	}
	return format, nil
}

func parseDate(env Env, args []value.Value) (value.Value, error) {
	format, err := CompileDateFormat(env.Settings, args[1])
	if err != nil {
		return value.Null, err
	}
	t, err := format.Parse(args[0].Text(), env.Now)
	if err != nil {
		return value.Null, err
	}
	return value.Time(t), nil
}

package syntax

import (
	"regexp"
	"slices"
	"strings"

	"mapsql/internal/diag"
	"mapsql/internal/lazyregexp"
	"mapsql/internal/model"
)

// ParameterResolver returns the value of a parameter, whose name includes its dollar signs, or reports that it is known only at run
// time. It returns an error if name is not a parameter. SubstituteParameters reports that error only if name cannot be ordinary SQL.
type ParameterResolver func(name string) (value string, isRuntime bool, err error)

// SubstitutedValue is the range of SQL that the value of a parameter fills, including the quotes if it has them to itself.
type SubstitutedValue struct {
	Name string
	Span diag.Span
}

// RestoreParameterNames returns the SQL with each string or number that a parameter fills replaced by the parameter's name.
func (t Text) RestoreParameterNames() string {
	restored := t.SQL
	for _, v := range slices.Backward(t.SubstitutedValues) {
		if v.Span.End <= len(t.SQL) && literalPattern.MatchString(t.SQL[v.Span.Start:v.Span.End]) {
			restored = restored[:v.Span.Start] + v.Name + restored[v.Span.End:]
		}
	}
	return restored
}

var literalPattern = regexp.MustCompile(`(?s)^(N?'.*'|-?[0-9.]+)$`)

// moveValues returns those of values that are within the range from start to end, after that range has moved to newStart.
func moveValues(values []SubstitutedValue, start, end, newStart int) (moved []SubstitutedValue) {
	for _, v := range values {
		if start <= v.Span.Start && v.Span.End <= end {
			moved = append(moved, SubstitutedValue{v.Name, diag.Span{Start: v.Span.Start - start + newStart, End: v.Span.End - start + newStart}})
		}
	}
	return moved
}

// maxSubstitutionDepth limits the nesting of parameters in parameter values, and maxSubstitutions the parameters in one text.
const (
	maxSubstitutionDepth = 20
	maxSubstitutions     = 100_000
)

var (
	referencePattern = lazyregexp.New(`^(?i:\$\$\$SessStartTime|\$\$?[\pL_][\pL\pN_]*(?:@TableName)?)`)
	parameterPrefix  = lazyregexp.New(`(?i)^\$(\$|PM|Param)`)
)

// SubstituteParameters replaces the parameters in text by their values, except in comments. A value inside quotes is escaped.
func SubstituteParameters(text string, database model.Database, resolve ParameterResolver) (Text, error) {
	p := &substituter{dialect: dialect{database.Traits()}, resolve: resolve}
	if err := checkLength(len(text)); err != nil {
		return Text{}, err
	}
	if err := p.substituteInCode(text, 0); err != nil {
		return Text{}, err
	}
	return Text{
		SQL: p.out.String(), Database: database, RuntimeParameters: p.runtimeParameters, EscapedParameters: p.escaped,
		SubstitutedValues: p.values, quotedValues: p.quotedValues,
	}, nil
}

type substituter struct {
	dialect
	resolve                         ParameterResolver
	out                             strings.Builder
	runtimeParameters, quotedValues []diag.Span
	values                          []SubstitutedValue
	escaped                         []string
	substitutionCount               int
}

// substituteInCode substitutes in text, which starts outside all quotes.
func (p *substituter) substituteInCode(text string, depth int) error {
	start := 0
	for at := 0; at < len(text); {
		found := p.findRegion(text, at)
		if found.kind == noRegion {
			at++
			continue
		}
		if err := p.substituteInRange(text, start, at, region{}, depth); err != nil {
			return err
		}
		if found.kind == lineComment || found.kind == blockComment {
			p.out.WriteString(text[at:found.end])
		} else if err := p.substituteInQuotes(text, at, found, depth); err != nil {
			return err
		}
		at, start = found.end, found.end
	}
	return p.substituteInRange(text, start, len(text), region{}, depth)
}

func (p *substituter) substituteInQuotes(text string, at int, quotes region, depth int) error {
	p.out.WriteString(text[at:quotes.bodyStart])
	written := p.out.Len() - (quotes.bodyStart - at)
	if err := p.substituteInRange(text, quotes.bodyStart, quotes.bodyEnd, quotes, depth); err != nil {
		return err
	}
	body := diag.Span{Start: written + quotes.bodyStart - at, End: p.out.Len()}
	p.out.WriteString(text[quotes.bodyEnd:quotes.end])
	if last := len(p.values) - 1; last >= 0 && p.values[last].Span == body {
		p.values[last].Span = diag.Span{Start: written, End: p.out.Len()}
	}
	// q'[..]' has no escapes, and a backslash before a parameter would undo one.
	if substituted := p.out.String()[written:]; !quotes.unclosed {
		if again := p.findRegion(substituted, 0); again.unclosed || again.end != len(substituted) {
			return diag.New(diag.Invalid, "parameter-quote", diag.Location{}, "the value of a parameter would end the quotes around it").
				WithSpan(text, diag.Span{Start: at, End: quotes.end}).WithHint("write the string between ordinary single quotes")
		}
	}
	return nil
}

// substituteInRange substitutes in text[start:end], which is entirely inside or entirely outside quotes.
func (p *substituter) substituteInRange(text string, start, end int, quotes region, depth int) error {
	for {
		prefixLength := strings.IndexByte(text[start:end], '$')
		if prefixLength < 0 {
			p.out.WriteString(text[start:end])
			return checkLength(p.out.Len())
		}
		p.out.WriteString(text[start : start+prefixLength])
		length, err := p.substituteReference(text, start+prefixLength, end, quotes, depth)
		if err != nil {
			return err
		}
		start += prefixLength + length
	}
}

// substituteReference writes the expansion of the dollar sign at text[at], and returns the number of bytes consumed.
func (p *substituter) substituteReference(text string, at, end int, quotes region, depth int) (int, error) {
	word := referencePattern().FindString(text[at:min(end, at+maxParameterName)])
	inName := isAfterWord(text, at) && text[at-1] != '$' && !strings.HasPrefix(word, "$$")
	if word == "" || inName && text[at-1] != '_' { // V$PARAMETER, unlike STAGE_$ParamRegion
		p.out.WriteByte('$')
		return 1, nil
	}
	name, value, isRuntime, err := p.resolveLongestPrefix(word)
	p.substitutionCount++
	switch {
	case err != nil && !inName && parameterPrefix().MatchString(word):
		return 0, err
	case depth >= maxSubstitutionDepth || p.substitutionCount > maxSubstitutions:
		return 0, diag.New(diag.Invalid, "parameter-cycle", diag.Location{},
			"%s is among parameters that refer to themselves, or that are more than %d", name, maxSubstitutions).
			WithSpan(text, diag.Span{Start: at, End: at + len(name)})
	case err != nil:
		p.out.WriteString(word)
	case isRuntime:
		p.runtimeParameters = append(p.runtimeParameters, diag.Span{Start: p.out.Len(), End: p.out.Len() + len(name)})
		p.out.WriteString(name)
	default:
		if quotes.escapeString(value) != value {
			p.escaped = append(p.escaped, name)
		}
		start, outer := p.out.Len(), len(p.values)
		err := p.writeValue(value, quotes, depth+1)
		p.values = append(p.values[:outer], SubstitutedValue{name, diag.Span{Start: start, End: p.out.Len()}})
		return len(name), err
	}
	return len(name), nil
}

// maxParameterName is well above the 80 characters that PowerCenter allows.
const maxParameterName = 256

// resolveLongestPrefix resolves $$STAGE in $$STAGE_ORDERS if the entire word is not a parameter.
func (p *substituter) resolveLongestPrefix(word string) (name, value string, isRuntime bool, err error) {
	value, isRuntime, err = p.resolve(word)
	if err == nil {
		return word, value, isRuntime, nil
	}
	for end := strings.LastIndexByte(word, '_'); end > len("$$"); end = strings.LastIndexByte(word[:end], '_') {
		if value, isRuntime, err := p.resolve(word[:end]); err == nil {
			return word[:end], value, isRuntime, nil
		}
	}
	return word, "", false, err
}

func (p *substituter) writeValue(value string, quotes region, depth int) error {
	if quotes.kind == noRegion {
		return p.substituteInCode(value, depth)
	}
	start, outer := p.out.Len(), len(p.quotedValues)
	value = quotes.escapeString(value)
	err := p.substituteInRange(value, 0, len(value), quotes, depth)
	p.quotedValues = append(p.quotedValues[:outer], diag.Span{Start: start, End: p.out.Len()})
	return err
}

// SplitStatements splits pre- or post-SQL as PowerCenter does: at each semicolon that is neither in /* */ nor written \;. Quotes do not
// protect a semicolon, except in a substituted value. Statements without a token are dropped.
func SplitStatements(text Text) []Text {
	if len(text.SQL) > MaxLength {
		return []Text{text} // ParseStatement reports the length
	}
	var (
		fragments              []Text
		fragment               strings.Builder
		statementParameters    []diag.Span
		statementValues        []SubstitutedValue
		substituted            = text.SubstitutedValues
		commentEnd             int
		sql                    = text.SQL + ";"
		lastCloser             = strings.LastIndex(sql, "*/")
		parameterSpans, values = text.RuntimeParameters, text.quotedValues
	)
	for at := 0; at < len(sql); at++ {
		if len(parameterSpans) > 0 && parameterSpans[0].Start == at {
			statementParameters = append(statementParameters, diag.Span{Start: fragment.Len(), End: fragment.Len() + parameterSpans[0].End - at})
			parameterSpans = parameterSpans[1:]
		}
		for ; len(substituted) > 0 && substituted[0].Span.Start <= at; substituted = substituted[1:] {
			if span := substituted[0].Span; !strings.Contains(sql[span.Start:span.End], `\;`) {
				statementValues = append(statementValues, moveValues(substituted[:1], at, span.End, fragment.Len())...)
			}
		}
		for len(values) > 0 && values[0].End <= at {
			values = values[1:]
		}
		switch rest := sql[at:]; {
		case at < commentEnd, len(values) > 0 && values[0].Start <= at:
		case strings.HasPrefix(rest, "/*") && at+2 <= lastCloser:
			commentEnd = at + 2 + strings.Index(rest[2:], "*/") + 2
		case strings.HasPrefix(rest, `\;`) && at+1 < len(text.SQL):
			at++
		case rest[0] == ';':
			fragments = append(fragments, expandBlock(Text{
				SQL: strings.TrimRight(fragment.String(), whitespace), Database: text.Database,
				RuntimeParameters: statementParameters, SubstitutedValues: statementValues,
			})...)
			fragment, statementParameters, statementValues = strings.Builder{}, nil, nil
			continue
		case fragment.Len() == 0 && strings.IndexByte(whitespace, rest[0]) >= 0:
			continue
		}
		fragment.WriteByte(sql[at])
	}
	return slices.DeleteFunc(fragments, func(fragment Text) bool {
		tokens, _ := scanTokens(fragment)
		return len(tokens) == 1
	})
}

const whitespace = " \t\r\n"

package syntax

import (
	"slices"
	"strings"

	"mapsql/internal/diag"
	"mapsql/internal/lazyregexp"
)

// Token is a token of SQL that need not parse. Comments produce no token.
type Token struct {
	diag.Span
	Key  string // an unquoted word in upper case, or a symbol; empty for any other token
	Name string // the text of a word or of a quoted name
	body string // of a dollar-quoted string
}

// Tokens is the lexical view by which pass-through SQL is classified.
type Tokens []Token

var dollarQuote = lazyregexp.New(`^\$(?:[\pL_][\pL\pN_]*)?\$`)

// Tokenize returns the tokens of text, whose parameters are all substituted.
func Tokenize(text Text) (tokens Tokens) {
	l := &lexer{dialect: dialect{text.Database.Traits()}, sql: text.SQL}
	for l.offset < len(l.sql) {
		if rest := l.sql[l.offset:]; rest[0] == '$' && l.traits.DollarQuotedStrings {
			quote := dollarQuote().FindString(rest)
			if body, _, isClosed := strings.Cut(rest[len(quote):], quote); quote != "" && isClosed {
				end := l.offset + len(body) + 2*len(quote)
				tokens, l.offset = append(tokens, Token{Span: diag.Span{Start: l.offset, End: end}, body: body}), end
				continue
			}
		}
		l.tokens = l.tokens[max(0, len(l.tokens)-1):] // the lexer looks one token back
		count := len(l.tokens)
		if l.scanToken(); len(l.tokens) > count {
			t := l.tokens[count]
			if t.kind != wordToken && t.kind != quotedToken {
				t.text = ""
			}
			tokens = append(tokens, Token{Span: diag.Span(t.At), Key: t.key, Name: t.text})
		}
	}
	return tokens
}

// TokenizeWithBodies is like Tokenize, but also returns the tokens inside each dollar-quoted string, which may be a block of code.
func TokenizeWithBodies(text Text) (tokens Tokens) {
	for _, t := range Tokenize(text) {
		if tokens = append(tokens, t); t.body != "" {
			tokens = append(tokens, Tokenize(Text{SQL: t.body, Database: text.Database})...)
		}
	}
	return tokens
}

// TrimTerminators removes the semicolons around text and the comments at its end. It also removes the first word, if
// that is one of leadingWords.
func TrimTerminators(text Text, leadingWords ...string) Text {
	tokens, start, end := Tokenize(text), 0, 0
	for len(tokens) > 0 && tokens[0].Key == ";" {
		start, tokens = tokens[0].End, tokens[1:]
	}
	if len(tokens) > 0 && slices.Contains(leadingWords, tokens[0].Key) {
		start, tokens = tokens[0].End, tokens[1:]
	}
	for _, t := range tokens {
		if t.Key != ";" {
			end = t.End
		}
	}
	return Text{SQL: strings.TrimLeft(text.SQL[start:max(start, end)], whitespace), Database: text.Database}
}

// TopLevel returns the tokens outside all parentheses, and the outermost parentheses themselves.
func (tokens Tokens) TopLevel() (outer Tokens) {
	depth := 0
	for _, t := range tokens {
		if t.Key == ")" {
			depth--
		}
		if depth <= 0 {
			outer = append(outer, t)
		}
		if t.Key == "(" {
			depth++
		}
	}
	return outer
}

// HasPrefix reports whether the tokens start with one of phrases, each of which is keys separated by spaces.
func (tokens Tokens) HasPrefix(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		keys := strings.Fields(phrase)
		return slices.EqualFunc(tokens[:min(len(keys), len(tokens))], keys, func(t Token, key string) bool { return t.Key == key })
	})
}

// Index returns the index of the first token that starts one of phrases, or -1.
func (tokens Tokens) Index(phrases ...string) int {
	for i := range tokens {
		if tokens[i:].HasPrefix(phrases...) {
			return i
		}
	}
	return -1
}

// Contains reports whether one of phrases occurs.
func (tokens Tokens) Contains(phrases ...string) bool { return tokens.Index(phrases...) >= 0 }

package fn

import (
	"slices"
	"strings"
	"unicode"

	"mapsql/internal/lazyregexp"
)

// MultiCharUpperPattern is a regular expression for the letters, such as ß, whose upper case is several letters. UPPER leaves them
// unchanged, so that it never changes a string's length.
const MultiCharUpperPattern = "[ßŉǰΐΰևẖ-ẚὐὒὔὖᾀ-ᾯᾲ-ᾷᾼῂ-ῇῌῒ-ῗῢ-ῤῦῧῲ-ῷῼﬀ-ﬗ]"

var multiCharUpper = lazyregexp.New(MultiCharUpperPattern)

// The functions of case map one character to one, in no particular language.
var (
	Upper   = defineCaseMapping("UPPER", func(s string) string { return strings.Map(toUpperRune, s) })
	Lower   = defineCaseMapping("LOWER", strings.ToLower)
	InitCap = defineCaseMapping("INITCAP", capitalizeWords)
)

func defineCaseMapping(name string, mapCase func(string) string) *Function {
	return defineFunction(Function{
		Name: name, SlowOnText: true, Params: []Param{textParam}, Type: inferSameLengthType, Eval: newStringEvaluator(mapCase),
		Assumptions: []AssumptionRule{letterCaseRule}, Facts: deriveSameLengthFacts,
	})
}

func toUpperRune(r rune) rune {
	upper := unicode.ToUpper(r)
	if upper != r && r > unicode.MaxLatin1 && multiCharUpper().MatchString(string(r)) {
		return r
	}
	return upper
}

func capitalizeWords(s string) string {
	chars, inWord := []rune(s), false
	for i, r := range chars {
		if chars[i] = toUpperRune(r); inWord {
			chars[i] = unicode.ToLower(r)
		}
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	return string(chars)
}

// ListCaseVariants returns the characters that r matches case-insensitively: itself, its upper case and its lower case.
func ListCaseVariants(r rune) []rune {
	forms := []rune{r, toUpperRune(r), unicode.ToLower(r)}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// BuildCharSet returns the distinct characters of set and, with anyCase, their case variants.
func BuildCharSet(set string, anyCase bool) string {
	var members []rune
	for _, r := range set {
		for _, form := range ListCaseVariants(r) {
			if (anyCase || form == r) && !slices.Contains(members, form) {
				members = append(members, form)
			}
		}
	}
	return string(members)
}

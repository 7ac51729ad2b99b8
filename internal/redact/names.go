package redact

import (
	"regexp"
	"slices"
	"strings"

	"mapsql/internal/lazyregexp"
)

var (
	camelCaseBoundary = regexp.MustCompile(`([a-z])([A-Z])`)
	nonLetters        = regexp.MustCompile(`[^a-z]+`)

	// These match a name in lower case, with one space around each word.
	secretWord = regexp.MustCompile(`(?:pass ?words?|passwd|passphrase|pwd|pswd|secret|token|credentials?|` +
		`(?:api|access|private|secret|encrypt|encryption|hmac|signing|auth) ?key|(?: |db|ftp|ssh)pass| pw) `)
	// metadataWord marks a name that describes a secret, or that uses the word in another sense.
	metadataWord = regexp.MustCompile(`^ (?:is|has|use|no|min|max|num) | (?:first|second|last|single|multi) pass | (?:file|filename|dir|directory|path|` +
		`table|column|col|schema|name|length|len|count|date|days|type|flag|url|id|expiry|policy|delimiter|separator|mark|rate|score|through|thru|stdin|` +
		`no|num|number|status) $`)

	oracleLogin = regexp.MustCompile(`^[A-Za-z][\w$#]*/([^\s/]+)@[\w/(]\S*$`)
	pathName    = lazyregexp.New(`(?i)file|dir|path`)
)

// IsSecretName reports whether a parameter, variable or option is named like a password, a token or a key.
func IsSecretName(name string) bool {
	lowerName := strings.ToLower(name)
	if !slices.ContainsFunc(strings.Fields(nameKeywords), func(keyword string) bool { return strings.Contains(lowerName, keyword) }) {
		return false
	}
	words := nonLetters.ReplaceAllString(" "+strings.ToLower(camelCaseBoundary.ReplaceAllString(name, "$1 $2"))+" ", " ")
	return secretWord.MatchString(words) && !metadataWord.MatchString(words)
}

// booleanValues are the values of a switch such as $$RESET_PASSWORD.
var booleanValues = []string{"y", "n", "yes", "no", "true", "false"}

// FindSecret returns the secret in the value of a parameter: the entire value if the name is a secret's, the password
// of an Oracle-style login, or else "".
func FindSecret(name, value string) string {
	if IsSecretName(name) && !slices.Contains(booleanValues, strings.ToLower(value)) {
		return value
	}
	if strings.Contains(value, "@") && !pathName().MatchString(name) {
		if login := oracleLogin.FindStringSubmatch(value); login != nil {
			return login[1]
		}
	}
	return ""
}

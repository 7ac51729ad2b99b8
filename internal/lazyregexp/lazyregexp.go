// Package lazyregexp defers the compilation of a package-level regular expression to its first use. One with Unicode classes or case
// folding takes up to a millisecond to compile, which every command would pay at startup.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New returns a function that compiles expression once, and panics if it is invalid.
func New(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

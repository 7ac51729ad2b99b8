package golden

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"mapsql/internal/lazyregexp"
)

const (
	suffix         = ".sql"
	fallbackSuffix = ".fallback" + suffix
)

// maxStem leaves room for a hash and the suffix within the 255 bytes that file systems allow.
const maxStem = 200

var (
	unsafeRun = regexp.MustCompile(`[^A-Za-z0-9_/-]+`)
	// reservedPrefix matches names that are hidden files, parse as a flag, or are devices on Windows.
	reservedPrefix = lazyregexp.New(`(?i)^([.-]|$|(con|prn|aux|nul|com\d|lpt\d)(\.|$))`)
)

// BuildFileNames returns a file name for each job path. The names are unique case-insensitively. A name depends on the other paths only
// if one of them differs from its path only in case. No name is a result of BuildFallbackName.
func BuildFileNames(paths []string) []string {
	pathCounts := map[string]int{}
	for _, path := range paths {
		pathCounts[strings.ToLower(path)]++
	}
	names, seen := make([]string, len(paths)), map[string]int{}
	for i, path := range paths {
		stem := strings.ReplaceAll(unsafeRun.ReplaceAllString(path, "_"), "/", ".")
		if reservedPrefix().MatchString(stem) {
			stem = "_" + stem
		}
		stem = stem[:min(len(stem), maxStem)]
		if strings.ReplaceAll(stem, ".", "/") != path || pathCounts[strings.ToLower(path)] > 1 || isFallbackName(stem+suffix) {
			hash := sha256.Sum256([]byte(path))
			stem = fmt.Sprintf("%s+%x", stem, hash[:4])
		}
		if seen[strings.ToLower(stem)]++; seen[strings.ToLower(stem)] > 1 {
			stem = fmt.Sprintf("%s+%d", stem, seen[strings.ToLower(stem)])
		}
		names[i] = stem + suffix
	}
	return names
}

// BuildFallbackName returns the name of the file for the fallback script of the job whose file is name.
func BuildFallbackName(name string) string { return strings.TrimSuffix(name, suffix) + fallbackSuffix }

func isFallbackName(name string) bool {
	return strings.HasSuffix(strings.ToLower(name), fallbackSuffix)
}

package golden

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mapsql/internal/lazyregexp"
	"mapsql/internal/provenance"
)

// AbbreviateList formats the first maxCount names on one line, followed by the number of the rest.
func AbbreviateList(names []string, maxCount int) string {
	list := strings.Join(names, ", ")
	if len(names) > maxCount+1 {
		list = fmt.Sprintf("%s and %d more", strings.Join(names[:maxCount], ", "), len(names)-maxCount)
	}
	return strings.Join(strings.Fields(list), " ")
}

// wordCounts maps each word to its count in the new text minus its count in the old.
type wordCounts map[string]int

var wordPattern = lazyregexp.New(`'[^'\n]*'|\d[\d.]*|[\pL\d_]+|[<>=!|]+|[^\s(),;.]`)

func countWords(lines []diffLine) wordCounts {
	counts, step := wordCounts{}, map[byte]int{'+': 1, '-': -1}
	for _, l := range lines {
		if l.sign == ' ' {
			continue
		}
		for _, found := range wordPattern().FindAllString(l.text, -1) {
			counts[found] += step[l.sign]
		}
	}
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	return counts
}

// maxSummaryWords is the number of removed words, and of added words, in the summary of an edit.
const maxSummaryWords = 5

// Summarize describes an edit by its removed and added words. Edits with equal keys belong to one group.
func (e Edit) Summarize() (key, text string) {
	var removed, added []string
	for _, found := range slices.Sorted(maps.Keys(e.words)) {
		if e.words[found] < 0 {
			removed = append(removed, found)
		} else {
			added = append(added, found)
		}
	}
	key = fmt.Sprintf("%q %q", removed, added)
	switch {
	case removed == nil && added == nil:
		return key, "the same words in another arrangement"
	case removed == nil:
		return key, "adds " + AbbreviateList(added, maxSummaryWords)
	case added == nil:
		return key, "drops " + AbbreviateList(removed, maxSummaryWords)
	}
	return key, AbbreviateList(removed, maxSummaryWords) + " -> " + AbbreviateList(added, maxSummaryWords)
}

// Group is the jobs, workflows or files that have the same change.
type Group struct {
	Status          Status   `json:"status"`
	Of              string   `json:"of"` // job, workflow or file
	Change          string   `json:"change,omitempty"`
	Transformations []string `json:"transformations,omitempty"`
	Names           []string `json:"names"`

	Key string `json:"-"` // distinguishes changes whose abbreviations in Change are equal
}

// MergeGroups merges the groups with the same change, and sorts them by descending size.
func MergeGroups(singles []Group) []Group {
	groups, indexes := []Group{}, map[[4]string]int{}
	for _, single := range singles {
		key := [4]string{string(single.Status), single.Of, single.Change, single.Key}
		i, known := indexes[key]
		if !known {
			single.Names = slices.Clip(single.Names)
			indexes[key], groups = len(groups), append(groups, single)
			continue
		}
		groups[i].Names = append(groups[i].Names, single.Names...)
		groups[i].Transformations = provenance.Origin(groups[i].Transformations).With(single.Transformations...)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(len(b.Names), len(a.Names)) })
	return groups
}

// ListGroups returns a group of one for each result of Compare. A job whose two files have changed is counted once, by its primary
// script.
func ListGroups(differences []Difference) (groups []Group) {
	changedJobs := map[string]bool{}
	for _, d := range differences {
		if d.Status != Changed {
			groups = append(groups, Group{Status: d.Status, Of: "file", Names: []string{d.Path}})
		} else if !changedJobs[d.Job] {
			changedJobs[d.Job] = true
			key, text := d.Summarize()
			if isFallbackName(d.Path) {
				text += " (only in the fallback script)"
			}
			groups = append(groups, Group{Status: d.Status, Of: "job", Change: text, Key: key, Transformations: d.Transformations, Names: []string{d.Job}})
		}
	}
	return groups
}

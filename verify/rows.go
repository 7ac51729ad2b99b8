package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"mapsql/internal/value"
)

// rowComparer compares rows that have the same columns.
type rowComparer struct {
	columns []string
	// isInexact reports whether a column's values derive from a double. It is called only for values that differ.
	isInexact func(column int) bool
}

// isEqual compares two values of a column.
func (s rowComparer) isEqual(column int, a, b value.Value) bool {
	return formatCanonicalKey(a) == formatCanonicalKey(b) || isWithinTolerance(a, b) && (isDouble(a) || isDouble(b) || s.isInexact(column))
}

// alignWithinTolerance returns actual with the values of expected where they are equal within the tolerance.
func (s rowComparer) alignWithinTolerance(expected, actual []value.Value) []value.Value {
	actual = slices.Clone(actual)
	for i := range actual {
		if s.isEqual(i, expected[i], actual[i]) {
			actual[i] = expected[i]
		}
	}
	return actual
}

func (s rowComparer) findDifferingColumns(expected, actual []value.Value) []int {
	var columns []int
	for i := range s.columns {
		if !s.isEqual(i, expected[i], actual[i]) {
			columns = append(columns, i)
		}
	}
	return columns
}

// compareUnordered compares two multisets, and is nil if they are the same.
func (s rowComparer) compareUnordered(expected, actual [][]value.Value) *Difference {
	return s.findDifference(s.matchRows(expected, actual))
}

func (s rowComparer) matchRows(expected, actual [][]value.Value) *rowMatcher {
	m := newRowMatcher(expected, len(s.columns))
	for _, row := range actual {
		m.addActualRow(row)
	}
	return m
}

// findDifference returns nil if all rows of m have a partner.
func (s rowComparer) findDifference(m *rowMatcher) *Difference {
	missing, extra := s.findUnmatched(m)
	if len(missing)+len(extra) == 0 {
		return nil
	}
	summary := fmt.Sprintf("the SQL lacks %d of the reference's %d rows, and has %d others", len(missing), len(m.expected), len(extra))
	return s.newDifference(summary, missing, extra)
}

// compareOrdered compares two sequences, of which sameAt compares the rows at one position.
func (s rowComparer) compareOrdered(expected, actual [][]value.Value, sameAt func(i int) bool) *Difference {
	first := 0
	for first < min(len(expected), len(actual)) && sameAt(first) {
		first++
	}
	if first == len(expected) && first == len(actual) {
		return nil
	}
	summary := fmt.Sprintf("the files differ from row %d; the reference has %d rows, the SQL %d", first+1, len(expected), len(actual))
	if missing, extra := s.findUnmatched(s.matchRows(expected, actual)); len(missing)+len(extra) == 0 {
		summary += ", with the same values in another order or format"
	}
	return s.newDifference(summary, expected[first:min(first+1, len(expected))], actual[first:min(first+1, len(actual))])
}

// maxCandidates bounds the rows among which one row looks for its partner.
const maxCandidates = 500

// findUnmatched pairs the remaining rows of m that are equal within the tolerance, and returns the rest.
func (s rowComparer) findUnmatched(m *rowMatcher) (missing, extra [][]value.Value) {
	missing, extra = m.listMissingRows(), m.extra
	if len(missing) == 0 || len(extra) == 0 {
		return missing, extra
	}
	var exact, inexact []int
	for i := range s.columns {
		holdsDouble := func(row []value.Value) bool { return isDouble(row[i]) }
		if s.isInexact(i) || slices.ContainsFunc(missing, holdsDouble) || slices.ContainsFunc(extra, holdsDouble) {
			inexact = append(inexact, i)
		} else {
			exact = append(exact, i)
		}
	}
	byNoisy := func(a, b []value.Value) int { return compareByColumns(inexact, a, b) }
	groups := map[string][][]value.Value{}
	for _, row := range slices.SortedStableFunc(slices.Values(extra), byNoisy) {
		key := encodeKey(row, exact)
		groups[key] = append(groups[key], row)
	}
	slices.SortStableFunc(missing, byNoisy)
	missing = slices.DeleteFunc(missing, func(row []value.Value) bool {
		key := encodeKey(row, exact)
		group := groups[key]
		i := slices.IndexFunc(group[:min(len(group), maxCandidates)], func(other []value.Value) bool {
			return !slices.ContainsFunc(inexact, func(column int) bool { return !s.isEqual(column, row[column], other[column]) })
		})
		if i >= 0 {
			copy(group[1:], group[:i])
			groups[key] = group[1:]
		}
		return i >= 0
	})
	extra = nil
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		extra = append(extra, groups[key]...)
	}
	return missing, extra
}

func encodeKey(row []value.Value, columns []int) string {
	var key []byte
	for _, i := range columns {
		text := formatCanonicalKey(row[i])
		key = append(append(strconv.AppendInt(key, int64(len(text)), 10), ':'), text...)
	}
	return string(key)
}

// formatCanonicalKey returns a string that is identical exactly for equal values. A double is rounded to 15 digits.
func formatCanonicalKey(v value.Value) string {
	switch {
	case !isNumber(v):
		return v.Kind().String() + " " + v.String()
	case v.Sign() == 0:
		return "0"
	}
	d := v.Decimal()
	d.Reduce(d)
	return d.Text('e')
}

func isDouble(v value.Value) bool { return v.Kind() == value.Double }

func isNumber(v value.Value) bool { return v.Kind() == value.Decimal || isDouble(v) }

// compareByColumns orders rows by some columns, with NULL last.
func compareByColumns(columns []int, a, b []value.Value) int {
	for _, i := range columns {
		order := cmp.Compare(b[i].Kind(), a[i].Kind())
		if isNumber(a[i]) && isNumber(b[i]) || order == 0 && !a[i].IsNull() {
			order = value.Compare(a[i], b[i])
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

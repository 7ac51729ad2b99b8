package verify

import (
	"crypto/sha256"
	"slices"

	"mapsql/internal/value"
)

// rowMatcher pairs a stream of actual rows with equal expected rows. It counts hashes, and retains only the actual rows without a
// partner.
type rowMatcher struct {
	expected, extra [][]value.Value
	columnIndexes   []int
	unpairedCounts  map[rowHash]int // of the expected rows; no count is 0
}

type rowHash [16]byte

// newRowMatcher compares the first columnCount columns.
func newRowMatcher(expected [][]value.Value, columnCount int) *rowMatcher {
	m := &rowMatcher{expected: expected, unpairedCounts: map[rowHash]int{}}
	for i := range columnCount {
		m.columnIndexes = append(m.columnIndexes, i)
	}
	for _, row := range expected {
		m.unpairedCounts[m.hashRow(row)]++
	}
	return m
}

func (m *rowMatcher) hashRow(row []value.Value) rowHash {
	sum := sha256.Sum256([]byte(encodeKey(row, m.columnIndexes)))
	return rowHash(sum[:])
}

// removeUnpaired decrements the count of the expected rows that equal row, and reports whether there was one.
func (m *rowMatcher) removeUnpaired(row []value.Value) bool {
	hash := m.hashRow(row)
	count := m.unpairedCounts[hash]
	if count > 1 {
		m.unpairedCounts[hash]--
	} else {
		delete(m.unpairedCounts, hash)
	}
	return count > 0
}

// addActualRow does not retain the slice row.
func (m *rowMatcher) addActualRow(row []value.Value) {
	if !m.removeUnpaired(row) {
		m.extra = append(m.extra, slices.Clone(row))
	}
}

// listMissingRows returns the expected rows without a partner, in order. It can be called only once.
func (m *rowMatcher) listMissingRows() (missing [][]value.Value) {
	for _, row := range slices.Backward(m.expected) {
		if len(m.unpairedCounts) > 0 && m.removeUnpaired(row) {
			missing = append(missing, row)
		}
	}
	slices.Reverse(missing)
	return missing
}

package mysql

import (
	"database/sql"
	"testing"
)

func TestEstimateDistinct(t *testing.T) {
	const tableRows, sampleRows = 500_000, 10_000
	for _, c := range []struct {
		name      string
		getValue  func(row int64) int64 // a negative value is NULL
		low, high float64
	}{
		{"few values", func(row int64) int64 { return row % 50 }, 50, 50},
		{"five consecutive rows for each value", func(row int64) int64 { return row / 5 }, 99_000, 101_000},
		{"a key is not confirmed", func(row int64) int64 { return row }, 0, 0},
		{"one NULL shows no duplicates", func(row int64) int64 { return row - 1 }, 0, 0},
		{"only NULLs", func(int64) int64 { return -1 }, 0, 0},
	} {
		var sample columnSample
		for row := range int64(sampleRows) {
			sample.addValue(sql.NullInt64{Int64: c.getValue(row), Valid: c.getValue(row) >= 0})
		}
		if actual := sample.estimateDistinct(tableRows); actual < c.low || actual > c.high {
			t.Errorf("%s: estimated %g distinct values, expected %g to %g", c.name, actual, c.low, c.high)
		}
	}
}

package engine

import (
	"fmt"
	"slices"
	"testing"

	"mapsql/internal/value"
)

func TestDuckDBDecodesResultTypes(t *testing.T) {
	conn, err := Open(t.Context(), Memory)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, test := range []struct{ literal, sqlType, expected string }{
		{"true", "BOOLEAN", "1"},
		{"-7", "TINYINT", "-7"},
		{"-9.9", "DECIMAL(4,1)", "-9.9"},
		{"-1.5", "DECIMAL(9,2)", "-1.50"},
		{"1234567890123.5", "DECIMAL(18,1)", "1234567890123.5"},
		{"-2", "DECIMAL(38,2)", "-2.00"},
		{"-123456789012345678901234567890.12", "DECIMAL(38,2)", "-123456789012345678901234567890.12"},
		{"18446744073709551615", "HUGEINT", "18446744073709551615"},
		{"0.25", "DOUBLE", "0.25"},
		{"", "VARCHAR", ""},
		{"longer than an inlined string", "VARCHAR", "longer than an inlined string"},
		{"1969-12-31", "DATE", "1969-12-31 00:00:00"},
		{"1969-12-31 23:59:59.999999", "TIMESTAMP", "1969-12-31 23:59:59.999999"},
		{"4000000000", "UINTEGER", "4000000000"}, // only database/sql decodes this type
	} {
		const rowCount = 2100 // more than one chunk
		query := fmt.Sprintf("SELECT CASE WHEN i %% 3 > 0 THEN CAST('%s' AS %s) END FROM range(%d) t(i) ORDER BY i", test.literal, test.sqlType, rowCount)
		var actual []string
		err := conn.Query(t.Context(), query, []value.Type{{}}, func(row []value.Value) error {
			actual = append(actual, row[0].String())
			return nil
		})
		if err != nil || !slices.Equal(actual, slices.Repeat([]string{"NULL", test.expected, test.expected}, rowCount/3)) {
			t.Errorf("%s: got %d rows, starting with %q, and error %v; expected %q", test.sqlType, len(actual), actual[:min(3, len(actual))], err, test.expected)
		}
	}
}

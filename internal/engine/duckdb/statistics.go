package duckdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mapsql/internal/catalog"
	"mapsql/internal/engine/dbms"
	"mapsql/internal/lists"
	"mapsql/internal/value"
)

// minRowsPerValue is the ratio of rows to estimated distinct values from which the estimate is reported. It comes from a small sketch
// of a sample, so a lower ratio does not distinguish a key from a column with duplicates.
const minRowsPerValue = 4

// minEstimatedRows is the row count from which NULLs and distinct values are reported. An assertion on a smaller table costs almost
// nothing and, unlike the statistics, ignores deleted rows.
const minEstimatedRows = 1000

// storedStatistics is the result of DuckDB's function stats.
type storedStatistics struct {
	Distinct  float64 `json:"approx_unique"`
	HasNull   bool    `json:"has_null"`
	MaxLength int     `json:"max_string_length"` // in bytes
}

// ReadStatistics returns what the storage records for each column. It reads one row, and includes the values of deleted rows.
func (Driver) ReadStatistics(ctx context.Context, conn *sql.Conn, table *catalog.Table) (found dbms.TableSample, err error) {
	isEstimated := table.Rows >= minEstimatedRows
	columns := lists.Filter(table.Columns, func(c catalog.Column) bool {
		return c.Storage != catalog.Other && (isEstimated || c.Type == value.AnyString)
	})
	if len(columns) == 0 || table.View { // a view would be run
		return found, nil
	}
	calls := lists.Map(columns, func(c catalog.Column) string { return "stats(" + quoteIdentifier(c.Name) + ")" })
	from := formatName(&dbms.Relation{Schema: table.ResolvedSchema, Name: table.Name.Table})
	var stored []storedStatistics
	query := fmt.Sprintf("SELECT CAST(to_json([%s]) AS VARCHAR) AS statistics FROM %s LIMIT 1", strings.Join(calls, ", "), from)
	err = forEachRecord(ctx, conn, query, func(row dbms.Record) error { return json.Unmarshal([]byte(row["statistics"]), &stored) })
	found.Columns = slices.Grow(found.Columns, len(stored))[:len(stored)]
	for i, statistics := range stored {
		column := &found.Columns[i]
		column.Name, column.HasNull = columns[i].Name, isEstimated && statistics.HasNull
		if columns[i].Type == value.AnyString {
			column.Longest = statistics.MaxLength
		}
		if isEstimated && minRowsPerValue*statistics.Distinct <= float64(table.Rows) {
			column.Distinct = statistics.Distinct
		}
	}
	return found, err
}

// Package testcatalog provides a catalog with statistics for tests that need no database.
package testcatalog

import (
	"slices"
	"strings"

	"mapsql/internal/catalog"
	"mapsql/internal/value"
)

// Catalog has every table. ORDERS has a key and many rows, STORES a key and few rows, and any other table no key. The user owns
// FACTS, which has a primary key, a plain index and a foreign key. CODES has many rows, and an index on a case-insensitive NOTE.
type Catalog struct{}

// Table implements catalog.Catalog.
func (Catalog) Table(name catalog.Name) (*catalog.Table, error) {
	table := &catalog.Table{Name: catalog.Name{Table: strings.ToLower(name.Table)}, Rows: 10}
	for _, column := range []string{"id", "store", "a", "b", "n", "k"} {
		table.Columns = append(table.Columns, catalog.Column{Name: column, Type: value.AnyDecimal})
	}
	table.Columns = append(table.Columns, catalog.Column{Name: "note", Type: value.StringType(9)}, catalog.Column{Name: "memo", Type: value.AnyString})
	if name.Table == "ORDERS" || name.Table == "LINES" || name.Table == "STORES" {
		for i := range 4 {
			table.Columns[i].Type = value.IntegerType
		}
	}
	if name.Table == "ORDERS" || name.Table == "STORES" {
		table.Columns[0].NotNull, table.PrimaryKey, table.UniqueKeys = true, []string{"id"}, [][]string{{"id"}}
	}
	if name.Table == "ORDERS" {
		table.Rows, table.Lockable = 1e6, true
	}
	if name.Table == "FACTS" {
		table.PrimaryKey, table.UniqueKeys = []string{"id"}, [][]string{{"id"}}
		table.Constraints = catalog.Constraints{IsOwned: true, HasPlainIndex: true, ForeignKeys: []catalog.ForeignKey{
			{Name: "facts_store", Columns: []string{"store"}, Other: catalog.Name{Table: "STORES"}, OtherColumns: []string{"id"}},
		}}
	}
	if name.Table == "CODES" {
		note := table.Column("note")
		table.Rows, note.Indexed, note.Collation = 1e6, true, "utf8mb4_0900_ai_ci"
	}
	return table, nil
}

// Statistics has many values of ID, A and K, and few of any other column. Only B is ever NULL, and no MEMO is longer than 20.
// Only A is scattered.
func (Catalog) Statistics(table *catalog.Table) catalog.Statistics {
	all := catalog.Statistics{Workers: 2, StagingBytes: 1 << 27, Columns: map[string]catalog.ColumnStatistics{}}
	for _, column := range table.Columns {
		found := catalog.ColumnStatistics{Distinct: 5, HasNull: column.Name == "b", MaxLength: 20}
		if slices.Contains([]string{"id", "a", "k"}, column.Name) {
			found.Distinct, found.Bounds = float64(table.Rows)/10, []value.Value{value.Int(1), value.Int(500), value.Int(999)}
		}
		found.IsScattered = column.Name == "a"
		all.Columns[column.Name] = found
	}
	return all
}

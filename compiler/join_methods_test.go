package compiler_test

import (
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/dialects"
	"mapsql/internal/catalog"
	"mapsql/internal/testutil/testcatalog"
)

// sizedCatalog has the row count of each table.
type sizedCatalog map[string]int64

func (c sizedCatalog) Table(name catalog.Name) (*catalog.Table, error) {
	table, err := testcatalog.Catalog{}.Table(name)
	table.Rows = c[name.Table]
	return table, err
}

func TestNestedLoopsAreAvoidedUnlessAnIndexMayPay(t *testing.T) {
	t.Parallel()
	const lookup = `
steps:
  - {filter: FIL, from: ORDERS, condition: "MOD(STORE, 2) = 0"}
  - {lookup: LKP, table: STORES, inputs: {LINE_ID: ID}, columns: {ID: integer, A: integer}, condition: ID = STORE}
`
	const insert, update = "targets: {T: {columns: [A]}}", "settings: {treat_rows_as: update}\ntargets: {T: {columns: [ID, A], key: ID}}"
	postgres, _ := dialects.Lookup("postgres")
	for name, c := range map[string]struct {
		tables   catalog.Catalog
		target   string
		expected bool
	}{
		"medium tables":      {sizedCatalog{"ORDERS": 100_000, "STORES": 50_000}, insert, true},
		"large source":       {sizedCatalog{"ORDERS": 5_000_000, "STORES": 50_000}, insert, true},
		"small source":       {sizedCatalog{"ORDERS": 10, "STORES": 50_000}, insert, false},
		"large lookup table": {sizedCatalog{"ORDERS": 100_000, "STORES": 5_000_000}, insert, false},
		"large update":       {sizedCatalog{"ORDERS": 100_000, "STORES": 50_000, "FACTS": 5_000_000}, strings.Replace(update, "{T:", "{FACTS:", 1), false},
		"unindexed update":   {sizedCatalog{"ORDERS": 100_000, "STORES": 50_000, "T": 5_000_000}, update, true},
		"no catalog":         {nil, insert, false},
	} {
		text := compileJob(t, lookup+c.target, compiler.Options{Dialect: postgres, Catalog: c.tables, Primary: true}).String()
		if actual := strings.Contains(text, "SET LOCAL enable_nestloop = off"); actual != c.expected {
			t.Errorf("%s: nested loops are disabled: %t, expected %t\n%s", name, actual, c.expected, text)
		}
	}
}

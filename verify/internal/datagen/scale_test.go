package datagen

import (
	"testing"

	"mapsql/internal/catalog"
	"mapsql/internal/value"
)

func TestRepeatedRowsKeepKeysUniqueAndJoinsMatching(t *testing.T) {
	t.Parallel()
	newRelation := func(length int) *relation {
		r := newTableRelation(&catalog.Table{Columns: []catalog.Column{{Name: "ID", Type: value.IntegerType}, {Name: "CODE", Type: value.StringType(length)}}})
		r.rows = [][]value.Value{{value.Int(7), value.Text("Ab-01")}, {value.Int(8), value.Text("Zz-99")}}
		r.repeatRows([]int{0, 1}, [][]int{{0}, {1}}, 500)
		return r
	}
	master, detail := newRelation(5), newRelation(20)
	identifiers := map[value.Value]value.Value{}
	for _, row := range master.rows {
		identifiers[row[1]] = row[0]
	}
	if len(identifiers) != 500 || len(detail.rows) != 500 {
		t.Fatalf("%d distinct codes and %d detail rows, expected 500 of each", len(identifiers), len(detail.rows))
	}
	for _, row := range detail.rows {
		if identifiers[row[1]] != row[0] {
			t.Fatalf("the detail row %v matches no master row", row)
		}
	}
}

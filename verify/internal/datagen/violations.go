package datagen

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/lists"
	"mapsql/internal/value"
)

// maxVariedColumns bounds the rows that addViolations adds to a wide relation.
const maxVariedColumns = 6

// addViolations adds rows that contradict what is nearly always true of real data. Each is a copy of a row with one column changed, so it
// repeats a key, overlaps a range, or varies a column within its group. In the tables of unenforced, the copies also violate the
// declared keys and NOT NULL.
func (d *generator) addViolations(unenforced []*catalog.Table) {
	d.profile = typicalProfile
	for _, r := range slices.Concat(d.tables, d.files) {
		if len(r.rows) == 0 {
			continue
		}
		if slices.Contains(unenforced, r.table) {
			r.keys = nil
		}
		addCopy := func(column int, v value.Value) {
			values := slices.Clone(pickOne(d.randomSource, r.rows...))
			values[column] = v
			d.fanOut.addRow(r, values)
		}
		order := d.Perm(len(r.columns))
		keys := lists.Filter(order, func(i int) bool { return r.columns[i].key || d.isSearchedBy(r, i) })
		for _, i := range slices.Concat(keys, order[:min(len(order), maxVariedColumns)]) {
			d.serial++ // for a new key
			addCopy(i, d.drawTypicalValue(r.columns[i]))
			if _, nullable := r.columns[i].fitValue(value.Null); nullable || slices.Contains(unenforced, r.table) {
				addCopy(i, value.Null)
			}
		}
		d.fanOut.addRow(r, pickOne(d.randomSource, r.rows...))
	}
}

// isSearchedBy reports whether a lookup compares the column of r at index column.
func (d *generator) isSearchedBy(r *relation, column int) bool {
	return slices.ContainsFunc(d.rows, func(searched *row) bool {
		return searched.relation == r && slices.ContainsFunc(searched.keys, func(k key) bool { return k.column == column })
	})
}

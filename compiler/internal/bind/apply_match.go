package bind

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// keyComparison is how an update or a delete compares one column of its key. PowerCenter leaves that to the database.
type keyComparison uint8

const (
	compareBinary   keyComparison = iota
	compareCollated               // under the column's own collation, on the engine that the target was defined for
	compareEmulated               // by a key that emulates the definition's database
)

func (w *targetWrite) getKeyComparison(column catalog.Column) keyComparison {
	switch collator := w.newCollator(w.node); {
	case column.Type.Kind != value.String:
	case collator.isNative() && collator.database.Dialect.Collations.CollatesValues():
		if !column.Binary && column.Storage != catalog.Other {
			return compareCollated
		}
	case collator.IgnoreCase || collator.Database.Traits().AlwaysPads:
		return compareEmulated
	}
	return compareBinary
}

// hasKeyComparison reports whether a column of the key is compared in one of the given ways.
func (c *changeSet) hasKeyComparison(kinds ...keyComparison) bool {
	return slices.ContainsFunc(c.keys, func(i int) bool { return slices.Contains(kinds, c.keyInstance.getKeyComparison(c.columns[i])) })
}

// hasUniqueMatchKey reports whether the table rejects an insert exactly if an update with its key would match a row.
func (c *changeSet) hasUniqueMatchKey() bool {
	return c.isUnique(c.keys) && !c.hasKeyComparison(compareEmulated)
}

// buildComparand returns what is compared in binary for x, a value of the key's column.
func (c *changeSet) buildComparand(x scalar.Expr, column catalog.Column) scalar.Expr {
	if c.keyInstance.getKeyComparison(column) == compareEmulated {
		return c.newCollator(c.keyInstance.node).buildEqualityKey(x, column.Storage == catalog.Padded, false)
	}
	if column.Storage == catalog.Padded {
		return trimPadding(x)
	}
	return x
}

// getMatchKey returns the columns that are equal for rows with the same key, and the condition that no part of the key is NULL.
func (c *changeSet) getMatchKey() (ids []plan.ID, complete scalar.Expr) {
	ids, complete = c.buildKey(c.keys)
	if c.matchKey != nil {
		return c.matchKey, complete
	}
	for n, i := range c.keys {
		switch column := c.columns[i]; c.keyInstance.getKeyComparison(column) {
		case compareEmulated:
			ids[n] = c.ensureColumn(column.Name+"_key", c.buildComparand(c.Plan.Ref(c.values[i]), column)).ID
		case compareCollated:
			ids[n] = c.addProjection(c.Plan.DefineCollatedKey(ids[n], c.newCollation(column))).ID
		}
	}
	c.matchKey = ids
	return ids, complete
}

func (c *changeSet) newCollation(column catalog.Column) *plan.Collation {
	collator := c.newCollator(c.keyInstance.node)
	return &plan.Collation{Database: c.table.Database, Column: column, IgnoreCase: collator.IgnoreCase, IgnoreTrailingSpaces: collator.IgnoresTrailingSpaces(false, false)}
}

// buildTableKey returns the table's side of the key for an effect.
func (c *changeSet) buildTableKey() ([]plan.TableColumn, plan.Comparands) {
	keys, comparands := c.newTableColumns(lists.Map(c.keys, func(i int) catalog.Column { return c.columns[i] })), plan.Comparands{}
	for _, key := range keys {
		if c.keyInstance.getKeyComparison(key.Column) == compareEmulated {
			comparands[key.ID] = c.buildComparand(c.Plan.Ref(key.ID), key.Column)
		}
	}
	return keys, comparands
}

// buildInitialMatchTest returns the condition that the row's key matches a row of the table when the load group begins.
func (c *changeSet) buildInitialMatchTest() scalar.Expr {
	key, _ := c.getMatchKey()
	if !c.hasKeyComparison(compareCollated, compareEmulated) {
		return c.buildInTableTest(c.keys, key)
	}
	from, key := newOrigin(c.node), slices.Clone(key)
	scan := &plan.Scan{Origin: from, Table: c.table}
	compared := &plan.Project{Origin: from, Input: scan}
	var ids []plan.ID
	for n, i := range c.keys {
		column := c.columns[i]
		id := c.addScanColumn(scan, column)
		if c.keyInstance.getKeyComparison(column) == compareCollated {
			collation := c.newCollation(column)
			// The join applies the collation to the row's value, wherever that comes from.
			id, key[n] = c.Plan.AddCollatedKey(scan, id, collation.IgnoreCase, collation.IgnoreTrailingSpaces), c.ensureColumn(column.Name, c.buildComparand(c.Plan.Ref(c.values[i]), column)).ID
		} else {
			compared.Projections = append(compared.Projections, c.Plan.NewProjection(column.Name, c.buildComparand(c.Plan.Ref(id), column)))
			id = compared.Projections[len(compared.Projections)-1].ID
		}
		ids = append(ids, id)
	}
	rows, marker := plan.Node(compared), scan.Columns[0].ID
	if !c.hasUniqueMatchKey() && !c.mayDuplicateMatches {
		marker = c.Plan.NewColumn("match_count", plan.RowCountType, true)
		rows = &plan.Aggregate{Origin: from, Input: rows, Keys: ids, Calls: []plan.AggregateCall{{ID: marker, Fn: fn.Count}}}
	}
	c.flushColumns()
	return scalar.IsNotNull(c.Plan.Ref(c.joinLookup(rows, key, ids).mapColumn(marker)))
}

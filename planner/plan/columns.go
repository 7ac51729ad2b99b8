package plan

import (
	"iter"
	"math/bits"
	"slices"

	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// ID identifies a column. A value that is passed on keeps its ID; 0 is no column.
type ID = scalar.ColumnID

// Column has the properties of a column that are the same wherever it appears.
type Column struct {
	Name    string // a hint for its alias
	Type    value.Type
	NotNull bool
	// Collation is nil unless the column is a collated key.
	Collation *Collation
}

// NewColumn adds a column to the plan.
func (p *Plan) NewColumn(name string, t value.Type, notNull bool) ID {
	p.columns = append(p.columns, Column{Name: name, Type: t, NotNull: notNull})
	return ID(len(p.columns))
}

// Column returns the properties of the column id.
func (p *Plan) Column(id ID) Column { return p.columns[id-1] }

// SetColumnName changes the hint for a column's alias.
func (p *Plan) SetColumnName(id ID, name string) { p.columns[id-1].Name = name }

// IsNotNull reports whether the column id is never NULL.
func (p *Plan) IsNotNull(id ID) bool { return p.Column(id).NotNull }

// SetNotNull records that the column id is never NULL.
func (p *Plan) SetNotNull(id ID) { p.columns[id-1].NotNull = true }

// Ref returns an expression that reads the column id.
func (p *Plan) Ref(id ID) *scalar.Column { return &scalar.Column{ID: id, T: p.Column(id).Type} }

// NewProjection adds a column to the plan and returns its definition as e.
func (p *Plan) NewProjection(name string, e scalar.Expr) Projection {
	t := e.Type()
	if t.Kind == value.Untyped {
		t = value.StringType(1)
	}
	return Projection{ID: p.NewColumn(name, t, scalar.IsNeverNull(e, p.IsNotNull)), Expr: e}
}

// ColumnSet is a set of columns. Its zero value is empty.
type ColumnSet []uint64

// NewColumnSet returns the set of ids.
func NewColumnSet(ids ...ID) ColumnSet {
	var s ColumnSet
	s.Add(ids...)
	return s
}

// Add adds ids, except 0.
func (s *ColumnSet) Add(ids ...ID) {
	for _, id := range ids {
		if id > 0 {
			s.grow(int(id/64) + 1)
			(*s)[id/64] |= 1 << (id % 64)
		}
	}
}

func (s *ColumnSet) grow(words int) {
	if words > len(*s) {
		*s = append(*s, make(ColumnSet, words-len(*s))...)
	}
}

// AddAll adds the columns of another set.
func (s *ColumnSet) AddAll(other ColumnSet) {
	s.grow(len(other))
	for i, word := range other {
		(*s)[i] |= word
	}
}

// AddReferenced adds the columns that e references. e may be nil.
func (s *ColumnSet) AddReferenced(e scalar.Expr) {
	scalar.VisitColumns(e, func(c *scalar.Column) { s.Add(c.ID) })
}

// AddOrder adds the columns of an order.
func (s *ColumnSet) AddOrder(order Order) {
	for _, key := range order {
		s.Add(key.Column)
	}
}

// Remove removes id.
func (s ColumnSet) Remove(id ID) {
	if s.Has(id) {
		s[id/64] &^= 1 << (id % 64)
	}
}

// Has reports whether the set contains id.
func (s ColumnSet) Has(id ID) bool { return int(id/64) < len(s) && s[id/64]&(1<<(id%64)) != 0 }

// HasAll reports whether the set contains all ids.
func (s ColumnSet) HasAll(ids []ID) bool {
	return !slices.ContainsFunc(ids, func(id ID) bool { return !s.Has(id) })
}

// Covers reports whether e reads no column outside the set.
func (s ColumnSet) Covers(e scalar.Expr) bool {
	covered := true
	scalar.VisitColumns(e, func(c *scalar.Column) { covered = covered && s.Has(c.ID) })
	return covered
}

// IsReferencedBy reports whether e references a column of the set.
func (s ColumnSet) IsReferencedBy(e scalar.Expr) bool {
	touched := false
	scalar.VisitColumns(e, func(c *scalar.Column) { touched = touched || s.Has(c.ID) })
	return touched
}

// All iterates over the columns in ascending order.
func (s ColumnSet) All() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(ID(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// SortKey is one key of an order.
type SortKey struct {
	Column     ID
	Descending bool
	NullsLow   bool
	// Assumed is set if the key substitutes for an order that the mapping does not define. It is the assumption's text.
	Assumed string
	// Undocumented is the reason why PowerCenter may not preserve this key. It counts only where values depend on the order.
	Undocumented string
}

// Order is a sort order. It is a property of the operator that requires it; no node guarantees the order of its output.
type Order []SortKey

// Ascending orders by columns, with NULL last.
func Ascending(ids ...ID) Order {
	order := make(Order, len(ids))
	for i, id := range ids {
		order[i].Column = id
	}
	return order
}

// Reverse returns the opposite order.
func (o Order) Reverse() Order {
	reversed := slices.Clone(o)
	for i := range reversed {
		reversed[i].Descending = !reversed[i].Descending
	}
	return reversed
}

// ThenBy returns o with the keys of next as tie-breakers.
func (o Order) ThenBy(next Order) Order {
	var seen ColumnSet
	seen.AddOrder(o)
	order := slices.Clone(o)
	for _, key := range next {
		if !seen.Has(key.Column) {
			order = append(order, key)
			seen.Add(key.Column)
		}
	}
	return order
}

// CopyColumn adds a column with another's name, type and collation.
func (p *Plan) CopyColumn(id ID, notNull bool) ID {
	copied := p.NewColumn(p.Column(id).Name, p.Column(id).Type, notNull)
	p.columns[copied-1].Collation = p.Column(id).Collation
	return copied
}

// DedupColumns returns ids without duplicates, in the order of first occurrence.
func DedupColumns(ids []ID) []ID {
	var seen ColumnSet
	return lists.Filter(ids, func(id ID) bool {
		defer seen.Add(id)
		return !seen.Has(id)
	})
}

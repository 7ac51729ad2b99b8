// Package catalog describes tables as a database stores them. Only this metadata may justify a rewrite.
package catalog

import (
	"slices"
	"strings"

	"mapsql/internal/value"
)

// Name names a table. Schema may be empty.
type Name struct{ Schema, Table string }

func (n Name) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// Storage specifies how a column differs from the engine's default type for its value.Type.
type Storage uint8

// The ways in which a column is stored.
const (
	DefaultStorage Storage = iota
	DateOnly               // a date without a time
	Padded                 // CHAR(n)
	Flag                   // a true boolean, read as 1 or 0
	Other                  // anything that needs a cast both ways: real, money, a zoned time, uuid, a case-insensitive string
)

// Identity specifies whether the engine numbers a column. A catalog need not report IdentityByDefault.
type Identity uint8

// The kinds of Identity.
const (
	NoIdentity Identity = iota
	IdentityByDefault
	IdentityAlways // an INSERT that provides a value must override the system's
)

// Column is one column of a table.
type Column struct {
	Name       string
	Type       value.Type
	Storage    Storage
	NativeType string // the engine's name for the type, fit for a CAST
	Collation  string // the name of a string column's collation; on PostgreSQL only of a nondeterministic one
	NotNull    bool
	Binary     bool // a string that compares by code point, trailing spaces too; set only by the engines that depend on it
	Indexed    bool // an index can be searched by it; set only by the engines that depend on it
	HasDefault bool // an identity or generated column has one too
	Identity   Identity
	Zoned      bool // it stores an instant, which the session's time zone converts to and from a port's value

	Default   string // the default as SQL, if it is a constant
	Generated bool   // the engine computes it, on update too
	// Accepts is an SQL predicate on the column's name that is true for the values of Type that it accepts. Empty accepts all.
	Accepts string
	// Validates is set if the engine refuses further values of Type, as for a domain.
	Validates bool
	// Substitutes is set if the engine silently replaces a character that the code page of Collation lacks.
	Substitutes bool
}

// Table is a table or a view.
type Table struct {
	Name           Name   // as the engine stores it; Schema is empty if it was found without one
	ResolvedSchema string // the schema that contains it, however it was found
	Temporary      bool
	Columns        []Column
	PrimaryKey     []string
	UniqueKeys     [][]string // every enforced key over entire columns and all rows, the primary key first
	View           bool       // also any other relation without a stable physical order
	References     []Name     // the tables that its foreign keys point to
	Referenced     bool       // a foreign key points here, so TRUNCATE is refused
	NoRollback     bool       // a change stays although the engine's transaction is rolled back
	Merges         bool       // it supports MERGE and DELETE, on an engine where not every table does
	Lockable       bool       // LOCK TABLE accepts it from this user, and locks no partitions that a query may skip
	HasRules       bool       // rewrite rules or row-level security apply to INSERT but not to COPY
	Rows           int64      // the engine's estimate, or -1

	Constraints Constraints
}

// Column finds a column by its exact name or, failing that, without regard to case.
func (t *Table) Column(name string) *Column {
	var found *Column
	for i := range t.Columns {
		switch column := &t.Columns[i]; {
		case column.Name == name:
			return column
		case found == nil && strings.EqualFold(column.Name, name):
			found = column
		}
	}
	return found
}

// HasKeyWithin reports whether one of the unique keys consists of columns that pass a test.
func (t *Table) HasKeyWithin(has func(column string) bool) bool {
	return slices.ContainsFunc(t.UniqueKeys, func(key []string) bool {
		return !slices.ContainsFunc(key, func(column string) bool { return !has(column) })
	})
}

// Catalog finds tables without regard to case. A table that does not exist is nil, with no error.
type Catalog interface {
	Table(name Name) (*Table, error)
}

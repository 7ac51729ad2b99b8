// Package state describes the one table in which mapsql keeps values from run to run.
package state

import (
	"fmt"

	"mapsql/internal/catalog"
	"mapsql/internal/value"
)

// Version is the format of the rows that this mapsql reads and writes.
const Version = 1

// NewerFormatMessage is the error of a script that finds an entry in a later format.
var NewerFormatMessage = fmt.Sprintf("%s was written by a newer mapsql; this one reads format %d", Name, Version)

// Name is the table's name.
var Name = catalog.Name{Table: "mapsql_state"}

// The columns. An entry is a sequence, a generated key, a variable or a saved aggregate. Only the last has
// several items, one for each group; the others have the empty item.
var (
	Entry  = catalog.Column{Name: "entry", Type: value.StringType(400), NotNull: true, Binary: true}
	Item   = catalog.Column{Name: "item", Type: value.StringType(40), NotNull: true, Binary: true}
	Format = catalog.Column{Name: "format_version", Type: value.IntegerType, NotNull: true}
	// Value is a number in decimal notation, a time in TimeFormat, or a string.
	Value = catalog.Column{Name: "saved_value", Type: value.AnyString, Binary: true}
)

// TimeFormat is how a time is saved, in PowerCenter's tokens.
const TimeFormat = "YYYY-MM-DD HH24:MI:SS.US"

// Table is the table's definition.
func Table() *catalog.Table {
	return &catalog.Table{Name: Name, Columns: []catalog.Column{Entry, Item, Format, Value}, PrimaryKey: []string{Entry.Name, Item.Name}}
}

// Kind specifies what an entry belongs to.
type Kind uint8

// The kinds.
const (
	Sequence Kind = iota // its value is the next number
	GeneratedKey
	Variable
	Aggregate
)

// Use is an entry that a job reads and saves.
type Use struct {
	Entry   string
	Kind    Kind
	Type    value.Type
	Initial value.Value // until a run has saved another
}

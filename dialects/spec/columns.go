package spec

import (
	"mapsql/dialects/sqltree"
	"mapsql/internal/catalog"
	"mapsql/internal/value"
)

// ColumnAccess describes how an engine reads, converts and compares the columns of a table.
type ColumnAccess struct {
	// RowIDColumn is the system column with a row's physical location. Without one, rows are numbered in scan order.
	RowIDColumn string
	// RowIDToNumber converts a non-numeric row ID to a number with the same order.
	RowIDToNumber func(position sqltree.Expr) sqltree.Expr
	// ReadString reads a string column that is not known to have a binary collation, where the lowerings' sort keys do not apply one.
	// It may be nil.
	ReadString func(column sqltree.Expr) sqltree.Expr
	// ReadColumn reads a column that the default conversion would get wrong, and returns nil for any other. It may be nil.
	ReadColumn func(read sqltree.Expr, column catalog.Column) sqltree.Expr
	// ConvertsOnAssignment specifies that a column of any type accepts a number, a timestamp or a string without a cast.
	ConvertsOnAssignment bool
	// AssignsNumbersByCast specifies that an INSERT converts a number to the type of its column exactly as CAST does.
	AssignsNumbersByCast bool
	// BinaryCollation overrides a column's own collation.
	BinaryCollation string
	// CollateAsColumn returns the string x with the collation of column, so that their comparison can use an index on
	// column. It is nil on an engine that cannot do that.
	CollateAsColumn func(x sqltree.Expr, column catalog.Column) sqltree.Expr
	// RoundTripsStrings reports whether CollateAsColumn restores every value that is read from column, and accepts any other string.
	// It is nil on an engine whose indexes are not searched that way.
	RoundTripsStrings func(column catalog.Column) bool
	// BuildCollationKey returns a string that is equal for the values x that the collation of column finds equal. If it is
	// nil, a collation is assumed to ignore only case.
	BuildCollationKey func(x sqltree.Expr, column catalog.Column) sqltree.Expr
	// MeasureLength returns the length of a string without its trailing spaces, or that of a binary value. If it is nil,
	// the standard functions do.
	MeasureLength func(x sqltree.Expr, kind value.Kind) sqltree.Expr
	// KeepPadding reads a CHAR column with its trailing spaces, where the engine would drop them.
	KeepPadding func(column sqltree.Expr) sqltree.Expr
	// FormatsShortestFloat specifies that a real converts to the shortest string that identifies it.
	FormatsShortestFloat bool
}

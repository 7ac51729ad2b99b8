package mysql

import (
	"cmp"
	"slices"
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/catalog"
)

// defaultCollation is the collation of a column that no catalog describes.
const defaultCollation = "utf8mb4_0900_ai_ci"

func collateAsColumn(x sql.Expr, column catalog.Column) sql.Expr {
	name := cmp.Or(column.Collation, defaultCollation)
	if charset, _, _ := strings.Cut(name, "_"); charset != "utf8mb4" {
		x = sql.Call("CONVERT", sql.Operator{Text: "USING", Level: sql.OrLevel}.Of(x, sql.Word(charset)))
	}
	return &sql.Collate{X: x, Collation: name}
}

// buildCollationKey is exact, because the engine exposes a collation's weights.
func buildCollationKey(x sql.Expr, column catalog.Column) sql.Expr {
	if strings.Contains(column.Collation, "_0900_") {
		return sql.Call("HEX", sql.Call("WEIGHT_STRING", sql.Call("CONCAT", x)))
	}
	return sql.Call("HEX", sql.Call("WEIGHT_STRING", sql.Call("RTRIM", x)))
}

// corruptsMinMax reports whether column is not in UTF-8. MySQL 8.4 converts the MIN or MAX of a string from such a column
// twice when it groups in a temporary table, but leaves its bytes intact.
func corruptsMinMax(column catalog.Column) bool {
	return column.Collation != "" && !strings.HasPrefix(column.Collation, "utf8")
}

// roundTripsStrings excludes the character sets that may have several codes for one character.
func roundTripsStrings(column catalog.Column) bool {
	charset, _, _ := strings.Cut(column.Collation, "_")
	return slices.Contains([]string{"utf8mb4", "utf8mb3", "latin1"}, charset)
}

package translate

import (
	"maps"
	"slices"

	"mapsql/internal/model"
)

func ListFunctionNames(dialect model.Database) []string {
	return slices.Sorted(maps.Keys(getDialectFunctions()[dialect]))
}

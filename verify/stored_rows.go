package verify

import (
	"mapsql/internal/catalog"
	"mapsql/internal/engine/dbms"
	"mapsql/internal/value"
)

// convertToStored returns a copy of rows as a query would return them after a load into columns. It returns false if only the
// database can tell.
func convertToStored(rows [][]value.Value, columns []catalog.Column) ([][]value.Value, bool) {
	stored := make([][]value.Value, len(rows))
	for i, row := range rows {
		stored[i] = make([]value.Value, len(row))
		for j, v := range row {
			var ok bool
			if stored[i][j], ok = convertStoredValue(v, &columns[j]); !ok {
				return nil, false
			}
		}
	}
	return stored, true
}

func convertStoredValue(v value.Value, column *catalog.Column) (value.Value, bool) {
	switch t := column.Type; {
	case v.IsNull():
		return v, true
	case column.Storage != catalog.DefaultStorage:
		return v, false
	case t.Kind == value.Double && isNumber(v):
		return value.Float(v.Float()), true
	case t.IsBounded() && isNumber(v):
		if _, scale, ok := v.Scaled(); ok && scale == t.Scale {
			return v, true
		}
		rescaled, ok := dbms.RescaleDecimal(v, t)
		return value.Exact(rescaled), ok
	default:
		return v, t.Kind == value.String && v.Kind() == value.String || t == value.DateTimeType && v.Kind() == value.DateTime
	}
}

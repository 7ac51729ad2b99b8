package mysql

import (
	"regexp"
	"strconv"
	"strings"

	"mapsql/internal/catalog"
	"mapsql/internal/engine/dbms"
	"mapsql/internal/value"
)

var typePattern = regexp.MustCompile(`^(\w*)(?:\((\d+)(?:,(\d+))?\))?( unsigned)?`)

// parseColumn sets Native to the column definition's type. CAST accepts few such types, and the dialect needs none.
func parseColumn(shown dbms.Record, inView bool) dbms.Column {
	parts := typePattern.FindStringSubmatch(shown["Type"])
	_, hasDefault := shown["Default"]
	extra := strings.ToLower(shown["Extra"])
	c := dbms.Column{
		Name: shown["Field"], Type: parts[1], Native: shown["Type"], Binary: shown["Collation"] == "utf8mb4_0900_bin",
		NotNull:    shown["Null"] == "NO" && !inView,
		Indexed:    shown["Key"] != "",
		HasDefault: hasDefault || strings.Contains(extra, "auto_") || strings.Contains(extra, "generated"),
	}
	c.Length, _ = strconv.Atoi(parts[2]) // 0 where there is none
	c.Scale, _ = strconv.Atoi(parts[3])
	if strings.HasSuffix(c.Type, "int") {
		c.Type += parts[4]
	}
	if collation := shown["Collation"]; collation != "" {
		c.Native, c.Collation = c.Native+" COLLATE "+collation, collation
	}
	// These lose digits as they are read, so that two keys may become one.
	c.Collated = c.Type == "float" || c.Type == "decimal" && c.Length > value.MaxDigits
	return c
}

// fixedTypes have no parameter that matters. Arithmetic on an unsigned number fails below zero, so it is cast first.
// The size of a TEXT is in bytes, and so bounds its characters too.
var fixedTypes = map[string]struct {
	value.Type
	catalog.Storage
}{
	"tinyint":            {value.Type{Kind: value.SmallInt, Precision: 3}, catalog.DefaultStorage},
	"smallint":           {value.SmallIntType, catalog.DefaultStorage},
	"mediumint":          {value.Type{Kind: value.Integer, Precision: 7}, catalog.DefaultStorage},
	"int":                {value.IntegerType, catalog.DefaultStorage},
	"bigint":             {value.BigIntType, catalog.DefaultStorage},
	"tinyint unsigned":   {value.Type{Kind: value.SmallInt, Precision: 3}, catalog.Other},
	"smallint unsigned":  {value.Type{Kind: value.Integer, Precision: 5}, catalog.Other},
	"mediumint unsigned": {value.Type{Kind: value.Integer, Precision: 8}, catalog.Other},
	"int unsigned":       {value.Type{Kind: value.BigInt, Precision: 10}, catalog.Other},
	"bigint unsigned":    {value.DecimalType(20, 0), catalog.Other},
	"year":               {value.Type{Kind: value.SmallInt, Precision: 4}, catalog.Other},
	"float":              {value.DoubleType, catalog.Other},
	"date":               {value.Type{Kind: value.DateTime}, catalog.DateOnly},
	"tinytext":           {value.StringType(255), catalog.DefaultStorage},
	"text":               {value.StringType(65535), catalog.DefaultStorage},
	"mediumtext":         {value.AnyString, catalog.DefaultStorage},
	"longtext":           {value.AnyString, catalog.DefaultStorage},
	"tinyblob":           {value.Type{Kind: value.Binary, Precision: 255}, catalog.DefaultStorage},
	"blob":               {value.Type{Kind: value.Binary, Precision: 65535}, catalog.DefaultStorage},
	"mediumblob":         {value.Type{Kind: value.Binary}, catalog.DefaultStorage},
	"longblob":           {value.Type{Kind: value.Binary}, catalog.DefaultStorage},
}

// maxWideScale is the greatest scale that leaves 28 digits, PowerCenter's usual limit, before the point.
const maxWideScale = value.MaxDigits - 28

var spatialTypePattern = regexp.MustCompile(`^geom|point|linestring|polygon|vector`)

// MapColumnType implements dbms.Driver.
func (Driver) MapColumnType(c dbms.Column) (value.Type, catalog.Storage) {
	if fixed, ok := fixedTypes[c.Type]; ok {
		return fixed.Type, fixed.Storage
	}
	switch {
	case c.Type == "bit" && c.Length == 1:
		return value.BooleanType, catalog.Flag
	case c.Type == "bit" && c.Length < 64:
		return value.Type{Kind: value.BigInt, Precision: len(strconv.FormatUint(1<<c.Length-1, 10))}, catalog.Other
	case c.Type == "bit":
		return value.DecimalType(20, 0), catalog.Other
	case c.Type == "decimal" && c.Length > value.MaxDigits && c.Scale > maxWideScale:
		return value.AnyDecimal, catalog.Other // the port that reads it decides which digits are kept
	case c.Type == "decimal" && c.Length > value.MaxDigits:
		return value.DecimalType(value.MaxDigits, c.Scale), catalog.Other
	case c.Type == "decimal":
		return value.DecimalType(c.Length, c.Scale), catalog.DefaultStorage
	case c.Type == "double" && c.Length == 0:
		return value.DoubleType, catalog.DefaultStorage
	case c.Type == "double": // it prints with a fixed number of decimals
		return value.DoubleType, catalog.Other
	case c.Type == "datetime", c.Type == "timestamp":
		return value.Type{Kind: value.DateTime, Scale: c.Length}, catalog.DefaultStorage
	case c.Type == "varchar":
		return value.StringType(c.Length), catalog.DefaultStorage
	case c.Type == "char":
		return value.StringType(c.Length), catalog.Padded
	case c.Type == "varbinary":
		return value.Type{Kind: value.Binary, Precision: c.Length}, catalog.DefaultStorage
	case c.Type == "binary":
		return value.Type{Kind: value.Binary, Precision: c.Length}, catalog.Other
	case spatialTypePattern.MatchString(c.Type):
		return value.Type{Kind: value.Binary}, catalog.Other
	}
	return value.AnyString, catalog.Other
}

package yaml

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mapsql/internal/lazyregexp"
	"mapsql/internal/value"
)

const charTypeName = "char"

var (
	typeNames = map[string]value.Type{
		"string": value.AnyString, "varchar": value.AnyString, "text": value.AnyString, charTypeName: value.StringType(1),
		"smallint": value.SmallIntType, "integer": value.IntegerType, "int": value.IntegerType, "bigint": value.BigIntType,
		"decimal": value.AnyDecimal, "numeric": value.AnyDecimal, "double": value.DoubleType,
		"datetime": value.DateTimeType, "timestamp": value.DateTimeType, "binary": {Kind: value.Binary},
	}
	typeSyntax = lazyregexp.New(`^([a-z]+) *(?:\( *(\d{1,10}) *(?:, *(\d{1,10}) *)?\))?$`)
)

// ParseType parses a type name of the YAML format.
func ParseType(written string) (value.Type, error) {
	var b jobBuilder
	t := b.parseType(scalar{Value: written, Line: 1}, value.Type{})
	return t, b.problems.Err()
}

// parseType parses a type name. It returns fallback if the name is omitted.
func (b *jobBuilder) parseType(written scalar, fallback value.Type) value.Type {
	if !written.isSet() {
		return fallback
	}
	parts := typeSyntax().FindStringSubmatch(strings.ToLower(written.Value))
	if parts == nil || typeNames[parts[1]].Kind == value.Untyped {
		name, _, _ := strings.Cut(written.Value, "(")
		hint := "write a type as in integer, string(20) or decimal(10,2)"
		if _, known := typeNames[name]; !known {
			hint = suggestName(name, "types", slices.Sorted(maps.Keys(typeNames)))
		}
		b.reportError(written, "yaml-type", "unknown type %q", written.Value).setHint(hint)
		return fallback
	}
	t := typeNames[parts[1]]
	if parts[2] == "" {
		return t
	}
	size, _ := strconv.Atoi(parts[2])
	scale, _ := strconv.Atoi(parts[3])
	switch hasScale := parts[3] != ""; {
	case t.Kind == value.Decimal && size >= 1 && size <= value.MaxDigits && scale <= size:
		return value.DecimalType(size, scale)
	case t.Kind == value.DateTime && !hasScale && size <= t.Scale:
		t.Scale = size
	case (t.Kind == value.String || t.Kind == value.Binary || t.IsInteger() && size <= t.Precision) && !hasScale && size >= 1:
		t.Precision = size
	default:
		b.reportError(written, "yaml-type", "%s cannot have this size: %s", parts[1], written.Value).
			setHint("a decimal has 1 to 38 digits and no more after the point, a string one length, a datetime up to 6 digits, a double no size")
	}
	return t
}

func (b *jobBuilder) parseRequiredType(name, written scalar) value.Type {
	if !written.isSet() {
		b.reportError(name, "yaml-missing", "column %s needs a type", name.Value).setHint("write it as in " + name.Value + ": string(20)")
	}
	return b.parseType(written, value.Type{})
}

func isPadded(written scalar) bool {
	return strings.HasPrefix(strings.ToLower(written.Value), charTypeName)
}

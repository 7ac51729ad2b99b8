package engine

import (
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/cockroachdb/apd/v3"

	"mapsql/internal/engine/dbms"
	"mapsql/internal/value"
)

// valueScanner scans one column of a result as its declared type.
type valueScanner struct {
	declared value.Type
	into     *value.Value
	decoder  dbms.ValueDecoder // may be nil
}

// Scan implements sql.Scanner.
func (c *valueScanner) Scan(src any) error {
	v, ok := c.decode(src)
	switch expected := c.declared; {
	case !ok:
	case v.IsNull() || expected.Kind == value.Untyped || expected.Kind == v.Kind():
	case expected.IsExact() && v.Kind() == value.Decimal:
	case expected.Kind == value.Double && v.Kind() == value.Decimal:
		v = value.Float(v.Float())
	case expected.IsExact() && v.Kind() == value.Double && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		v = value.Exact(v.Decimal())
	default:
		ok = false
	}
	if !ok {
		if text, isText := src.([]byte); isText {
			src = string(text)
		}
		return fmt.Errorf("the database returned %v, which is not a valid %s", src, c.declared)
	}
	*c.into = v
	return nil
}

func (c *valueScanner) decode(src any) (value.Value, bool) {
	switch src := src.(type) {
	case nil:
		return value.Null, true
	case value.Value:
		return src, true
	case string:
		return value.Text(src), true
	case []byte:
		return c.decodeBytes(src)
	case bool:
		return value.Bool(src), true
	case int8:
		return value.Int(int64(src)), true
	case int16:
		return value.Int(int64(src)), true
	case int32:
		return value.Int(int64(src)), true
	case int64:
		return value.Int(src), true
	case uint8, uint16, uint32, uint64:
		return value.ParseExact(fmt.Sprint(src))
	case float32:
		return value.Float(float64(src)), true
	case float64:
		return value.Float(src), true
	case *big.Int:
		return dbms.NewScaledDecimal(src, 0), true
	case time.Time:
		return value.Time(src), src.Year() >= 1 && src.Year() <= 9999
	}
	if c.decoder != nil {
		return c.decoder.DecodeValue(src)
	}
	return value.Null, false
}

// decodeBytes parses a value that the driver returns in the server's text format, mostly decimals.
func (c *valueScanner) decodeBytes(src []byte) (value.Value, bool) {
	switch {
	case c.declared.Kind == value.Binary:
		return value.Bytes(src), true
	case c.declared.Kind == value.DateTime:
		t, err := time.Parse(dbms.TimeLayout[:min(len(src), len(time.DateTime))], string(src)) // it also accepts a fraction
		return value.Time(t), err == nil && t.Year() >= 1 && len(src) >= len(time.DateOnly)
	case c.declared.IsNumber():
		if digits, scale, ok := value.ParseSmall(src); ok {
			return value.Scaled(digits, scale), true
		}
		d, _, err := apd.NewFromString(string(src))
		if err != nil || d.Form != apd.Finite {
			return value.Null, false
		}
		return value.Exact(d), true
	}
	return value.Text(string(src)), true
}

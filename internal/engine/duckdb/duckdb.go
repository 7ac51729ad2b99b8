// Package duckdb is the dbms.Driver for the embedded DuckDB.
package duckdb

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	duckdbdialect "mapsql/dialects/duckdb"
	"mapsql/dialects/spec"
	"mapsql/dialects/sqltree"
	"mapsql/internal/engine/dbms"
	"mapsql/internal/script"
	"mapsql/internal/value"
)

// Driver implements dbms.Driver.
type Driver struct{ session *session }

// The optional interfaces that Driver implements.
var (
	_ dbms.StatefulDriver   = Driver{}
	_ dbms.BatchFinder      = Driver{}
	_ dbms.StatisticsReader = Driver{}
	_ dbms.Truncater        = Driver{}
	_ dbms.ValueDecoder     = Driver{}
	_ dbms.MemoryLimiter    = Driver{}
	_ dbms.NativeExecutor   = Driver{}
)

// offlineOptions keep DuckDB from fetching extensions.
const offlineOptions = "?autoinstall_known_extensions=false&autoload_known_extensions=false"

var getDialect = sync.OnceValue(duckdbdialect.Dialect)

// Dialect implements dbms.Driver.
func (Driver) Dialect() *spec.Dialect { return getDialect() }

// Schemes implements dbms.Driver.
func (Driver) Schemes() []string { return nil }

// NewConnector implements dbms.Driver.
func (Driver) NewConnector(source dbms.Source) (driver.Connector, error) {
	path := source.File
	if path != "" && !filepath.IsAbs(path) {
		path = "./" + path // so that a colon does not name an extension
	}
	if path != "" && !source.ReadOnly {
		return duckdb.NewConnector(path+offlineOptions, nil)
	}
	if path += offlineOptions; source.ReadOnly {
		path += "&access_mode=read_only"
	}
	return newSpillConnector(path)
}

// spillConnector provides a spill directory that only the user can read. In-memory databases would otherwise share ./.tmp.
type spillConnector struct {
	*duckdb.Connector
	directory string
}

func newSpillConnector(dataSource string) (driver.Connector, error) {
	directory := filepath.Join(os.TempDir(), "mapsql-"+rand.Text())
	connector, err := duckdb.NewConnector(dataSource, func(conn driver.ExecerContext) error {
		_, err := conn.ExecContext(context.Background(), "SET temp_directory = "+sqltree.QuoteString(directory), nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	_ = os.Mkdir(directory, 0o700) // DuckDB reports the failure if it has to spill
	return spillConnector{connector, directory}, nil
}

// Close is called by sql.DB. DuckDB removes its own files.
func (c spillConnector) Close() error {
	defer os.Remove(c.directory)
	return c.Connector.Close()
}

// InitSession implements dbms.Driver.
func (Driver) InitSession(ctx context.Context, conn *sql.Conn, source dbms.Source) error {
	if source.File == "" {
		return nil
	}
	// DuckDB opens a CSV or Parquet file as an in-memory database, where a load would be lost.
	var path sql.NullString
	err := conn.QueryRowContext(ctx, "SELECT path FROM duckdb_databases() WHERE database_name = current_database()").Scan(&path)
	if err == nil && !path.Valid {
		return errors.New("it is not a DuckDB database")
	}
	return err
}

// Session implements dbms.Driver.
func (Driver) Session() dbms.SessionSQL {
	return dbms.SessionSQL{
		LocalTime: "SELECT to_timestamp(%d::DOUBLE * 60)::timestamp", ZonedType: "TIMESTAMP WITH TIME ZONE",
		HasTable: "SELECT count(*) > 0 FROM duckdb_tables() WHERE lower(table_name) = '%s' " +
			"AND (temporary OR database_name = current_database() AND schema_name = current_schema())",
	}
}

// BulkLoad requires that table lists all columns in order, because an appender with a column list takes quadratic time to create.
func (Driver) BulkLoad(_ context.Context, conn driver.Conn, table script.Table, rows dbms.RowSeq) (err error) {
	appender, err := duckdb.NewAppender(conn, "temp", "main", table.Name)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, appender.Close()) }()
	cells := make([]driver.Value, len(table.Columns))
	for row := range rows {
		for i, v := range row {
			if cells[i], err = dbms.EncodeValue(v, table.Columns[i], encodeDecimal); err != nil {
				return err
			}
		}
		if err := appender.AppendRow(cells...); err != nil {
			return err
		}
	}
	return nil
}

// int64Digits is how many digits always fit 64 bits.
const int64Digits = 18

// encodeDecimal returns a decimal's unscaled value at its column's scale, which the appender stores unchanged.
func encodeDecimal(v value.Value, t value.Type) (any, bool) {
	if digits, scale, ok := v.Scaled(); ok && scale <= t.Scale && t.Scale <= int64Digits {
		shift := t.Scale - scale
		if limit := int64(math.Pow10(min(t.Precision, int64Digits) - shift)); digits > -limit && digits < limit {
			return digits * int64(math.Pow10(shift)), true
		}
	}
	d, ok := dbms.RescaleDecimal(v, t)
	digits := d.Coeff.MathBigInt()
	if d.Negative {
		digits.Neg(digits)
	}
	return duckdb.Decimal{Value: digits}, ok
}

// errorDecoration matches the error type before a message, and the excerpt of the statement after it.
var errorDecoration = regexp.MustCompile(`^[A-Za-z ]+ Error: (` + dbms.RaisedPrefix + `)?|\s*\nLINE \d+: [^\n]*\n *\^+\s*$`)

// dataErrorTypes are the types of the errors that a row's values cause.
var dataErrorTypes = []duckdb.ErrorType{
	duckdb.ErrorTypeConstraint, duckdb.ErrorTypeConversion, duckdb.ErrorTypeOutOfRange, duckdb.ErrorTypeDivideByZero, duckdb.ErrorTypeInvalidInput,
}

// TranslateError implements dbms.Driver.
func (Driver) TranslateError(err error) *dbms.Error {
	e, ok := errors.AsType[*duckdb.Error](err)
	if !ok {
		return nil
	}
	translated := &dbms.Error{Message: errorDecoration.ReplaceAllString(e.Msg, ""), Raised: strings.Contains(e.Msg, " Error: "+dbms.RaisedPrefix)}
	translated.DataError = slices.Contains(dataErrorTypes, e.Type)
	contains := func(words string) bool { return strings.Contains(strings.ToLower(e.Msg), words) }
	switch {
	case e.Type == duckdb.ErrorTypeFatal:
		translated.Class = dbms.Lost
	case e.Type == duckdb.ErrorTypeTransaction && contains("conflict"):
		translated.Class = dbms.Conflict
	case contains("could not set lock"), contains("file handle conflict"): // another process has the file, or this one is closing it
		translated.Class = dbms.Conflict
	case e.Type == duckdb.ErrorTypeCatalog && contains("already exists"):
		translated.Class = dbms.Exists
	}
	return translated
}

// DecodeValue implements dbms.ValueDecoder.
func (Driver) DecodeValue(src any) (value.Value, bool) {
	if decimal, ok := src.(duckdb.Decimal); ok {
		return dbms.NewScaledDecimal(decimal.Value, int(decimal.Scale)), true
	}
	return value.Null, false
}

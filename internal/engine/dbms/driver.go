// Package dbms defines the interface between package engine and its drivers, and the helpers that drivers share.
package dbms

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"iter"
	"net/url"
	"time"

	"mapsql/dialects/spec"
	"mapsql/internal/catalog"
	"mapsql/internal/script"
	"mapsql/internal/value"
)

// Driver is everything that differs between the databases. A driver may also implement the optional interfaces below.
// Its values must be comparable.
type Driver interface {
	Dialect() *spec.Dialect
	// Schemes returns the driver's URL schemes, the canonical one first. The embedded driver has none.
	Schemes() []string
	NewConnector(source Source) (driver.Connector, error)
	// InitSession configures a new connection.
	InitSession(ctx context.Context, conn *sql.Conn, source Source) error
	// ExecCounting runs a statement and returns the number of affected rows.
	ExecCounting(ctx context.Context, conn *sql.Conn, statement string) (int64, error)
	BulkLoad(ctx context.Context, conn driver.Conn, table script.Table, rows RowSeq) error
	// TranslateError converts one of the driver's own errors, and returns nil for any other.
	TranslateError(err error) *Error
	Session() SessionSQL

	// FindRelations returns the relations that match name case-insensitively.
	FindRelations(ctx context.Context, conn *sql.Conn, name catalog.Name) ([]Relation, error)
	MapColumnType(column Column) (value.Type, catalog.Storage)
}

// Source is the database to which a driver connects.
type Source struct {
	File      string   // of an embedded database; empty for one in memory
	URL       *url.URL // nil for an embedded database
	ReadOnly  bool     // applies to File
	RawValues bool     // the caller scans results itself
}

// StatefulDriver is a driver that keeps state for each connection.
type StatefulDriver interface {
	// NewSession returns the driver for one new connection.
	NewSession() Driver
}

// StatementCache is a driver that keeps prepared statements for the lifetime of a connection.
type StatementCache interface {
	// Prepare returns the statement for query, which the caller must not close.
	Prepare(ctx context.Context, conn *sql.Conn, query string) (*sql.Stmt, error)
}

// SessionResetter is a driver whose connections can be reused after a script.
type SessionResetter interface {
	// ResetSession restores the state after InitSession, and reports whether the helper functions still exist.
	ResetSession(ctx context.Context, conn *sql.Conn) (keepsHelpers bool, err error)
}

// URLNormalizer is a driver whose URLs do not have the standard syntax.
type URLNormalizer interface {
	// NormalizeURL converts the part of a URL after "://" to the syntax of net/url.
	NormalizeURL(rest string) string
}

// ValueDecoder is a driver that returns values of its own Go types.
type ValueDecoder interface {
	// DecodeValue converts src, and reports whether it has one of those types.
	DecodeValue(src any) (value.Value, bool)
}

// MemoryLimiter is a driver whose database runs in this process.
type MemoryLimiter interface {
	// FormatMemoryLimit returns the statement that limits the database's memory to limitBytes.
	FormatMemoryLimit(limitBytes int64) string
}

// StatementKiller is a driver that leaves a cancelled statement running on the server.
type StatementKiller interface {
	// NewKillFunc returns a function that kills conn's statement from another connection of pool.
	NewKillFunc(ctx context.Context, conn *sql.Conn, pool *sql.DB) (func(context.Context), error)
}

// WarningChecker is a driver whose server lets a query succeed with wrong values.
type WarningChecker interface {
	// CheckWarnings returns an error if the last query returned a wrong value.
	CheckWarnings(ctx context.Context, conn *sql.Conn) error
}

// RowSeq yields rows, each valid until the next.
type RowSeq = iter.Seq[[]value.Value]

// ConnectTimeout applies unless the server's URL sets another.
const ConnectTimeout = 30 * time.Second

// BatchFinder is a driver that finds several names in about the same time as one.
type BatchFinder interface {
	FindAllRelations(ctx context.Context, conn *sql.Conn, names []catalog.Name) ([][]Relation, error)
}

// StatisticsReader is a driver whose DBMS keeps column statistics.
type StatisticsReader interface {
	ReadStatistics(ctx context.Context, conn *sql.Conn, table *catalog.Table) (TableSample, error)
}

// Locker acquires and releases named locks. A driver implements it if one query does not suffice.
type Locker interface {
	TryLock(ctx context.Context, conn *sql.Conn, name string) (bool, error)
	Unlock(ctx context.Context, conn *sql.Conn, name string) error
}

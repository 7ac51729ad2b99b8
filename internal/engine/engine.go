// Package engine provides connections, catalogs and locks for all supported databases. Each DBMS has a subpackage that
// implements dbms.Driver, and drivers.go lists them.
package engine

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"time"

	"mapsql/dialects/spec"
	"mapsql/internal/engine/dbms"
	"mapsql/internal/script"
	"mapsql/internal/value"
)

// Conn is one connection, so that its transaction and its temporary tables last from call to call.
// A failure of the database is an *Error, and a cancellation is the context's error.
type Conn struct {
	driver    dbms.Driver
	pool      *sql.DB
	conn      *sql.Conn
	stop      func(context.Context) // nil unless the driver can kill statements
	locks     []acquiredLock
	rowCounts RowCounts

	dsn        DSN
	helpers    map[string]string // the definitions of the session's helper functions, by name
	state      SessionState      // when it was last released to its Pool
	generation int               // of the Pool that opened it
}

// RowCounts counts the rows that a connection has written and read.
type RowCounts struct{ written, read int64 }

// RowCounts returns the connection's totals.
func (c *Conn) RowCounts() RowCounts { return c.rowCounts }

// Since returns the number of rows written after before or, if that is 0, the number of rows read.
func (m RowCounts) Since(before RowCounts) int64 {
	return cmp.Or(m.written-before.written, m.read-before.read)
}

// Open connects to dsn. It creates a missing DuckDB file.
func Open(ctx context.Context, dsn DSN) (*Conn, error) {
	c := &Conn{driver: dsn.driver, dsn: dsn, helpers: map[string]string{}}
	if stateful, ok := c.driver.(dbms.StatefulDriver); ok {
		c.driver = stateful.NewSession()
	}
	if err := c.connect(ctx, dsn); err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", dsn, c.wrapError(ctx, err))
	}
	return c, nil
}

// OpenPool is Open for a caller that needs the driver's own values and errors. The pool has one connection.
func OpenPool(ctx context.Context, dsn DSN) (*sql.DB, error) {
	dsn.source.RawValues = true
	c, err := Open(ctx, dsn)
	if err != nil {
		return nil, err
	}
	c.pool.SetMaxOpenConns(1)
	return c.pool, c.conn.Close()
}

func (c *Conn) connect(ctx context.Context, dsn DSN) error {
	connector, err := c.driver.NewConnector(dsn.source)
	if err != nil {
		return err
	}
	c.pool = sql.OpenDB(connector)
	if c.conn, err = c.pool.Conn(ctx); err == nil {
		err = c.driver.InitSession(ctx, c.conn, dsn.source)
	}
	if dbDriver, ok := c.driver.(dbms.StatementKiller); ok && err == nil {
		c.stop, err = dbDriver.NewKillFunc(ctx, c.conn, c.pool)
	}
	if err != nil {
		c.Close()
	}
	return err
}

// Close disconnects, which rolls back an open transaction.
func (c *Conn) Close() {
	if c.conn != nil {
		c.unlock()
		c.conn.Close()
	}
	c.pool.Close()
}

// Dialect returns the database's SQL dialect.
func (c *Conn) Dialect() *spec.Dialect { return c.driver.Dialect() }

// Exec sends statement verbatim, without interpreting placeholders.
func (c *Conn) Exec(ctx context.Context, statement string) error {
	if native, ok := c.driver.(dbms.NativeExecutor); ok {
		return c.wrapError(ctx, native.Exec(ctx, c.conn, statement))
	}
	_, err := c.conn.ExecContext(ctx, statement)
	return c.wrapError(ctx, err)
}

// ExecCounting is Exec, and returns the number of rows that the statement inserted, updated, deleted or stored in a new table.
func (c *Conn) ExecCounting(ctx context.Context, statement string) (int64, error) {
	count, err := c.driver.ExecCounting(ctx, c.conn, statement)
	c.rowCounts.written += count
	return count, c.wrapError(ctx, err)
}

// Commit ends the transaction, if the engine has transactions. Once sent it is not cancelled, because its outcome would then be unknown.
func (c *Conn) Commit(ctx context.Context) error {
	if c.Dialect().Atomicity == spec.NonTransactional {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return c.Exec(context.WithoutCancel(ctx), "COMMIT")
}

// rollbackTimeout bounds the wait for an unresponsive server.
const rollbackTimeout = 30 * time.Second

// Rollback undoes the transaction, if the engine has transactions, even after a cancellation. It fails if the engine has ended the transaction already.
func (c *Conn) Rollback(ctx context.Context) error {
	if c.Dialect().Atomicity == spec.NonTransactional {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rollbackTimeout)
	defer cancel()
	return c.Exec(ctx, "ROLLBACK")
}

// Query passes each row of query to each, which must not retain the slice. An error from each is returned unchanged.
func (c *Conn) Query(ctx context.Context, query string, types []value.Type, each func(row []value.Value) error) error {
	if done, err := c.tryNativeQuery(ctx, query, types, each); done {
		return err
	}
	rows, err := c.conn.QueryContext(ctx, query)
	if err != nil {
		return c.wrapError(ctx, err)
	}
	defer rows.Close()
	row, cells := make([]value.Value, len(types)), make([]any, len(types))
	decoder, _ := c.driver.(dbms.ValueDecoder)
	for i, t := range types {
		cells[i] = &valueScanner{declared: t, into: &row[i], decoder: decoder}
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return c.wrapError(ctx, err)
		}
		c.rowCounts.read++
		if err := each(row); err != nil {
			return err
		}
	}
	err = cmp.Or(rows.Err(), rows.Close())
	if dbDriver, ok := c.driver.(dbms.WarningChecker); ok && err == nil {
		err = dbDriver.CheckWarnings(ctx, c.conn)
	}
	return c.wrapError(ctx, err)
}

// Load fills a table inside a transaction, with the rows that next returns until io.EOF. Any other error from next is returned
// unchanged.
func (c *Conn) Load(ctx context.Context, table script.Table, next func() ([]value.Value, error)) error {
	var stopped error
	rows := func(yield func([]value.Value) bool) {
		for stopped = ctx.Err(); stopped == nil; stopped = ctx.Err() {
			var row []value.Value
			if row, stopped = next(); stopped != nil || !yield(row) {
				return
			}
			c.rowCounts.written++
		}
	}
	err := c.conn.Raw(func(conn any) error { return c.driver.BulkLoad(ctx, conn.(driver.Conn), table, rows) })
	if err = c.wrapError(ctx, err); stopped != nil && !errors.Is(stopped, io.EOF) {
		return stopped
	}
	return err
}

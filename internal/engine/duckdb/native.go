package duckdb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// Exec implements dbms.NativeExecutor.
func (Driver) Exec(ctx context.Context, conn *sql.Conn, statement string) error {
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	return executeStatement(ctx, conn, statement, &result)
}

// Query implements dbms.NativeExecutor.
func (Driver) Query(ctx context.Context, conn *sql.Conn, query string, each func(row []any) error) error {
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	if err := executeStatement(ctx, conn, query, &result); err != nil {
		return err
	}
	return readResult(ctx, &result, each)
}

// ExecCounting reads the statement's result, because DuckDB reports no changed rows for CREATE TABLE AS.
func (d Driver) ExecCounting(ctx context.Context, conn *sql.Conn, statement string) (count int64, err error) {
	err = d.Query(ctx, conn, statement, func(row []any) error {
		count, _ = row[0].(int64)
		return nil
	})
	return count, err
}

// executeStatement plans statement once. The database/sql driver prepares it, and DuckDB plans a prepared statement again when it is
// executed. The caller destroys result, also after an error.
func executeStatement(ctx context.Context, conn *sql.Conn, statement string, result *mapping.Result) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return conn.Raw(func(driverConn any) error {
		return duckdb.WithNativeConnection(driverConn.(driver.Conn), func(native mapping.Connection) error {
			defer interruptOnCancel(ctx, native)()
			if mapping.Query(native, statement, result) == mapping.StateError {
				return &duckdb.Error{Type: duckdb.ErrorType(mapping.ResultErrorType(result)), Msg: mapping.ResultError(result)}
			}
			return nil
		})
	})
}

// interruptInterval is the time between interrupts. They are repeated because DuckDB clears one that precedes the start of a statement.
const interruptInterval = 10 * time.Millisecond

// interruptOnCancel interrupts conn from the cancellation of ctx until stop returns.
func interruptOnCancel(ctx context.Context, conn mapping.Connection) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	unregister := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for ticks := time.Tick(interruptInterval); ; {
			mapping.Interrupt(conn)
			select {
			case <-ticks:
			case <-stopping:
				return
			}
		}
	})
	return func() {
		if !unregister() {
			close(stopping)
			<-stopped
		}
	}
}

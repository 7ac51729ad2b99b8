package dbms

import (
	"context"
	"database/sql"
	"errors"
)

// NativeExecutor is a driver with a faster way to execute a statement than that of database/sql.
type NativeExecutor interface {
	Exec(ctx context.Context, conn *sql.Conn, statement string) error
	// Query passes each row to each, which must not retain the slice and may use conn. A cell is a value.Value or has a type that the
	// driver returns through database/sql. An error from each is returned unchanged.
	Query(ctx context.Context, conn *sql.Conn, query string, each func(row []any) error) error
}

// ErrUnsupportedResult is what NativeExecutor.Query returns, before any row, for a result that only database/sql can decode.
var ErrUnsupportedResult = errors.New("a result column has an unsupported type")

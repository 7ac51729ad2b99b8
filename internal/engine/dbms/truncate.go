package dbms

import (
	"context"
	"database/sql"

	"mapsql/internal/catalog"
)

// Truncater is a driver that empties some tables faster than TRUNCATE does, with the same effect and in the same transaction.
type Truncater interface {
	// TryTruncate reports whether it has emptied the table. If not, it has changed nothing.
	TryTruncate(ctx context.Context, conn *sql.Conn, name catalog.Name) (done bool, err error)
}

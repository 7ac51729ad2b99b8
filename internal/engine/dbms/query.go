package dbms

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"strconv"
)

// ExecRowsAffected runs a statement on a driver whose RowsAffected is reliable.
func ExecRowsAffected(ctx context.Context, conn *sql.Conn, statement string) (int64, error) {
	result, err := conn.ExecContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Record is a row by column name, without its NULLs. The columns of SHOW differ between servers.
type Record map[string]string

// GetInt returns the named column as an integer, or 0.
func (r Record) GetInt(name string) int64 {
	n, _ := strconv.ParseInt(r[name], 10, 64)
	return n
}

// ForEachRecord calls each with every row of query.
func ForEachRecord(ctx context.Context, conn *sql.Conn, query string, args []any, each func(Record) error) error {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	cells := make([]any, len(names))
	for i := range cells {
		cells[i] = new(sql.NullString)
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(cells...); err != nil {
			break
		}
		row := Record{}
		for i, name := range names {
			if cell := cells[i].(*sql.NullString); cell.Valid {
				row[name] = cell.String
			}
		}
		err = each(row)
	}
	return cmp.Or(err, rows.Err())
}

// ScanEach calls each after it has read a row of a query.
func ScanEach(ctx context.Context, conn *sql.Conn, query string, into []any, each func(), args ...any) error {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		each()
	}
	return rows.Err()
}

// QueryJSON decodes the one value of a query, unless that is NULL.
func QueryJSON[T any](ctx context.Context, conn *sql.Conn, into *T, query string, args ...any) error {
	return ScanJSON(conn.QueryRowContext(ctx, query, args...), into)
}

// ScanJSON decodes the one value of row, unless that is NULL.
func ScanJSON[T any](row *sql.Row, into *T) error {
	var text sql.NullString
	if err := row.Scan(&text); err != nil || !text.Valid {
		return err
	}
	return json.Unmarshal([]byte(text.String), into)
}

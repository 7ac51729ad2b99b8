package engine

import (
	"context"
	"errors"
	"fmt"

	"mapsql/internal/engine/dbms"
	"mapsql/internal/value"
)

// tryNativeQuery is Query through a dbms.NativeExecutor. If done is false, no row was read and the caller must use database/sql.
func (c *Conn) tryNativeQuery(ctx context.Context, query string, types []value.Type, each func(row []value.Value) error) (done bool, err error) {
	native, ok := c.driver.(dbms.NativeExecutor)
	if !ok {
		return false, nil
	}
	var consumerErr error
	row := make([]value.Value, len(types))
	err = native.Query(ctx, c.conn, query, func(cells []any) error {
		if len(cells) != len(types) {
			return fmt.Errorf("the query returns %d columns, expected %d", len(cells), len(types))
		}
		for i, cell := range cells {
			if err := (&valueScanner{declared: types[i], into: &row[i]}).Scan(cell); err != nil {
				return fmt.Errorf("result column %d: %w", i+1, err)
			}
		}
		c.rowCounts.read++
		consumerErr = each(row)
		return consumerErr
	})
	if consumerErr != nil {
		return true, consumerErr
	}
	if errors.Is(err, dbms.ErrUnsupportedResult) {
		return false, nil
	}
	return true, c.wrapError(ctx, err)
}

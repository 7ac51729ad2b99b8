package engine

import (
	"context"

	"mapsql/internal/catalog"
	"mapsql/internal/engine/dbms"
)

// Truncate empties the table name by statement, which is its TRUNCATE, unless the driver has a faster way.
func (c *Conn) Truncate(ctx context.Context, name catalog.Name, statement string) error {
	if truncater, ok := c.driver.(dbms.Truncater); ok {
		if done, err := truncater.TryTruncate(ctx, c.conn, name); done || err != nil {
			return c.wrapError(ctx, err)
		}
	}
	return c.Exec(ctx, statement)
}

package engine

import (
	"context"
	"database/sql"

	"mapsql/internal/engine/dbms"
)

// CheckSnapshot returns a Conflict error if the open transaction has read a table that another transaction truncated or
// replaced after the snapshot was taken. It covers what a script cannot lock in advance, such as a table that a function reads.
func (c *Conn) CheckSnapshot(ctx context.Context) error {
	query := c.driver.Session().RewrittenRelation
	if query == "" {
		return nil
	}
	var name sql.NullString
	if err := c.scanPrepared(ctx, query, &name); err != nil || !name.Valid {
		return c.wrapError(ctx, err)
	}
	return &Error{Class: Conflict, Message: "another transaction truncated or replaced " + name.String + " after this job took its snapshot"}
}

// scanPrepared scans the one value of a query that each job repeats, and keeps its plan if the driver can.
func (c *Conn) scanPrepared(ctx context.Context, query string, into sql.Scanner) error {
	cache, ok := c.driver.(dbms.StatementCache)
	if !ok {
		return c.conn.QueryRowContext(ctx, query).Scan(into)
	}
	statement, err := cache.Prepare(ctx, c.conn, query)
	if err != nil {
		return err
	}
	return statement.QueryRowContext(ctx).Scan(into)
}

package postgres

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/lib/pq"

	"mapsql/internal/engine/dbms"
)

// session is the driver's state for one connection.
type session struct {
	settings   string               // the statements of InitSession that the server has accepted
	statements map[string]*sql.Stmt // by query; they are closed with the connection
}

// NewSession implements dbms.StatefulDriver.
func (Driver) NewSession() dbms.Driver { return Driver{&session{statements: map[string]*sql.Stmt{}}} }

// InitSession requests every digit of a double, and disables JIT compilation, which slows the catalog query.
func (d Driver) InitSession(ctx context.Context, conn *sql.Conn, _ dbms.Source) error {
	const needed = "SET extra_float_digits = 3; SET jit = off"
	// This stops a dead client's statement and releases its locks. A server on Windows rejects the setting.
	d.session.settings = needed + "; SET client_connection_check_interval = 200"
	_, err := conn.ExecContext(ctx, d.session.settings)
	if _, refused := errors.AsType[*pq.Error](err); refused {
		d.session.settings = needed
		_, err = conn.ExecContext(ctx, needed)
	}
	return err
}

// asyncCommit is for changes to temporary objects, which need not survive a crash.
const asyncCommit = "SET LOCAL synchronous_commit = off; "

// resetStatements are those of DISCARD ALL, without the ones that would remove prepared statements, their plans and helper functions.
const resetStatements = "CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; RESET ALL; UNLISTEN *; DISCARD SEQUENCES; " +
	"SELECT pg_catalog.pg_advisory_unlock_all(); "

// temporaryObjectsQuery returns the signatures of the session's temporary functions other than helpers, and a NULL for each other
// temporary object.
const temporaryObjectsQuery = `
SELECT json_agg(p.oid::regprocedure)
FROM pg_depend d LEFT JOIN pg_proc p ON d.classid = 'pg_proc'::regclass AND p.oid = d.objid
WHERE d.refclassid = 'pg_namespace'::regclass AND d.refobjid = pg_my_temp_schema()
  AND (p.oid IS NULL OR p.pronargs = 0 OR NOT starts_with(p.proname, 'pm_'))`

// ResetSession implements dbms.SessionResetter.
func (d Driver) ResetSession(ctx context.Context, conn *sql.Conn) (keepsHelpers bool, err error) {
	if _, err := conn.ExecContext(ctx, resetStatements+d.session.settings); err != nil {
		return false, err
	}
	var signatures []string
	if err := d.queryPrepared(ctx, conn, &signatures, temporaryObjectsQuery); err != nil || len(signatures) == 0 {
		return true, err
	}
	if slices.Contains(signatures, "") {
		_, err = conn.ExecContext(ctx, asyncCommit+"DISCARD TEMP")
		return false, err
	}
	_, err = conn.ExecContext(ctx, asyncCommit+"DROP FUNCTION "+strings.Join(signatures, ", "))
	return true, err
}

// Prepare implements dbms.StatementCache.
func (d Driver) Prepare(ctx context.Context, conn *sql.Conn, query string) (statement *sql.Stmt, err error) {
	if statement = d.session.statements[query]; statement == nil {
		statement, err = conn.PrepareContext(ctx, query)
		d.session.statements[query] = statement
	}
	return statement, err
}

// queryPrepared is dbms.QueryJSON for a query that takes longer to plan than to execute. The server keeps its plan, and never its result.
func (d Driver) queryPrepared[T any](ctx context.Context, conn *sql.Conn, into *T, query string, args ...any) error {
	statement, err := d.Prepare(ctx, conn, query)
	if err != nil {
		return err
	}
	return dbms.ScanJSON(statement.QueryRowContext(ctx, args...), into)
}

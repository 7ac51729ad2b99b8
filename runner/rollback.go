package runner

import (
	"context"
	"fmt"
	"strings"

	"mapsql/internal/engine"
	"mapsql/internal/script"
)

// hasIrreversibleChanges reports whether the attempt has changed something that a rollback does not undo.
func (a *attempt) hasIrreversibleChanges() bool {
	return a.committedRemotes != nil || a.execution != nil && a.execution.DeferredWrites().HasStarted()
}

// wrapPartialCommitError appends to err the remote databases that committed and the tables that were written before the failure. It
// returns nil if err is nil.
func (a *attempt) wrapPartialCommitError(err error) error {
	if err == nil {
		return nil
	}
	if a.committedRemotes != nil {
		err = fmt.Errorf("%w\n  %s had committed by then, and a rerun would load there again", err, strings.Join(a.committedRemotes, " and "))
	}
	done := a.execution.DeferredWrites()
	if done.Written != nil {
		err = fmt.Errorf("%w\n  These tables had been written by then, and a rerun would load them again: %s", err, strings.Join(done.Written, ", "))
	}
	if done.FailedTable != "" {
		err = fmt.Errorf("%w\n  %s may be incomplete. The rows that were meant for it stay in the job's mapsql_ tables", err, done.FailedTable)
	}
	return err
}

// rollBack rolls back explicitly, which releases locks sooner than closing the connection, and drops the staging tables that outlive
// connections. After a failed deferred write they stay, as they may contain the only copy of the target's rows.
func (a *attempt) rollBack(ctx context.Context, conn *engine.Conn, s *script.Script) {
	if conn.Rollback(ctx) == nil && conn == a.db.conn && ctx.Err() == nil {
		defer a.releaseConnection(s.PrimaryDatabase())
	}
	if a.execution == nil || a.execution.DeferredWrites().FailedTable != "" {
		return
	}
	if err := a.executor.DropPersistentStaging(ctx, s); err != nil {
		a.run.progress.Log("temporary tables are left, which the job's next run will remove: " + err.Error())
	}
}

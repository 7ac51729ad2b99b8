// Package checkpoint stores the completed steps of a workflow's run in the state table, so that the run can be resumed.
package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"mapsql/dialects/spec"
	"mapsql/internal/engine"
	"mapsql/internal/state"
	"mapsql/internal/value"
	"mapsql/runner/internal/runlock"
	"mapsql/runner/internal/workflow"
	"mapsql/runner/statestore"
)

// Store persists the completed steps of a workflow's run. A job's record is in the database in which the job commits.
type Store struct {
	run    statestore.Run
	db     engine.DSN
	resume bool
	opened []engine.DSN

	pool *engine.Pool
	mu   sync.Mutex   // guards conn
	conn *engine.Conn // to db, or nil: the connection that holds the lock
}

// NewStore returns the store of the workflow at path, whose main database is db. Unless resume is set, open deletes the records of
// an earlier run.
func NewStore(path string, db engine.DSN, resume bool, pool *engine.Pool) *Store {
	return &Store{run: statestore.Run(path), db: db, resume: resume, pool: pool}
}

// DSN returns the main database.
func (s *Store) DSN() engine.DSN { return s.db }

// GetIdleConn returns the store's connection if it has one to dsn, and otherwise nil. The caller must not close it.
func (s *Store) GetIdleConn(dsn engine.DSN) *engine.Conn {
	if !s.db.Equal(dsn) {
		return nil
	}
	return s.conn
}

// HasRecords reports whether the main database contains an unfinished run. It has no side effects.
func (s *Store) HasRecords(ctx context.Context) bool {
	records, _, err := s.run.Begin(ctx, statestore.Store{DSN: s.db.ReadOnly()}, true, false, nil)
	return err == nil && len(records) > 0
}

// AddInTransaction saves the record of a step in the open transaction of conn.
func (s *Store) AddInTransaction(ctx context.Context, conn *engine.Conn, step, record string) error {
	return s.run.Add(ctx, conn, step, record)
}

// MarkComplete records that the workflow has succeeded, and saves its persistent variables.
func (s *Store) MarkComplete(ctx context.Context, variables map[string]value.Value) error {
	return s.Save(ctx, completeStep, completeStep, variables)
}

// IsComplete reports whether checkpoint contains the record of MarkComplete.
func IsComplete(saved workflow.Checkpoint) bool {
	return slices.Contains(saved.Records, completeStep)
}

// completeStep is the step name, and the record, of a workflow that has succeeded while others of the run have not.
const completeStep = "complete"

// Lock excludes other runs of the workflow, which would share its checkpoint.
func (s *Store) Lock(ctx context.Context) (unlock func(), err error) {
	name := "workflow " + string(s.run)
	if s.db.IsEmbedded() {
		return runlock.LockLocally(runlock.NewOwnerID(name, s.db.Identity()))
	}
	conn, err := s.pool.Open(ctx, s.db)
	if err != nil {
		return nil, err
	}
	if err := runlock.LockOnServer(ctx, conn, name, runlock.ServerTimeout); err != nil {
		conn.Close()
		return nil, err
	}
	if conn.Dialect().Atomicity != spec.NonTransactional {
		s.conn = conn
	}
	return conn.Close, nil
}

// transact runs transaction on the state table at dsn, and retries it on conflicts.
func (s *Store) transact(ctx context.Context, dsn engine.DSN, transaction func(statestore.Store) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	store := statestore.Store{DSN: dsn, Pool: s.pool}
	if dsn == s.db {
		store.Conn = s.conn
	}
	return engine.RetryOnConflict(ctx, func() error { return transaction(store) })
}

// Open adds the records at dsn to checkpoint when resuming, and otherwise deletes them. If concurrent is set, it creates the state
// table on a server, since parallel jobs would race to create it.
func (s *Store) Open(ctx context.Context, dsn engine.DSN, concurrent bool, variables []state.Use, saved *workflow.Checkpoint) error {
	if slices.ContainsFunc(s.opened, dsn.Equal) {
		return nil
	}
	err := s.transact(ctx, dsn, func(store statestore.Store) error {
		records, texts, err := s.run.Begin(ctx, store, s.resume, concurrent && !dsn.IsEmbedded(), variables)
		if err != nil {
			return err
		}
		if s.opened, saved.Records = append(s.opened, dsn), append(saved.Records, records...); len(variables) > 0 {
			saved.Variables = texts
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("cannot read the saved state in %s: %w", dsn, err)
	}
	return nil
}

// Save commits the record of a step in the main database, together with the encoded values of variables.
func (s *Store) Save(ctx context.Context, step, record string, variables map[string]value.Value) error {
	return s.transact(ctx, s.db, func(store statestore.Store) error { return s.run.Save(ctx, store, step, record, variables) })
}

// Remove deletes the checkpoint. The main database is last, because its records determine whether the run is complete.
func (s *Store) Remove(ctx context.Context, variables map[string]value.Value) error {
	for i, dsn := range slices.Backward(s.opened) {
		var own map[string]value.Value
		if i == 0 {
			own = variables
		}
		end := func(store statestore.Store) error { return s.run.End(ctx, store, own) }
		err := s.transact(ctx, dsn, end)
		if engine.ClassOf(err) == engine.Lost { // the transaction is idempotent
			err = end(statestore.Store{DSN: dsn})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

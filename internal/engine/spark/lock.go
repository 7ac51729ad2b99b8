package spark

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"mapsql/internal/engine/dbms"
	"mapsql/internal/engine/spark/sparkconnect"
	"mapsql/internal/lazyregexp"
)

// Spark has no locks. A lock is acquired by creating a marker table, whose comment names the holder. The holder also locks a liveness
// file on its own machine: if that exists and is unlocked, the holder has exited. The file lists the holder's sessions, since the
// server continues a dead client's statements until its sessions are ended.

// lockMarker is the marker table of one lock, as one session sees it.
type lockMarker struct {
	conn    *sql.Conn
	table   string
	session string
}

// heldLock is a lock that this process holds.
type heldLock struct {
	qualified    string // a job's own SQL may have changed the current schema by the time it is dropped
	livenessFile *flock.Flock
}

type lockSet struct {
	mutex sync.Mutex
	locks map[lockMarker]heldLock
}

func (s *lockSet) has(m lockMarker) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, held := s.locks[m]
	return held
}

func (s *lockSet) add(m lockMarker, lock heldLock) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.locks[m] = lock
	lock.writeSessions(sparkconnect.ListSessions())
}

// remove empties the liveness file, because this process and its other sessions continue.
func (s *lockSet) remove(m lockMarker) (heldLock, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	lock, held := s.locks[m]
	if delete(s.locks, m); held {
		lock.writeSessions(nil)
	}
	return lock, held
}

func (s *lockSet) recordSessions() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, lock := range s.locks {
		lock.writeSessions(sparkconnect.ListSessions())
	}
}

func (h heldLock) writeSessions(sessions []string) {
	_ = os.WriteFile(h.livenessFile.Path(), []byte(strings.Join(sessions, "\n")), 0o644) // the server ends them too, after some minutes
}

var (
	processLocks         = lockSet{locks: map[lockMarker]heldLock{}}
	holderSession        = lazyregexp.New(`session ([0-9a-f-]{36})$`)
	unsafeHostCharacters = regexp.MustCompile(`[^\w.-]`)
)

func newLockMarker(conn *sql.Conn, name string) (lockMarker, error) {
	m := lockMarker{conn: conn, table: "mapsql_lock_" + name[len(name)-16:]} // the name ends in a hash
	err := conn.Raw(func(conn any) error {
		m.session = conn.(*sparkconnect.Conn).Session()
		return nil
	})
	return m, err
}

func (m lockMarker) livenessFilePath(session string) string {
	return filepath.Join(os.TempDir(), m.table+"-"+session)
}

// TryLock implements dbms.Locker.
func (Driver) TryLock(ctx context.Context, conn *sql.Conn, name string) (bool, error) {
	m, err := newLockMarker(conn, name)
	if held := processLocks.has(m); held || err != nil {
		return held, err
	}
	var catalog, schema string
	if err := conn.QueryRowContext(ctx, "SELECT current_catalog(), current_schema()").Scan(&catalog, &schema); err != nil {
		return false, err
	}
	qualified := formatName(catalog, schema, m.table)
	for {
		if locked, err := m.create(ctx, qualified); locked || err != nil {
			return locked, err
		}
		if free, err := m.removeIfStale(ctx, qualified); !free || err != nil {
			return false, err
		}
	}
}

func (m lockMarker) create(ctx context.Context, qualified string) (bool, error) {
	livenessFile := flock.New(m.livenessFilePath(m.session), flock.SetPermissions(0o644))
	if err := livenessFile.Lock(); err != nil {
		return false, fmt.Errorf("cannot lock the job: %w", err)
	}
	host, _ := os.Hostname() // only for the reader
	holder := fmt.Sprintf("process %d on %s since %s, session %s",
		os.Getpid(), unsafeHostCharacters.ReplaceAllString(host, "_"), time.Now().UTC().Format(time.RFC3339), m.session)
	// A cancellation would leave it unknown whether there is a table to drop.
	_, err := m.conn.ExecContext(context.WithoutCancel(ctx), "CREATE TABLE "+qualified+" (unused INT) COMMENT '"+holder+"'")
	switch {
	case err == nil:
		processLocks.add(m, heldLock{qualified, livenessFile})
		return true, nil
	case asSparkError(err).Class == tableExistsClass:
		err = nil
	case asSparkError(err).Lost: // the marker may be there
		livenessFile.Close()
		return false, err
	}
	removeLivenessFile(livenessFile)
	return false, err
}

func removeLivenessFile(livenessFile *flock.Flock) {
	os.Remove(livenessFile.Path())
	livenessFile.Close()
}

// readHolder returns the marker's comment, or "" if there is no marker.
func (m lockMarker) readHolder(ctx context.Context, qualified string) (string, error) {
	description, err := describeTable(ctx, m.conn, qualified)
	switch {
	case description == nil || err != nil:
		return "", err
	case description.details["Comment"] == "":
		return "an unknown holder", nil
	}
	return description.details["Comment"], nil
}

// removeIfStale drops the marker of a holder that has exited, and reports whether to retry the lock.
func (m lockMarker) removeIfStale(ctx context.Context, qualified string) (bool, error) {
	holder, err := m.readHolder(ctx, qualified)
	if holder == "" || err != nil {
		return false, err
	}
	var session string
	if found := holderSession().FindStringSubmatch(holder); found != nil {
		session = found[1]
	}
	livenessFile := flock.New(m.livenessFilePath(session), flock.SetFlag(os.O_RDONLY))
	defer livenessFile.Close()
	ended, err := livenessFile.TryLock()
	if !ended && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	// The holder, or another that found it dead, may have dropped the marker meanwhile. From here on neither can.
	if now, err := m.readHolder(ctx, qualified); now != holder || err != nil {
		return true, err
	}
	if !ended {
		return false, &dbms.Error{Class: dbms.Conflict, Message: fmt.Sprintf(
			"another run holds a lock: %s; if that run has ended, free the lock with DROP TABLE %s", holder, qualified)}
	}
	others, err := os.ReadFile(livenessFile.Path())
	if err != nil {
		return false, err
	}
	for session := range strings.FieldsSeq(session + " " + string(others)) {
		if err := m.conn.Raw(func(conn any) error { return conn.(*sparkconnect.Conn).EndSession(session) }); err != nil {
			return false, err
		}
	}
	return true, heldLock{qualified, livenessFile}.release(ctx, m.conn)
}

// release keeps the liveness file if it cannot drop the marker, so that the next run can take over the lock.
func (h heldLock) release(ctx context.Context, conn *sql.Conn) error {
	if _, err := conn.ExecContext(ctx, "DROP TABLE IF EXISTS "+h.qualified); err != nil {
		h.livenessFile.Close()
		return err
	}
	removeLivenessFile(h.livenessFile)
	return nil
}

// Unlock implements dbms.Locker.
func (Driver) Unlock(ctx context.Context, conn *sql.Conn, name string) error {
	m, err := newLockMarker(conn, name)
	if lock, held := processLocks.remove(m); held {
		return lock.release(ctx, conn)
	}
	return err
}

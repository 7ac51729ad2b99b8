package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mapsql/compiler"
	"mapsql/internal/catalog"
	"mapsql/internal/diag"
	"mapsql/internal/engine"
	"mapsql/internal/model"
	"mapsql/internal/script"
	"mapsql/internal/state"
)

// defaultDatabase is the ID of Options.DB, to which every connection without a URL resolves.
const defaultDatabase catalog.DatabaseID = "--db"

// databaseSet contains the databases of a run's connections. Connections with equal DSNs share a database.
type databaseSet struct {
	dsns  map[catalog.DatabaseID]engine.DSN // by database ID
	names map[string]catalog.DatabaseID     // database IDs, by lower-case connection name
}

func (o Options) resolveDatabases() (databaseSet, error) {
	db, remotes, err := o.parseDSNs()
	s := databaseSet{map[catalog.DatabaseID]engine.DSN{defaultDatabase: db}, map[string]catalog.DatabaseID{}}
	connections := slices.Sorted(maps.Keys(remotes))
	for _, connection := range connections {
		first := connections[slices.IndexFunc(connections, func(other string) bool { return remotes[other].Equal(remotes[connection]) })]
		s.names[connection] = catalog.DatabaseID("connection " + first)
		s.dsns[s.names[connection]] = remotes[first]
	}
	return s, err
}

func (s databaseSet) resolveConnection(connection string) catalog.DatabaseID {
	if name, named := s.names[strings.ToLower(connection)]; named {
		return name
	}
	return defaultDatabase
}

// choosePrimary chooses the job's primary database. It must run when the job starts, because an earlier job may write its parameter
// file.
func (r *jobRun) choosePrimary() {
	r.primaryID = defaultDatabase
	for i, connection := range compiler.ListPrimaryConnections(r.job, r.opts.Params) {
		if databaseID := r.databases.resolveConnection(connection); i == 0 || databaseID == defaultDatabase {
			r.primaryID = databaseID
		}
	}
	r.primaryDSN = r.databases.dsns[r.primaryID]
}

// catalogSet contains the catalogs of a job's databases, by their IDs in a script.
type catalogSet map[catalog.DatabaseID]*lazyCatalog

// configureRemotes adds the job's remote databases to opts, without catalogs, and returns them.
func (r *jobRun) configureRemotes(opts *compiler.Options) map[catalog.DatabaseID]*compiler.Database {
	remotes := map[catalog.DatabaseID]*compiler.Database{}
	for name, dsn := range r.databases.dsns {
		if name != r.primaryID {
			remotes[name] = &compiler.Database{ID: name, Dialect: dsn.Dialect()}
		}
	}
	opts.ResolveDatabase = func(connection string) *compiler.Database { return remotes[r.databases.resolveConnection(connection)] }
	return remotes
}

// attachCatalogs adds a lazy catalog for each database to opts, and returns the catalogs.
func (r *jobRun) attachCatalogs(ctx context.Context, db *database, opts *compiler.Options) catalogSet {
	found := catalogSet{catalog.PrimaryDatabase: {ctx: ctx, db: db}}
	for id, databaseID := range r.configureRemotes(opts) {
		found[id] = &lazyCatalog{ctx: ctx, db: db.addRemote(id, r.getDSN(id))}
		databaseID.Catalog = found[id]
	}
	if len(found) == 1 {
		names := compiler.ListTableNames(r.job, *opts)
		if compiler.MayUseState(r.job) {
			names = append(names, state.Name)
		}
		found[catalog.PrimaryDatabase].expected = names
	}
	if opts.Catalog = found[catalog.PrimaryDatabase]; len(found) > 1 {
		opts.SameDatabase = func(databaseID, other catalog.DatabaseID) bool {
			return r.getDSN(databaseID).IsSameDatabase(r.getDSN(other))
		}
	}
	return found
}

// rollBack removes the tables that were created for the compiler. If it fails, so does the next statement.
func (c catalogSet) rollBack() {
	for _, known := range c {
		if known.inTransaction {
			_ = known.db.conn.Rollback(known.ctx)
		}
	}
}

// err returns the first connection or catalog error, or nil.
func (c catalogSet) err() error {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if c[name].err != nil {
			return c[name].err
		}
	}
	return nil
}

// connectRemotes returns a connection to each remote database. Closing the attempt's database ends their transactions.
func (a *attempt) connectRemotes(ctx context.Context, s *script.Script) (map[catalog.DatabaseID]*engine.Conn, error) {
	conns := map[catalog.DatabaseID]*engine.Conn{}
	for _, remote := range s.RemoteDatabases() {
		conn, err := a.db.remotes[remote.ID].connect(ctx, false)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", remote.ID, err)
		}
		conns[remote.ID] = conn
	}
	return conns, nil
}

// CheckConnections returns an error unless all tables of s are in the database DB, as verify requires.
func (o Options) CheckConnections(job *model.Job, s *script.Script) error {
	all, err := o.resolveDatabases()
	if err != nil {
		return err
	}
	var problems diag.List
	for _, name := range s.Connections {
		if databaseID := all.resolveConnection(name); databaseID != defaultDatabase {
			problems = append(problems, diag.New(diag.Unsupported, "several-databases", job.Location,
				"connection %s resolves to %s, but verify reads only %s", name, all.dsns[databaseID], all.dsns[defaultDatabase]).
				WithHint("Verify job "+job.Name()+" with --generate, or on a database that holds all its tables."))
		}
	}
	return problems.Err()
}

// getDSN returns the DSN of the database that a script calls databaseID.
func (r *jobRun) getDSN(databaseID catalog.DatabaseID) engine.DSN {
	if databaseID == catalog.PrimaryDatabase {
		return r.primaryDSN
	}
	return r.databases.dsns[databaseID]
}

func (r *jobRun) findTargetDSN(target script.Target) engine.DSN {
	return r.databases.dsns[r.databases.resolveConnection(target.Connection)]
}

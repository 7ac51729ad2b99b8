package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mapsql/internal/catalog"
	"mapsql/internal/diag"
	"mapsql/internal/script"
)

// getTimeZone returns the session's time zone at the given instant. The embedded engine has the machine's.
func (d *database) getTimeZone(ctx context.Context, at time.Time) (*time.Location, error) {
	if d.dsn.IsEmbedded() {
		return time.Local, nil
	}
	conn, err := d.connect(ctx, false)
	if err != nil {
		return nil, err
	}
	return conn.TimeZone(ctx, at)
}

// localizeClock converts the job's start time to the time zone of its primary database, so that SYSDATE agrees with the database's
// defaults and views. A time from Options.Now is not converted.
func (r *jobRun) localizeClock(ctx context.Context, primary *database) error {
	if !r.opts.Now.IsZero() {
		return nil
	}
	zone, err := primary.getTimeZone(ctx, r.now)
	if err == nil {
		r.now = r.now.In(zone)
	}
	return err
}

// adoptTimeZone sets the time zone of the workflow's own expressions to that of its first job's primary database.
func (h *workflowHost) adoptTimeZone(ctx context.Context) (err error) {
	if h.standalone || len(h.flow.Jobs()) == 0 {
		return nil
	}
	primary := &database{dsn: h.batch.prepareJob(h.flow.Jobs()[0], h.batch.opts.Params).primaryDSN, pool: h.batch.opts.pool}
	if h.checkpoints != nil {
		primary.conn, primary.opened = h.checkpoints.GetIdleConn(primary.dsn), primary.dsn
	}
	if primary.conn == nil {
		defer primary.close()
	}
	h.flow.TimeZone, err = primary.getTimeZone(ctx, time.Now())
	return err
}

// seasonalOffsets are the UTC offsets of a time zone in January and in July, such as +01:00.
type seasonalOffsets [2]string

func (o seasonalOffsets) String() string {
	if o[0] == o[1] {
		return "UTC" + o[0]
	}
	return "UTC" + o[0] + "/" + o[1]
}

func readSeasonalOffsets(ctx context.Context, year int, getZone func(context.Context, time.Time) (*time.Location, error)) (offsets seasonalOffsets, err error) {
	for i, month := range []time.Month{time.January, time.July} {
		at := time.Date(year, month, 15, 0, 0, 0, 0, time.UTC)
		zone, err := getZone(ctx, at)
		if err != nil {
			return offsets, err
		}
		offsets[i] = at.In(zone).Format("-07:00")
	}
	return offsets, nil
}

// checkTimeZones returns an error if the script's clock and zoned columns are not all in one time zone, since a
// value that passes between them would shift. It adds an assumption where daylight saving time makes a copy ambiguous.
func (a *attempt) checkTimeZones(ctx context.Context, s *script.Script) (err error) {
	if len(s.ZonedColumns) == 0 {
		return nil
	}
	var firstSubject string
	var expected seasonalOffsets
	if s.ReadsClock {
		firstSubject = "SYSDATE on " + a.run.primaryDSN.String()
		if expected, err = readSeasonalOffsets(ctx, a.run.now.Year(), a.db.getTimeZone); err != nil {
			return err
		}
	}
	checked := map[catalog.DatabaseID]bool{}
	for _, column := range s.ZonedColumns {
		databaseID := column.Table.Database
		if checked[databaseID] {
			continue
		}
		checked[databaseID] = true
		conn, err := a.db.lookup(databaseID).connect(ctx, false)
		if err != nil {
			return err
		}
		actual, err := readSeasonalOffsets(ctx, a.run.now.Year(), conn.ColumnTimeZone)
		subject := fmt.Sprintf("column %s on %s", column, a.run.getDSN(databaseID))
		switch {
		case err != nil:
			return err
		case firstSubject == "":
			firstSubject, expected = subject, actual
		case actual != expected:
			return diag.New(diag.Invalid, "time-zone", a.run.job.Location, "%s is in %s, but %s is in %s, so times would shift", firstSubject, expected, subject, actual).
				WithHint("give the connections one time zone: timezone= in a PostgreSQL URL, time-zone= in a MySQL URL, or TZ for DuckDB")
		}
	}
	read := slices.IndexFunc(s.ZonedColumns, func(c script.ZonedColumn) bool { return !c.Written })
	if expected[0] != expected[1] && read >= 0 && slices.ContainsFunc(s.ZonedColumns, func(c script.ZonedColumn) bool { return c.Written }) {
		s.Assumptions = append(s.Assumptions, diag.New(diag.Assumption, "repeated-hour", a.run.job.Location,
			"no value of %s is in the hour that %s repeats each year; a port has no time zone, so such a value may move by an hour", s.ZonedColumns[read], expected))
	}
	return nil
}

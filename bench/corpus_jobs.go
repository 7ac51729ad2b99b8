//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lib/pq"

	"mapsql/compiler"
	"mapsql/dialects/tablesql"
	"mapsql/internal/catalog"
	"mapsql/internal/engine"
	"mapsql/internal/lists"
	"mapsql/internal/model"
	"mapsql/internal/params"
	"mapsql/internal/script"
	"mapsql/internal/value"
	"mapsql/runner"
	"mapsql/verify"
)

const (
	corpusRows       = 100_000
	corpusJobTimeout = time.Minute
)

// jobTiming compares a job with a plain copy of its sources.
type jobTiming struct {
	name                  string
	readRows, writtenRows int64
	run, plainCopy        time.Duration
	note                  string
}

func (t jobTiming) ratio() float64 { return t.run.Seconds() / t.plainCopy.Seconds() }

func (t jobTiming) print() {
	fmt.Printf("%-60s%9d%9d%10s%10s%7.1f  %s\n", t.name, t.readRows, t.writtenRows, formatDuration(t.run), formatDuration(t.plainCopy), t.ratio(), t.note)
}

// benchmarkCorpusJobs runs each real job on generated tables in PostgreSQL, and ranks the jobs by their ratio to a plain copy.
func (b *bench) benchmarkCorpusJobs() error {
	if _, err := os.Stat(b.corpus); err != nil {
		return fmt.Errorf("%w: %w", errSkipped, err)
	}
	set, err := compiler.Load([]string{b.corpus})
	if err != nil {
		return err
	}
	server, stop, err := b.getServer(postgres)
	if err != nil {
		return err
	}
	defer stop()
	fmt.Printf("\n%-60s%9s%9s%10s%10s%7s\n", "corpus-jobs", "read", "written", "mapsql", "copy", "ratio")
	var timings []jobTiming
	for _, job := range set.Jobs {
		if isSelected, _ := path.Match(b.workload, job.Name()); !isSelected {
			continue
		}
		if err := server.runInNewDatabase(func(d database) error {
			timing, err := d.timeCorpusJob(job)
			if err == nil {
				timings = append(timings, timing)
				timing.print()
			}
			return err
		}); err != nil { // a job can be refused, or fail on generated data
			firstLine, _, _ := strings.Cut(err.Error(), "\n")
			fmt.Printf("%-60s not timed: %s\n", job.Name(), firstLine)
		}
	}
	if len(timings) == 0 {
		return errors.New("no job was timed")
	}
	slices.SortFunc(timings, func(a, b jobTiming) int { return cmp.Compare(b.ratio(), a.ratio()) })
	fmt.Printf("\n%d jobs timed, with a median ratio of %.1f. The highest ratios:\n", len(timings), timings[len(timings)/2].ratio())
	for _, timing := range timings[:min(10, len(timings))] {
		timing.print()
	}
	return nil
}

func (d database) timeCorpusJob(job *model.Job) (timing jobTiming, err error) {
	directory, err := os.MkdirTemp(d.dir, "job-")
	if err != nil {
		return timing, err
	}
	defer os.RemoveAll(directory)
	overrides, err := params.NewOverrides(nil, nil)
	if err != nil {
		return timing, err
	}
	job.Settings.Commands, job.Settings.Emails, job.Settings.Assignments = nil, nil, nil
	job.Settings.ParameterFile, job.Settings.WorkflowParameterFile = "", ""
	verify.PrepareLargeRun(job, overrides)
	if timing, err = d.createInputs(job, overrides, directory); err != nil {
		return timing, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), corpusJobTimeout)
	defer cancel()
	start := time.Now()
	results, err := runner.Run(ctx, &model.Set{Jobs: []*model.Job{job}}, nil, runner.Options{
		DB: d.url, Params: overrides, SourceDir: directory, TargetDir: filepath.Join(directory, "output"), RejectDir: filepath.Join(directory, "rejects"),
		Now: time.Date(2024, 3, 15, 0, 0, 0, 0, time.UTC), // as in the generated data
	})
	if timing.run = time.Since(start); ctx.Err() != nil {
		timing.note = "timed out"
		return timing, nil
	} else if err != nil {
		return timing, err
	}
	for _, target := range results[0].Targets {
		timing.writtenRows += target.Inserted + target.Updated + target.Deleted
	}
	if results[0].UsedFallback {
		timing.note = "fallback"
	}
	return timing, nil
}

// createInputs creates and fills the tables and files of job, and times the plain copy of those that it reads. A file is copied by a
// bulk load of its rows.
func (d database) createInputs(job *model.Job, overrides *params.Overrides, directory string) (timing jobTiming, err error) {
	ctx := context.Background()
	dsn, err := engine.ParseDSN(d.url)
	if err != nil {
		return timing, err
	}
	definitions, err := compiler.ListTables([]*model.Job{job}, compiler.Options{Dialect: dsn.Dialect(), Params: overrides})
	if err != nil {
		return timing, err
	}
	tables, files, err := verify.GenerateLargeInputs(ctx, job, overrides,
		lists.Map(definitions, func(definition compiler.TableDefinition) *catalog.Table { return definition.Table }), cmp.Or(d.rows, corpusRows), directory)
	if err != nil {
		return timing, err
	}
	conn, err := engine.Open(ctx, dsn)
	if err != nil {
		return timing, err
	}
	defer conn.Close()
	timing.name = job.Name()
	for i, input := range slices.Concat(tables, files) {
		copied := &catalog.Table{Name: catalog.Name{Table: fmt.Sprint("plain_copy_", i)}, Columns: input.Table.Columns}
		isFile := i >= len(tables)
		if isFile {
			input.Table = copied
		}
		start := time.Now()
		stored, err := createFilledTable(ctx, conn, input)
		if err != nil {
			return timing, err
		}
		if !isFile {
			name := pq.QuoteIdentifier(stored.ResolvedSchema) + "." + pq.QuoteIdentifier(stored.Name.Table)
			// ANALYZE takes quadratic time in the number of columns, so a wide table gets a small sample.
			statisticsTarget := min(100, 1+40_000/(len(stored.Columns)*len(stored.Columns)))
			if err := conn.Exec(ctx, fmt.Sprintf("SET default_statistics_target = %d; ANALYZE %s; CREATE TABLE %s (LIKE %[2]s)",
				statisticsTarget, name, copied.Name.Table)); err != nil {
				return timing, err
			}
			if !definitions[i].Read {
				continue
			}
			start = time.Now()
			if err := conn.Exec(ctx, "INSERT INTO "+copied.Name.Table+" TABLE "+name); err != nil {
				return timing, err
			}
		}
		timing.plainCopy += time.Since(start)
		timing.readRows += int64(len(input.Rows))
	}
	return timing, errors.Join(conn.Exec(ctx, d.checkpoint), os.Mkdir(filepath.Join(directory, "output"), 0o700))
}

// createFilledTable returns the new table as the catalog describes it.
func createFilledTable(ctx context.Context, conn *engine.Conn, input verify.GeneratedTable) (*catalog.Table, error) {
	if schema := input.Table.Name.Schema; schema != "" {
		if err := conn.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+pq.QuoteIdentifier(strings.ToLower(schema))); err != nil {
			return nil, err
		}
	}
	if err := conn.Exec(ctx, tablesql.FormatCreateTable(conn.Dialect(), input.Table)); err != nil {
		return nil, err
	}
	stored, err := conn.Catalog(ctx).Table(input.Table.Name)
	if stored == nil {
		return nil, cmp.Or(err, fmt.Errorf("the catalog does not show the new table %s", input.Table.Name))
	}
	columns := lists.Map(stored.Columns, func(c catalog.Column) script.Column { return script.Column{Name: c.Name, Type: c.Type} })
	remaining := input.Rows
	if err := conn.Exec(ctx, conn.Dialect().Begin); err != nil {
		return nil, err
	}
	err = conn.Load(ctx, script.Table{Schema: stored.ResolvedSchema, Name: stored.Name.Table, Columns: columns}, func() (row []value.Value, err error) {
		if len(remaining) == 0 {
			return nil, io.EOF
		}
		row, remaining = remaining[0], remaining[1:]
		return row, nil
	})
	return stored, cmp.Or(err, conn.Commit(ctx))
}

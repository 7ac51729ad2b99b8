package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"mapsql/internal/engine"
	"mapsql/internal/model"
	"mapsql/internal/script"
)

// DebugOptions adds debugging aids to a run.
type DebugOptions struct {
	Setup     string // a file of SQL that is executed first
	ShowSQL   bool
	ShowRows  uint
	Committed func(*DebugResult) // is called after each job, instead of Options.Committed
}

// DebugResult is a Result with the output that DebugOptions requested.
type DebugResult struct {
	*Result
	SQL     string    `json:"sql,omitempty"` // the script that committed
	Samples []*Sample `json:"samples,omitempty"`
}

// scriptRecorder retains the script that each job started last.
type scriptRecorder struct {
	mutex   sync.Mutex
	scripts map[string]*script.Script // by path
}

func (r *scriptRecorder) record(job *model.Job, s *script.Script) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.scripts[job.Path()] = s
}

func (r *scriptRecorder) getScript(job string) *script.Script {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.scripts[job]
}

// Run calls the package's Run. With ShowSQL it returns the script of a job that failed.
func (t DebugOptions) Run(ctx context.Context, set *model.Set, selected []string, opts Options) (failedSQL string, err error) {
	primary, _, err := opts.parseDSNs()
	if err != nil {
		return "", err
	}
	if t.Setup != "" { // the setup must not run if the run fails its checks
		b, problems, err := newBatch(set, selected, opts, mappingCompiler{})
		if err = cmp.Or(err, problems.Err()); err != nil {
			return "", err
		}
		err = b.preflight(ctx)
		if b.opts.pool.Invalidate(); err != nil {
			return "", err
		}
	}
	inMemory := primary == engine.Memory
	if inMemory { // the database must outlive a connection, from the setup to the samples
		dir, err := os.MkdirTemp("", "mapsql-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		opts.DB = filepath.Join(dir, DefaultDB)
		if primary, _, err = opts.parseDSNs(); err != nil {
			return "", err
		}
	}
	if t.Setup != "" {
		if err := runSetupFile(ctx, primary, t.Setup); err != nil {
			return "", fmt.Errorf("--setup %s: %w", t.Setup, err)
		}
	}
	last := &scriptRecorder{scripts: map[string]*script.Script{}}
	opts.onScriptStart = last.record
	opts.Committed = func(result *Result) {
		outcome := &DebugResult{Result: result}
		if inMemory {
			result.Database = engine.Memory.String()
			for _, target := range result.Targets {
				if target.Database == primary.String() {
					target.Database = result.Database
				}
			}
		}
		if t.ShowSQL {
			outcome.SQL = last.getScript(result.Job).String()
		}
		if t.ShowRows > 0 {
			outcome.Samples = readSamples(ctx, opts, last.getScript(result.Job), result, int(min(t.ShowRows, maxSampleRows)))
		}
		t.Committed(outcome)
	}
	_, err = Run(ctx, set, selected, opts)
	if failed, ok := errors.AsType[*JobError](err); ok && t.ShowSQL && last.getScript(failed.Job.Path()) != nil {
		return last.getScript(failed.Job.Path()).String(), err
	}
	return "", err
}

func runSetupFile(ctx context.Context, dsn engine.DSN, path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	statements := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if statements == "" {
		return nil
	}
	conn, err := engine.Open(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(ctx, statements)
}

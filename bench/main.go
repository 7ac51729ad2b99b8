//go:build unix

// Bench times the built mapsql beside other ways to do the same work, and checks that they agree. See bench/README.md.
package main

import (
	"cmp"
	"embed"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

//go:embed files workloads everyday held-out small-jobs
var inputs embed.FS

// bench is one run. Every program works in dir, which starts as a copy of inputs.
type bench struct {
	mapsql, corpus, dir string
	rows, askedRounds   int // 0 leaves each to the benchmark
	rounds              int // of the one that is running
	workload            string
	engines             []*engineConfig
	heading             func() // precedes a benchmark's first ratio
}

var benchmarks = map[string]func(*bench) error{
	"load": (*bench).benchmarkLoad, "files": (*bench).benchmarkFiles, "workloads": newSuite("workloads", small, medium), "everyday": newSuite("everyday", small, medium), "held-out": newSuite("held-out", small, medium),
	"huge-loads": newSuite("workloads", huge), "recurrence": (*bench).benchmarkRecurrence, "compile": (*bench).benchmarkCompile,
	"small-jobs": (*bench).benchmarkSmallJobs, "corpus-jobs": (*bench).benchmarkCorpusJobs,
	"large-export": (*bench).benchmarkLargeExport, "large-mappings": (*bench).benchmarkLargeMappings,
}

func main() {
	b := &bench{engines: []*engineConfig{postgres, duckDB, mySQL}}
	flag.StringVar(&b.mapsql, "mapsql", "bin/mapsql", "the program to time")
	flag.StringVar(&b.corpus, "corpus", "../shared/corpus/hhs-payroll", "the exports to compile and run")
	flag.IntVar(&b.rows, "rows", 0, "rows of input, in place of each benchmark's own number")
	flag.IntVar(&b.askedRounds, "rounds", 0, "how often to time each side, in place of each benchmark's own number")
	flag.StringVar(&b.workload, "workload", "*", "a pattern for the workloads or corpus jobs to run")
	flag.Func("engine", "the engines for the workloads, with commas between them (default postgres,duckdb,mysql)", b.setEngines)
	duckdb := flag.String("duckdb", "", "only run this file of SQL on DuckDB, in memory or on the database that follows, as the hand-written side does")
	flag.Parse()
	var err error
	if *duckdb != "" {
		err = runDuckDB(*duckdb, flag.Arg(0))
	} else {
		err = b.run(flag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) setEngines(list string) error {
	b.engines = nil
	for name := range strings.SplitSeq(list, ",") {
		if engineConfigs[name] == nil {
			return fmt.Errorf("the engines are %v", slices.Sorted(maps.Keys(engineConfigs)))
		}
		b.engines = append(b.engines, engineConfigs[name])
	}
	return nil
}

func (b *bench) run(names []string) (err error) {
	all := slices.Sorted(maps.Keys(benchmarks))
	if len(names) == 0 {
		names = all
	}
	if slices.ContainsFunc(names, func(name string) bool { return benchmarks[name] == nil }) || b.askedRounds < 0 || b.rows < 0 {
		return fmt.Errorf("usage: bench [-rows N] [-rounds N] [NAME...], with names from %v", all)
	}
	for _, path := range []*string{&b.mapsql, &b.corpus} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	if len(names) == 1 {
		return reportError(names[0], b.runBenchmark(names[0]))
	}
	for _, name := range names {
		err = errors.Join(err, reportError(name, runInSubprocess(name)))
	}
	return err
}

// runInSubprocess runs a benchmark in its own process, because Linux counts a parent's peak memory as that of each child.
func runInSubprocess(name string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, slices.Concat(os.Args[1:len(os.Args)-flag.NArg()], []string{name})...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

// errSkipped indicates that the machine lacks what a benchmark needs.
var errSkipped = errors.New("skipped")

// reportError returns err prefixed with name. For errSkipped it prints the message and returns nil.
func reportError(name string, err error) error {
	if errors.Is(err, errSkipped) {
		fmt.Printf("%s: %v\n", name, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

const defaultRounds = 3

func (b *bench) setRounds(own int) { b.rounds = cmp.Or(b.askedRounds, own) }

func (b *bench) runBenchmark(name string) (err error) {
	if b.setRounds(defaultRounds); strings.HasPrefix(name, "large-") {
		b.setRounds(1)
	}
	b.heading = sync.OnceFunc(func() {
		fmt.Printf("\n"+lineFormat, name, "mapsql", "its CPU", "its peak", "other", "its CPU", "ratio", "the other is")
	})
	if b.dir, err = os.MkdirTemp("", "mapsql-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := os.CopyFS(b.dir, inputs); err != nil {
		return err
	}
	return benchmarks[name](b)
}

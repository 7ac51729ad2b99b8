package randomtest_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/compiler/yaml"
	"mapsql/dialects/sqlserver"
	"mapsql/internal/catalog"
	"mapsql/internal/engine"
	"mapsql/internal/model"
	"mapsql/internal/script"
	"mapsql/internal/testutil/enginetest"
	"mapsql/internal/testutil/randommap"
	"mapsql/internal/value"
	"mapsql/planner"
	"mapsql/reference"
	"mapsql/runner/executor"
	"mapsql/verify"
)

var (
	mappingCount = flag.Int("mappings", defaultMappingCount, "how many random mappings to verify")
	sparkCount   = flag.Int("spark-mappings", 3, "how many of them to verify on Spark too")
	firstSeed    = flag.Uint64("seed", 1, "the seed of the first random mapping")
)

const (
	defaultMappingCount = 25 // none of these is refused
	sourceRows          = 24
	// A run of enoughTrials or more must have compared this much.
	enoughTrials             = 30
	minRowsPerTrial          = 10
	maxRefusedPercent        = 5
	maxEmptyPercent          = 25
	maxPrimaryFailurePercent = 50
	minViolationPercent      = 25
)

func TestMain(m *testing.M) { enginetest.Main(m) }

func TestSeedDeterminesMapping(t *testing.T) {
	for seed := range uint64(50) {
		if first, second := randommap.GenerateMapping(seed), randommap.GenerateMapping(seed); first != second {
			t.Fatalf("seed %d gives\n%s\nand then\n%s", seed, first, second)
		}
	}
}

// dataStreams give each engine other data, and the same whichever others are tested.
var dataStreams = map[string]uint64{"duckdb": 1, "postgres": 2, "mysql": 3, "spark": 4, "sqlserver": 5}

type trialCounts struct {
	trials, refused, empty, rows, rejects      int
	primaryFailures, preconditions, violations int
	fired                                      map[string]int // the scripts that each rule has changed
}

// inflatedCatalog is a catalog that claims many rows for each table, so that the rules for large ones are tried too.
type inflatedCatalog struct{ catalog.Catalog }

func (c inflatedCatalog) Table(name catalog.Name) (*catalog.Table, error) {
	table, err := c.Catalog.Table(name)
	if table != nil {
		table.Rows = 5_000_000
	}
	return table, err
}

// Statistics returns some of a table's own values as its bounds, and otherwise whatever makes rules fire: none may rely on them.
func (c inflatedCatalog) Statistics(table *catalog.Table) catalog.Statistics {
	rows, _ := c.Catalog.(reference.Database).Rows(table)
	claimed := catalog.Statistics{Workers: 2 + len(rows)%2, StagingBytes: 1 << 36, Columns: map[string]catalog.ColumnStatistics{}}
	for i, column := range table.Columns {
		var bounds []value.Value
		for _, row := range rows {
			if !row[i].IsNull() && column.Type.Kind != value.Double && column.Type.Kind != value.Binary {
				bounds = append(bounds, row[i])
			}
		}
		slices.SortFunc(bounds, value.Compare)
		claimed.Columns[column.Name] = catalog.ColumnStatistics{Distinct: []float64{30_000, 1e6, 30}[(i+len(rows))%3], MaxLength: 1, Bounds: bounds, IsScattered: true}
	}
	return claimed
}

func TestRandomMappings(t *testing.T) {
	var databases []database
	for _, e := range enginetest.AllEngines(t) {
		databases = append(databases, connectEngine(t, e))
	}
	subsetOn := max(0, slices.IndexFunc(databases, func(db database) bool { return db.name == "postgres" }))
	total := trialCounts{fired: map[string]int{}}
	for i := range uint64(*mappingCount) {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed_", seed), func(t *testing.T) {
			text := randommap.GenerateMapping(seed)
			defer func() {
				if panicValue := recover(); panicValue != nil {
					t.Errorf("panic: %v", panicValue)
				}
				if t.Failed() {
					t.Logf("run it again with -seed %d -mappings 1\n%s", seed, text)
				}
			}()
			set, err := yaml.Parse("random.yaml", []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			for n, db := range databases {
				if db.name != "spark" || i < uint64(*sparkCount) {
					total.verifyJob(t, db, set.Jobs[0], rand.New(rand.NewPCG(seed, dataStreams[db.name])), n == subsetOn)
				}
			}
			for _, primary := range []bool{false, true} {
				if _, err := compiler.Compile(set.Jobs[0], compiler.Options{Dialect: sqlserver.Dialect(), Primary: primary}); err != nil {
					t.Logf("SQL Server refuses it: %v", err)
				}
			}
		})
	}
	t.Logf("%+v", total)
	if *firstSeed+uint64(*mappingCount)-1 <= defaultMappingCount && *firstSeed > 0 && total.refused > 0 {
		t.Errorf("%d trials of the default seeds are refused, expected 0; -v logs the reasons", total.refused)
	}
	if n := total.trials; n >= enoughTrials && (total.rows < n*minRowsPerTrial || 100*total.refused > n*maxRefusedPercent || 100*total.empty > n*maxEmptyPercent) {
		t.Errorf("too little was compared: %+v", total)
	}
	if n := total.trials; n >= enoughTrials && (100*total.primaryFailures > n*maxPrimaryFailurePercent || 100*total.violations < total.preconditions*minViolationPercent) {
		t.Errorf("too few primary scripts completed, or too few preconditions were violated: %+v", total)
	}
}

// verifyJob verifies a job with all rules and with no optional one. The planner knows no engine, so one is enough for a subset.
func (total *trialCounts) verifyJob(t *testing.T, db database, job *model.Job, random *rand.Rand, withSubset bool) {
	options := verify.Options{
		Generate: true, Seed: uint64(random.Uint32()), Rows: sourceRows, WithoutKeys: random.IntN(4) == 0,
		DisabledRules: [][]string{nil, planner.ListOptionalRules()},
	}
	if withSubset {
		options.DisabledRules = append(options.DisabledRules, slices.DeleteFunc(planner.ListOptionalRules(), func(string) bool { return random.IntN(2) == 0 }))
	}
	large := random.IntN(2) == 0
	options.Compile = func(job *model.Job, with compiler.Options) (*script.Script, error) {
		if large && with.Catalog != nil {
			with.Catalog = inflatedCatalog{with.Catalog}
		}
		compiled, err := compiler.Compile(job, with)
		if err == nil {
			for _, rule := range compiled.Rules {
				total.fired[rule]++
			}
		}
		return compiled, err
	}
	report := db.CheckJob(t.Context(), job, options)
	total.trials, total.rows, total.rejects = total.trials+1, total.rows+report.Rows, total.rejects+report.Rejects
	total.countPrimaryCoverage(t, db, report)
	switch {
	case report.Result == verify.Refused:
		total.refused++
		t.Logf("%s: %s", db.name, report)
	case report.HasNoRows():
		total.empty++
	case report.Result != verify.Match:
		t.Errorf("%s, %d rows of data seed %d, keys %t, without %q: %s", db.name, sourceRows, report.Seed, !options.WithoutKeys, report.DisabledRules, report)
		if report.Script != nil && *mappingCount == 1 {
			t.Log(report.Script)
		}
	}
}

// countPrimaryCoverage fails the test for a primary script that is invalid SQL, which the fallback script would hide.
func (total *trialCounts) countPrimaryCoverage(t *testing.T, db database, report *verify.Report) {
	for _, precondition := range report.Preconditions {
		if total.preconditions++; precondition.Violated {
			total.violations++
		}
	}
	step, failed := errors.AsType[*executor.StepError](report.PrimaryFailure)
	if !failed {
		return
	}
	total.primaryFailures++
	_, isAssertion := step.Step.Action.(*script.Assert)
	failure, byEngine := errors.AsType[*engine.Error](step)
	if byEngine && !failure.DataError && !failure.Raised && !executor.IsRowAbort(step) && (!isAssertion || !strings.Contains(failure.Message, "precondition ")) {
		t.Errorf("%s: the primary script fails with an error that no row causes: %v\n%s", db.name, step, step.Step.SQL)
	} else {
		t.Logf("%s: the primary script never completes: %v", db.name, step)
	}
}

type database struct {
	*verify.Database
	name string
	conn *engine.Conn
}

var settings = map[string]string{
	"duckdb":   "SET threads = 1",                      // on so few rows more threads only wait for each other
	"postgres": "SET max_parallel_workers = 0",         // a worker cannot read the temporary tables that stand in
	"spark":    "SET spark.sql.shuffle.partitions = 2", // so that sorted rows fall into several parts
}

func connectEngine(t *testing.T, e enginetest.Engine) database {
	dsn, err := engine.ParseDSN(e.URL)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := engine.Open(t.Context(), dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	if setting := settings[e.Name]; setting != "" {
		if err := conn.Exec(t.Context(), setting); err != nil {
			t.Fatal(err)
		}
	}
	return database{verify.NewDatabase(conn), e.Name, conn}
}

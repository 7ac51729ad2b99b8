//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"mapsql/internal/testutil/enginetest"
)

const workloadFormat = "%-46s%10s%10s%10s%10s%11s\n"

// size is how large a workload is made, and how often it is timed then.
type size struct{ rows, slowRows, rounds int } // slowRows is for a slow engine, and 0 leaves that out

var small, medium, huge = size{10_000, 10_000, 5}, size{2_000_000, 100_000, defaultRounds}, size{20_000_000, 0, 1}

func (b *bench) benchmarkLoad() error {
	server, stop, err := b.getServer(postgres)
	if err != nil {
		return err
	}
	defer stop()
	rows := cmp.Or(b.rows, fileRows)
	reset, err := inputs.ReadFile("files/load.sql")
	if err = cmp.Or(err, b.writeOrders("orders.csv", rows)); err != nil {
		return err
	}
	return server.runInNewDatabase(func(d database) error {
		result, err := d.compareLoads("files/load.yaml", []string{"orders"}, string(reset), d.newSQLRun(`\copy orders FROM orders.csv (FORMAT csv, HEADER)`))
		if err == nil {
			b.printOutcome(fmt.Sprintf("load, %d rows", rows), result, `psql \copy`)
		}
		return err
	})
}

// newSuite returns a benchmark that times the workloads in directory, on each engine and at each size.
func newSuite(directory string, sizes ...size) func(*bench) error {
	return func(b *bench) error {
		workloads, err := fs.Glob(inputs, directory+"/"+b.workload)
		if len(workloads) == 0 {
			return cmp.Or(err, fmt.Errorf("%w: none is named %s", errSkipped, b.workload))
		}
		if b.rows > 0 {
			sizes = []size{{b.rows, b.rows, defaultRounds}}
		}
		for _, p := range b.engines {
			for _, at := range sizes {
				if b.setRounds(at.rounds); p.slow {
					at.rows = at.slowRows
				}
				if title := fmt.Sprintf("%s on %s, %d rows", directory, p.name, at.rows); at.rows > 0 {
					err = errors.Join(err, reportError(title, b.timeWorkloads(title, p, workloads, at.rows)))
				}
			}
		}
		return err
	}
}

// speedUps are those of the whole command and, for a small workload, of its SQL in the baseline's client. Otherwise that is 0.
type speedUps struct{ total, sql float64 }

func (s speedUps) printRow(title, baseline, own, floor string) {
	alone := "-"
	if s.sql > 0 {
		alone = fmt.Sprintf("%.2f", s.sql)
	}
	fmt.Printf(workloadFormat, title, baseline, own, floor, fmt.Sprintf("%.2f", s.total), alone)
}

func (b *bench) timeWorkloads(title string, p *engineConfig, workloads []string, rows int) error {
	server, stop, err := b.getServer(p)
	if err != nil {
		return err
	}
	defer stop()
	fmt.Printf("\n"+workloadFormat, title, "baseline", "mapsql", "floor", "speed-up", "SQL alone")
	mean, share := speedUps{1, 1}, 1/float64(len(workloads))
	for _, directory := range workloads {
		err = errors.Join(err, reportError(path.Base(directory), server.runInNewDatabase(func(d database) error {
			own, err := d.timeWorkload(directory, rows)
			mean = speedUps{mean.total * math.Pow(own.total, share), mean.sql * math.Pow(own.sql, share)}
			return err
		})))
	}
	if err == nil {
		mean.printRow("geometric mean", "", "", "")
	}
	return err
}

// workload contains the files of a workload directory, translated for one engine.
type workload struct {
	definition                   string
	setup, data, reset, baseline string
	targets                      []string
}

func (d database) readWorkload(directory string, rows int) (w workload, err error) {
	read := func(names ...string) (name, text string) {
		for _, name := range names {
			if text, missing := inputs.ReadFile(directory + "/" + name); missing == nil {
				return directory + "/" + name, string(text)
			}
		}
		err = errors.Join(err, fmt.Errorf("%s has no %s", directory, strings.Join(names, " or ")))
		return "", ""
	}
	generator := func(name string) string {
		_, text := read(name)
		text = strings.ReplaceAll(text, ":rows", strconv.Itoa(rows))
		text = seriesPattern.ReplaceAllString(intervalPattern.ReplaceAllString(text, d.interval), d.series)
		return d.generating + strings.Join(enginetest.TranslateSQL(enginetest.Engine{Name: d.name}, text), ";\n") + ";\n"
	}
	w.setup, w.data, w.reset = generator("setup.sql"), generator("data.sql"), generator("reset.sql")
	w.definition, _ = read("export.xml", "mapping.yaml")
	_, w.baseline = read("baseline."+d.name+".sql", "baseline.sql")
	_, targets := read("targets.txt")
	w.targets = strings.Fields(targets)
	return w, err
}

var createdPattern = regexp.MustCompile(`CREATE TABLE (\w+)`)

func (d database) timeWorkload(directory string, rows int) (found speedUps, err error) {
	w, err := d.readWorkload(directory, rows)
	if err != nil {
		return found, err
	}
	var tables []string
	for _, created := range createdPattern.FindAllStringSubmatch(w.setup, -1) {
		tables = append(tables, created[1])
	}
	if _, err := d.newSQLRun(w.setup + w.data + repeatForTables(tables, d.analyze))(); err != nil {
		return found, err
	}
	transaction := func(statements string) timedRun { return d.newSQLRun("BEGIN;\n" + statements + "COMMIT;\n") }
	result, err := d.compareLoads(w.definition, w.targets, w.reset, transaction(w.baseline))
	if err != nil {
		return found, err
	}
	floor := "-"
	if !strings.Contains(w.reset, "INSERT") { // a copy cannot replace a load into existing rows
		copied, err := d.addReset(transaction(repeatForTables(w.targets, "INSERT INTO %s SELECT * FROM want_%[1]s;")), w.targets, w.reset)()
		if err != nil {
			return found, err
		}
		floor = formatDuration(copied.wall)
	}
	if found.total = 1 / result.ratio(); rows <= small.rows {
		if found.sql, err = d.timeOwnSQL(w, transaction(w.baseline)); err != nil {
			return found, err
		}
	}
	found.printRow(path.Base(directory), formatDuration(result.theirs.wall), formatDuration(result.own.wall), floor)
	return found, nil
}

// timeOwnSQL returns the speed-up of the script that mapsql commits, excluding its startup, locks and catalog queries.
func (d database) timeOwnSQL(w workload, baseline timedRun) (float64, error) {
	shown, err := d.addReset(d.newCommandRun(d.mapsql, "run", w.definition, "--db", d.url, "--show-sql", "--json"), w.targets, w.reset)()
	if err != nil {
		return 0, err
	}
	var report struct{ Jobs []struct{ SQL string } }
	if err := json.Unmarshal([]byte(shown.output), &report); err != nil || len(report.Jobs) != 1 {
		return 0, errors.Join(fmt.Errorf("run reports %d jobs", len(report.Jobs)), err)
	}
	own := d.addReset(d.newSQLRun(report.Jobs[0].SQL), w.targets, w.reset)
	result, err := d.timeAlternately(own, d.addReset(baseline, w.targets, w.reset), func() error { return d.checkSameRows(w.targets) })
	return 1 / result.ratio(), err
}

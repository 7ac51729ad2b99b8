package randomtest_test

import (
	"slices"
	"testing"

	"mapsql/compiler"
	"mapsql/compiler/yaml"
	"mapsql/internal/catalog"
	"mapsql/internal/model"
	"mapsql/internal/script"
	"mapsql/internal/testutil/enginetest"
	"mapsql/verify"
)

// fewValuesCatalog claims that each table is large, and that each column has few values and no NULL.
type fewValuesCatalog struct{ inflatedCatalog }

func (fewValuesCatalog) Statistics(table *catalog.Table) catalog.Statistics {
	claimed := catalog.Statistics{Workers: 1, Columns: map[string]catalog.ColumnStatistics{}}
	for _, column := range table.Columns {
		claimed.Columns[column.Name] = catalog.ColumnStatistics{Distinct: 10}
	}
	return claimed
}

// The values of CODE differ only in case, trailing spaces and NULL. The rows of KIND 9 have the invalid dates and the zero divisors.
var feedStatements = []string{
	`CREATE TABLE t (ID integer, X varchar(32), Y double precision)`,
	`CREATE TABLE feed (ID integer PRIMARY KEY, KIND integer, CODE varchar(9), DAY_TEXT varchar(12), TOTAL integer, UNITS integer)`,
	`INSERT INTO feed VALUES (1, 1, 'a', '01/31/2024', 6, 3), (2, 1, 'A', '01/31/2024', NULL, 0), (3, 2, 'a ', '2/29/2024', 5, NULL),
	  (4, 2, NULL, NULL, 1, 4), (5, 1, '', '12/01/1999', 2, 8), (6, 9, 'a', '02/29/2023', 1, 1), (7, 9, NULL, 'unknown', 1, 0),
	  (8, 9, 'a ', '01/31/2024', 7, 0)`,
}

// MD5 makes each expression expensive enough for the rule on every engine.
func TestRulesForBadRowsAndDistinctValuesKeepTheRows(t *testing.T) {
	const parse = `{expression: EXP, ports: {X: "MD5(TO_CHAR(TO_DATE(DAY_TEXT, 'MM/DD/YYYY'), 'YYYY-MM-DD'))", Y: TOTAL / UNITS}}`
	cases := []struct {
		name, steps  string
		rejectCount  int
		primaryFails bool
	}{
		{"bad rows", parse, 3, true},
		{"bad rows that a filter drops", `{filter: FIL, condition: KIND <> 9}, ` + parse, 0, false},
		{"a zero divisor of NULL", `{expression: EXP, ports: {X: MD5(MD5(CODE)), Y: "IIF(KIND = 9, NULL, TOTAL) / UNITS"}}`, 0, false},
		{"a value for NULL", `{expression: EXP, ports: {X: "MD5(MD5('<' || CODE || '>'))", Y: KIND}}`, 0, false},
		{"two keys", `{expression: EXP, ports: {X: "MD5(MD5(CODE || DAY_TEXT))", Y: KIND}}`, 0, false},
		{"a condition", `{filter: FIL, condition: "IS_DATE(DAY_TEXT, 'MM/DD/YYYY') OR MD5(DAY_TEXT) < '8'"}, {expression: EXP, ports: {X: CODE, Y: KIND}}`, 0, false},
	}
	for _, e := range enginetest.AllEngines(t) {
		if e.Name == "spark" || e.Name == "sqlserver" { // a second scan may see other rows there
			continue
		}
		db := connectEngine(t, e)
		for _, statement := range feedStatements {
			if err := db.conn.Exec(t.Context(), statement); err != nil {
				t.Fatal(err)
			}
		}
		for _, c := range cases {
			t.Run(e.Name+"/"+c.name, func(t *testing.T) {
				set, err := yaml.Parse("m.yaml", []byte(`mapsql: 1
sources:
  feed: {columns: {ID: integer, KIND: integer, CODE: string(9), DAY_TEXT: string(12), TOTAL: integer, UNITS: integer}, key: ID}
steps: [`+c.steps+`]
targets: {t: {columns: {ID: integer, X: string(32), Y: double}}}`))
				if err != nil {
					t.Fatal(err)
				}
				report := db.CheckJob(t.Context(), set.Jobs[0], verify.Options{Compile: func(job *model.Job, options compiler.Options) (*script.Script, error) {
					if options.Catalog == nil {
						return compiler.Compile(job, options)
					}
					options.Catalog = fewValuesCatalog{inflatedCatalog{options.Catalog}}
					compiled, err := compiler.Compile(job, options)
					if isExempt := options.Primary && options.Dialect.EvaluatesDictionaries; err == nil && !isExempt && !slices.Contains(compiled.Rules, "compute-per-value") {
						t.Errorf("primary %t: compute-per-value is not among the rules %q", options.Primary, compiled.Rules)
					}
					return compiled, err
				}})
				if report.Result != verify.Match || report.Rows == 0 || report.Rejects != c.rejectCount {
					t.Errorf("%s with %d rejected rows, expected a match with %d", report, report.Rejects, c.rejectCount)
				}
				if (report.PrimaryFailure != nil) != c.primaryFails {
					t.Errorf("the primary script's error is %v, expected a failure: %t", report.PrimaryFailure, c.primaryFails)
				}
			})
		}
	}
}

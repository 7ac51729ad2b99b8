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

// shortStringsCatalog also claims that strings fit their ports, so that the primary script groups by the table's own column.
type shortStringsCatalog struct{ fewValuesCatalog }

func (c shortStringsCatalog) Statistics(table *catalog.Table) catalog.Statistics {
	claimed := c.fewValuesCatalog.Statistics(table)
	for name, column := range claimed.Columns {
		column.MaxLength = 2
		claimed.Columns[name] = column
	}
	return claimed
}

// Team a has ties at the second rank, A has a NULL, 'a ' has only NULLs, b has one row, and the NULL team has one value among NULLs.
var scoreStatements = []string{
	`CREATE TABLE t (ID integer, RANKINDEX integer)`,
	`CREATE TABLE scores (ID integer PRIMARY KEY, TEAM varchar(9), LEAGUE integer, POINTS decimal(5,2), PLAYED timestamp)`,
	`INSERT INTO scores VALUES (1, 'a', 1, 5, '2024-01-03'), (2, 'a', 1, 9.5, '2024-01-03'), (3, 'a', NULL, 5, '2024-01-01'),
	  (4, 'a', NULL, 5, '2024-01-03'), (5, 'a', 1, -1, '2024-01-02'), (6, 'A', 1, 3, NULL), (7, 'A', 1, NULL, '2024-01-01'),
	  (8, 'A', 1, 2, '2024-01-02'), (9, 'A', 2, 1, '2024-01-04'), (10, 'a ', 1, NULL, NULL), (11, 'a ', 1, NULL, NULL),
	  (12, 'a ', 1, NULL, NULL), (13, 'b', 2, 0, '2024-01-01'), (14, NULL, NULL, NULL, NULL), (15, NULL, NULL, 7, '2024-01-05'),
	  (16, NULL, NULL, NULL, NULL)`,
}

func TestPrefilterTopRowsKeepsTiesAndNulls(t *testing.T) {
	db := connectEngine(t, enginetest.DuckDB(t))
	for _, statement := range scoreStatements {
		if err := db.conn.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	for settings, expectedRows := range map[string]int{
		"top: 2, by: POINTS, group_by: TEAM":           9,
		"bottom: 2, by: POINTS, group_by: TEAM":        9,
		"top: 1, by: PLAYED, group_by: TEAM":           5,
		"bottom: 3, by: PLAYED, group_by: LEAGUE":      8,
		"top: 2, by: POINTS, group_by: [TEAM, LEAGUE]": 12,
	} {
		t.Run(settings, func(t *testing.T) {
			set, err := yaml.Parse("m.yaml", []byte(`mapsql: 1
sources:
  scores: {columns: {ID: integer, TEAM: string(9), LEAGUE: integer, POINTS: "decimal(5,2)", PLAYED: datetime}, key: ID}
steps: [{rank: RNK, `+settings+`, keep: [ID], index: RANKINDEX}]
targets: {t: {columns: {ID: integer, RANKINDEX: integer}}}`))
			if err != nil {
				t.Fatal(err)
			}
			report := db.CheckJob(t.Context(), set.Jobs[0], verify.Options{Compile: func(job *model.Job, options compiler.Options) (*script.Script, error) {
				if options.Catalog == nil {
					return compiler.Compile(job, options)
				}
				options.Catalog = shortStringsCatalog{fewValuesCatalog{inflatedCatalog{options.Catalog}}}
				compiled, err := compiler.Compile(job, options)
				if err == nil && options.Primary && !slices.Contains(compiled.Rules, "prefilter-top-rows") {
					t.Errorf("prefilter-top-rows is not among the rules %q", compiled.Rules)
				}
				return compiled, err
			}})
			if report.Result != verify.Match || report.Rows != expectedRows || report.PrimaryFailure != nil {
				t.Errorf("%s with the primary script's error %v, expected a match of %d rows", report, report.PrimaryFailure, expectedRows)
			}
		})
	}
}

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

// largeSourceCatalog claims that only the table visits is large.
type largeSourceCatalog struct{ catalog.Catalog }

func (c largeSourceCatalog) Table(name catalog.Name) (*catalog.Table, error) {
	if name.Table == "visits" {
		return inflatedCatalog(c).Table(name)
	}
	return c.Catalog.Table(name)
}

var visitStatements = []string{
	`CREATE TABLE visits (ID integer PRIMARY KEY, SITE_ID integer)`,
	`CREATE TABLE sites (SITE_NO integer PRIMARY KEY, ZONE integer)`,
	`CREATE TABLE unknown_sites (SITE_NO integer, ZONE integer)`,
	`CREATE TABLE known_sites (SITE_NO integer, ZONE integer)`,
	`INSERT INTO visits VALUES (11, 1), (12, 2), (13, NULL), (14, 11), (15, 1)`,
	`INSERT INTO sites VALUES (1, 7), (2, NULL)`,
}

// If the first target is the lookup's table, its new row 11 must not become a match for the second target's visit 14.
func TestRepeatedLookupsKeepTheRows(t *testing.T) {
	db := connectEngine(t, enginetest.DuckDB(t))
	for _, statement := range visitStatements {
		if err := db.conn.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	for _, firstTarget := range []string{"known_sites", "sites"} {
		t.Run(firstTarget, func(t *testing.T) {
			set, err := yaml.Parse("m.yaml", []byte(`mapsql: 1
sources:
  visits: {columns: {ID: integer, SITE_ID: integer}, key: ID}
steps:
  - {lookup: LKP, table: sites, columns: {SITE_NO: integer, ZONE: integer}, condition: SITE_NO = SITE_ID}
  - {expression: EXP, keep: [ZONE], ports: {SITE_NO: ID}}
  - {filter: KNOWN, from: EXP, condition: NOT ISNULL(ZONE)}
  - {filter: UNKNOWN, from: EXP, condition: ISNULL(ZONE)}
targets:
  `+firstTarget+`: {from: KNOWN, columns: {SITE_NO: integer, ZONE: integer}}
  unknown_sites: {from: UNKNOWN, columns: {SITE_NO: integer, ZONE: integer}}`))
			if err != nil {
				t.Fatal(err)
			}
			report := db.CheckJob(t.Context(), set.Jobs[0], verify.Options{Compile: func(job *model.Job, options compiler.Options) (*script.Script, error) {
				if options.Catalog == nil {
					return compiler.Compile(job, options)
				}
				options.Catalog = largeSourceCatalog{options.Catalog}
				compiled, err := compiler.Compile(job, options)
				if err == nil && options.Primary && slices.Contains(compiled.Rules, "stage-shared") {
					t.Errorf("stage-shared is among the rules %q", compiled.Rules)
				}
				return compiled, err
			}})
			if report.Result != verify.Match || report.Rows < 5 || report.PrimaryFailure != nil {
				t.Errorf("%s with the primary script's error %v, expected a match of at least 5 rows", report, report.PrimaryFailure)
			}
		})
	}
}

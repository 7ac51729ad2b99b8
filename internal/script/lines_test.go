package script_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/dialects"
	"mapsql/internal/model"
	"mapsql/internal/params"
	"mapsql/internal/script"
)

func compileJob(t *testing.T, job *model.Job, dialect string) (*script.Script, error) {
	t.Helper()
	named, err := dialects.Lookup(dialect)
	if err != nil {
		t.Fatal(err)
	}
	overrides, err := params.NewOverrides(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return compiler.Compile(job, compiler.Options{Dialect: named, Params: overrides})
}

func loadJobs(t *testing.T, path string) []*model.Job {
	t.Helper()
	set, err := compiler.Load([]string{path})
	if err != nil {
		t.Fatal(err)
	}
	return set.Jobs
}

const totals = `mapsql: 1
mapping: m_totals
sources:
  ORDERS: {columns: {SHOP: integer, AMOUNT: double}}
  SHOPS: {columns: {ID: integer, REGION: integer}}
steps:
  - {qualifier: SQ_Orders, from: ORDERS}
  - {filter: FIL_Large, condition: AMOUNT > 100}
  - {qualifier: SQ_Shops, from: SHOPS}
  - {joiner: JNR_Shop, master: SQ_Shops, from: FIL_Large, condition: ID = SHOP}
  - {aggregator: AGG_Region, group_by: REGION, ports: {TOTAL: SUM(AMOUNT)}}
targets:
  TOTALS: {columns: [REGION, TOTAL]}
`

const rates = `mapsql: 1
mapping: m_rates
sources:
  SALES: {columns: {DAY_NO: integer, AMOUNT: double}}
steps:
  - qualifier: SQ_Sales
  - lookup: LKP_Rate
    file: {name: rates.csv}
    inputs: {IN_DAY: DAY_NO}
    columns: {RATE_DAY: integer, RATE: double}
    condition: RATE_DAY = IN_DAY
  - {expression: EXP_Home, ports: {HOME: AMOUNT * RATE}}
targets:
  HOME_SALES: {columns: [IN_DAY, HOME]}
`

// checkLineOrigins checks that the line with each key of expected has exactly the listed transformations, in sorted order.
func checkLineOrigins(t *testing.T, definition string, expected map[string]string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mapping.yaml")
	if err := os.WriteFile(path, []byte(definition), 0o666); err != nil {
		t.Fatal(err)
	}
	s, err := compileJob(t, loadJobs(t, path)[0], "postgres")
	if err != nil {
		t.Fatal(err)
	}
	lines := s.Lines()
	for text, owners := range expected {
		i := slices.IndexFunc(lines, func(line script.Line) bool { return strings.Contains(line.Text, text) })
		if i < 0 {
			t.Errorf("no line has %q:\n%s", text, s)
		} else if actual := strings.Join(slices.Sorted(slices.Values(lines[i].Transformations)), " "); actual != owners {
			t.Errorf("%q belongs to %q, expected %q", lines[i].Text, actual, owners)
		}
	}
}

func TestLineOriginsOfAggregatorMergedIntoJoin(t *testing.T) {
	t.Parallel()
	checkLineOrigins(t, totals, map[string]string{
		"BEGIN": "", "INSERT INTO": "TOTALS", "SUM(": "AGG_Region", "GROUP BY": "AGG_Region", "WHERE": "FIL_Large", "COMMIT": "",
	})
}

func TestLineOriginsOfFileLookup(t *testing.T) {
	t.Parallel()
	checkLineOrigins(t, rates, map[string]string{
		"CREATE TEMPORARY TABLE file_": "LKP_Rate", "FROM file_": "LKP_Rate", "LEFT JOIN": "LKP_Rate", "AS HOME": "EXP_Home LKP_Rate",
	})
}

func TestLinesMatchScriptAndReferenceJobNodes(t *testing.T) {
	t.Parallel()
	for _, job := range loadJobs(t, "../../examples") {
		for _, dialect := range dialects.Names() {
			s, err := compileJob(t, job, dialect)
			if err != nil {
				t.Fatal(err)
			}
			var text strings.Builder
			for _, line := range s.Lines() {
				text.WriteString(line.Text + "\n")
				for _, name := range line.Transformations {
					if !slices.ContainsFunc(job.Nodes, func(node *model.Node) bool { return node.Name == name }) {
						t.Fatalf("%s on %s: %q belongs to %s, which is not a node", job.Path(), dialect, line.Text, name)
					}
				}
			}
			if text.String() != s.String() {
				t.Errorf("%s on %s: the lines are not the script:\n%s", job.Path(), dialect, &text)
			}
		}
	}
}

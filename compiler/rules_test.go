package compiler_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/compiler/yaml"
	"mapsql/dialects"
	"mapsql/dialects/postgres"
	"mapsql/internal/model"
	"mapsql/internal/script"
	"mapsql/internal/testutil/testcatalog"
)

// prependSources returns mapping preceded by the sources that it names.
func prependSources(mapping string) string {
	text := "mapsql: 1\nsources:\n"
	if strings.Count(mapping, "ORDERS") > strings.Count(mapping, "table: ORDERS") {
		text += "  ORDERS: {columns: {ID: integer, STORE: integer, NOTE: string(9)}, key: ID}\n"
	}
	if strings.Contains(mapping, "LINES") {
		text += "  LINES: {columns: {ID: integer, A: integer, B: integer}}\n"
	}
	return text + mapping
}

func parseJob(t *testing.T, text string) *model.Job {
	t.Helper()
	set, err := yaml.Parse("m.yaml", []byte(prependSources(text)))
	if err != nil {
		t.Fatal(err)
	}
	return set.Jobs[0]
}

func compileJob(t *testing.T, text string, options compiler.Options) *script.Script {
	t.Helper()
	options.Dialect = cmp.Or(options.Dialect, postgres.Dialect())
	compiled, err := compiler.Compile(parseJob(t, text), options)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func TestUnenforcedKeysEnableNoRule(t *testing.T) {
	t.Parallel()
	compiled := compileJob(t, `
steps: [{aggregator: AGG, from: ORDERS, group_by: ID, keep: NOTE}]
targets: [T]`, compiler.Options{})
	if slices.Contains(compiled.Rules, "group-by-determined") || len(compiled.Assumptions) != 1 {
		t.Errorf("expected the last row under one assumption, got:\n%s", compiled)
	}
}

func TestRouterConditionsReachTheTable(t *testing.T) {
	t.Parallel()
	text := compileJob(t, `
steps:
  - {aggregator: AGG, from: LINES, group_by: ID, ports: {N: SUM(A)}}
  - {router: RTR, groups: {one: ID = 1, two: ID = 2}}
targets: {T1: RTR.one, T2: RTR.two}`, compiler.Options{}).String()
	if !strings.Contains(text, "FROM LINES\nWHERE ID IN (1, 2)\nGROUP BY ID") {
		t.Errorf("the combined condition is not below the grouping:\n%s", text)
	}
}

func TestUnreadColumnsAreNotSelected(t *testing.T) {
	t.Parallel()
	text := compileJob(t, `
steps: [{expression: EXP, from: ORDERS, ports: {LOUD: UPPER(NOTE)}}]
targets: {T: {columns: [ID]}}`, compiler.Options{}).String()
	if strings.Contains(text, "NOTE") || strings.Contains(text, "STORE") {
		t.Errorf("unread columns remain:\n%s", text)
	}
}

func TestAVariableMayBeTheArgumentOfALookupWithADefault(t *testing.T) {
	t.Parallel()
	text := compileJob(t, `
variables: {$$LAST: {type: integer, aggregation: max}}
steps:
  - {lookup: LKP, table: SHOPS, arguments: {V: {type: integer, default: "77"}}, columns: {K: integer, N: integer}, condition: K = V, return: N}
  - {expression: EXP, from: LINES, ports: {N: ":LKP.LKP($$LAST)", K: "SETMAXVARIABLE($$LAST, A)"}}
targets: [T]`, compiler.Options{}).String()
	if !strings.Contains(text, ", 77)") {
		t.Errorf("the argument lacks its default:\n%s", text)
	}
}

// Each read of such a database may see other rows, so the count and the last row would be inconsistent.
func TestDatabaseWithoutSnapshotsIsReadOnce(t *testing.T) {
	t.Parallel()
	const mapping = `  FAR: {table: LINES, connection: SRC, columns: {A: integer}}
steps: [{aggregator: AGG, from: FAR, keep: A, ports: {N: COUNT(*)}}]
targets: [T]`
	for name, twice := range map[string]bool{"postgres": true, "sqlserver": false} {
		dialect, _ := dialects.Lookup(name)
		remotes := map[string]*compiler.Database{"SRC": {ID: "far", Dialect: dialect, Catalog: testcatalog.Catalog{}}}
		set, err := yaml.Parse("m.yaml", []byte("mapsql: 1\nsources:\n"+mapping))
		if err != nil {
			t.Fatal(err)
		}
		options := compiler.Options{Dialect: postgres.Dialect(), Catalog: testcatalog.Catalog{}, ResolveDatabase: func(connection string) *compiler.Database { return remotes[connection] }}
		if compiled, err := compiler.Compile(set.Jobs[0], options); err != nil || slices.Contains(compiled.Rules, "fetch-last-row") != twice {
			t.Errorf("a source on %s gives %v\n%s", name, err, compiled)
		}
	}
}

package compiler_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/dialects/mysql"
	"mapsql/dialects/postgres"
	"mapsql/dialects/spec"
	"mapsql/dialects/sqlserver"
	"mapsql/internal/testutil/enginetest"
	"mapsql/runner"
	"mapsql/verify"
)

// The mappings read the tables codes and uses, which are defined for the database that replaces DATABASE.
const (
	codesSource = "\n  CODES: {connection: {database: DATABASE}, columns: {CODE: string(9), N: integer}}"
	usesSource  = "\n  USES: {connection: {database: DATABASE}, columns: {ID: integer, USED: string(9)}}"
	numberRows  = "\n  - {expression: NUMBER, keep: [], ports: {V: {type: integer, variable: V + 1}, ID: V, A: N, NOTE: CODE}}\ntargets: {T: {columns: [ID, A, NOTE]}}"

	keyJoinMapping = codesSource + usesSource + `
steps: [{qualifier: SQ, from: [USES, CODES], key_joins: [USES.USED = CODES.CODE]}]
targets: {T: {columns: [ID, A, NOTE], inputs: {A: N, NOTE: USED}}}`
	distinctMapping = usesSource + `
steps: [{qualifier: SQ, from: USES, keep: [USED], distinct: true}]
targets: {T: {columns: [NOTE], inputs: {NOTE: USED}}}`
	sortedMapping         = codesSource + "\nsteps:\n  - {qualifier: SQ, from: CODES, order_by: [CODE, N]}" + numberRows
	filteredSortedMapping = codesSource + "\nsteps:\n  - {qualifier: SQ, from: CODES, where: N > 0, order_by: [CODE, N]}" + numberRows
)

func buildLookupMapping(options string) string {
	return usesSource + `
steps:
  - {lookup: LKP, from: USES, table: CODES, connection: {database: DATABASE}, columns: {CODE: string(9), N: integer}, ` + options + `}
targets: {T: {columns: [ID, A, NOTE], inputs: {A: N, NOTE: CODE}}}`
}

var (
	uncachedMapping = buildLookupMapping("condition: CODE = USED, uncached: true, on_multiple: first")
	// Both targets read the lookup, whose table the first one writes, so its rows are staged.
	stagedUncachedMapping = strings.Replace(uncachedMapping, "targets: {T: {", "targets: {NEW: {from: LKP, table: CODES, columns: [CODE], inputs: {CODE: USED}}, T: {from: LKP, ", 1)
	firstMatchMapping     = buildLookupMapping("condition: N = ID, on_multiple: first")
	lastMatchMapping      = buildLookupMapping("condition: N = ID, on_multiple: last")
)

func defineFor(database, mapping string) string {
	return strings.ReplaceAll(mapping, "DATABASE", database)
}

func buildCollationSetup(columnType, codes, uses string) string {
	return fmt.Sprintf(`DROP TABLE IF EXISTS codes; DROP TABLE IF EXISTS uses;
		CREATE TABLE codes (code %[1]s, n integer); CREATE TABLE uses (id integer, used %[1]s);
		INSERT INTO codes VALUES %s; INSERT INTO uses VALUES %s`, columnType, codes, uses)
}

func TestGeneratedSQLComparesAsTheDefinitionsDatabase(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	keys := buildCollationSetup("varchar(9)", "('ABC', 7), ('x', 8)", "(1, 'abc'), (2, 'ABC'), (3, 'x '), (4, NULL)")
	order := buildCollationSetup("varchar(9)", "('B', 1), ('a', 1), (NULL, 2), ('c', 2)", "(1, 'p'), (2, 'q')")
	newCase := func(name, database, setup, mapping, expected string) effectCase {
		return effectCase{name: name + " for " + database, setup: setup, mapping: defineFor(database, mapping), expected: expected}
	}
	cases := []effectCase{
		newCase("key join", "sqlserver", keys, keyJoinMapping, "1,7,abc 2,7,ABC 3,8,x "),
		newCase("key join", "oracle", keys, keyJoinMapping, "2,7,ABC"),
		newCase("distinct", "sqlserver", keys, distinctMapping, ",,ABC ,,x  ,,"),
		newCase("distinct", "oracle", keys, distinctMapping, ",,ABC ,,abc ,,x  ,,"),
		newCase("uncached lookup", "sqlserver", keys, uncachedMapping, "1,7,ABC 2,7,ABC 3,8,x 4,,"),
		newCase("uncached lookup", "oracle", keys, uncachedMapping, "1,, 2,7,ABC 3,, 4,,"),
		newCase("cached lookup", "sqlserver", keys, buildLookupMapping("condition: CODE = USED"), "1,, 2,7,ABC 3,, 4,,"),
		newCase("sorted ports", "sqlserver", order, sortedMapping, "1,2, 2,1,a 3,1,B 4,2,c"),
		newCase("sorted ports", "oracle", order, sortedMapping, "1,1,B 2,1,a 3,2,c 4,2,"),
		newCase("sorted ports with a filter", "sqlserver", order, filteredSortedMapping, "1,2, 2,1,a 3,1,B 4,2,c"),
		newCase("first match", "sqlserver", order, firstMatchMapping, "1,1,a 2,2,"),
		newCase("first match", "oracle", order, firstMatchMapping, "1,1,B 2,2,c"),
		newCase("last match", "sqlserver", order, lastMatchMapping, "1,1,B 2,2,c"),
	}
	enginetest.RunOnAllEngines(t, func(t *testing.T, e enginetest.Engine) { checkEffects(t, e, cases) })
}

// On the definition's own engine the column's collation decides, also where mapsql could not emulate it.
func TestGeneratedSQLUsesTheColumnsOwnCollation(t *testing.T) {
	t.Parallel()
	enginetest.RunOnAllEngines(t, func(t *testing.T, e enginetest.Engine) {
		var cases []effectCase
		addCase := func(name, setup, mapping, expected string) {
			cases = append(cases, effectCase{name: name, setup: setup, mapping: defineFor(e.Name, mapping), expected: expected})
		}
		var sortingType string
		switch e.Name {
		case "mysql":
			sortingType = "varchar(9) COLLATE utf8mb4_0900_ai_ci"
			for _, collation := range []string{"utf8mb4_0900_ai_ci", "latin1_general_ci", "utf8mb4_bin"} {
				setup := buildCollationSetup("varchar(9) COLLATE "+collation, "('e', 7)", "(1, 'e'), (2, 'E'), (3, 'é')")
				expected := map[string][3]string{
					"utf8mb4_0900_ai_ci": {"1,7,e 2,7,E 3,7,é", ",,E", "1,7,e 2,7,e 3,7,e"},
					"latin1_general_ci":  {"1,7,e 2,7,E", ",,E ,,é", "1,7,e 2,7,e 3,,"},
					"utf8mb4_bin":        {"1,7,e", ",,E ,,e ,,é", "1,7,e 2,, 3,,"},
				}[collation]
				addCase("key join under "+collation, setup, keyJoinMapping, expected[0])
				addCase("distinct under "+collation, setup, distinctMapping, expected[1])
				addCase("uncached lookup under "+collation, setup, uncachedMapping, expected[2])
				addCase("uncached lookup on a target under "+collation, setup, stagedUncachedMapping, expected[2])
			}
		case "postgres":
			sortingType = `varchar(9) COLLATE "und-x-icu"`
		case "duckdb":
			sortingType = "varchar COLLATE NOCASE"
			addCase("key join", buildCollationSetup(sortingType, "('e', 7)", "(1, 'e'), (2, 'E')"), keyJoinMapping, "1,7,e 2,7,E")
		default:
			t.Skip("no definition is for this engine")
		}
		setup := buildCollationSetup(sortingType, "('B', 1), ('a', 1), ('c', 2)", "(1, 'p')")
		addCase("sorted ports", setup, sortedMapping, "1,1,a 2,1,B 3,2,c")
		addCase("sorted ports with a filter", setup, filteredSortedMapping, "1,1,a 2,1,B 3,2,c")
		addCase("first match", setup, firstMatchMapping, "1,1,a")
		checkEffects(t, e, cases)
	})
}

func TestCollatedKeysOfRemoteDatabase(t *testing.T) {
	t.Parallel()
	enginetest.RunOnAllEngines(t, func(t *testing.T, e enginetest.Engine) {
		if e.Name != "mysql" {
			t.Skip("the collation is MySQL's")
		}
		enginetest.Execute(t, e, buildCollationSetup("varchar(9) COLLATE utf8mb4_0900_ai_ci", "('B', 1), ('a', 2)", "(1, 'b'), (2, 'A')"))
		for mapping, expected := range map[string]string{keyJoinMapping: "1,1,b 2,2,A", sortedMapping: "1,2,a 2,1,B", uncachedMapping: "1,1,B 2,2,a"} {
			primary := enginetest.DuckDB(t)
			enginetest.Execute(t, primary, "CREATE TABLE t (id integer, a integer, note varchar(9))")
			options := runner.Options{DB: primary.URL, Connections: map[string]string{"crm": e.URL}, RejectDir: t.TempDir()}
			if _, err := runner.RunJob(t.Context(), parseJob(t, defineFor("mysql, name: crm", mapping)), options); err != nil {
				t.Fatal(err)
			}
			if actual := querySortedRows(t, primary, "SELECT id, a, note FROM t", typesOfT); actual != expected {
				t.Errorf("%s\nloads %q, expected %q", mapping, actual, expected)
			}
		}
	})
}

func TestKeysAreComparedAsStoredOnTheirOwnEngine(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		dialect           *spec.Dialect
		mapping, expected string
	}{
		{sqlserver.Dialect(), keyJoinMapping, "ON u.USED = c.CODE"},
		{mysql.Dialect(), keyJoinMapping, "ON u.USED = c.CODE"},
		{sqlserver.Dialect(), distinctMapping, "GROUP BY USED;"},
		{sqlserver.Dialect(), uncachedMapping, "u.USED COLLATE DATABASE_DEFAULT = LKP.CODE_key"},
	} {
		compiled := compileJob(t, defineFor(c.dialect.Name, c.mapping), compiler.Options{Dialect: c.dialect})
		if sql := compiled.String(); !strings.Contains(sql, c.expected) || strings.Contains(sql, "LOWER(") {
			t.Errorf("expected %q and no LOWER in\n%s", c.expected, sql)
		}
	}
}

func listAssumptionCodes(t *testing.T, mapping string, dialect *spec.Dialect) string {
	t.Helper()
	var codes []string
	for _, assumption := range compileJob(t, mapping, compiler.Options{Dialect: dialect}).Assumptions {
		codes = append(codes, assumption.Code)
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), " ")
}

func TestAssumptionsOfGeneratedSQL(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, database, mapping, expected string }{
		{"key join", "sqlserver", keyJoinMapping, "sql-ignore-case"},
		{"key join", "oracle", keyJoinMapping, ""},
		{"key join", "standard", keyJoinMapping, "sql-trailing-blanks"},
		{"distinct", "mysql", distinctMapping, "sql-ignore-case"},
		{"distinct", "oracle", distinctMapping, ""},
		{"first match", "oracle", firstMatchMapping, "row-order"},
		{"any match", "sqlserver", buildLookupMapping("condition: N = ID, on_multiple: any"), "row-order"},
		{"declared key", "sqlserver", buildLookupMapping("condition: N = ID, key: N"), ""},
		{"grouped override", "oracle", buildLookupMapping("condition: N = ID, query: 'SELECT MAX(USED) CODE, ID N FROM USES GROUP BY ID'"), ""},
		{"several matches are an error", "sqlserver", buildLookupMapping("condition: N = ID, on_multiple: error"), ""},
	} {
		if actual := listAssumptionCodes(t, defineFor(c.database, c.mapping), postgres.Dialect()); actual != c.expected {
			t.Errorf("%s for %s assumes %q, expected %q", c.name, c.database, actual, c.expected)
		}
	}
	if actual := listAssumptionCodes(t, defineFor("postgres", sortedMapping), sqlserver.Dialect()); !strings.Contains(actual, "sql-sort-order") {
		t.Errorf("sorted ports for postgres assume %q on sqlserver, expected sql-sort-order", actual)
	}
}

func TestInterpreterAgreesOnStringsThatTie(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	mappings := []string{
		keyJoinMapping, distinctMapping, sortedMapping, filteredSortedMapping, uncachedMapping, firstMatchMapping, lastMatchMapping,
		buildLookupMapping("condition: CODE >= USED, uncached: true, on_multiple: last"),
		buildLookupMapping("condition: CODE < USED, on_multiple: first"),
		buildLookupMapping("condition: CODE = USED, uncached: true, on_multiple: any, where: N > 0"),
		codesSource + "\nsteps:\n  - {qualifier: SQ, from: CODES, distinct: true, order_by: [CODE]}" + numberRows,
	}
	enginetest.RunOnAllEngines(t, func(t *testing.T, e enginetest.Engine) {
		if e.Name == "spark" && !*everyCase {
			t.Skip("pass -every-case")
		}
		random, spellings := rand.New(rand.NewPCG(14, 1)), []string{"'a'", "'A'", "'a '", "'b'", "'B '", "'_'", "NULL"}
		var codes, uses []string
		for i := range 20 {
			codes = append(codes, fmt.Sprintf("(%s, %d)", spellings[random.IntN(len(spellings))], i%7))
			uses = append(uses, fmt.Sprintf("(%d, %s)", i, spellings[random.IntN(len(spellings))]))
		}
		enginetest.Execute(t, e, buildCollationSetup("varchar(9)", strings.Join(codes, ", "), strings.Join(uses, ", "))+
			"; CREATE TABLE t (id integer, a integer, note varchar(9))")
		conn := openConnection(t, e)
		defer conn.Close()
		for _, database := range []string{"sqlserver", "mysql"} {
			for _, mapping := range mappings {
				report := verify.NewDatabase(conn).CheckJob(t.Context(), parseJob(t, defineFor(database, mapping)), verify.Options{})
				if report.Result != verify.Match || report.Rows == 0 {
					t.Errorf("%s\n%v", defineFor(database, mapping), report)
				}
			}
		}
	})
}

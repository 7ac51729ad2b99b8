package sqlserver_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/compiler/yaml"
	"mapsql/dialects/sqlserver"
	sql "mapsql/dialects/sqltree"
	"mapsql/dialects/tablesql"
	"mapsql/internal/catalog"
	"mapsql/internal/model"
	"mapsql/internal/testutil/enginetest"
	"mapsql/internal/value"
	"mapsql/runner"
)

func TestMain(m *testing.M) { enginetest.Main(m) }

const (
	binary  = " COLLATE Latin1_General_100_BIN2"
	sources = `
mapsql: 1
sources:
  S:
    columns: {ID: integer, A: string(20), B: string(20)}
    key: ID
`
	// S has two collations, and T a third.
	tables = `
CREATE TABLE S (ID int PRIMARY KEY, A nvarchar(20) COLLATE Latin1_General_CI_AI, B nvarchar(20) COLLATE French_CS_AS);
INSERT INTO S VALUES (1, N'a ', N'x'), (2, N'a', N'X'), (3, N'a' + NCHAR(9), NULL), (4, N'A', N'éb o''NEIL-ß9x'), (2147483647, NULL, N'');
CREATE TABLE T (N bigint, V nvarchar(60));`
	toT       = "\ntargets: {T: {columns: {N: bigint, V: string(60)}}}"
	toOracleT = "\ntargets: {T: {columns: {N: bigint, V: string(60)}, defined_for: oracle}}"
)

// rules has a mapping for each rule of Transact-SQL. Its SQL is checked everywhere, and its rows on a server.
var rules = []struct {
	name, setup, mapping string
	has, lacks           []string // substrings that must occur, and patterns that must not
	primary              bool     // has and lacks apply to the primary script
	expected             string   // the rows of T, by N
}{
	{name: "spaces and tabs affect the sort order", mapping: `
steps:
  - {sorter: SRT, by: A}
  - {expression: EXP, ports: {COUNTER: {type: integer, variable: COUNTER + 1}, N: COUNTER, V: TO_CHAR(ID)}}` + toT,
		has: []string{"A" + binary + " + NCHAR(1)"}, expected: "1=4 2=2 3=3 4=1 5=2147483647"},
	{name: "MIN and MAX distinguish trailing spaces", mapping: `
steps: [{filter: FIL, condition: ID < 4}, {aggregator: AGG, ports: {N: LENGTH(MIN(A)), V: "MAX(A) || '.'"}}]` + toT,
		has: []string{"LEFT(MAX(A" + binary + " + NCHAR(1)), "}, expected: "1=a ."},
	{name: "groups differ in case and trailing spaces", mapping: `
steps: [{aggregator: AGG, group_by: A, ports: {N: MIN(ID), V: TO_CHAR(COUNT(*) * 2000000000 * 2)}}]` + toT,
		has: []string{"COUNT_BIG(*)"}, expected: "1=4000000000 2=4000000000 3=4000000000 4=4000000000 2147483647=4000000000"},
	{name: "a sum of integers does not overflow, and an average keeps its fraction", mapping: `
steps: [{aggregator: AGG, ports: {N: SUM(ID), V: "TO_CHAR(TO_INTEGER(10 * AVG(ID, ID < 3)))"}}]` + toT,
		lacks: []string{`SUM\(ID\)`}, expected: "2147483657=15"},
	{name: "two collations meet", mapping: `
steps: [{filter: FIL, condition: ID < 3}, {expression: EXP, ports: {N: ID, V: "IIF(ID = 1, A, B) || B"}}]` + toT,
		has: []string{"IIF(ID = 1, A" + binary + ", B)", binary + ", B)\n"}, expected: "1=a x 2=XX"},
	{name: "two collations meet in a union", mapping: `
steps:
  - {filter: FIL, condition: ID = 2}
  - {expression: ONE, ports: {N: ID, V: A}}
  - {expression: TWO, from: FIL, ports: {N: ID + 1, V: B}}
  - {union: UNI, from: [ONE, TWO]}` + toT,
		has: []string{binary + " AS V"}, expected: "2=a 3=X"},
	{name: "no string has two COLLATE clauses", mapping: `
steps: [{filter: FIL, condition: "UPPER(A) = 'A'"}, {expression: EXP, ports: {N: ID, V: A}}]` + toT,
		has: []string{"UPPER(A" + binary + ") LIKE N'A'"}, expected: "2=a 4=A"},
	{name: "a trimmed string is compared by =", mapping: `
steps: [{filter: FIL, condition: "RTRIM(A) = 'a' AND RTRIM(A) != RTRIM(B)"}, {expression: EXP, ports: {N: ID, V: B}}]` + toT,
		has: []string{"RTRIM(A)" + binary + " = N'a'", "RTRIM(A)" + binary + " <> RTRIM(B)"}, expected: "1=x 2=X"},
	{name: "a trailing space makes strings differ", mapping: `
steps: [{filter: FIL, condition: "A != RTRIM(A) OR RTRIM(A) = 'A '"}, {expression: EXP, ports: {N: ID, V: B}}]` + toT,
		has: []string{"A" + binary + " + '.' <> RTRIM(A) + '.'", " LIKE N'A '"}, expected: "1=x"},
	{name: "IN excludes a trailing space", mapping: `
steps: [{filter: FIL, condition: "IN(A, 'a', 'b', 'c')"}, {expression: EXP, ports: {N: ID, V: B}}]` + toT,
		has: []string{"IN (N'a', N'b', N'c') AND ", "LIKE N'% '"}, expected: "2=X"},
	{name: "IN of a trimmed string", mapping: `
steps: [{filter: FIL, condition: "IN(RTRIM(A), 'a', 'b', 'c') AND LENGTH(B) > 0"}, {expression: EXP, ports: {N: ID, V: B}}]` + toT,
		has: []string{"IN (N'a', N'b', N'c')", "DATALENGTH(B) > 0"}, lacks: []string{"LIKE"}, expected: "1=x 2=X"},
	{name: "a year of two digits is expanded before CONVERT",
		setup: "DELETE FROM S; INSERT INTO S (ID, A) VALUES (1, N'1/2/24'), (2, N'12-31.99'), (3, N'02/30/24'), (4, N'1/2/24 ')", mapping: `
steps: [{expression: EXP, ports: {N: ID, V: "TO_CHAR(TO_DATE(A, 'MM/DD/RR'), 'MMDD')"}}]` + toT,
		has: []string{"TRY_CONVERT(", "N'9/9/99'", "% 100"}, lacks: []string{"PATINDEX"}, expected: "1=0102 2=1231"},
	{name: "a date of delimited numbers is split by PARSENAME",
		setup: "DELETE FROM S; INSERT INTO S (ID, A) VALUES (1, N'1/2024'), (2, N'12-1999'), (3, N'13/2024'), (4, N'1/2024 ')", mapping: `
steps: [{expression: EXP, ports: {N: ID, V: "TO_CHAR(TO_DATE(A, 'MM/YYYY'), 'YYYYMMDD')"}}]` + toT,
		has: []string{"PARSENAME(", "N'9.9999'"}, lacks: []string{"PATINDEX"}, expected: "1=20240101 2=19991201"},
	{name: "CROSS APPLY names a value that is used twice", mapping: `
steps: [{expression: EXP, ports: {L: {variable: "LENGTH(UPPER(A))"}, N: ID, V: "TO_CHAR(L * L)"}}]` + toT,
		has: []string{"CROSS APPLY (", "calc.L * calc.L"}, lacks: []string{`WITH |TOP \(`}, expected: "1=4 2=1 3=4 4=1 2147483647=NULL"},
	{name: "CROSS APPLY does not precede a filter", mapping: `
steps:
  - {filter: FIL, condition: ID < 3}
  - {expression: EXP, ports: {L: {variable: "LENGTH(UPPER(A))"}, N: ID, V: "TO_CHAR(L * L)"}}` + toT,
		has: []string{"WITH EXP AS"}, lacks: []string{`APPLY|TOP \(`}, expected: "1=4 2=1"},
	{name: "the NULL test of a sorted group reads its grouping key", setup: "DROP TABLE T; CREATE TABLE T (N bigint IDENTITY, V nvarchar(60))", mapping: `
steps: [{filter: FIL, condition: ID < 4}, {aggregator: AGG, group_by: B, ports: {V: B}}, {sorter: SRT, by: B}]
targets: {T: {columns: {V: string(60)}}}`,
		has: []string{"B" + binary + " IS NULL, 1, 0), "}, expected: "1=X 2=x 3=NULL"},
	{name: "NULL sorts highest", mapping: `
steps:
  - {sorter: SRT, by: B desc}
  - {expression: EXP, ports: {COUNTER: {type: integer, variable: COUNTER + 1}, N: COUNTER, V: TO_CHAR(ID)}}` + toT,
		has: []string{"IIF(B IS NULL, 1, 0) DESC, B" + binary + " + NCHAR(1) DESC"}, expected: "1=3 2=4 3=1 4=2 5=2147483647"},
	{name: "an Oracle target stores an empty column as NULL", mapping: `
steps: [{filter: FIL, condition: ID > 4 OR ID = 1}, {expression: EXP, ports: {N: ID, V: B}}]` + toOracleT,
		has: []string{"IIF(DATALENGTH(B) > 0, B, NULL)"}, expected: "1=x 2147483647=NULL"},
	{name: "an Oracle target keeps a space", mapping: `
steps: [{filter: FIL, condition: ID < 3}, {expression: EXP, ports: {N: ID, V: "SUBSTR(A, 2, 1)"}}]` + toOracleT,
		has: []string{"STUFF(SUBSTRING(A, 2, 1), 1, 0, N'')"}, expected: "1=  2=NULL"},
	{name: "an Oracle target stores an empty trimmed string as NULL", mapping: `
steps: [{filter: FIL, condition: ID > 4 OR ID = 1}, {expression: EXP, ports: {N: ID, V: RTRIM(B)}}]` + toOracleT,
		has: []string{"NULLIF(RTRIM(B)" + binary + ", N'')"}, expected: "1=x 2147483647=NULL"},
	{name: "a median is a window function", mapping: `
steps: [{filter: FIL, condition: ID < 5}, {aggregator: AGG, ports: {N: COUNT(*), V: TO_CHAR(MEDIAN(ID))}}]` + toT,
		has: []string{"PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY ID) OVER ()"}, expected: "4=2.5"},
	{name: "the engine checks division and overflow", primary: true, mapping: `
steps: [{filter: FIL, condition: ID < 4}, {expression: EXP, ports: {N: "TO_BIGINT(5 / (ID - 1))", V: B}}]` + toT,
		has: []string{"AS bigint)"}, lacks: []string{"TRY_CAST|NULLIF|NEWID"}, expected: "3=NULL 5=X"},
	{name: "the engine checks the overflow of a sum", primary: true, mapping: `
steps: [{aggregator: AGG, ports: {N: SUM(ID), V: "'sum'"}}]` + toT,
		has: []string{"SUM(CAST(ID AS bigint))"}, lacks: []string{"decimal"}, expected: "2147483657=sum"},
	{name: "a numeric string is validated and cast", primary: true,
		setup: "DELETE FROM S; INSERT INTO S (ID, A) VALUES (1, N' 1.25 '), (2, N' '), (3, N'- 1'), (4, N'7x'), (5, NULL)", mapping: `
steps: [{expression: EXP, ports: {N: ID, V: "TO_CHAR(TO_INTEGER(10 * TO_DECIMAL(A, 1)))"}}]` + toT,
		has: []string{"LIKE N'%[^-+.0-9]%'"}, lacks: []string{"PATINDEX|TRY_CAST"}, expected: "1=13 2=0 3=0 4=70 5=NULL"},
	{name: "a date string is validated and converted", primary: true,
		setup: "DELETE FROM S; INSERT INTO S (ID, A) VALUES (1, N'1/2/2024'), (2, N'01-02-2024'), (3, N'01/02/24'), (4, N'01/02/2024 ')", mapping: `
steps: [{expression: EXP, ports: {N: ID, V: "TO_CHAR(TO_DATE(A, 'MM/DD/YYYY'), 'YYYYMMDD')"}}]` + toT,
		has:   []string{"N'99/99/9999'", "N'9/9/9999'", "N'invalid ' + A"},
		lacks: []string{"TRY_CONVERT|NEWID"}, expected: "1=20240102 2=20240102"},
	{name: "the engine checks the range of a date sum and of a float", primary: true,
		setup: "DELETE FROM S; INSERT INTO S (ID, A) VALUES (1, N'1e2'), (2, N'1e999'), (9000, N'1')", mapping: `
steps:
  - {expression: EXP, ports: {N: TO_FLOAT(A), V: "TO_CHAR(ADD_TO_DATE(TO_DATE('2020', 'YYYY'), 'YY', ID), 'YYYY')"}}` + toT,
		has: []string{"DATEADD(year, ID, ", "LIKE N'%[^-+.0-9eE]%'"}, lacks: []string{"TRY_CAST|NEWID"}, expected: "100=2021"},
	{name: "a date format without a style is scanned", primary: true,
		setup: "DELETE FROM S; INSERT INTO S (ID, A) VALUES (1, N'01022024'), (2, N'13022024')", mapping: `
steps: [{expression: EXP, ports: {N: ID, V: "TO_CHAR(TO_DATE(A, 'MMDDYYYY'), 'YYYYMMDD')"}}]` + toT,
		has: []string{"DATETIME2FROMPARTS", "row error in TO_DATE"}, expected: "1=20240102"},
	{name: "no aggregate contains a subquery", mapping: `
variables: {$$STEP: {type: integer, initial: 2}}
steps:
  - {filter: FIL, condition: ID < 3}
  - {expression: EXP, keep: ID, ports: {SAVED: "SETMAXVARIABLE($$STEP, ID)"}}
  - {aggregator: AGG, ports: {N: SUM(ID * $$STEP), V: TO_CHAR(MAX(SAVED))}}` + toT,
		has: []string{"(SELECT saved_value", "entry nvarchar(400)" + binary}, lacks: []string{`SUM\(.*SELECT`}, expected: "6=2"},
	{name: "INITCAP", mapping: `
steps: [{filter: FIL, condition: ID > 2}, {expression: EXP, ports: {N: ID, V: INITCAP(B)}}]` + toT,
		expected: "3=NULL 4=Éb O'Neil-ß9x 2147483647="},
	{name: "a long literal divides as an integer", mapping: `
steps:
  - {qualifier: SQ, query: "SELECT ID, A, B FROM S WHERE ID = 1"}
  - {expression: EXP, ports: {N: "DATE_DIFF(ADD_TO_DATE(TO_DATE('01/01/2020', 'MM/DD/YYYY'), 'US', ID * 150000000000), TO_DATE('01/01/2020', 'MM/DD/YYYY'), 'SS')", V: A}}` + toT,
		has: []string{"CAST(150000000000 AS bigint)"}, expected: "150000=a "},
	{name: "a recursion goes past 100 levels", mapping: `
steps:
  - {qualifier: SQ, keep: ID, query: "WITH r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 300) SELECT MAX(n) FROM r"}
  - {expression: EXP, ports: {N: ID, V: "'deep'"}}` + toT,
		has: []string{"OPTION (MAXRECURSION 0)"}, expected: "300=deep"},
	{name: "a source that two statements read is locked", mapping: `
steps: [{expression: EXP, ports: {N: "TO_BIGINT(8 / (ID - 1))", V: A}}, {filter: FIL, condition: N > 3}]` + toT,
		has: []string{"FROM S WITH (HOLDLOCK)"}, lacks: []string{`FROM S[\n;]`}, expected: "4=a\t 8=a"},
	{name: "an identity follows the order of the rows", setup: "DROP TABLE T; CREATE TABLE T (N bigint IDENTITY, V nvarchar(60))", mapping: `
steps: [{filter: FIL, condition: ID < 4}, {sorter: SRT, by: ID desc}, {expression: EXP, ports: {V: TO_CHAR(ID)}}]
targets: {T: {columns: {V: string(60)}}}`,
		has: []string{"ID DESC;"}, expected: "1=3 2=2 3=1"},
	{name: "pre-SQL lets an identity be given", setup: "DROP TABLE T; CREATE TABLE T (N bigint IDENTITY, V nvarchar(60))", mapping: `
steps: [{filter: FIL, condition: ID = 4}, {expression: EXP, ports: {N: ID, V: A}}]
targets: {T: {columns: {N: bigint, V: string(60)}, defined_for: sqlserver, pre_sql: SET IDENTITY_INSERT T ON, post_sql: SET IDENTITY_INSERT T OFF}}`,
		has: []string{"SET IDENTITY_INSERT T ON"}, expected: "4=A"},
	{name: "a table under a foreign key is emptied", mapping: `
steps: [{filter: FIL, condition: ID = 4}, {expression: EXP, ports: {N: ID, V: A}}]
targets: {T: {columns: {N: bigint, V: string(60)}, truncate: true}}`,
		setup: "DROP TABLE T; CREATE TABLE T (N bigint PRIMARY KEY, V nvarchar(60)); CREATE TABLE U (N bigint REFERENCES T (N)); INSERT INTO T VALUES (1, NULL)", expected: "4=A"},
	{name: "an update matches trailing spaces and case", setup: "INSERT INTO T VALUES (0, N'a'), (0, N'a  '), (0, N'A ')", mapping: `
settings: {treat_rows_as: update}
steps: [{expression: EXP, ports: {N: ID, V: A}}]
targets: {T: {columns: {N: bigint, V: string(60)}, key: V}}`,
		expected: "0=A  0=a   2=a"},
}

// parseJob parses mapping, after prepending the default source if it is a fragment.
func parseJob(t *testing.T, mapping string) *model.Job {
	t.Helper()
	if !strings.HasPrefix(mapping, "mapsql:") {
		mapping = sources + mapping
	}
	set, err := yaml.Parse("m.yaml", []byte(mapping))
	if err != nil {
		t.Fatal(err)
	}
	return set.Jobs[0]
}

func TestGeneratedSQLFollowsRules(t *testing.T) {
	t.Parallel()
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) {
			compiled, err := compiler.Compile(parseJob(t, rule.mapping), compiler.Options{Dialect: sqlserver.Dialect(), Primary: rule.primary})
			if err != nil {
				t.Fatal(err)
			}
			text := compiled.String()
			if i := slices.IndexFunc(rule.has, func(part string) bool { return !strings.Contains(text, part) }); i >= 0 {
				t.Errorf("no %s in\n%s", rule.has[i], text)
			}
			for _, pattern := range rule.lacks {
				if found := regexp.MustCompile(pattern).FindString(text); found != "" {
					t.Errorf("%s in\n%s", found, text)
				}
			}
		})
	}
}

func TestRulesOnServer(t *testing.T) {
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) {
			if actual := runMapping(t, rule.setup, rule.mapping); actual != rule.expected {
				t.Errorf("actual %q, expected %q", actual, rule.expected)
			}
		})
	}
}

// runMapping runs mapping, and returns the rows of T.
func runMapping(t *testing.T, setup, mapping string) string {
	t.Helper()
	e := enginetest.SQLServer(t)
	db := enginetest.Open(t, e)
	for statement := range strings.SplitSeq(strings.TrimSuffix(tables+setup, ";"), ";") {
		if _, err := db.Exec(statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	if _, err := runner.RunJob(t.Context(), parseJob(t, mapping), runner.Options{DB: e.URL, RejectDir: t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	var rows string
	const query = "SELECT STRING_AGG(CONCAT(N, N'=', COALESCE(V, N'NULL')), N' ') WITHIN GROUP (ORDER BY N, V" + binary + ") FROM T"
	if err := db.QueryRow(query).Scan(&rows); err != nil {
		t.Fatal(err)
	}
	return rows
}

var columnCases = []struct {
	native         string
	held           value.Type
	port, given    string
	read, expected string
}{
	{"varchar(9)", value.StringType(9), "string(9)", "'é '", "CAST(C AS nvarchar(9))", "é "},
	{"char(3)", value.StringType(3), "string(9)", "'a'", "CAST(C AS nvarchar(3))", "a  "},
	{"real", value.DoubleType, "double", "0.1", "CAST(ROUND(CAST(C AS float), 6 - ", "0.1"},
	{"datetime", value.Type{Kind: value.DateTime, Scale: 3}, "datetime", "'20240229 23:59:59.997'", "CAST(CAST(C AS datetime2(3))", "2024-02-29 23:59:59.997000"},
	{"datetime2(7)", value.DateTimeType, "datetime", "'2024-02-29T23:59:59.9999990'", "DATEADD(nanosecond, -(DATEPART(nanosecond, C) % 1000), C)", "2024-02-29 23:59:59.999999"},
	{"datetimeoffset(0)", value.Type{Kind: value.DateTime}, "datetime", "'2024-03-01T01:00:00+02:00'", "SWITCHOFFSET(C, 0)", "2024-02-29 23:00:00.000000"},
}

var formatExpressions = map[string]string{
	"string(9)": "C", "double": "IIF(C = 0.1e0, '0.1', 'another')", "datetime": "TO_CHAR(C, 'YYYY-MM-DD HH24:MI:SS.US')",
}

func TestNativeColumnConversions(t *testing.T) {
	for _, c := range columnCases {
		t.Run(c.native, func(t *testing.T) {
			column := catalog.Column{Name: "C", Type: c.held, NativeType: c.native}
			if actual := tablesql.FormatSelectRows(sqlserver.Dialect(), &catalog.Table{Name: catalog.Name{Table: "U"}}, []catalog.Column{column}); !strings.Contains(actual, c.read) {
				t.Errorf("no %s in %s", c.read, actual)
			}
			setup := fmt.Sprintf("CREATE TABLE U (C %s); INSERT INTO U VALUES (%s)", c.native, c.given)
			mapping := fmt.Sprintf("mapsql: 1\nsources: {U: {columns: {C: %s}}}\nsteps: [{expression: EXP, ports: {N: 1, V: %q}}]", c.port, formatExpressions[c.port]) + toT
			if actual := runMapping(t, setup, mapping); actual != "1="+c.expected {
				t.Errorf("actual %q, expected %q", actual, "1="+c.expected)
			}
		})
	}
}

func TestAdaptStatement(t *testing.T) {
	t.Parallel()
	a, table := sql.ColumnNamed("a"), sql.Table{Name: sql.Ident{Name: "t"}}
	selecting := func(e sql.Expr, alias string, order ...sql.Order) *sql.Query {
		return &sql.Query{Body: []*sql.Select{{Items: []sql.Item{{Expr: e, Alias: sql.Ident{Name: alias}}}, From: &table}}, OrderBy: order}
	}
	withBarrier := selecting(a, "a")
	withBarrier.Body[0].Barrier = true
	recursion := selecting(a, "a")
	recursion.With = []sql.CTE{{Name: table.Name, Recursive: true, Query: &sql.Query{Body: []*sql.Select{
		{Items: []sql.Item{{Expr: a}}, From: &sql.Derived{Query: withBarrier, Alias: sql.Ident{Name: "d"}}},
	}}}}
	for expected, statement := range map[string]sql.Statement{
		"SELECT a AS A FROM t ORDER BY a DESC": selecting(a, "A", sql.Order{Expr: a, Descending: true}, sql.Order{Expr: sql.ColumnNamed("a")}),
		"SELECT FIRST_VALUE(a) OVER (ORDER BY (SELECT NULL) ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) FROM t": selecting(
			&sql.Function{Name: "FIRST_VALUE", Args: []sql.Expr{a}, Over: &sql.Window{Ordered: true}}, ""),
		"WITH t AS ( SELECT a FROM ( SELECT a FROM t ) AS d ) SELECT a FROM t OPTION (MAXRECURSION 0)": recursion,
		"IF EXISTS (SELECT 1 FROM t) THROW 50000, N'5%% differ', 1":                                    &sql.Abort{Query: selecting(sql.Text("5% differ"), "")},
		"WITH t AS ( SELECT a FROM ( SELECT a FROM t ) AS d ) SELECT TOP (1) 1 FROM t OPTION (MAXRECURSION 0); " +
			"IF @@ROWCOUNT > 0 THROW 50000, N'found', 1": &sql.Abort{Query: &sql.Query{With: recursion.With, Body: selecting(sql.Text("found"), "").Body}},
		"UPDATE t SET a = 1 FROM t CROSS JOIN t AS t_2": &sql.Update{
			Table: table, Set: []sql.Assignment{{Column: a.Name, Value: sql.Int(1)}}, From: &sql.Table{Name: table.Name, Alias: sql.Ident{Name: "t_2"}},
		},
		"CREATE TABLE #t ( a varchar(3) COLLATE DATABASE_DEFAULT NULL )": &sql.CreateTable{
			Table: sql.Table{Name: table.Name, Temporary: true}, Columns: []sql.ColumnDefinition{{Name: a.Name, Native: "varchar(3)"}},
		},
	} {
		if actual := strings.Join(strings.Fields(sqlserver.Dialect().FormatStatement(statement)), " "); actual != expected {
			t.Errorf("actual   %s\nexpected %s", actual, expected)
		}
	}
}

// TestEveryBeginStartsATransaction checks a script with helper procedures. BEGIN alone would start a block that END must close.
func TestEveryBeginStartsATransaction(t *testing.T) {
	t.Parallel()
	job := parseJob(t, `
variables: {$$LAST: {type: integer, initial: 0}}
steps: [{expression: EXP, ports: {N: "SETMAXVARIABLE($$LAST, ID)", V: A}}]`+toT)
	compiled, err := compiler.Compile(job, compiler.Options{Dialect: sqlserver.Dialect()})
	if err != nil {
		t.Fatal(err)
	}
	actual := regexp.MustCompile(`(?m)^BEGIN\b.*`).FindAllString(compiled.String(), -1)
	if expected := []string{"BEGIN TRANSACTION;", "BEGIN TRANSACTION;"}; !slices.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

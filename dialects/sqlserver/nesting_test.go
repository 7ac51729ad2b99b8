package sqlserver_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/dialects/duckdb"
	"mapsql/dialects/spec"
	"mapsql/dialects/sqlserver"
	"mapsql/internal/script"
	"mapsql/internal/testutil/enginetest"
)

// generateNestedExpression returns an expression of ID with the given levels of IIF, and a function for its value. It aborts in
// branches that no row reaches.
func generateNestedExpression(random *rand.Rand, levels int) (string, func(id int) int) {
	if levels == 0 {
		return "ID", func(id int) int { return id }
	}
	inner, of := generateNestedExpression(random, levels-1)
	k := random.IntN(8)
	switch random.IntN(4) {
	case 0:
		return fmt.Sprintf("IIF(%s > %d, ID + 1, ID)", inner, k), func(id int) int { return id + min(max(of(id)-k, 0), 1) }
	case 1:
		return fmt.Sprintf("IIF(ID < 0, 1 + IIF(ID = -1, 0, ABORT('reached')), 1 + %s)", inner), func(id int) int { return 1 + of(id) }
	}
	k += 4
	return fmt.Sprintf("IIF(ID != %d, 2 + %s, 7)", k, inner), func(id int) int {
		if id == k {
			return 7
		}
		return 2 + of(id)
	}
}

var nestingToken = regexp.MustCompile(`--.*|\b(CASE|END)\b|\bIIF\(|[()]`)

// computeMaxCaseDepth counts IIF too, which the engine translates to CASE.
func computeMaxCaseDepth(s *script.Script) (deepest int) {
	depths := []int{0}
	for _, token := range nestingToken.FindAllString(s.String(), -1) {
		switch depth := depths[len(depths)-1]; token {
		case "END", ")":
			depths = depths[:len(depths)-1]
		case "(":
			depths = append(depths, depth)
		case "CASE", "IIF(":
			depths, deepest = append(depths, depth+1), max(deepest, depth+1)
		}
	}
	return deepest
}

// TestDeepCasesAreSplit also applies SQL Server's limits to DuckDB, which checks the values without a server.
func TestDeepCasesAreSplit(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("compiles and runs twelve deeply nested mappings")
	}
	limited := duckdb.Dialect()
	limited.Limits = sqlserver.Dialect().Limits
	db := enginetest.Open(t, enginetest.DuckDB(t))
	if _, err := db.Exec("CREATE TABLE S AS SELECT ID::integer AS ID, '' AS A, '' AS B FROM range(8) AS r (ID); CREATE TABLE T (N bigint, V text)"); err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		expression, of := generateNestedExpression(random, 9+random.IntN(20))
		// Each small port would be inlined into the next.
		ports := fmt.Sprintf("P0: {variable: %q}", expression)
		for i := range 14 {
			ports += fmt.Sprintf(`, P%d: {variable: "IIF(ID >= 0, P%d)"}`, i+1, i)
		}
		job := parseJob(t, "steps: [{expression: EXP, ports: {"+ports+", N: P14, V: TO_CHAR(ID)}}]"+toT)
		compile := func(dialect *spec.Dialect) *script.Script {
			compiled, err := compiler.Compile(job, compiler.Options{Dialect: dialect, Primary: seed%2 == 0})
			if err != nil {
				t.Fatal(err)
			}
			return compiled
		}
		if depth := computeMaxCaseDepth(compile(sqlserver.Dialect())); depth > 10 {
			t.Errorf("%s is %d deep", expression, depth)
		}
		var actual string
		var expected []string
		for id := range 8 {
			expected = append(expected, fmt.Sprint(of(id)))
		}
		if _, err := db.Exec("DELETE FROM T;\n" + compile(limited).String()); err != nil {
			t.Fatalf("%s: %v", expression, err)
		}
		if err := db.QueryRow("SELECT string_agg(N, ' ' ORDER BY V) FROM T").Scan(&actual); err != nil || actual != strings.Join(expected, " ") {
			t.Errorf("%s returns %s, %v; expected %s", expression, actual, err, expected)
		}
	}
}

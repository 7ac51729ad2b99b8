package syntax_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mapsql/internal/model"
	"mapsql/internal/usersql/syntax"
)

func newResolver(values map[string]string) syntax.ParameterResolver {
	return func(name string) (string, bool, error) {
		value, known := values[name]
		if !known && name != "$$LATE" {
			return "", false, fmt.Errorf("%s has no value", name)
		}
		return value, !known, nil
	}
}

var testResolver = newResolver(map[string]string{
	"$$N": "5", "$$NAME": `O'Hara\`, "$$LIST": "'a', '$$NAME'", "$$SELF": "$$SELF", "$$$SessStartTime": "noon", "$$ODD": `]'"`,
	"$PMs@TableName": "t", "$ParamX": "x", "$PARAMETER": "wrong", "$$SEMI": "a;b", "$$QUOTE": "'", "$$TWICE": "$$TWICE $$TWICE",
})

func TestSubstituteParameters(t *testing.T) {
	t.Parallel()
	for _, e := range []parseCase{
		{oracle, `$$N + '$$NAME' /* $$NONE' */ -- $$NONE`, `5 + 'O''Hara\' /* $$NONE' */ -- $$NONE`},
		{mysql, `'$$NAME'`, `'O''Hara\\'`},
		{oracle, `a IN ($$LIST) OR '$$LIST'`, `a IN ('a', 'O''Hara\') OR '''a'', ''O''Hara\'''`},
		{oracle, `q'[$$NAME -- $$N]'`, `q'[O'Hara\ -- 5]'`},
		{tsql, `[$$ODD]."$$ODD"`, `[]]'"]."]'"""`},
		{oracle, `'$$$SessStartTime' '$$$N' $PMs@TableName`, `'noon' '$5' t`},
		{oracle, `T$$N_OLD T_$ParamX`, `T5_OLD T_x`},
		{oracle, `V$PARAMETER V_$PARAMETER2 M_ROW$$ '$1 $US ^a$'`, `V$PARAMETER V_$PARAMETER2 M_ROW$$ '$1 $US ^a$'`},
	} {
		if actual, err := syntax.SubstituteParameters(e.sql, e.database, testResolver); err != nil || actual.SQL != e.expected {
			t.Errorf("%s\n  actual %s, %v\nexpected %s", e.sql, actual.SQL, err, e.expected)
		}
	}
}

func TestSubstituteParametersErrors(t *testing.T) {
	t.Parallel()
	for _, e := range []parseCase{
		{oracle, `'$$NONE'`, "$$NONE has no value"},
		{oracle, `$PMNone`, "$PMNone has no value"},
		{oracle, `$$SELF`, "refer to themselves"},
		{oracle, `'$$TWICE'`, "refer to themselves"},
		{oracle, `q'[$$ODD]'`, "would end the quotes"},
		{mysql, `'\$$QUOTE'`, "would end the quotes"},
	} {
		if _, err := syntax.SubstituteParameters(e.sql, e.database, testResolver); err == nil || !strings.Contains(err.Error(), e.expected) {
			t.Errorf("%s: got %v, expected %s", e.sql, err, e.expected)
		}
	}
}

func TestRuntimeParameters(t *testing.T) {
	t.Parallel()
	for sql, expected := range map[string]string{
		`DELETE t WHERE '\;' > $$LATE`:       `Delete{t Where:(';' > Parameter{$$LATE})}`,
		`COMMIT; CALL p('it''s $$LATE$$N')`:  `ProcedureCall{p Template{['it's ' Parameter{$$LATE} '5']}}`,
		`CALL p(DATE '$$LATE') /* $$LATE */`: `ProcedureCall{p TimeLiteral{Date Template{Parameter{$$LATE}}}}`,
		`DELETE FROM $$LATE`:                 "run-time variable",
		`DELETE FROM t_$$LATE`:               "part of a name",
		`DELETE FROM "$$LATE"`:               "part of a name",
		`CALL p($$LATE_x)`:                   "part of a name",
	} {
		text, err := syntax.SubstituteParameters(sql, oracle, testResolver)
		if err != nil {
			t.Fatal(err)
		}
		fragments := syntax.SplitStatements(text)
		node, err := parseStatement(fragments[len(fragments)-1])
		if err == nil && formatOutline(node) != expected {
			t.Errorf("%s\n  actual %s\nexpected %s", sql, formatOutline(node), expected)
		} else if err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestSplitStatements(t *testing.T) {
	t.Parallel()
	for sql, expected := range map[string][]string{
		" a ;\r\n/* ; */ b;; -- end": {"a", "/* ; */ b"},
		`BEGIN p\; END\;; c\`:        {"BEGIN p; END;", `c\`},
		`a 'b;c'`:                    {"a 'b", "c'"},
		`a '$$SEMI'; $$SEMI`:         {"a 'a;b'", "a", "b"},
		`a '/*'; b`:                  {"a '/*'", "b"},
		"":                           nil,
	} {
		text, err := syntax.SubstituteParameters(sql, oracle, testResolver)
		var actual []string
		for _, fragment := range syntax.SplitStatements(text) {
			actual = append(actual, fragment.SQL)
		}
		if err != nil || !slices.Equal(actual, expected) {
			t.Errorf("%q: got %q, %v", sql, actual, err)
		}
	}
}

func TestAnyValueStaysInsideItsLiteral(t *testing.T) {
	t.Parallel()
	random, parts := rand.New(rand.NewPCG(3, 4)), []string{"'", `"`, `\`, ";", "--", "/*", "*/", "\n", "é", "]", " ", "%"}
	for range 2000 {
		value := ""
		for range random.IntN(8) {
			value += parts[random.IntN(len(parts))]
		}
		database := model.Database(random.IntN(int(model.DuckDB) + 1))
		text, err := syntax.SubstituteParameters("CALL p('$$V'); COMMIT", database, newResolver(map[string]string{"$$V": value}))
		fragments := syntax.SplitStatements(text)
		if err != nil || len(fragments) != 2 {
			t.Fatalf("%q: %d statements, %v", value, len(fragments), err)
		}
		checkOutlines(t, parseStatement, []parseCase{{database, fragments[0].SQL, "ProcedureCall{p '" + value + "'}"}})
	}
}

func TestRestoreParameterNames(t *testing.T) {
	t.Parallel()
	const written = `UPDATE $ParamX SET a = '$$NAME', b = 'x$$SEMI'; BEGIN DELETE FROM t WHERE a IN ($$N, N'$$SEMI')\; END`
	text, err := syntax.SubstituteParameters(written, model.Oracle, testResolver)
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for _, statement := range syntax.SplitStatements(text) {
		actual = append(actual, statement.RestoreParameterNames())
	}
	expected := []string{`UPDATE x SET a = $$NAME, b = 'xa;b'`, `DELETE FROM t WHERE a IN ($$N, $$SEMI)`}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

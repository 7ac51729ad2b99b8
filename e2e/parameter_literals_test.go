package e2e

import (
	"fmt"
	"testing"

	"mapsql/internal/testutil/enginetest"
)

// literalMapping is formatted with a source dialect, a select item, and an expression.
const literalMapping = `mapsql: 1
mapping: m
settings: {high_precision: true}
parameters:
  $$EMPTY: {type: string(5)}
  $$FILTER: {type: string(5), initial: ALL}
  $$DIVISOR: {type: integer, initial: 3}
  $$RATE: {type: "decimal(5,2)", initial: 1.5}
  $$DIGITS: {type: integer, initial: 1}
sources:
  S: {defined_for: %s, columns: {NAME: string(40), AMOUNT: "decimal(10,2)"}}
steps:
  - {qualifier: SQ, query: "SELECT %s, AMOUNT FROM S"}
  - {expression: EXP, keep: [], ports: {RESULT: {type: string(40), expression: "%s"}}}
targets:
  T: {columns: {RESULT: string(40)}, truncate: true}
`

// PowerCenter substitutes the value of a parameter, so the result is that of a literal.
func TestNamedParameterBehavesAsLiteral(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, engine enginetest.Engine) {
		executeSQL(t, engine, `CREATE TABLE s (name varchar(40), amount decimal(10,2)); CREATE TABLE t (result varchar(40));
			INSERT INTO s VALUES ('abc', 1.25)`)
		for _, tc := range []struct{ dialect, item, expression, expected string }{
			{"oracle", "CASE WHEN REGEXP_LIKE(NAME, '$$EMPTY') THEN 'match' END", "NAME", "NULL"},
			{"oracle", "REGEXP_COUNT(NAME, '$$EMPTY')", "NAME", "NULL"},
			{"oracle", "REGEXP_INSTR(NAME, '$$EMPTY')", "NAME", "NULL"},
			{"oracle", "REGEXP_REPLACE(NAME, '$$EMPTY', 'x')", "NAME", `"abc"`},
			{"oracle", "TRANSLATE(NAME, 'a', '$$EMPTY')", "NAME", "NULL"},
			{"sqlserver", "AMOUNT / $$DIVISOR", "NAME", `"0.416666"`},
			{"sqlserver", "AMOUNT / $$RATE", "NAME", `"0.833333"`},
			{"sqlserver", "AMOUNT / (AMOUNT + $$RATE)", "NAME", `"0.45454545454545"`},
			{"sqlserver", "(SELECT MAX(NAME) FROM S WHERE '$$FILTER' = 'ALL' OR LEN(NAME) = '$$FILTER')", "NAME", `"abc"`},
			{"sqlserver", "(SELECT MAX(NAME) FROM S WHERE '$$FILTER' = 'ALL' OR LEN(NAME) = NAME)", "NAME", `"abc"`},
			{"standard", "NAME", "ROUND(AMOUNT, $$DIGITS)", `"1.3"`},
		} {
			t.Run(tc.item, func(t *testing.T) {
				s := stateFixture{newWorkspace(t, "m.yaml", fmt.Sprintf(literalMapping, tc.dialect, tc.item, tc.expression)), engine}
				s.expectOutput(0, "", "run", "m.yaml")
				expectRows(t, engine, "t", tc.expected)
			})
		}
	})
}

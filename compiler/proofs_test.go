package compiler_test

import (
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/dialects/postgres"
	"mapsql/internal/testutil/enginetest"
	"mapsql/runner"
)

// proofCases read LINES of shopRows, whose row (2, 0, NULL) has a zero divisor. A case without rejected rows has no call that can
// fail.
var proofCases = []rowCase{
	{
		name:     "a guarded division in the argument of a call that fails",
		mapping:  `steps: [{expression: EXP, from: LINES, ports: {Q: "IIF(A = 0, -1, TO_INTEGER(ID * 1000000000 / A))"}, keep: ID}]`,
		expected: "1,200000000 1,142857143 2,-1", rejected: 1,
	},
	{
		name: "a filter guards a division",
		mapping: `steps:
  - {filter: FIL, from: LINES, condition: A <> 0}
  - {expression: EXP, ports: {Q: "35 / A"}, keep: ID}
  - {filter: BIG, condition: Q > 6}`,
		expected: "1,7 4,35",
	},
	{
		name: "a filter that allows zero guards nothing",
		mapping: `steps:
  - {filter: FIL, from: LINES, condition: A >= 0}
  - {expression: EXP, ports: {Q: "35 / A"}, keep: ID}`,
		expected: "1,7 1,5 4,35", rejected: 1,
	},
	{
		name: "a port that replaces zero is a safe divisor",
		mapping: `steps:
  - {expression: SAFE, from: LINES, ports: {D: "IIF(A = 0, 1, A)"}, keep: ID}
  - {expression: EXP, ports: {Q: "35 / D"}, keep: ID}`,
		expected: "1,7 1,5 2,35 4,35",
	},
	{
		name:     "IS_DATE guards TO_DATE",
		mapping:  `steps: [{expression: EXP, from: LINES, ports: {M: "TO_CHAR(IIF(IS_DATE('2024-' || A, 'YYYY-MM'), TO_DATE('2024-' || A, 'YYYY-MM')), 'MM')"}, keep: ID}]`,
		expected: `1,"05" 1,"07" 2, 4,"01"`,
	},
	{
		name:     "a position that is never negative",
		mapping:  `steps: [{expression: EXP, from: LINES, ports: {S: "SUBSTR('a5b7c', INSTR('a5b7c', TO_CHAR(A)), 2)"}, keep: ID}]`,
		expected: `1,"5b" 1,"7c" 2,"a5" 4,"a5"`,
	},
}

func TestProofsKeepRows(t *testing.T) {
	t.Parallel()
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, e enginetest.Engine) {
		enginetest.Execute(t, e, shopRows)
		for _, c := range proofCases {
			t.Run(c.name, func(t *testing.T) { c.checkRows(t, e) })
		}
	})
}

func TestProvedCallsNeedNoRejectQuery(t *testing.T) {
	t.Parallel()
	for _, c := range proofCases {
		compiled, err := compiler.Compile(parseJob(t, c.mapping+"\ntargets: {T: {file: t.csv}}"), compiler.Options{Dialect: postgres.Dialect()})
		if err != nil {
			t.Fatal(err)
		}
		if actual := strings.Contains(compiled.String(), "AS reason"); actual != (c.rejected > 0) {
			t.Errorf("%s: the presence of a reject query is %v, with %d rejected rows", c.name, actual, c.rejected)
		}
	}
}

func TestSumThatOverflowsItsColumnIsRejected(t *testing.T) {
	t.Parallel()
	const mapping = `steps: [{aggregator: AGG, from: LINES, group_by: ID, ports: {TOTAL: SUM(A)}}]
targets: {T: {table: totals, columns: {ID: integer, TOTAL: "decimal(1,0)"}}}`
	enginetest.RunOnDefaultEngines(t, func(t *testing.T, e enginetest.Engine) {
		enginetest.Execute(t, e, shopRows+";\nCREATE TABLE totals (id integer, total decimal(1,0))")
		result, err := runner.RunJob(t.Context(), parseJob(t, mapping), runner.Options{DB: e.URL, RejectDir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		if target := result.Targets[0]; target.Inserted != 2 || target.Rejected != 1 {
			t.Errorf("the result is %+v, expected 2 inserted rows and the sum 12 rejected", target)
		}
	})
}

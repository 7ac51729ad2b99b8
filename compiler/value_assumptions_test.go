package compiler_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"mapsql/compiler"
	"mapsql/internal/diag"
	"mapsql/internal/fn"
)

// valueSource declares a column of each kind. It follows the "sources:" line that parseJob writes.
const valueSource = `  S:
    file: s.csv
    columns: {I: integer, BIG: bigint, P: "decimal(9,2)", W: "decimal(9,0)", LONG: "decimal(20,0)", F: double, TXT: string(12), D: datetime}
`

func findAssumptions(t *testing.T, mapping string) diag.List {
	t.Helper()
	return compileJob(t, valueSource+mapping, compiler.Options{}).Assumptions
}

func formatCodes(assumptions diag.List) string {
	var codes []string
	for _, assumption := range assumptions {
		codes = append(codes, assumption.Code)
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), " ")
}

func TestExpressionAssumptions(t *testing.T) {
	for expectedCodes, expressions := range map[string][]string{
		"": {
			"I + 1", "BIG + I", "P * W", "IIF(P > 10 AND I < 3, TXT, 'none')", "DECODE(TXT, 'a', 1, 'b', 2, 0)", "DECODE(TRUE, I > 1, 1, 0)", "TXT || I || 1.5",
			"TO_CHAR(P)", "TO_CHAR(D, 'YYYY')", "SUBSTR(TXT, 2, 3)", "SUBSTR(TXT, INSTR(TXT, '-') + 1)", "LENGTH(TXT)", "LPAD(TXT, 12, '0')",
			"RTRIM(TXT, '0')", "UPPER(TO_CHAR(D, 'MON'))", "MD5(TO_CHAR(I))", "CHR(39)", "REPLACECHR(0, TXT, '-', NULL)", "REPLACESTR(1, TXT, 'a', 'b')",
			"TO_DECIMAL(TXT)", "TO_INTEGER(W)", "TO_INTEGER('12')", "TO_INTEGER('abc')", "TO_FLOAT('1e3')", "TO_INTEGER(TO_CHAR(D, 'YYYYMMDD'))",
			"ROUND(P, 2)", "TRUNC(P)", "TRUNC(W * I)", "MOD(LENGTH(TXT), 2)", "IN(I, 1, 2)", "IN(TXT, '1', '2')", "IN(TXT, 'a', 'b', 1)",
			"SESSSTARTTIME", "TO_DATE('12/31/9999', 'MM/DD/YYYY')", "TO_DATE('01/02/2003')", "TRUNC(D, 'DD')", "LAST_DAY(TRUNC(D, 'MM'))",
			"ADD_TO_DATE(D, 'DD', I)", "DATE_DIFF(D, D, 'DD')", "IIF(I = 0, 0, 1 / I)", "CUME(I)",
		},
		"numeric-text":         {"TO_INTEGER(TXT, TRUE)", "TO_BIGINT(TXT, TRUE)", "TO_FLOAT(TXT)", "TO_INTEGER('12abc')", "TO_INTEGER('5,000,000,000')", "TXT + 1"},
		"number-text":          {"'#' || W", "LENGTH(F)", "'' || TO_DECIMAL(P, 2)", "TO_CHAR(TO_DECIMAL(P, 2))", "'' || (I + 1)"},
		"rounding":             {"ROUND(P, 1)", "ROUND(F)", "TO_INTEGER(P)", "TO_DECIMAL(F, 2)", "ROUND(P * P, 2) > 1"},
		"floating-point":       {"P + P = 0.3", "TRUNC(P * 100)", "FLOOR(I / 3)", "TO_CHAR(P - 100)", "TO_INTEGER(P * 100, TRUE)"},
		"decimal-digits":       {"BIG + 1", "BIG * P"},
		"remainder":            {"MOD(I, 2)", "P % 2"},
		"number-range":         {"EXP(F)", "POWER(F, 2)", "TO_DECIMAL(W, 20)"},
		"unconfirmed-function": {"SOUNDEX(TXT)", "CONVERT_BASE(TXT, 2, 10)", "FV(F, 2, 3)", "SQL_LIKE(TXT, 'a%')"},
		"short-circuit":        {"I <> 0 AND MOD(LENGTH(TXT), ABS(I)) = 0"},
		"null-argument":        {"GREATEST(I, 1)", "DECODE(I, NULL, 1, 0)", "DECODE(I, W, 1, 0)"},
		"decode-condition":     {"DECODE(TRUE, I, 'a', 'b')"},
		"case-flag":            {"IN(TXT, 'a', 'b')", "REPLACESTR(0, TXT, 'a', 'b')"},
		"choose-index":         {"CHOOSE(3, 'a', 'b')"},
		"running-rows":         {"MOVINGSUM(I, 2)", "IIF(I > 0, CUME(I), 0)"},
		"non-ascii-text":       {"UPPER(TXT)", "LTRIM(TXT)", "MD5(TXT)", "ASCII(TXT)", "CHR(200)"},
		"text-range":           {"SUBSTR(TXT, 0, 2)", "SUBSTR(TXT, 1, I)", "INSTR(TXT, 'a', -1)", "INSTR(TXT, 'aa', 1, 2)", "LPAD(TXT, 5)", "RPAD(TXT, I)"},
		"replace-order":        {"REPLACESTR(1, TXT, 'ab', 'b', '')"},
		"regular-expression":   {"REG_MATCH(TXT, 'a+')"},
		"sysdate":              {"SYSDATE"},
		"date-text":            {"TO_DATE(TXT, 'YYYYMMDD')", "IS_DATE(TXT)", "TO_DATE('1/2/2003', 'MM/DD/YYYY')"},
		"date-defaults":        {"TRUNC(D)", "TO_DATE('2020', 'YYYY')"},
		"date-arithmetic":      {"LAST_DAY(D)", "DATE_DIFF(D, D, 'MM')", "ADD_TO_DATE(D, 'DD', P)", "SET_DATE_PART(D, 'MS', 1)"},
		"nanoseconds":          {"ADD_TO_DATE(D, 'NS', 1)", "SYSTIMESTAMP('NS')"},
	} {
		for _, text := range expressions {
			assumptions := findAssumptions(t, fmt.Sprintf("steps: [{expression: EXP, keep: [], ports: {RESULT: %q}}]\ntargets: {T: {file: t.csv}}", text))
			if codes := formatCodes(assumptions); codes != expectedCodes {
				t.Errorf("%s has the assumptions %q, expected %q", text, codes, expectedCodes)
			}
			for _, assumption := range assumptions {
				if assumption.Location.Port != "RESULT" || !strings.HasSuffix(assumption.Message, "(EXP.RESULT)") {
					t.Errorf("%s: the assumption does not name EXP.RESULT: %v", text, assumption)
				}
			}
		}
	}
}

func TestPortAssumptions(t *testing.T) {
	const toFile = "\ntargets: {T: {file: t.csv}}"
	for _, test := range []struct{ name, mapping, expectedCodes, expectedPorts string }{
		{"plain aggregation", `steps: [{aggregator: AGG, group_by: TXT, keep: TXT, ports: {N: COUNT(*), X: {expression: SUM(P), type: "decimal(15,2)"}}}]` + toFile, "", ""},
		{"long decimal, named once", `steps: [{filter: FIL, condition: I > 0, keep: LONG, inputs: {LONG: {type: "decimal(20,0)"}}}]` + toFile, "decimal-digits", ".LONG)"},
		{"long decimal with high precision", "settings: {high_precision: true}\nsteps: [{filter: FIL, condition: I > 0, keep: LONG}]" + toFile, "", ""},
		{"value that reaches no target", `steps: [{expression: EXP, ports: {U: UPPER(TXT)}}, {filter: FIL, condition: I > 0, keep: I}]` + toFile, "", ""},
		{"value in a condition", `steps: [{expression: EXP, ports: {U: UPPER(TXT)}}, {filter: FIL, condition: U = 'A', keep: I}]` + toFile, "non-ascii-text", "(EXP.U)"},
		{"value as a sort key", `steps: [{expression: EXP, ports: {U: UPPER(TXT)}}, {sorter: SRT, by: U, keep: I}]` + toFile, "non-ascii-text", "(EXP.U)"},
		{"value behind a router", `steps: [{expression: EXP, keep: I, ports: {U: UPPER(TXT)}}, {router: RTR, groups: {big: I > 1}}]` +
			"\ntargets: {T: {file: t.csv, from: RTR.big}}", "non-ascii-text", "(EXP.U)"},
		{"unread variable", `steps: [{expression: EXP, keep: I, ports: {V: {variable: UPPER(TXT)}}}]` + toFile, "", ""},
		{"unread variable that can fail", `steps: [{expression: EXP, keep: I, ports: {V: {variable: TO_DATE(TXT)}}}]` + toFile, "date-text", "(EXP.V)"},
		{"condition", `steps: [{filter: FIL, condition: D < SYSDATE, keep: I}]` + toFile, "sysdate", "(FIL)"},
		{"arithmetic in an earlier step", `steps: [{expression: EXP, ports: {X: P * 1.1}}, {filter: FIL, condition: X = 11, keep: I}]` + toFile, "floating-point", "(FIL)"},
		{"link from a decimal to a string", `steps: [{expression: EXP, keep: W, inputs: {W: {type: string(20)}}}]` + toFile, "number-text", "(EXP.W)"},
		{"link from an integer to a string", `steps: [{expression: EXP, keep: I, inputs: {I: {type: string(20)}}}]` + toFile, "", ""},
		{"link from a string to a decimal", `steps: [{expression: EXP, keep: TXT, inputs: {TXT: {type: "decimal(12,2)"}}}]` + toFile, "", ""},
		{"link from a string to a date", `steps: [{expression: EXP, keep: TXT, inputs: {TXT: {type: datetime}}}]` + toFile, "date-text", "(EXP.TXT)"},
		{"rounding at the target", `targets: {T: {file: t.csv, columns: {P: "decimal(9,1)"}}}`, "rounding", "(T.P)"},
		{"short output port", `steps: [{expression: EXP, keep: [], ports: {X: {expression: TXT, type: string(3)}}}]` + toFile, "", ""},
		{"short variable port", `steps: [{expression: EXP, keep: [], ports: {V: {variable: TXT, type: string(3)}, X: V}}]` + toFile, "port-length", "(EXP.V)"},
		{"short aggregate port", `steps: [{aggregator: AGG, group_by: I, keep: [], ports: {X: {expression: MAX(TXT), type: string(3)}}}]` + toFile, "port-length", "(AGG.X)"},
		{"short function argument", "functions: {SAME: {arguments: {A: string(3)}, expression: A}}\n" +
			`steps: [{expression: EXP, keep: [], ports: {X: ":UDF.SAME(TXT)"}}]` + toFile, "argument-length", "(EXP.X)"},
		{"counter", `steps: [{expression: EXP, keep: [], ports: {V: {variable: V + 1, type: integer}, X: V}}]` + toFile, "", ""},
		{"counter beside a row error", `steps: [{expression: EXP, keep: [], ports: {V: {variable: V + 1, type: integer}, X: V / I}}]` + toFile, "state-after-error", "(EXP.X)"},
	} {
		assumptions := findAssumptions(t, test.mapping)
		if codes := formatCodes(assumptions); codes != test.expectedCodes || len(assumptions) > 1 {
			t.Errorf("%s: the assumptions are %v, expected one with the code %q", test.name, assumptions, test.expectedCodes)
		} else if len(assumptions) > 0 && !strings.HasSuffix(assumptions[0].Message, test.expectedPorts) {
			t.Errorf("%s: the message is %q, expected the ports %s", test.name, assumptions[0].Message, test.expectedPorts)
		}
	}
}

func TestOneDiagnosticCoversManyPorts(t *testing.T) {
	var ports []string
	for i := range 50 {
		ports = append(ports, fmt.Sprintf("X%d: UPPER(TXT)", i))
	}
	assumptions := findAssumptions(t, "steps: [{expression: EXP, keep: [], ports: {"+strings.Join(ports, ", ")+"}}]\ntargets: {T: {file: t.csv}}")
	if len(assumptions) != 1 || !strings.HasSuffix(assumptions[0].Message, "(EXP.X0, X1, X2, X3, X4 and 45 more)") {
		t.Errorf("the assumptions are %v, expected one that names 5 ports and counts the others", assumptions)
	}
}

func TestEveryValueAssumptionIsDocumented(t *testing.T) {
	var manual strings.Builder
	for _, page := range []string{"expressions", "numbers", "text", "dates", "row-errors"} {
		text, err := os.ReadFile("../docs/reference/" + page + ".md")
		if err != nil {
			t.Fatal(err)
		}
		manual.Write(text)
	}
	for _, assumption := range fn.Assumptions() {
		if !strings.Contains(manual.String(), "| `"+assumption.Code+"` |") {
			t.Errorf("the manual has no table row for the code %s", assumption.Code)
		}
	}
}

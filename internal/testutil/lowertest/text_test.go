package lowertest_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"mapsql/internal/fn"
	"mapsql/internal/scalar"
	"mapsql/internal/testutil/lowertest"
	"mapsql/internal/value"
)

func newStringColumn(name string, values ...string) lowertest.Column {
	return lowertest.NewColumn(name, value.StringType(40), append([]string{"NULL", ""}, values...)...)
}

var (
	edgeTexts = newStringColumn("s", " ", "  a b ", "banana", "aaaa", "AbaB", "\tx\u00a0\r\n", "Straße İΣΣ ǆ ﬁ", "😀e\u0301😀", `a.c\[^-]$1%_'`)
	needles   = newStringColumn("f", "a", "A", "aa", "ana", " ", "😀", ".", `\`, "]^-", "ß", "σ")

	positionColumns = []lowertest.Column{
		lowertest.NewColumn("p", value.IntegerType, "NULL", "0", "1", "2", "6", "7", "-1", "-2", "-6", "-7", "2147483647", "-2147483648"),
		lowertest.NewColumn("p", value.BigIntType, "3", "9223372036854775807", "-9223372036854775808"),
		lowertest.NewColumn("p", value.DecimalType(3, 2), "NULL", "0.49", "0.50", "2.50", "-0.49", "-0.50", "-2.50"),
		lowertest.NewColumn("p", value.DoubleType, "NULL", "2.5", "2.4999999999999996", "-0.4", "-1.5", "1e300", "-1e300"),
	}
)

func TestTextFunctionsAgreeWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	for _, text := range []string{
		"s || NULL", "s || '' || s", "LENGTH(s)", "UPPER(s)", "LOWER(s)", "INITCAP(s)", "REVERSE(s)", "ASCII(s)", "CHRCODE(s)", "IS_SPACES(s)",
		"LTRIM(s)", "RTRIM(s)", "UPPER(LTRIM(RTRIM(s)))", "LTRIM(RTRIM(s, 'ab'), 'ab')", "LTRIM(RTRIM(s, 'a'))", "RTRIM(s, NULL)",
		"UPPER(s) || LOWER(s) < INITCAP(s) || REPLACESTR(0, s, s, UPPER(s))", "INITCAP(INITCAP(s))", "LOWER(UPPER(s))",
		"SUBSTR(s, 0, 3)", "SUBSTR(s, -3)", "SUBSTR(s, -30, 2)", "SUBSTR(s, 2.5, -1)", "SUBSTR(s, NULL)", "SUBSTR(s, 1e20)", "SUBSTR(NULL, 1, NULL)",
		"LPAD(s, 5)", "RPAD(s, 9, 'xy')", "LPAD(s, 0, 'x')", "LPAD(s, -1)", "RPAD(s, 8, '')", "LPAD(s, NULL)", "LPAD(s, 3, NULL)",
		"INSTR(s, 'a')", "INSTR(s, 'a', 3, 2)", "INSTR(s, 'aa', 1, 3)", "INSTR(s, 'ana', -1, 2)", "INSTR(s, 'an', -4)", "INSTR(s, '')",
		"INSTR(s, '.', -1)", "INSTR(s, 'a', 1, 0)", "INSTR(s, 'a', 1, 1, NULL)", "INSTR(s, NULL, -1)", "INSTR(s, 'a', NULL, NULL)",
		"REPLACECHR(0, s, 'aß.', 'xy')", "REPLACECHR(1, s, '.', NULL)", "REPLACECHR(NULL, s, 'b', '')", "REPLACECHR(1, s, NULL, 'x')",
		`REPLACESTR(0, s, 'ab', '\1$1&')`, "REPLACESTR(1, s, 'a', 'an', NULL, '', 'b', '<>')", "REPLACESTR(0, s, 'An', 'a', '.', NULL)",
		"SQL_LIKE(s, '_a%')", `SQL_LIKE(s, '%\[%')`, "SQL_LIKE(s, '%!%!_%', '!')", "SQL_LIKE(s, '%a!', '!')", "SQL_LIKE(s, '_e__')", "SQL_LIKE(s, '%', NULL)",
		"MD5(s)", "SHA256(s)", "ENC_HEX(s)", "ENC_BASE64(s || s || s)", "MD5(DEC_HEX(ENC_HEX(s)))", "SHA256(DEC_BASE64(ENC_BASE64(s)))",
		"MD5(NULL)", "ENC_HEX(NULL)", "UPPER(NULL)", "INITCAP(NULL)", "REVERSE(NULL)", "LENGTH(NULL)", "SOUNDEX(NULL)",
		"UUID_UNPARSE(DEC_HEX(MD5(s)))", "UUID_UNPARSE(DEC_HEX(ENC_HEX(s)))", "BINARY_LENGTH(DEC_HEX(ENC_HEX(s)))",
		"s || REG_MATCH(UUID_UNPARSE(UUID4()), '[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}')",
	} {
		h.Check(t, text, edgeTexts)
	}
	for _, length := range []int64{1, 3} {
		h.Compare(t, "CUT", scalar.Apply(fn.Truncate, &scalar.Column{T: edgeTexts.Type}, scalar.Int(length)), edgeTexts)
	}
	h.CheckWithLiterals(t, "s"+strings.Repeat(" || s", 120), edgeTexts)
	h.CheckWithLiterals(t, "REG_EXTRACT(s, '"+strings.Repeat("(.)?", 12)+"', 10, 0)", edgeTexts)
	h.MayRefuse = true
	h.CheckWithLiterals(t, "CRC32(s)", edgeTexts)
}

func TestStringColumnsAgreeWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	for _, text := range []string{
		"s || f", "CONCAT(s, f)", "LTRIM(s, f)", "RTRIM(s, f)", "LPAD(s, 7, f)", "RPAD(s, 7, f)", "INSTR(s, f)", "INSTR(s, f, 2, 2)", "INSTR(s, f, -1)",
		"INSTR(s, f, -3, 2)", "REPLACECHR(0, s, f, 'x')", "REPLACECHR(1, s, f, NULL)", "REPLACECHR(1, s, 'ab', f)", "REPLACESTR(1, s, f, 'xy')",
		"REPLACESTR(0, s, f, f)", "REPLACESTR(1, s, f, 'an', '-')", "REPLACESTR(0, s, 'b', f, '')", "SQL_LIKE(s, '%' || f)", `SQL_LIKE(s, '%' || f, '\')`,
		"BINARY_COMPARE(DEC_HEX(ENC_HEX(s)), DEC_HEX(ENC_HEX(f)))", "BINARY_CONCAT(DEC_HEX(ENC_HEX(s)), DEC_HEX(ENC_HEX(f)))",
	} {
		h.CheckWithLiterals(t, text, lowertest.CrossJoin(edgeTexts, needles)...)
	}
}

func TestPositionsInColumnsAgreeWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	for i, positions := range positionColumns {
		for j, text := range []string{
			"SUBSTR(s, p)", "SUBSTR(s, p, p)", "SUBSTR(s, -4, p)", "MD5(LPAD(s, p, 'ab'))", "LENGTH(RPAD(s, p))", "INSTR(s, 'a', p)", "INSTR(s, 'ana', p, 2)",
			"INSTR(s, 'a', -1, p)", "INSTR(s, 'an', p, p)", "REPLACECHR(p, s, 'A', 'x')", "REPLACESTR(p, s, 'AN', 'x')", "REG_EXTRACT(s, '(b)(.*)', p)",
		} {
			if i == 0 || lowertest.IsSampled(i, j) {
				h.CheckWithLiterals(t, text, lowertest.CrossJoin(newStringColumn("s", "banana", "😀aé"), positions)...)
			}
		}
	}
	h.CheckWithLiterals(t, "CHR(p)", lowertest.NewColumn("p", value.DoubleType, "NULL", "-1", "0.5", "39", "233", "55295", "55296", "57343", "128512", "1114111", "1114112", "1e30"))
}

func TestDecodingAndSoundexAgreeWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	codes := newStringColumn("s", "QQ==", "QR==", "QQ", "QUI=", "QUJD", "QU JD", "QUJD\n", "====", "00fF", "0", "0x00", "é")
	h.CheckWithLiterals(t, "DEC_BASE64(s)", codes)
	h.CheckWithLiterals(t, "DEC_HEX(s)", codes)
	h.CheckWithLiterals(t, "SOUNDEX(s)", newStringColumn("s", "Pfister", "Tymczak", "Ashcraft", "12 hwb b", "O'Hara", "é", "42", "Wl", "ſı", "a"))
}

func TestConstantsWithCharacterZeroKeepIt(t *testing.T) {
	h := newStrictHarness(t)
	h.MayRefuse = true
	for _, text := range []string{
		"s || CHR(0)", "LPAD(s, 4, 'a' || CHR(0))", "INSTR(s || CHR(0), CHR(0), -1)", "RTRIM(s || CHR(0), CHR(0) || 'a')",
		"REPLACECHR(0, s, 'a' || CHR(0), CHR(0))", "REPLACESTR(0, s, 'A', CHR(0), CHR(0) || CHR(39))", "s < 'b' || CHR(0)",
	} {
		h.Compare(t, text, scalar.Fold(h.Parse(t, text, edgeTexts)), edgeTexts)
	}
}

// Later versions of Unicode add letters, so this keeps to the blocks that have long been settled.
func TestEveryLetterChangesCaseAsInTheEvaluator(t *testing.T) {
	letters := lowertest.Column{Name: "s", Type: value.AnyString}
	for _, block := range [][2]rune{{0x20, 0x19A}, {0x19C, 0x263}, {0x265, 0x281}, {0x283, 0x58F}, {0x1E00, 0x218F}, {0xFB00, 0xFB17}, {0xFF00, 0xFF5E}, {0x10400, 0x1044F}} {
		for start := block[0]; start <= block[1]; start += 16 {
			var chars []rune
			for r := start; r <= min(start+15, block[1]); r++ {
				if unicode.IsGraphic(r) {
					chars = append(chars, r)
				}
			}
			letters.Values = append(letters.Values, value.Text(string(chars)), value.Text(strings.Join(strings.Split(string(chars), ""), " ")))
		}
	}
	h := newStrictHarness(t).WithoutEngine("tidb") // MySQL stands in for it, and has other tables
	for _, name := range []string{"UPPER", "LOWER", "INITCAP"} {
		h.CheckWithLiterals(t, fmt.Sprintf("%s(s)", name), letters)
	}
}

func TestStringFunctionsLowerToIdiomaticSQL(t *testing.T) {
	const binary = " COLLATE Latin1_General_100_BIN2"
	for _, test := range []struct{ dialect, text, expected string }{
		{"postgres", "SUBSTR(s, 0, 3) || '-' || SUBSTR(s, -2)", "CONCAT(SUBSTR(s, 1, 3), '-', RIGHT(s, 2))"},
		{"postgres", "LPAD(LTRIM(RTRIM(s)), 5, '0')", "LPAD(TRIM(s), 5, '0')"},
		{"postgres", "REPLACECHR(0, s, '.' || CHR(0), NULL)", "REPLACE(s, '.', '')"},
		{"postgres", "REPLACECHR(0, s, 'a-', '_')", "TRANSLATE(s, 'Aa-', '___')"},
		{"postgres", "REPLACESTR(0, s, '1.', '2')", "REPLACE(s, '1.', '2')"},
		{"postgres", "INSTR(s, '.')", "STRPOS(s, '.')"},
		{"postgres", `REG_EXTRACT(s, '^(\d{3})-\d+$')`, "(REGEXP_MATCH(s, '^([0-9]{3})-[0-9]+$'))[1]"},
		{"duckdb", "LTRIM(RTRIM(s))", "TRIM(s, ' ')"},
		{"duckdb", "REPLACECHR(1, s, CHR(0), '')", "REPLACE(s, CHR(0), '')"},
		{"duckdb", "s || ('a' || CHR(0) || 'b')", "CONCAT(s, ('a' || CHR(0) || 'b'))"},
		{"sqlserver", "s || CHR(0)", "CONCAT(s, NCHAR(0))"},
		{"duckdb", "REPLACESTR(0, s, 'n/a', '')", "REGEXP_REPLACE(s, '[Nn]/[Aa]', '', 'g')"},
		{"sqlserver", "SUBSTR(LTRIM(RTRIM(s)), 2, 3)", "SUBSTRING(TRIM(s), 2, 3)"},
		{"sqlserver", "LPAD(s, 5, '0')", "RIGHT(REPLICATE(N'0', 5) + LEFT(s, 5), 5)"},
		{"sqlserver", "INSTR(s, '.')", "CHARINDEX(N'.', s" + binary + ")"},
		{"sqlserver", "REPLACESTR(1, s, 'ab', 'bc', '*')", "REPLACE(REPLACE(REPLACE(s" + binary + ", N'ab', NCHAR(65535)), N'bc', NCHAR(65535)), NCHAR(65535), N'*')"},
		{"sqlserver", `REG_MATCH(s, '\d{2}[%^-]_')`, "s" + binary + " LIKE N'[0-9][0-9][%!-!^]!_' ESCAPE N'!'"},
		{"sqlserver", `REG_MATCH(s, 'A\d+')`, "s" + binary + " LIKE N'A_%' AND s" + binary + " NOT LIKE N'_%[^0-9]%'"},
		{"mysql", "SUBSTR(s, 0, 3) || '-' || SUBSTR(s, -2)", "CONCAT_WS('', SUBSTR(s, 1, 3), '-', RIGHT(s, 2))"},
		{"mysql", "LPAD(LTRIM(RTRIM(s)), 5, '0')", "LPAD(TRIM(s), 5, '0')"},
		{"mysql", "RTRIM(LTRIM(s, '0'))", "RTRIM(TRIM(LEADING('0') FROM s))"},
		{"mysql", "REPLACECHR(1, s, '.-', NULL)", "REPLACE(REPLACE(s, '.', ''), '-', '')"},
		{"mysql", "REPLACESTR(0, s, 'n/a', '$')", `REGEXP_REPLACE(s, '[Nn]/[Aa]', '\\$')`},
		{"mysql", `REG_REPLACE(s, '(\d+)-(\d+)', '$2')`, "REGEXP_REPLACE(s, '[0-9]+-([0-9]+)', '$1')"},
		{"tidb", `REG_MATCH(s, '^\pL+\d{2}$')`, `REGEXP_LIKE(s, '^[\\p{L}]+[0-9]{2}\\z')`},
		{"spark", "REPLACECHR(0, s, 'a-', '_')", "TRANSLATE(s, 'Aa-', '___')"},
		{"spark", "INSTR(s, '.')", "INSTR(s, '.')"},
		{"spark", "SQL_LIKE(s, '!a!%', '!')", "s LIKE 'a!%' ESCAPE '!'"},
		{"sqlserver", "SQL_LIKE(s, '[%')", "s" + binary + " LIKE N'[[]%'"},
	} {
		if actual, refusals := lowerToSQL(t, test.dialect, test.text, edgeTexts); actual != test.expected || refusals != nil {
			t.Errorf("%s on %s:\n got %s %v\nwant %s", test.text, test.dialect, actual, refusals, test.expected)
		}
	}
}

func TestTextThatWouldDifferIsRefused(t *testing.T) {
	for _, test := range []struct{ dialect, text, reason string }{
		{"postgres", `REG_REPLACE(s, '\d+|\w+', 'x')`, "several ways"},
		{"postgres", `REG_EXTRACT(s, '(\w)+')`, "inside a repeat"},
		{"postgres", "s || CHR(0)", "CHR(0)"},
		{"postgres", "REPLACECHR(1, s, CHR(0) || 'a', CHR(0))", "CHR(0)"},
		{"postgres", "IIF(s = CHR(0), 'a', 'b')", "CHR(0)"},
		{"duckdb", "REG_REPLACE(s, 'a*', 'x')", "empty text"},
		{"duckdb", "REG_REPLACE(s, 'a', 'x', 2)", "first match or all"},
		{"duckdb", "METAPHONE('a')", "Informatica's own"},
		{"sqlserver", `REG_MATCH(s, '\w+@\w+')`, "no regular expressions"},
		{"mysql", "REG_EXTRACT(s, '(a*)+')", "may be empty"},
		{"spark", "REG_REPLACE(s, '(a|b?)+c', 'x')", "may be empty"},
		{"tidb", "REG_EXTRACT(s, 'a(b)?')", "takes no part"},
		{"tidb", `REG_MATCH(s, '.*\ba')`, "storage nodes"},
		{"tidb", "INSTR(s, 'aa', 1, LENGTH(s))", "constant"},
		{"sqlserver", "REPLACESTR(1, s, 'bc', 'ab', '*')", "overlap"},
		{"sqlserver", "REPLACESTR(0, s, 'unknown', '*')", "case variants"},
		{"sqlserver", "INSTR(s, 'a', 1, LENGTH(s))", "constant"},
	} {
		if _, refusals := lowerToSQL(t, test.dialect, test.text, edgeTexts); refusals == nil || !strings.Contains(refusals.Error(), test.reason) {
			t.Errorf("%s on %s: actual %v, expected a refusal with %q", test.text, test.dialect, refusals, test.reason)
		}
	}
}

// The values follow from the rules in docs/reference/text.md; the digests and codes are their standards' published examples.
func TestTextValues(t *testing.T) {
	h := newStrictHarness(t)
	for text, expected := range map[string]string{
		"SUBSTR('abc', -5, 2) || SUBSTR('abc', 1.5, 0.5) || SUBSTR('abc', 4)":            "abb",
		"LPAD('abc', 2) || RPAD('a', 4, 'xy') || LPAD('a', 4, 'xy') || LPAD('a', 3, '')": "abaxyxxyxaa",
		"LPAD('a', -1)": "NULL",
		"INSTR('aaaa', 'aa', 1, 3) || INSTR('abab', 'ab', -2) || INSTR('abab', 'ab', -3) || INSTR('a', '')": "3310",
		"UPPER('straße é') || LOWER('ΟΣ İ') || INITCAP('o’nEIL éa')":                                        "STRAßE Éοσ iO’Neil Éa",
		"REPLACESTR(1, 'abbbbc', 'ab', 'bc', '*') || REPLACESTR(1, 'abc', 'a', 'ab', '*')":                  "*bb**bc",
		`REG_EXTRACT('Stephen Graham Smith', '(\w+)\s+(\w+)\s+(\w+)', 2)`:                                   "Graham",
		"REG_EXTRACT('xa', '(a)')":                                                          "NULL",
		`REG_REPLACE('a1b22', '([a-z])(\d+)', '$2$1$3')`:                                    "1a$322b$3",
		"SOUNDEX('Pfister') || SOUNDEX('Tymczak') || SOUNDEX('Ashcraft') || SOUNDEX('Lee')": "P236T522A261L000",
		"ENC_HEX(SHA256('abc'))":                                                            "BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD",
		"BINARY_LENGTH(SHA256(''))":                                                         "32",
		"SOUNDEX('mary') || SOUNDEX('7up') || SOUNDEX('ma99ry') || SOUNDEX('Q') || SOUNDEX('MarkLTD') || SOUNDEX('Effvtmn')": "M600U100M600Q000M624E135",
		"ENC_BASE64('fooba') || ENC_HEX('é')":  "Zm9vYmE=C3A9",
		"ASCII('é') || CHR(8364) || ASCII('')": "233€0",
	} {
		if actual := h.Check(t, text); len(actual) != 1 || actual[0].Err != nil || actual[0].Value.String() != expected {
			t.Errorf("%s: actual %v, expected %s", text, actual, expected)
		}
	}
}

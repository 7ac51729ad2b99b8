package verify

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mapsql/internal/value"
)

func parseExact(text string) value.Value {
	v, _ := value.ParseExact(text)
	return v
}

func TestToleranceCoversOnlyFloatingPointError(t *testing.T) {
	for _, c := range []struct {
		a, b               value.Value
		always, whereNoisy bool
	}{
		{parseExact("1.50"), parseExact("1.5"), true, true},
		{parseExact("0.00"), value.Float(0), true, true},
		{value.Float(1.0 / 3), value.Float(0.33333333333334), true, true},
		{value.Float(1.0 / 3), value.Float(0.33333333), false, false},
		{value.Float(5.5e-17), parseExact("0"), true, true},
		{value.Float(1e-17), value.Float(2e-17), false, false},
		{parseExact("12345678901234567890"), parseExact("12345678901234567891"), false, true},
		{parseExact("12345678.91"), parseExact("12345678.92"), false, true},
		{parseExact("12345678.91"), parseExact("12345678.93"), false, false},
		{parseExact("10.01"), parseExact("10.02"), false, false},
		{value.Text("is 0.333333333333333!"), value.Text("is 0.333333333333334!"), false, true},
		{value.Text("0.5"), value.Text(".5"), false, false},
		{value.Text("a"), value.Text("a "), false, false},
		{value.Text("1"), parseExact("1"), false, false},
		{value.Text(""), value.Null, false, false},
		{value.Text("NULL"), value.Null, false, false},
		{parseExact("0"), value.Null, false, false},
	} {
		for inexact, expected := range map[bool]bool{false: c.always, true: c.whereNoisy} {
			set := rowComparer{columns: []string{"x"}, isInexact: func(int) bool { return inexact }}
			if actual := set.compareUnordered([][]value.Value{{c.a}}, [][]value.Value{{c.b}}) == nil; actual != expected {
				t.Errorf("%s and %s, noisy %t: same is %t", FormatValue(c.a), FormatValue(c.b), inexact, actual)
			}
		}
	}
}

func TestRowsCompareAsMultisets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	set := rowComparer{columns: []string{"key", "x", "y"}, isInexact: func(int) bool { return false }}
	for range 200 {
		var expected, actual [][]value.Value
		for range 1 + random.IntN(30) {
			key, x, y := value.Int(random.Int64N(3)), float64(1+random.IntN(3))/7, float64(random.IntN(3))/7
			expected = append(expected, []value.Value{key, value.Float(x), value.Float(y)})
			actual = append(actual, []value.Value{key, value.Float(x * (1 + 1e-13*(random.Float64()-0.5))), value.Float(y)})
		}
		random.Shuffle(len(actual), func(i, j int) { actual[i], actual[j] = actual[j], actual[i] })
		if d := set.compareUnordered(expected, actual); d != nil {
			t.Fatalf("shuffled rows with noise differ: %s", d)
		}
		if missing, extra := set.findUnmatched(set.matchRows(expected, append(actual, actual[0]))); len(missing) != 0 || len(extra) != 1 {
			t.Fatalf("a repeated row gives %d missing and %d extra", len(missing), len(extra))
		}
	}
}

func TestWideRowsShowWhereTheyDiffer(t *testing.T) {
	set := rowComparer{isInexact: func(int) bool { return false }}
	var expected []value.Value
	for i := range 500 {
		set.columns, expected = append(set.columns, "c"+value.Int(int64(i)).String()), append(expected, value.Text(strings.Repeat("x", 900)))
	}
	actual := slices.Clone(expected)
	expected[400], actual[400], actual[450] = value.Null, value.Text(""), value.Text(strings.Repeat("x", 899)+"!")
	text := set.compareUnordered([][]value.Value{expected}, [][]value.Value{actual}).String()
	for _, part := range []string{"c400", "NULL", `""`, "c450", `x!"`} {
		if !strings.Contains(text, part) || len(text) > 2500 {
			t.Errorf("want %s, and briefly:\n%s", part, text)
		}
	}
}

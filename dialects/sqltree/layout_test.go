package sqltree_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/provenance"
)

var testSyntax = &sql.Syntax{String: sql.QuoteString}

// newWideColumn returns a column whose name is 50 times letter.
func newWideColumn(letter string) sql.Expr { return sql.ColumnNamed(strings.Repeat(letter, 50)) }

// abbreviateWideColumns replaces the name of each wide column in text by its letter.
func abbreviateWideColumns(text string) string {
	for _, letter := range []string{"a", "b", "c"} {
		text = strings.ReplaceAll(text, strings.Repeat(letter, 50), letter)
	}
	return text
}

func TestOutermostGroupBreaksFirst(t *testing.T) {
	t.Parallel()
	a, b, c := newWideColumn("a"), newWideColumn("b"), newWideColumn("c")
	ab, bc := sql.OpEq.Of(a, b), sql.OpEq.Of(b, c)
	table := &sql.Table{Name: sql.Ident{Name: "t"}}
	sorted := sql.SelectAll(table)
	sorted.OrderBy = []sql.Order{{Expr: sql.If(ab, c, a), Descending: true}, {Expr: b}}
	over := &sql.Window{PartitionBy: []sql.Expr{a, b}, OrderBy: []sql.Order{{Expr: c}}}
	for expected, query := range map[string]*sql.Query{
		"SELECT a, b":                            sql.SelectFrom(nil, nil, a, b),
		"SELECT\n  a, b,\n  c":                   sql.SelectFrom(nil, nil, a, b, c),
		"SELECT\n  a || b\n    || c":             sql.SelectFrom(nil, nil, sql.OpConcat.Of(a, b, c)),
		"SELECT\n  F(\n    a,\n    G(b, c)\n  )": sql.SelectFrom(nil, nil, sql.Call("F", a, sql.Call("G", b, c))),

		"SELECT\n  RANK() OVER (\n    PARTITION BY a, b\n    ORDER BY c\n  )": sql.SelectFrom(nil, nil, &sql.Function{Name: "RANK", Over: over}),
		"SELECT a\nWHERE a = b\n  AND (\n    a = b\n    OR b = c\n  )":        sql.SelectFrom(nil, sql.And(ab, sql.OpOr.Of(ab, bc)), a),
		"SELECT a\nWHERE a NOT IN (\n  b, c\n)":                               sql.SelectFrom(nil, &sql.Not{X: &sql.In{X: a, List: []sql.Expr{b, c}}}, a),
		"SELECT a\nWHERE EXISTS (\n  SELECT 1\n  FROM t\n  WHERE a = b\n)":    sql.SelectFrom(nil, sql.ExistsIn(table, ab), a),
		"SELECT *\nFROM t\nJOIN t\n  ON a = b\n  AND b = c":                   sql.SelectAll(&sql.Join{Left: table, Right: table, On: sql.And(ab, bc)}),

		"SELECT *\nFROM t\nORDER BY\n  CASE\n    WHEN a = b\n      THEN c\n    ELSE a\n  END DESC,\n  b": sorted,
	} {
		if actual := abbreviateWideColumns(testSyntax.FormatStatement(query)); actual != expected {
			t.Errorf("actual\n%s\nexpected\n%s", actual, expected)
		}
	}
}

func TestSpansFollowWrappedLines(t *testing.T) {
	t.Parallel()
	a, b, c := newWideColumn("a"), newWideColumn("b"), newWideColumn("c")
	text, spans := testSyntax.FormatWithSpans(&sql.Query{Body: []*sql.Select{{
		Items: []sql.Item{
			{Expr: sql.Text("two\nlines"), Origin: provenance.NewOrigin("literal")},
			{Expr: sql.Call("F", a, b, c), Comment: strings.Repeat("word ", 30), Origin: provenance.NewOrigin("call")},
		},
		Where: sql.And(sql.OpEq.Of(a, b), sql.OpEq.Of(b, c)), WhereOrigin: provenance.NewOrigin("filter"),
	}}})
	var actual []string
	for _, origin := range sql.ResolveLineOrigins(spans, strings.Count(text, "\n")+1, provenance.NewOrigin("none")) {
		actual = append(actual, strings.Join(origin, "+"))
	}
	if expected := strings.Fields("none literal literal call call call call call call filter filter"); !slices.Equal(actual, expected) {
		t.Errorf("actual %v, expected %v, for\n%s", actual, expected, text)
	}
}

func TestWrappedCommentCannotContinueOrEndItsLine(t *testing.T) {
	t.Parallel()
	for line := range strings.SplitSeq(sql.FormatComment(strings.Repeat("C:\\\nx\\ ", 100)), "\n") {
		if !strings.HasPrefix(line, "-- ") || strings.HasSuffix(line, `\`) || len(line) > sql.MaxLineWidth {
			t.Errorf("invalid comment line %q", line)
		}
	}
}

func TestLongWordOfCommentIsSplitAfterPunctuation(t *testing.T) {
	t.Parallel()
	expected := "-- MD5(" + strings.Repeat("FIRST_NAME||", 9) + "\n--   FIRST_NAME||ID)"
	if actual := sql.FormatComment("MD5(" + strings.Repeat("FIRST_NAME||", 10) + "ID)"); actual != expected {
		t.Errorf("actual\n%s\nexpected\n%s", actual, expected)
	}
}

func TestConditionsAreSimplified(t *testing.T) {
	t.Parallel()
	a, b := sql.ColumnNamed("a"), sql.ColumnNamed("b")
	less := sql.OpLt.Of(a, b)
	flag := sql.If(less, sql.Int(1), sql.Int(0))
	for _, c := range []struct {
		condition sql.Expr
		expected  string
	}{
		{&sql.Not{X: less}, "a >= b"},
		{sql.OpEq.Of(sql.Text("Y"), a), "a = 'Y'"},
		{sql.OpEq.Of(flag, sql.Int(1)), "a < b"},
		{sql.OpEq.Of(flag, sql.Int(0)), "(a < b) IS NOT TRUE"},
		{&sql.Not{X: sql.OpEq.Of(flag, sql.Int(1))}, "CASE WHEN a < b THEN 1 ELSE 0 END <> 1"},
		{sql.IsNull(sql.If(less, sql.Text("reason"), nil)), "(a < b) IS NOT TRUE"},
		{sql.IsNull(sql.If(less, a, nil)), "CASE WHEN a < b THEN a END IS NULL"},
	} {
		if _, actual, _ := strings.Cut(testSyntax.FormatStatement(sql.SelectFrom(nil, c.condition, a)), "WHERE "); actual != c.expected {
			t.Errorf("actual %s, expected %s", actual, c.expected)
		}
	}
}

func drawExpr(t *rapid.T, depth int) sql.Expr {
	if depth == 0 {
		return sql.ColumnNamed(fmt.Sprint("c", strings.Repeat("x", rapid.IntRange(0, 30).Draw(t, "length"))))
	}
	drawOperand := func() sql.Expr { return drawExpr(t, rapid.IntRange(0, depth-1).Draw(t, "depth")) }
	switch rapid.IntRange(0, 5).Draw(t, "kind") {
	case 0:
		return sql.Call("F", drawOperand(), drawOperand(), drawOperand())
	case 1:
		return sql.If(drawOperand(), drawOperand(), drawOperand())
	case 2:
		return sql.CastNative(drawOperand(), "text")
	case 3:
		return sql.ExistsIn(nil, drawOperand())
	case 4:
		return &sql.Between{X: drawOperand(), Low: drawOperand(), High: drawOperand()}
	}
	return rapid.SampledFrom([]sql.Operator{sql.OpAnd, sql.OpOr, sql.OpEq, sql.OpAdd, sql.OpConcat}).Draw(t, "operator").Of(drawOperand(), drawOperand())
}

func TestLayoutChangesOnlyWhitespaceAndFitsTheWidth(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		e := drawExpr(t, 6)
		text := testSyntax.FormatStatement(sql.SelectFrom(nil, nil, e))
		unwrapped := strings.NewReplacer("( ", "(", " )", ")").Replace(strings.Join(strings.Fields(text), " "))
		if expected := "SELECT " + testSyntax.FormatExpr(e); unwrapped != expected {
			t.Fatalf("actual\n%s\nexpected\n%s", text, expected)
		}
		for line := range strings.SplitSeq(text+";", "\n") {
			if len(line) > sql.MaxLineWidth {
				t.Fatalf("a line has %d columns:\n%s", len(line), text)
			}
		}
	})
}

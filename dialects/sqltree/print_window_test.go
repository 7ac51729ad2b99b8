package sqltree_test

import (
	"strings"
	"testing"

	sql "mapsql/dialects/sqltree"
)

func TestNamedWindowsAreSharedOnlyByCompatibleCalls(t *testing.T) {
	t.Parallel()
	group, other := []sql.Expr{sql.ColumnNamed("g")}, []sql.Expr{sql.ColumnNamed("h")}
	up, down := []sql.Order{{Expr: sql.ColumnNamed("k")}}, []sql.Order{{Expr: sql.ColumnNamed("k"), Descending: true}}
	ordered, whole := sql.Window{PartitionBy: group, OrderBy: up, Ordered: true}, sql.Window{PartitionBy: group}
	running := sql.Window{PartitionBy: group, OrderBy: up, Ordered: true, Frame: &sql.Frame{From: -sql.Unbounded}}
	ahead := sql.Window{OrderBy: up, Ordered: true, Frame: &sql.Frame{To: 3}}
	over := func(name string, w sql.Window) sql.Expr { return &sql.Function{Name: name, Over: &w} }
	const (
		sorted = "PARTITION BY g ORDER BY k"
		upTo   = sorted + " ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
		next   = "ORDER BY k ROWS BETWEEN CURRENT ROW AND 3 FOLLOWING"
		short  = " ROWS CURRENT ROW /* unused, but faster than the default */"
		all    = sorted + " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
	)
	inner := &sql.Subquery{Query: &sql.Query{Body: []*sql.Select{{Items: []sql.Item{{Expr: over("RANK", ordered)}}}}}}
	for expected, calls := range map[string][]sql.Expr{
		"LAG() OVER w1 + LEAD() OVER w1 WINDOW w1 AS (" + sorted + short + ")": {sql.OpAdd.Of(over("LAG", ordered), over("LEAD", ordered))},
		"LAG() OVER w1, SUM() OVER w1 WINDOW w1 AS (" + upTo + ")":             {over("LAG", ordered), over("SUM", running)},
		"COUNT() OVER w1, RANK() OVER w1 WINDOW w1 AS (" + all + ")":           {over("COUNT", whole), over("RANK", ordered)},
		"COUNT() OVER (PARTITION BY g), SUM() OVER (" + upTo + ")":             {over("COUNT", whole), over("SUM", running)},
		"COUNT() OVER (PARTITION BY g), SUM() OVER (" + sorted + ")":           {over("COUNT", whole), over("SUM", ordered)},
		"FIRST_VALUE() OVER (" + next + "), LAST_VALUE() OVER (" + next + ")":  {over("FIRST_VALUE", ahead), over("LAST_VALUE", ahead)},
		"LAST_VALUE() OVER (" + sorted + "), SUM() OVER (" + upTo + ")":        {over("LAST_VALUE", ordered), over("SUM", running)},
		"COUNT() OVER (PARTITION BY h), RANK() OVER (" + sorted + ")":          {over("COUNT", sql.Window{PartitionBy: other}), over("RANK", ordered)},
		"RANK() OVER (" + sorted + " DESC), RANK() OVER (" + sorted + ")":      {over("RANK", sql.Window{PartitionBy: group, OrderBy: down}), over("RANK", ordered)},
		"(SELECT RANK() OVER (" + sorted + ")), NTILE() OVER (" + sorted + ")": {inner, over("NTILE", ordered)},
		"LAG() OVER w1, COUNT() OVER w1 WINDOW w1 AS (PARTITION BY g)":         {over("LAG", whole), over("COUNT", whole)},
		"MIN() OVER w2, MAX() OVER w2, SUM() OVER w1, LAG() OVER w1 WINDOW w1 AS (" + upTo + "), w2 AS (PARTITION BY g)": {
			over("MIN", whole), over("MAX", whole), over("SUM", running), over("LAG", ordered),
		},
	} {
		selection := &sql.Select{}
		for _, call := range calls {
			selection.Items = append(selection.Items, sql.Item{Expr: call})
		}
		text := (&sql.Syntax{Windows: sql.MergedWindows}).FormatStatement(&sql.Query{Body: []*sql.Select{selection}})
		if actual := strings.Join(strings.Fields(text)[1:], " "); actual != expected {
			t.Errorf("actual   %s\nexpected %s", actual, expected)
		}
	}
}

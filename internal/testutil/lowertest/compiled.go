package lowertest

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"mapsql/dialects/sqltree"
)

// maxInlineLength is the length of SQL that is repeated rather than named.
const maxInlineLength = 40

// maxPrimaryInlineLength is the length above which even the primary form names a subexpression, to avoid exponential SQL.
const maxPrimaryInlineLength = 3000

// compiledExpr is an expression's SQL. As in a job, a long repeated subexpression is precomputed once per row.
type compiledExpr struct {
	tree  sqltree.Expr
	sql   string
	parts []subexpression
}

type subexpression struct {
	tree      sqltree.Expr
	name, sql string
	layer     int // it reads only parts of lower layers
}

func (f compiledExpr) String() string {
	text := f.sql
	for _, p := range f.parts {
		text += "\n  with " + p.sql + " AS " + p.name
	}
	return text
}

// printForms prints both forms of an expression. The primary form names only very long subexpressions and those shared with the
// fallback form, as any other could raise in a branch that is not taken.
func printForms(syntax *sqltree.Syntax, columns []string, fallbackTree, primaryTree sqltree.Expr) (fallback, primary compiledExpr) {
	var parts []subexpression
	layers := map[string]int{} // by name
	write := func(tree sqltree.Expr, longest int) compiledExpr {
		uses := countShared(tree)
		done := map[*sqltree.Shared]sqltree.Expr{}
		var replace func(sqltree.Expr) sqltree.Expr
		replace = func(e sqltree.Expr) sqltree.Expr {
			switch e := e.(type) {
			case *sqltree.ColumnRef:
				return sqltree.ColumnNamed(columns[e.ID])
			case *sqltree.Shared:
				if done[e] != nil {
					return done[e]
				}
				done[e] = replace(e.X)
				text := syntax.FormatExpr(done[e])
				name := hashToIdentifier(text)
				if layers[name] == 0 && uses[e] > 1 && len(text) > longest {
					layers[name] = 1 + findHighestLayer(text, layers)
					parts = append(parts, subexpression{done[e], name, text, layers[name]})
				}
				if layers[name] > 0 {
					done[e] = sqltree.ColumnNamed(name)
				}
				return done[e]
			}
			return sqltree.MapChildren(e, replace)
		}
		tree = replace(tree)
		return compiledExpr{tree, syntax.FormatExpr(tree), parts}
	}
	return write(fallbackTree, maxInlineLength), write(primaryTree, maxPrimaryInlineLength)
}

// hashToIdentifier depends on the SQL alone, so that the formulas of one query share their parts.
func hashToIdentifier(sql string) string {
	hash := fnv.New64a()
	hash.Write([]byte(sql))
	return fmt.Sprintf("p%x", hash.Sum64())
}

func findHighestLayer(sql string, layers map[string]int) (highest int) {
	for name, layer := range layers {
		if strings.Contains(sql, name) {
			highest = max(highest, layer)
		}
	}
	return highest
}

func countShared(tree sqltree.Expr) map[*sqltree.Shared]int {
	uses := map[*sqltree.Shared]int{}
	var count func(sqltree.Expr)
	count = func(e sqltree.Expr) {
		if shared, ok := e.(*sqltree.Shared); ok {
			if uses[shared]++; uses[shared] > 1 {
				return
			}
		}
		sqltree.VisitEvaluations(e, count)
	}
	count(tree)
	return uses
}

// buildSelect is a query for the formulas, in the rows where a condition, which may be nil, holds.
func (e *engine) buildSelect(formulas []compiledExpr, rows sqltree.Relation, condition sqltree.Expr) *sqltree.Query {
	var items []sqltree.Item
	layers, named := map[int][]sqltree.Item{}, map[string]bool{}
	for i, f := range formulas {
		items = append(items, newSelectItem(f.tree, fmt.Sprint("answer", i)))
		for _, p := range f.parts {
			if !named[p.name] {
				layers[p.layer], named[p.name] = append(layers[p.layer], newSelectItem(p.tree, p.name)), true
			}
		}
	}
	for layer := 1; layers[layer] != nil; layer++ {
		all := slices.Insert(layers[layer], 0, sqltree.Item{Expr: sqltree.Word("*")})
		rows, condition = newDerivedTable(&sqltree.Select{Items: all, From: rows, Where: condition, Barrier: e.needsBarrier}), nil
	}
	query := &sqltree.Query{Body: []*sqltree.Select{{Items: items, From: rows, Where: condition}}}
	if e.sorted {
		query.OrderBy = []sqltree.Order{{Expr: rowID}}
	}
	return query
}

func newSelectItem(x sqltree.Expr, name string) sqltree.Item {
	return sqltree.Item{Expr: x, Alias: sqltree.Ident{Name: name}}
}

func newDerivedTable(body *sqltree.Select) sqltree.Relation {
	return &sqltree.Derived{Query: &sqltree.Query{Body: []*sqltree.Select{body}}, Alias: sqltree.Ident{Name: "parts"}}
}

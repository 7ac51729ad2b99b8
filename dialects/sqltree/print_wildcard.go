package sqltree

import (
	"maps"
	"slices"
	"strings"
)

// A long chain of CTEs that each list the columns of the previous one has quadratic size, so it is written with wildcards.
const (
	minWildcardCTEs    = 12 // the number of CTEs in a statement that must qualify
	minWildcardColumns = 32 // the number of columns that a CTE must pass on unchanged
	// A wildcard also passes on unused columns. At most one per this many used columns amortizes the explicit lists that drop them.
	usedColumnsPerUnused = 4
	maxColumnsWithUnused = 1000 // no engine has a lower limit
)

// ColumnNames contains the lowercase column names of CTEs and temporary tables.
type ColumnNames map[Ident][]string

// applyWildcardsToChain returns ctes with wildcards if they form a long chain, and otherwise unchanged.
func (s *Syntax) applyWildcardsToChain(ctes []CTE) []CTE {
	if len(ctes) >= minWildcardCTEs {
		if rewritten, count := s.applyWildcardsToCTEs(ctes, ColumnNames{}); count >= minWildcardCTEs {
			return rewritten
		}
	}
	return ctes
}

// ApplyWildcards returns query with a wildcard in each SELECT that passes on many columns of a CTE or of one of tables, and the column
// names of the result. This changes the order of the columns and may add some, so readers must use names.
func (s *Syntax) ApplyWildcards(query *Query, tables ColumnNames) (*Query, []string) {
	known := maps.Clone(tables)
	with, _ := s.applyWildcardsToCTEs(query.With, known)
	body, names := s.applyWildcardToBody(query, known)
	return &Query{With: with, Body: body.Body, OrderBy: query.OrderBy}, names
}

// applyWildcardsToCTEs adds the columns of ctes to known, and returns the number of CTEs that it has changed.
func (s *Syntax) applyWildcardsToCTEs(ctes []CTE, known ColumnNames) (rewritten []CTE, count int) {
	rewritten = slices.Clone(ctes)
	for i, cte := range ctes {
		if rewritten[i].Query, known[cte.Name] = s.applyWildcardToBody(cte.Query, known); rewritten[i].Query != cte.Query {
			count++
		}
	}
	return rewritten, count
}

// applyWildcardToBody returns query itself if no wildcard applies. The column names are nil if no reader can use a wildcard.
func (s *Syntax) applyWildcardToBody(query *Query, known ColumnNames) (*Query, []string) {
	body := *query.Body[0]
	if len(query.Body) > 1 || len(body.Items) < minWildcardColumns || slices.ContainsFunc(body.Items, func(item Item) bool { return item.Alias.Name == "" }) {
		return query, nil
	}
	if source, isTable := findLeftmostRelation(body.From).(*Table); isTable && source.Schema.Name == "" && !body.Distinct && body.GroupBy == nil {
		if items, ok := s.replacePassedColumns(&body, source, known[source.Name]); ok {
			body.Items = items
			return &Query{With: query.With, Body: []*Select{&body}, OrderBy: query.OrderBy}, slices.Concat(known[source.Name], listLowerAliases(items[1:]))
		}
	}
	return query, listLowerAliases(body.Items)
}

// replacePassedColumns returns a wildcard for source, whose columns are sourceNames, followed by the other items of body.
func (s *Syntax) replacePassedColumns(body *Select, source *Table, sourceNames []string) (items []Item, ok bool) {
	wildcard, qualifier := "*", source.Alias
	if qualifier.Name == "" {
		qualifier = source.Name
	}
	_, isJoin := body.From.(*Join)
	if isJoin {
		wildcard = s.FormatIdent(qualifier) + ".*"
	}
	inSource := make(map[string]bool, len(sourceNames))
	for _, name := range sourceNames {
		inSource[name] = true
	}
	items = []Item{{Expr: Word(wildcard)}}
	for _, item := range body.Items {
		if !inSource[strings.ToLower(item.Alias.Name)] {
			items = append(items, item)
		} else if column, ok := item.Expr.(*Column); !ok || column.Name != item.Alias || column.Table.Name != "" && column.Table != qualifier {
			return nil, false // the CTE would have two columns of this name
		}
	}
	usedCount := len(body.Items) - len(items[1:])
	unusedCount := len(sourceNames) - usedCount
	return items, usedCount >= minWildcardColumns &&
		(unusedCount == 0 || unusedCount*usedColumnsPerUnused <= usedCount && len(body.Items)+unusedCount <= maxColumnsWithUnused)
}

func findLeftmostRelation(r Relation) Relation {
	if join, ok := r.(*Join); ok {
		return findLeftmostRelation(join.Left)
	}
	return r
}

func listLowerAliases(items []Item) []string {
	return mapSlice(items, func(item Item) string { return strings.ToLower(item.Alias.Name) })
}

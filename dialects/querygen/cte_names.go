package querygen

import (
	"slices"
	"strings"

	sql "mapsql/dialects/sqltree"
)

// allocateCTEName returns label if it is free, and otherwise label with a suffix that describes body. If isPreparatory, the label's
// transformation continues in a later SELECT, for which the bare label is left.
func (st *Statement) allocateCTEName(label string, body []*sql.Select, isPreparatory bool) sql.Ident {
	hints := []string{label}
	if st.Reserved.has(label) {
		hints[0] += "_rows"
	}
	if isPreparatory {
		hints = nil
	} else if st.cteNames.isFree(hints[0]) {
		return st.cteNames.Allocate(hints[0])
	}
	for _, suffix := range listSuffixes(body) {
		hints = append(hints, label+"_"+suffix)
	}
	if i := slices.IndexFunc(hints, st.cteNames.isFree); i >= 0 {
		return st.cteNames.Allocate(hints[i])
	}
	return st.cteNames.Allocate(hints[len(hints)-1])
}

var rankingFunctions = sql.NewWordSet("ROW_NUMBER RANK DENSE_RANK")

// listSuffixes returns one or more words that describe body, the most significant first.
func listSuffixes(body []*sql.Select) (suffixes []string) {
	if len(body) > 1 {
		return []string{"union"}
	}
	s := body[0]
	isRanking := func(call *sql.Function) bool { return call.Over != nil && rankingFunctions[call.Name] }
	if len(s.GroupBy) > 0 || s.Having != nil {
		suffixes = append(suffixes, "grouped")
	}
	if s.Qualify != nil || slices.ContainsFunc(s.Items, func(item sql.Item) bool { return contains(item.Expr, isRanking) }) {
		suffixes = append(suffixes, "ranked")
	}
	for _, item := range s.Items {
		if _, isColumn := item.Expr.(*sql.Column); !isColumn && !isConstant(item.Expr) {
			suffixes = append(suffixes, strings.TrimPrefix(item.Alias.Name, "_"))
		}
	}
	if _, isJoin := s.From.(*sql.Join); isJoin {
		suffixes = append(suffixes, "joined")
	}
	if s.Where != nil {
		suffixes = append(suffixes, "filtered")
	}
	if len(suffixes) == 0 {
		return []string{"input"}
	}
	return append(suffixes, "computed")
}

package querygen

import (
	"slices"

	sql "mapsql/dialects/sqltree"
	"mapsql/planner/plan"
)

// maxUnionOccurrences bounds how often a table is read for one Normalizer.
const maxUnionOccurrences = 12

func buildUnpivot(n *plan.Unpivot, s *selectBuilder, inputColumns, required plan.ColumnSet) *selectBuilder {
	label := n.Location.Transformation
	ids := s.listColumns(inputColumns)
	byUnion := s.Dialect.UnpivotByUnion && len(n.Rows) <= maxUnionOccurrences && len(s.sources) == 1 && !s.isFinal() && needsFastUnpivot(n)
	if byUnion = byUnion && s.readsTable() && !slices.ContainsFunc(ids, func(id plan.ID) bool { return s.columns[id].size > smallSize }); !byUnion {
		if s.isFinal() {
			s = s.closeAsCTE(inputColumns)
		}
		s = s.makeReusable(ids, inputColumns)
		s.markMultiplied(ids)
	}
	rows := make([][]sql.Expr, len(n.Rows))
	for i, row := range n.Rows {
		for j, e := range row {
			rows[i] = append(rows[i], s.resolveRefs(s.Lower.LowerValue(e, s.Plan.Column(n.Outputs[j]).Type)))
		}
	}
	for j, id := range n.Outputs {
		rows[0][j] = s.Lower.ApplyExplicitCollation(rows[0][j], s.Plan.Column(id).Type)
	}
	if byUnion {
		outputs := append(s.listColumns(required), n.Outputs...)
		aliases, body := s.AllocateAliases(outputs), make([]*sql.Select, len(rows))
		for i, row := range rows {
			for j, e := range row {
				s.columns[n.Outputs[j]] = &selectColumn{expr: e, origin: s.getClauseOrigin(label)}
			}
			body[i] = s.finishSelect(outputs, aliases)
		}
		return s.addCTE(label, label, body, outputs, aliases)
	}
	if s.Dialect.Limits.NoLateral {
		return buildUnpivotByCase(n, s, rows)
	}
	values := &sql.Values{Rows: rows, Columns: s.AllocateAliases(n.Outputs)}
	if len(n.Outputs) == 0 {
		values.Columns = []sql.Ident{{Name: "occurrence"}}
		for i := range rows {
			rows[i] = []sql.Expr{sql.Int(int64(i + 1))}
		}
	}
	values.Alias = sql.Ident{Name: "occurrences"}
	from := &fromItem{name: values.Alias, alias: &values.Alias}
	for i, id := range n.Outputs {
		s.columns[id] = &selectColumn{expr: from.readColumn(values.Columns[i])}
	}
	s.from, s.sources = &sql.Join{Kind: sql.LateralJoin, Left: s.from, Right: values, Origin: s.getClauseOrigin(label)}, append(s.sources, from)
	s.markComputation(label)
	return s
}

// buildUnpivotByCase joins each row to the occurrence numbers, by which each output selects its value.
func buildUnpivotByCase(n *plan.Unpivot, s *selectBuilder, rows [][]sql.Expr) *selectBuilder {
	name, numbers := sql.Ident{Name: "occurrence"}, make([]*sql.Select, len(rows))
	for i := range rows {
		numbers[i] = &sql.Select{Items: []sql.Item{{Expr: sql.Int(int64(i + 1)), Alias: name}}}
	}
	origin := s.getClauseOrigin(n.Location.Transformation)
	occurrences := s.addCTE("occurrences", n.Location.Transformation, numbers, nil, nil)
	number := occurrences.sources[0].readColumn(name)
	for j, id := range n.Outputs {
		choice := &sql.Case{Operand: number}
		for i, row := range rows {
			choice.Whens = append(choice.Whens, sql.When{Cond: sql.Int(int64(i + 1)), Then: row[j]})
		}
		s.columns[id] = &selectColumn{expr: choice, size: smallSize + 1, origin: origin}
	}
	s.from, s.sources = &sql.Join{Kind: sql.CrossJoin, Left: s.from, Right: occurrences.from, Origin: origin}, append(s.sources, occurrences.sources...)
	s.tables++
	s.markComputation(n.Location.Transformation)
	return s
}

// readsTable reports whether s, which has one relation, reads a table and not a CTE.
func (s *selectBuilder) readsTable() bool {
	return !slices.ContainsFunc(s.ctes, func(cte sql.CTE) bool { return cte.Name == s.sources[0].name })
}

// needsFastUnpivot reports whether node reads, directly or through staging tables, a table that the catalog shows to be large or a file,
// whose size is never known.
func needsFastUnpivot(node plan.Node) bool {
	return slices.ContainsFunc(plan.PostOrder(node), func(descendant plan.Node) bool {
		_, isFile := descendant.(*plan.FileScan)
		scan, isTable := descendant.(*plan.Scan)
		return isFile || isTable && plan.IsLargeTable(scan.Table)
	})
}

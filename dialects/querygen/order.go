package querygen

import (
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/lists"
	"mapsql/internal/provenance"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// buildKeys returns the grouping or sort keys for the column id, so that strings are compared in binary.
func (s *selectBuilder) buildKeys(id plan.ID, ordered bool) []sql.Expr {
	switch e := s.columns[id]; {
	case e.constant:
		return nil
	case s.Plan.Column(id).Type.Kind == value.String && !s.IsCollated(id):
		return s.Lower.TextKeys(e.expr, ordered)
	default:
		return []sql.Expr{e.expr}
	}
}

func (s *selectBuilder) buildOrderBy(order plan.Order) []sql.Order {
	var keys []sql.Order
	for _, key := range order {
		nulls := sql.NullsLast
		switch {
		case s.Plan.IsNotNull(key.Column):
			nulls = sql.NullsAnywhere
		case key.NullsLow != key.Descending:
			nulls = sql.NullsFirst
		}
		origin := provenance.NewOrigin(s.Plan.Provenance.Orders[key.Column]...)
		for _, e := range s.buildKeys(key.Column, true) {
			// The printer would test the sort key of a string for NULL, which is longer than the string.
			column, syntax := s.columns[key.Column].expr, s.Dialect.Syntax
			if e != column && nulls != sql.NullsAnywhere && syntax.NullOrder == sql.NullOrderByKey && syntax.NullsLow && !key.NullsLow {
				isNull := &sql.BoolToInt{Predicate: sql.IsNull(column), NeverNull: true}
				keys, nulls = append(keys, sql.Order{Expr: isNull, Descending: key.Descending, Origin: origin}), sql.NullsAnywhere
			}
			keys, nulls = append(keys, sql.Order{Expr: e, Descending: key.Descending, Nulls: nulls, Origin: origin}), sql.NullsAnywhere
		}
	}
	return keys
}

// closeAsSortedCTE closes s as a CTE with ORDER BY, for an engine that then reads the rows in that order.
func (s *selectBuilder) closeAsSortedCTE(order plan.Order, required plan.ColumnSet) *selectBuilder {
	s = s.makeReusable(getOrderColumns(order), required)
	s.orderBy = s.buildOrderBy(order)
	next := s.closeAsCTE(required)
	s.ctes[len(s.ctes)-1].Query.OrderBy = s.orderBy
	return next
}

func getOrderColumns(order plan.Order) []plan.ID {
	return lists.Map(order, func(key plan.SortKey) plan.ID { return key.Column })
}

func buildLimit(n *plan.Limit, s *selectBuilder, inputColumns, required plan.ColumnSet) *selectBuilder {
	if s.isFinal() || s.hasComputation {
		s = s.closeAsCTE(inputColumns)
	}
	s = s.makeReusable(getOrderColumns(n.Order), inputColumns)
	s.orderBy = s.buildOrderBy(n.Order)
	s.setOwner(n.Location.Transformation)
	first := s.closeAsCTE(required)
	query := s.ctes[len(s.ctes)-1].Query
	query.OrderBy, query.Body[0].Limit = s.orderBy, n.Rows
	return first
}

package querygen

import (
	sql "mapsql/dialects/sqltree"
	"mapsql/dialects/tablesql"
	"mapsql/internal/provenance"
	"mapsql/planner/plan"
)

func buildScan(st *Statement, n *plan.Scan) *selectBuilder {
	s, from, position := openScan(st, n)
	from.metadata = n.Table.Metadata
	for _, column := range n.Columns {
		read := from.readColumn(tablesql.ResolveColumnName(st.Dialect, n.Table, column.Column))
		s.columns[column.ID] = &selectColumn{expr: read}
		if st.Plan.Column(column.ID).Collation == nil {
			s.columns[column.ID].expr = tablesql.ReadStoredColumn(st.Dialect, read, column.Column)
			s.columns[column.ID].stored = newStoredString(st.Context, n.Table, read, column.Column)
		}
		if choice, ok := s.columns[column.ID].expr.(*sql.Case); ok { // too long to be duplicated
			s.columns[column.ID].size = newLoweredExpr(0, choice).size
		}
	}
	hidden := n.Table.Metadata != nil && (n.Table.Metadata.View || n.Table.Metadata.Column(st.Dialect.RowIDColumn) != nil)
	switch {
	case n.RowID == 0:
	case position.Name != "":
		s.columns[n.RowID] = &selectColumn{expr: from.readColumn(position)}
	case st.Dialect.PartitionedRowNumber != nil:
		s.columns[n.RowID], s.windowed = &selectColumn{expr: st.Dialect.PartitionedRowNumber, size: 1, windowed: true, origin: s.mergeOrigins(s.owner)}, true
	case st.Dialect.RowIDColumn == "" || hidden:
		s.columns[n.RowID] = &selectColumn{expr: &sql.Function{Name: "ROW_NUMBER", Over: &sql.Window{Ordered: true}}, size: 1, windowed: true, origin: s.mergeOrigins(s.owner)}
		s.windowed = true
	default:
		s.columns[n.RowID] = &selectColumn{expr: readRowID(st.Context, from.readColumn(sql.Ident{Name: st.Dialect.RowIDColumn}))}
	}
	return s
}

// openScan starts a SELECT on the table or the query of n. position is empty unless a column numbers the query's rows.
func openScan(st *Statement, n *plan.Scan) (s *selectBuilder, from *fromItem, position sql.Ident) {
	origin := provenance.NewOrigin(n.Location.Transformation).With(n.MergedFrom...)
	read := func(table sql.Table) (*selectBuilder, *fromItem) {
		table.Origin, table.HoldsLocks = origin, n.IsAsserted || n.IsRescanned
		return st.openSelect(n.Location.Transformation, table)
	}
	if result := st.Stored.Queries[n.Query]; result != nil {
		s, from = read(result.Table)
		return s, from, result.Columns[0]
	}
	s, from = read(st.Storage.ResolveCurrentTable(n.Table))
	if n.Query != nil {
		query := &sql.VerbatimQuery{Text: tablesql.FormatVerbatim(st.Dialect, n.Query.Text), Alias: sql.Ident{Name: "override"}, Origin: origin}
		if !n.Query.ByName {
			query.Columns = ListQueryColumns(n)
		}
		s.from, from.name, from.alias = query, query.Alias, &query.Alias
	}
	return s, from, position
}

// ListQueryColumns returns the names of the result columns of the pass-through query of n.
func ListQueryColumns(n *plan.Scan) (names []sql.Ident) {
	for _, column := range n.Table.Metadata.Columns {
		names = append(names, sql.Ident{Name: column.Name})
	}
	return names
}

// readRowID returns the row ID read, converted to a number if it may be transferred to another database.
func readRowID(ctx *Context, read sql.Expr) sql.Expr {
	if ctx.NumericRowIDs && ctx.Dialect.RowIDToNumber != nil {
		return ctx.Dialect.RowIDToNumber(read)
	}
	return read
}

func buildFileScan(st *Statement, n *plan.FileScan) *selectBuilder {
	file := *st.Stored.Files[n.File]
	file.Table.Origin = provenance.NewOrigin(n.Location.Transformation, n.File.Instance)
	return st.openStored(&file, n.Location.Transformation, n.OutputColumns())
}

// BuildScanRowNumber returns an expression that numbers rows in scan order.
func BuildScanRowNumber() sql.Expr {
	return &sql.Function{Name: "ROW_NUMBER", Over: &sql.Window{Ordered: true}}
}

// addViewRowNumber adds the row number to a SELECT of a file's view, only if it is required: it limits the scan to one thread.
func addViewRowNumber(n *plan.FileScan, s *selectBuilder, required plan.ColumnSet) *selectBuilder {
	if !s.Stored.Files[n.File].IsView || n.Row == 0 {
		return s
	}
	if delete(s.columns, n.Row); !required.Has(n.Row) {
		return s
	}
	s.columns[n.Row], s.windowed = &selectColumn{expr: BuildScanRowNumber(), size: 1, windowed: true}, true
	return s.closeAsCTE(required)
}

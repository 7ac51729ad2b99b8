package querygen

import (
	"cmp"
	"slices"
	"strings"

	"mapsql/dialects/spec"
	sql "mapsql/dialects/sqltree"
	"mapsql/dialects/tablesql"
	"mapsql/internal/catalog"
	"mapsql/internal/state"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// BuildDML returns the statement that applies step to table.
func BuildDML(st *Statement, step *plan.Step, table sql.Table) sql.Statement {
	if step.Input != nil {
		table.Origin = st.getClauseOrigin(step.Location.Transformation)
	}
	switch effect := step.Effect.(type) {
	case *plan.Insert:
		return buildInsertStatement(st, step, effect, table)
	case *plan.Update:
		table, s, match := buildDMLMatch(st, step, table)
		return &sql.Update{With: st.ctes, Table: table, Set: buildAssignments(step, effect, s), From: s.from, Where: match, WhereOrigin: s.whereOrigin}
	case *plan.Delete:
		table, s, match := buildDMLMatch(st, step, table)
		return &sql.Delete{With: st.ctes, Table: table, Using: s.from, Where: match, WhereOrigin: s.whereOrigin}
	default:
	}
	if metadata := step.WrittenTable().Metadata; st.Dialect.Atomicity != spec.FullyTransactional || metadata != nil && (metadata.Referenced || metadata.View) {
		return &sql.Delete{Table: table}
	}
	return &sql.Truncate{Table: table}
}

func buildInsertStatement(st *Statement, step *plan.Step, effect *plan.Insert, table sql.Table) *sql.Insert {
	insert, taken, ids := tablesql.NewInsert(st.Dialect, effect.Table, table, effect.Columns), st.NewNamespace(), slices.Clip(step.Columns)
	for i, column := range effect.Columns {
		if column.Substitutes { // its guard reads the value several times, and a query computes a repeated column once
			ids = append(ids, ids[i])
		}
	}
	aliases := make([]sql.Ident, len(ids))
	for i, column := range effect.Columns {
		aliases[i] = taken.Allocate(column.Name)
	}
	st.Lower.InInsert = true
	insert.Query = st.BuildQuery(step.Input, ids, aliases, step.Order)
	st.Lower.InInsert = false
	omitAssignmentCasts(st.Context, step, effect, insert.Query)
	body := insert.Query.Body[0]
	body.Items = body.Items[:len(body.Items)-len(ids)+len(step.Columns)]
	for i, column := range effect.Columns {
		body.Items[i].Expr = tablesql.GuardSubstitution(st.Dialect, tablesql.ConvertForStorage(st.Dialect, body.Items[i].Expr, column), column)
	}
	omitColumnAliases(body.Items)
	if effect.UpsertKey != nil && st.Dialect.HasOnConflict {
		addConflictUpdate(insert, effect)
	} else if effect.UpsertKey != nil {
		addDuplicateKeyUpdate(st, insert, effect)
	}
	return insert
}

func buildAssignments(step *plan.Step, effect *plan.Update, s *selectBuilder) (sets []sql.Assignment) {
	for i, column := range effect.Columns {
		given := s.columns[step.Columns[len(effect.Keys)+i]]
		stored := tablesql.GuardSubstitution(s.Dialect, tablesql.ConvertForStorage(s.Dialect, given.expr, column), column)
		sets = append(sets, sql.Assignment{Column: tablesql.ResolveColumnName(s.Dialect, effect.Table, column), Value: stored, Origin: given.origin})
	}
	return sets
}

// CanModifyInPlace reports whether step, an update or a delete, needs no join with its input.
func CanModifyInPlace(st *Statement, step *plan.Step) bool {
	return buildInPlaceSelect(st, step) != nil
}

// buildInPlaceSelect returns a SELECT without FROM if step only filters and projects the rows of its own table, so that the statement
// needs no join. Otherwise it returns nil.
func buildInPlaceSelect(st *Statement, step *plan.Step) *selectBuilder {
	keys, matchKind := getMatchKeys(step)
	rows, values := step.Input, step.Columns[len(keys):]
	if distinct, ok := rows.(*plan.Aggregate); ok {
		rows = distinct.Input
	}
	if matchKind != plan.ByIdentity || !plan.IsSingleTablePipeline(rows) || !rows.OutputColumns().HasAll(values) {
		return nil
	}
	defer st.disableStaging()()
	s := st.startStatement(rows, plan.NewColumnSet(values...))
	if len(st.ctes) > 0 || s.hasJoin() || s.qualify != nil {
		return nil
	}
	s.from = nil
	if update, ok := step.Effect.(*plan.Update); ok && st.Dialect.Limits.AssignsSequentially && readsAssigned(buildAssignments(step, update, s)) {
		return nil
	}
	return s
}

// readsAssigned reports whether an assignment of sets reads a column that an earlier one assigns.
func readsAssigned(sets []sql.Assignment) bool {
	for i, set := range sets {
		read := collectColumnNames(set.Value)
		if slices.ContainsFunc(sets[:i], func(earlier sql.Assignment) bool { return read[strings.ToLower(earlier.Column.Name)] }) {
			return true
		}
	}
	return false
}

// BuildRewriteQuery returns the query for all rows of table after step, which is an update or a delete.
func BuildRewriteQuery(st *Statement, step *plan.Step, table sql.Table) *sql.Query {
	table, s, match := buildDMLMatch(st, step, table)
	update, updates := step.Effect.(*plan.Update)
	if !updates {
		query := sql.SelectAll(&table)
		query.Body[0].Where = &sql.Not{X: sql.ExistsIn(s.from, match)}
		return query
	}
	body := &sql.Select{From: &sql.Join{Kind: sql.LeftJoin, Left: &table, Right: s.from, On: cmp.Or(match, sql.True)}}
	changed, sets := sql.IsNotNull(s.columns[step.Columns[len(step.Columns)-1]].expr), buildAssignments(step, update, s)
	for _, column := range cmp.Or(update.Table.Metadata, state.Table()).Columns {
		name := tablesql.NewExactIdent(column.Name)
		var e sql.Expr = &sql.Column{Table: cmp.Or(table.Alias, table.Name), Name: name}
		if i := slices.IndexFunc(sets, func(set sql.Assignment) bool { return set.Column.Name == column.Name }); i >= 0 {
			given := sets[i].Value
			if column.Storage == catalog.DefaultStorage && column.Type.Kind != value.String { // otherwise the old values would be converted to a common type
				given = &sql.Cast{X: given, To: column.Type, Native: column.NativeType}
			}
			e = sql.If(changed, given, e)
		}
		body.Items = append(body.Items, sql.Item{Expr: e, Alias: name})
	}
	return &sql.Query{Body: []*sql.Select{body}}
}

// BuildMatchCount returns the query that counts the rows of table that step, an update or a delete, matches.
func BuildMatchCount(st *Statement, step *plan.Step, table sql.Table) *sql.Query {
	table, s, match := buildDMLMatch(st, step, table)
	return sql.SelectFrom(&table, sql.ExistsIn(s.from, match), sql.Call("COUNT", sql.Word("*")))
}

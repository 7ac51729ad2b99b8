package querygen

import (
	"slices"

	sql "mapsql/dialects/sqltree"
	"mapsql/dialects/tablesql"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// NewUpdateCounter returns the variable in which an upsert counts the rows that it updates.
func NewUpdateCounter() *sql.Variable {
	return &sql.Variable{Name: "mapsql_updated_rows", Type: value.BigIntType}
}

var opAssign = sql.Operator{Text: ":=", Level: sql.OrLevel}

// addDuplicateKeyUpdate makes insert update the row that has the key of effect. The engine also updates a row whose key is equal only
// under its collation, or that has another unique key of the new row. Such a row gets a NULL key, which fails the statement.
func addDuplicateKeyUpdate(st *Statement, insert *sql.Insert, effect *plan.Insert) {
	readExisting := func(index int) sql.Expr {
		return &sql.Column{Table: insert.Table.Name, Name: insert.Columns[index]}
	}
	readInserted := func(index int) sql.Expr { return sql.Call("VALUES", &sql.Column{Name: insert.Columns[index]}) }
	var hasKey sql.Expr
	for i, column := range effect.Columns {
		if !slices.Contains(effect.UpsertKey, i) {
			insert.OnDuplicateKey = append(insert.OnDuplicateKey, sql.Assignment{Column: insert.Columns[i], Value: readInserted(i)})
			continue
		}
		existing, inserted := readExisting(i), readInserted(i)
		if column.IsLinguistic() && !effect.IsKeyCollated {
			existing, inserted = tablesql.ReadStoredColumn(st.Dialect, existing, column), tablesql.ReadStoredColumn(st.Dialect, inserted, column)
		}
		hasKey = sql.And(hasKey, sql.OpEq.Of(existing, inserted))
	}
	counter, first := NewUpdateCounter(), effect.UpsertKey[0]
	increment := sql.OpGt.Of(opAssign.Of(counter, sql.OpAdd.Of(counter, sql.Int(1))), sql.Int(0))
	key := sql.If(sql.And(hasKey, increment), readExisting(first), nil)
	insert.OnDuplicateKey = append(insert.OnDuplicateKey, sql.Assignment{Column: insert.Columns[first], Value: key})
	if body := insert.Query.Body[0]; body.Where == nil && endsInCrossJoin(body.From) { // ON would be parsed as its condition
		body.Where = sql.True
	}
}

func endsInCrossJoin(from sql.Relation) bool {
	join, ok := from.(*sql.Join)
	return ok && join.On == nil
}

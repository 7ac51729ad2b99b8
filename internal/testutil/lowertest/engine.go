package lowertest

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mapsql/dialects"
	"mapsql/dialects/spec"
	"mapsql/dialects/sqltree"
	"mapsql/internal/testutil/enginetest"
)

// engineConfig describes how the harness must treat an engine.
type engineConfig struct {
	setup []string
	// mayRefuse is set if the dialect may refuse any expression, which is then only counted.
	mayRefuse bool
	// sorted is set if rows may not return in insertion order. Other engines skip the sort, which would dominate the cost.
	sorted bool
	// needsBarrier is set if the engine would otherwise compute a named subexpression only where it is used.
	needsBarrier bool
	// warns is set if a SELECT produces a warning where an INSERT produces an error.
	warns bool
	// hasOnlyInt64 is set if every integer is computed in 64 bits, whatever its type.
	hasOnlyInt64 bool
	// pooled is set if tables and queries are so expensive that many test cases share one query with inline rows.
	pooled bool
	// sharesServerWith names the engine that runs the same SQL on the same server.
	sharesServerWith string
}

var mysqlSetup = []string{"SET sql_notes = 0", "CREATE TEMPORARY TABLE sink (answer longblob)"}

var engineConfigs = map[string]engineConfig{
	"duckdb":    {setup: []string{"SET threads = 1"}}, // waking its other threads costs more than these few rows do
	"mysql":     {setup: mysqlSetup, mayRefuse: true, sorted: true, needsBarrier: true, warns: true, hasOnlyInt64: true},
	"tidb":      {setup: mysqlSetup, mayRefuse: true, sorted: true, needsBarrier: true, warns: true, hasOnlyInt64: true, sharesServerWith: "mysql"},
	"sqlserver": {mayRefuse: true, sorted: true},
	"spark": { // that rule would compute the answers while planning, and not as a job does
		setup:     []string{"SET spark.sql.optimizer.excludedRules = org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation"},
		mayRefuse: true, pooled: true,
	},
}

type engine struct {
	*spec.Dialect
	engineConfig
	owner  testing.TB
	conn   *sql.Conn
	loaded []Column // what the table holds
	filled bool
	pool   []probe
	// helpers contains the definition of each helper function on the connection, by name.
	helpers map[string]string
}

func connectEngine(t testing.TB, server enginetest.Engine) *engine {
	t.Helper()
	dialect, err := dialects.Lookup(server.Name)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := enginetest.Open(t, server).Conn(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	e := &engine{Dialect: dialect, engineConfig: engineConfigs[server.Name], owner: t, conn: conn, helpers: map[string]string{}}
	t.Cleanup(func() {
		defer conn.Close()
		e.drainPool()
	})
	for _, setting := range slices.Concat(dialect.Settings, e.setup) {
		if err := e.exec(strings.Replace(setting, "SET LOCAL ", "SET ", 1)); err != nil {
			t.Fatalf("%s on %s: %v", setting, e.Name, err)
		}
	}
	return e
}

func (e *engine) exec(statements ...string) error {
	for _, statement := range statements {
		if _, err := e.conn.ExecContext(context.Background(), statement); err != nil {
			return err
		}
	}
	return nil
}

// defineHelpers defines the helper functions that trees call. It returns an error if a name had another definition.
func (e *engine) defineHelpers(trees ...sqltree.Expr) error {
	if e.conn == nil {
		return nil
	}
	var helpers []*sqltree.Helper
	visited := map[sqltree.Expr]bool{}
	var visit func(sqltree.Expr)
	visit = func(x sqltree.Expr) {
		if visited[x] {
			return
		}
		visited[x] = true
		if call, ok := x.(*sqltree.Function); ok && call.Helper != nil {
			helpers = sqltree.AppendHelpers(helpers, sqltree.SelectFrom(nil, nil, call.Helper.Call()))
		}
		sqltree.VisitChildren(x, visit)
	}
	for _, tree := range trees {
		visit(tree)
	}
	for _, helper := range helpers {
		definition := e.FormatStatement(helper)
		if known, defined := e.helpers[helper.Name]; !defined {
			if err := e.exec(definition); err != nil {
				return fmt.Errorf("%w\n%s", err, definition)
			}
			e.helpers[helper.Name] = definition
		} else if known != definition {
			return fmt.Errorf("%s has two definitions:\n%s\n%s", helper.Name, known, definition)
		}
	}
	return nil
}

var (
	inputTable = sqltree.Table{Name: sqltree.Ident{Name: "trial"}, Temporary: true}
	rowID      = sqltree.ColumnNamed("id")
)

// rowsPerInsert is the most that SQL Server takes.
const rowsPerInsert = 1000

// listColumnNames returns the names that SQL reads the columns by.
func (e *engine) listColumnNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		if names[i] = "c" + strconv.Itoa(i); e.pooled {
			names[i] = hashColumnName(column)
		}
	}
	return names
}

// loadRows fills a real table, as an engine would fold the constants of a VALUES list.
func (e *engine) loadRows(columns []Column) error {
	if e.pooled || e.filled && reflect.DeepEqual(columns, e.loaded) {
		return nil
	}
	create := &sqltree.CreateTable{Table: inputTable, Columns: []sqltree.ColumnDefinition{{Name: rowID.Name, Native: "integer"}}}
	for i, name := range e.listColumnNames(columns) {
		create.Columns = append(create.Columns, sqltree.ColumnDefinition{Name: sqltree.Ident{Name: name}, Type: columns[i].Type})
	}
	rows := make([]string, countRows(columns))
	for row := range rows {
		rows[row] = strconv.Itoa(row)
		for _, column := range columns {
			rows[row] += ", " + e.Syntax.FormatExpr(sqltree.CastTo(column.buildLiteral(row), column.Type))
		}
	}
	var statements []string
	if e.filled {
		statements = append(statements, e.FormatStatement(&sqltree.Drop{Table: inputTable}))
	}
	statements = append(statements, e.FormatStatement(create))
	for some := range slices.Chunk(rows, rowsPerInsert) {
		statements = append(statements, "INSERT INTO "+e.Syntax.FormatTableName(inputTable)+" VALUES ("+strings.Join(some, "), (")+")")
	}
	e.loaded, e.filled = columns, true
	return e.exec(statements...)
}

// buildRowFilter is a condition that holds in the rows named. One text with a mark for each row is planned much faster than a list.
func buildRowFilter(ids []int, columns []Column) sqltree.Expr {
	marks := bytes.Repeat([]byte("-"), countRows(columns))
	for _, id := range ids {
		marks[id] = 'x'
	}
	mark := sqltree.Call("SUBSTRING", sqltree.Text(string(marks)), sqltree.OpAdd.Of(rowID, sqltree.Int(1)), sqltree.Int(1))
	return sqltree.OpEq.Of(mark, sqltree.Text("x"))
}

// buildInputRelation is the relation that holds the trials' columns.
func (e *engine) buildInputRelation(testCases ...*testCase) sqltree.Relation {
	if e.pooled {
		return buildPooledRelation(testCases)
	}
	return &inputTable
}

// query returns the expression's value in the rows named.
func (e *engine) query(tc *testCase, f compiledExpr, ids []int) (resultColumn, error) {
	results, err := e.queryCheckingWarnings(e.buildSelect([]compiledExpr{f}, e.buildInputRelation(tc), buildRowFilter(ids, tc.columns)))
	if err != nil {
		return resultColumn{}, err
	}
	return results[0], nil
}

// queryExpectingError reports whether the expression would end a load in the row named. Not every warning does.
func (e *engine) queryExpectingError(tc *testCase, f compiledExpr, id int) (resultColumn, bool) {
	query := e.buildSelect([]compiledExpr{f}, e.buildInputRelation(tc), buildRowFilter([]int{id}, tc.columns))
	if e.warns && e.exec("INSERT INTO sink "+e.FormatStatement(query)) != nil {
		return resultColumn{}, true
	}
	results, err := e.executeQuery(query)
	if err != nil {
		return resultColumn{}, true
	}
	return results[0], false
}

func (e *engine) queryCheckingWarnings(query *sqltree.Query) ([]resultColumn, error) {
	results, err := e.executeQuery(query)
	if err != nil || !e.warns {
		return results, err
	}
	var level, code, message string
	switch err := e.conn.QueryRowContext(context.Background(), "SHOW WARNINGS LIMIT 1").Scan(&level, &code, &message); {
	case errors.Is(err, sql.ErrNoRows):
		return results, nil
	case err != nil:
		return nil, err
	}
	return nil, fmt.Errorf("%s %s: %s", level, code, message)
}

func (e *engine) executeQuery(query *sqltree.Query) ([]resultColumn, error) {
	text, args := e.FormatStatement(query), []any(nil)
	if e.Name == "duckdb" { // it would plan a plain query twice, once to prepare and once to run
		text, args = "FROM query(?)", []any{text}
	}
	rows, err := e.conn.QueryContext(context.Background(), text, args...)
	if err != nil {
		return nil, err
	}
	return readResultColumns(rows)
}

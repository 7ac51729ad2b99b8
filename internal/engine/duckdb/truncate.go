package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"mapsql/dialects/sqltree"
	"mapsql/internal/catalog"
	"mapsql/internal/engine/dbms"
)

// minRecreatedRows is the row count from which deleting the index entries takes longer than testing a table's definition.
const minRecreatedRows = 100_000

// candidatesQuery returns the tables that a name may resolve to.
const candidatesQuery = `
SELECT table_oid, schema_name, table_name,
  estimated_size >= %d AND index_count > 0 AND NOT temporary AND current_schema() = 'main' AND cardinality(tags) = 0 AS is_eligible
FROM duckdb_tables()
WHERE lower(table_name) = lower(%s) AND (temporary OR database_name = current_database() AND lower(schema_name) = lower(%s))`

// dependentsQuery counts what a table's definition does not restore: dependencies other than its indexes, triggers, foreign keys in
// either direction, and tags.
const dependentsQuery = `
SELECT
  (SELECT count(*) FROM duckdb_dependencies()
   WHERE %[1]d IN (objid, refobjid) AND refobjid NOT IN (SELECT index_oid FROM duckdb_indexes() WHERE table_oid = %[1]d))
  + (SELECT count(*) FROM duckdb_triggers() WHERE lower(table_name) = lower(%[2]s))
  + (SELECT count(*) FROM duckdb_constraints()
     WHERE constraint_type = 'FOREIGN KEY' AND (table_oid = %[1]d OR lower(referenced_table) = lower(%[2]s)))
  + (SELECT count(*) FROM duckdb_indexes() WHERE table_oid = %[1]d AND cardinality(tags) > 0)
  + (SELECT count(*) FROM duckdb_columns() WHERE table_oid = %[1]d AND cardinality(tags) > 0)`

// definitionQuery returns the statements that create a table and its indexes, each with the comment of its object, and the comments
// of the columns.
const definitionQuery = `
SELECT * FROM (
  SELECT 1 AS sort_order, 'TABLE' AS kind, table_name AS name, sql, comment, database_name, schema_name, table_name FROM duckdb_tables()
  UNION ALL
  SELECT 2, 'INDEX', index_name, sql, comment, database_name, schema_name, table_name FROM duckdb_indexes()
  UNION ALL
  SELECT 3, 'COLUMN', column_name, NULL, comment, database_name, schema_name, table_name FROM duckdb_columns() WHERE comment IS NOT NULL)
WHERE database_name = current_database() AND schema_name = %s AND table_name = %s
ORDER BY sort_order, name`

// TryTruncate implements dbms.Truncater. DuckDB's TRUNCATE deletes each index entry at the commit, which takes several times as long
// as loading the table. So a large indexed table is dropped and created, if its definition can be restored exactly.
func (d Driver) TryTruncate(ctx context.Context, conn *sql.Conn, name catalog.Name) (done bool, err error) {
	// A stale row count only selects the slower statement.
	if known := d.session.findCandidates(name); len(known) == 1 && known[0].rowCount < minRecreatedRows {
		return false, nil
	}
	table, err := findRecreatableTable(ctx, conn, name)
	if table == nil {
		return false, err
	}
	definition, err := readDefinition(ctx, conn, table)
	if err != nil || !d.isReproducible(ctx, table, definition) {
		return false, err
	}
	return true, execAll(ctx, conn, "DROP TABLE "+formatName(table), definition)
}

// findRecreatableTable returns the table that name resolves to if it is large, indexed and independent of other objects, or else nil.
func findRecreatableTable(ctx context.Context, conn *sql.Conn, name catalog.Name) (*dbms.Relation, error) {
	schema, tableName := "current_schema()", sqltree.QuoteString(name.Table)
	if name.Schema != "" {
		schema = sqltree.QuoteString(name.Schema)
	}
	var candidates []dbms.Record
	err := dbms.ForEachRecord(ctx, conn, fmt.Sprintf(candidatesQuery, minRecreatedRows, tableName, schema), nil, func(row dbms.Record) error {
		candidates = append(candidates, row)
		return nil
	})
	if err != nil || len(candidates) != 1 || candidates[0]["is_eligible"] != "true" {
		return nil, err
	}
	var dependentCount int64
	err = conn.QueryRowContext(ctx, fmt.Sprintf(dependentsQuery, candidates[0].GetInt("table_oid"), tableName)).Scan(&dependentCount)
	if err != nil || dependentCount > 0 {
		return nil, err
	}
	return &dbms.Relation{Schema: candidates[0]["schema_name"], Name: candidates[0]["table_name"]}, nil
}

// readDefinition returns the statements that create table with its indexes and comments.
func readDefinition(ctx context.Context, conn *sql.Conn, table *dbms.Relation) (statements []string, err error) {
	query := fmt.Sprintf(definitionQuery, sqltree.QuoteString(table.Schema), sqltree.QuoteString(table.Name))
	err = dbms.ForEachRecord(ctx, conn, query, nil, func(row dbms.Record) error {
		parent := formatName(table)
		if row["kind"] != "COLUMN" {
			statements, parent = append(statements, row["sql"]), quoteIdentifier(table.Schema)
		}
		if comment, hasComment := row["comment"]; hasComment {
			statements = append(statements, fmt.Sprintf("COMMENT ON %s %s.%s IS %s", row["kind"], parent, quoteIdentifier(row["name"]), sqltree.QuoteString(comment)))
		}
		return nil
	})
	return statements, err
}

// isReproducible reports whether definition creates a table with the same definition in an empty database. A failure in the job's own
// database would abort its transaction.
func (d Driver) isReproducible(ctx context.Context, table *dbms.Relation, definition []string) bool {
	connector, err := d.NewConnector(dbms.Source{})
	if err != nil {
		return false
	}
	pool := sql.OpenDB(connector)
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return false
	}
	defer conn.Close()
	if execAll(ctx, conn, "CREATE SCHEMA IF NOT EXISTS "+quoteIdentifier(table.Schema), definition) != nil {
		return false
	}
	restored, err := readDefinition(ctx, conn, table)
	return err == nil && slices.Equal(restored, definition)
}

func execAll(ctx context.Context, conn *sql.Conn, first string, rest []string) error {
	for _, statement := range append([]string{first}, rest...) {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

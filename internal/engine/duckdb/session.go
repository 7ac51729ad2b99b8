package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"mapsql/internal/catalog"
	"mapsql/internal/engine/dbms"
	"mapsql/internal/lists"
)

// session is the driver's state for one open database.
type session struct {
	objects     []catalogObject // the result of the latest objectsQuery
	constraints []dbms.Record   // the result of constraintsQuery for the definitions in objects; nil until it is read
}

// NewSession implements dbms.StatefulDriver.
func (Driver) NewSession() dbms.Driver { return Driver{&session{}} }

// objectsQuery lists the tables, views and indexes that a name without a database can resolve to. Filtering by name would not make it
// faster, because DuckDB computes every row of a catalog function.
const objectsQuery = `
SELECT *, current_schema() AS default_schema FROM (
  SELECT 'TABLE' AS kind, database_name, schema_name, table_name AS name, temporary, estimated_size AS row_count, sql FROM duckdb_tables()
  UNION ALL
  SELECT 'VIEW', database_name, schema_name, view_name, temporary, -1, NULL FROM duckdb_views() WHERE NOT internal
  UNION ALL
  SELECT 'INDEX', database_name, schema_name, index_name, database_name = 'temp', -1, sql FROM duckdb_indexes())
WHERE temporary OR database_name = current_database()`

// objectDefinition is the part of a catalogObject that only DDL changes.
type objectDefinition struct {
	kind, database, schema, name, sql string
	isTemporary                       bool
}

// catalogObject is a row of objectsQuery.
type catalogObject struct {
	objectDefinition
	isInDefaultSchema bool
	rowCount          int64
}

// refreshObjects reads the catalog's objects, and discards the cached constraints if any definition has changed.
func (s *session) refreshObjects(ctx context.Context, conn *sql.Conn) error {
	objects := make([]catalogObject, 0, len(s.objects))
	err := forEachRecord(ctx, conn, objectsQuery, func(row dbms.Record) error {
		definition := objectDefinition{row["kind"], row["database_name"], row["schema_name"], row["name"], row["sql"], row["temporary"] == "true"}
		objects = append(objects, catalogObject{definition, strings.EqualFold(definition.schema, row["default_schema"]), row.GetInt("row_count")})
		return nil
	})
	if err != nil {
		return err
	}
	if !slices.EqualFunc(objects, s.objects, func(a, b catalogObject) bool { return a.objectDefinition == b.objectDefinition }) {
		s.constraints = nil
	}
	s.objects = objects
	return nil
}

// findCandidates returns the tables and views that matched name at the latest refreshObjects. A temporary table is in the schema main.
func (s *session) findCandidates(name catalog.Name) []catalogObject {
	return lists.Filter(s.objects, func(object catalogObject) bool {
		isInSchema := name.Schema == "" && object.isInDefaultSchema || strings.EqualFold(object.schema, name.Schema)
		return isInSchema && object.kind != "INDEX" && strings.EqualFold(object.name, name.Table)
	})
}

// readConstraints returns the constraints of all tables. It must follow refreshObjects, which validates the cached result.
func (s *session) readConstraints(ctx context.Context, conn *sql.Conn) ([]dbms.Record, error) {
	if s.constraints != nil {
		return s.constraints, nil
	}
	constraints := []dbms.Record{}
	err := forEachRecord(ctx, conn, constraintsQuery, func(row dbms.Record) error {
		constraints = append(constraints, row)
		return nil
	})
	if err == nil {
		s.constraints = constraints
	}
	return s.constraints, err
}

// forEachRecord is dbms.ForEachRecord for strings, integers and booleans, and plans query only once.
func forEachRecord(ctx context.Context, conn *sql.Conn, query string, each func(dbms.Record) error) error {
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	if err := executeStatement(ctx, conn, query, &result); err != nil {
		return err
	}
	names := make([]string, mapping.ColumnCount(&result))
	for i := range names {
		names[i] = mapping.ColumnName(&result, mapping.IdxT(i))
	}
	return readResult(ctx, &result, func(cells []any) error {
		row := make(dbms.Record, len(cells))
		for i, cell := range cells {
			if cell != nil {
				row[names[i]] = fmt.Sprint(cell)
			}
		}
		return each(row)
	})
}

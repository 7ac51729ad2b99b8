package duckdb

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mapsql/dialects/sqltree"
	"mapsql/internal/catalog"
	"mapsql/internal/engine/dbms"
	"mapsql/internal/lists"
	"mapsql/internal/value"
)

// constraintsQuery returns an index's expressions as if they were columns; one that is not a column invalidates its key. A foreign key
// never leaves its schema.
const constraintsQuery = `
SELECT c.database_name = 'temp' AS temporary, c.schema_name, c.table_name, constraint_type AS kind, t.table_name AS parent,
  coalesce(t.table_name, constraint_name) AS name, CAST(to_json(constraint_column_names) AS VARCHAR) AS columns,
  constraint_name, expression, CAST(to_json(referenced_column_names) AS VARCHAR) AS parent_columns
FROM duckdb_constraints() c
LEFT JOIN duckdb_tables() t ON t.schema_oid = c.schema_oid AND lower(t.table_name) = lower(referenced_table)
WHERE c.database_name IN ('temp', current_database()) AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY', 'CHECK')
UNION ALL
SELECT database_name = 'temp', schema_name, table_name, 'UNIQUE', NULL, index_name,
  CAST(to_json([if(e LIKE '"%"', replace(e[2:-2], '""', '"'), e) FOR e IN TRY_CAST(expressions AS VARCHAR[])]) AS VARCHAR),
  index_name, CAST(to_json(TRY_CAST(expressions AS VARCHAR[])) AS VARCHAR), NULL
FROM duckdb_indexes() WHERE database_name IN ('temp', current_database()) AND is_unique
ORDER BY name`

// FindRelations implements dbms.Driver.
func (d Driver) FindRelations(ctx context.Context, conn *sql.Conn, name catalog.Name) ([]dbms.Relation, error) {
	found, err := d.FindAllRelations(ctx, conn, []catalog.Name{name})
	return found[0], err
}

// FindAllRelations uses several flat queries. Planning one nested query, or running one over duckdb_columns(), is several times slower.
func (d Driver) FindAllRelations(ctx context.Context, conn *sql.Conn, names []catalog.Name) ([][]dbms.Relation, error) {
	found := make([][]dbms.Relation, len(names))
	if err := d.session.refreshObjects(ctx, conn); err != nil {
		return found, err
	}
	mayCollate := map[string]bool{}
	for i, name := range names {
		for _, object := range d.session.findCandidates(name) {
			r := dbms.Relation{Schema: object.schema, Name: object.name, View: object.kind == "VIEW", Rows: object.rowCount}
			if r.Constraints.AbortsTransaction = true; !object.isTemporary {
				r.Rank = 1
			}
			mayCollate[formatName(&r)] = mayCollate[formatName(&r)] || r.View || strings.Contains(strings.ToUpper(object.sql), "COLLATE")
			found[i] = append(found[i], r)
		}
	}
	var all []*dbms.Relation
	for _, candidates := range found {
		for i := range candidates {
			all = append(all, &candidates[i])
		}
	}
	if len(all) == 0 {
		return found, nil
	}
	err := readColumns(ctx, conn, all)
	for _, r := range all {
		if err == nil && mayCollate[formatName(r)] {
			err = markCollations(ctx, conn, r)
		}
	}
	if err != nil {
		return found, err
	}
	constraints, err := d.session.readConstraints(ctx, conn)
	for _, constraint := range constraints {
		for _, r := range all {
			err = cmp.Or(err, addConstraint(r, constraint))
		}
	}
	return found, err
}

func readColumns(ctx context.Context, conn *sql.Conn, all []*dbms.Relation) error {
	queries := make([]string, len(all))
	for i, r := range all {
		queries[i] = fmt.Sprintf("SELECT %d AS place, * FROM pragma_table_info(%s)", i, sqltree.QuoteString(formatName(r)))
	}
	return forEachRecord(ctx, conn, strings.Join(queries, " UNION ALL ")+" ORDER BY place, cid", func(row dbms.Record) error {
		r, c := all[row.GetInt("place")], dbms.Column{Name: row["name"], Native: row["type"], NotNull: row["notnull"] == "true"}
		c.Type, _, _ = strings.Cut(c.Native, "(")
		c.Default, c.HasDefault = row["dflt_value"]
		if _, storage := (Driver{}).MapColumnType(c); storage == catalog.Other && !strings.HasPrefix(c.Type, "TIMESTAMP") {
			c.Accepts = "TRY_CAST(" + quoteIdentifier(c.Name) + " AS " + c.Native + ") IS NOT NULL"
		}
		r.Columns = append(r.Columns, c)
		return nil
	})
}

func addConstraint(r *dbms.Relation, constraint dbms.Record) error {
	isRelated := constraint["table_name"] == r.Name || constraint["parent"] == r.Name
	if !isRelated || constraint["schema_name"] != r.Schema || (constraint["temporary"] == "true") != (r.Rank == 0) {
		return nil
	}
	var names, parentNames []string
	for field, list := range map[string]*[]string{"columns": &names, "parent_columns": &parentNames} {
		if err := json.Unmarshal([]byte(cmp.Or(constraint[field], "null")), list); err != nil {
			return err
		}
	}
	c, name := &r.Constraints, constraint["constraint_name"]
	if constraint["parent"] == r.Name {
		child := catalog.Name{Schema: r.Schema, Table: constraint["table_name"]}
		r.Referenced = true
		c.ReferencedBy = append(c.ReferencedBy, catalog.ForeignKey{Name: name, Columns: parentNames, Other: child, OtherColumns: names})
	}
	switch {
	case constraint["table_name"] != r.Name:
	case constraint["parent"] != "":
		parent := catalog.Name{Schema: r.Schema, Table: constraint["parent"]}
		r.References = append(r.References, parent)
		c.ForeignKeys = append(c.ForeignKeys, catalog.ForeignKey{Name: name, Columns: names, Other: parent, OtherColumns: parentNames, ExcludesOwnRow: true})
	case constraint["kind"] == "CHECK":
		c.Checks = append(c.Checks, catalog.Check{Name: name, Predicate: constraint["expression"]})
	case constraint["kind"] != "FOREIGN KEY" && names != nil:
		return addKey(r, constraint, names)
	}
	return nil
}

// addKey adds a key, and also a unique index unless all its parts are columns without a collation. An index
// ignores the collation of a column.
func addKey(r *dbms.Relation, constraint dbms.Record, names []string) error {
	k, hasOnlyUncollatedColumns := dbms.Key{Primary: constraint["kind"] == "PRIMARY KEY"}, true
	index := catalog.UniqueIndex{Name: constraint["constraint_name"], Parts: lists.Map(names, quoteIdentifier)}
	if expressions := constraint["expression"]; expressions != "" {
		if err := json.Unmarshal([]byte(expressions), &index.Parts); err != nil {
			return err
		}
	}
	for i, name := range names {
		k.Columns = append(k.Columns, struct{ Name string }{name})
		at := slices.IndexFunc(r.Columns, func(c dbms.Column) bool { return strings.EqualFold(c.Name, name) })
		if hasOnlyUncollatedColumns = hasOnlyUncollatedColumns && at >= 0 && !r.Columns[at].Collated; at >= 0 && r.Columns[at].Collated {
			index.Parts[i] += ` COLLATE "binary"`
		}
	}
	if r.Keys = append(r.Keys, k); !hasOnlyUncollatedColumns {
		r.Constraints.UniqueIndexes = append(r.Constraints.UniqueIndexes, index)
	}
	return nil
}

func quoteIdentifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func formatName(r *dbms.Relation) string {
	return quoteIdentifier(r.Schema) + "." + quoteIdentifier(r.Name)
}

// markCollations tries comparisons on a row of NULLs, because the catalog shows collations only in a table's SQL.
func markCollations(ctx context.Context, conn *sql.Conn, r *dbms.Relation) error {
	var tests []string
	var results []any
	for i, c := range r.Columns {
		if c.Native == "VARCHAR" {
			// A language's order or NOCASE; NOACCENT; NFC.
			tests = append(tests, fmt.Sprintf("coalesce(%[1]s, 'a') < 'B' OR coalesce(%[1]s, 'e' || chr(769)) IN ('e', chr(233))", quoteIdentifier(c.Name)))
			results = append(results, &r.Columns[i].Collated)
		}
	}
	if len(tests) == 0 {
		return nil
	}
	query := fmt.Sprintf("SELECT %s FROM (SELECT 1) LEFT JOIN (SELECT * FROM %s LIMIT 0) ON false", strings.Join(tests, ", "), formatName(r))
	return conn.QueryRowContext(ctx, query).Scan(results...)
}

// MapColumnType implements dbms.Driver.
func (Driver) MapColumnType(c dbms.Column) (value.Type, catalog.Storage) {
	if strings.HasSuffix(c.Native, "]") {
		return value.AnyString, catalog.Other
	}
	switch c.Type {
	case "BOOLEAN":
		return value.BooleanType, catalog.Flag
	case "TINYINT", "UTINYINT":
		return value.Type{Kind: value.SmallInt, Precision: 3}, catalog.Other
	case "SMALLINT":
		return value.SmallIntType, catalog.DefaultStorage
	case "USMALLINT":
		return value.Type{Kind: value.Integer, Precision: 5}, catalog.Other
	case "INTEGER":
		return value.IntegerType, catalog.DefaultStorage
	case "UINTEGER":
		return value.Type{Kind: value.BigInt, Precision: 10}, catalog.Other
	case "BIGINT":
		return value.BigIntType, catalog.DefaultStorage
	case "UBIGINT":
		return value.DecimalType(20, 0), catalog.Other
	case "HUGEINT", "UHUGEINT", "BIGNUM":
		return value.DecimalType(value.MaxDigits, 0), catalog.Other
	case "DECIMAL":
		_, _ = fmt.Sscanf(c.Native, "DECIMAL(%d,%d)", &c.Precision, &c.Scale) // DuckDB always prints both
		return value.DecimalType(c.Precision, c.Scale), catalog.DefaultStorage
	case "DOUBLE":
		return value.DoubleType, catalog.DefaultStorage
	case "FLOAT":
		return value.DoubleType, catalog.Other
	case "VARCHAR":
		return value.AnyString, catalog.DefaultStorage
	case "DATE":
		return value.Type{Kind: value.DateTime}, catalog.DateOnly
	case "TIMESTAMP":
		return value.DateTimeType, catalog.DefaultStorage
	case "TIMESTAMP_S":
		return value.Type{Kind: value.DateTime}, catalog.Other
	case "TIMESTAMP_MS":
		return value.Type{Kind: value.DateTime, Scale: 3}, catalog.Other
	case "TIMESTAMP_NS", "TIMESTAMP WITH TIME ZONE":
		return value.DateTimeType, catalog.Other
	case "BLOB":
		return value.Type{Kind: value.Binary}, catalog.DefaultStorage
	}
	return value.AnyString, catalog.Other
}

package postgres

import "mapsql/internal/engine/dbms"

// constraintsQuery accepts the OID of a relation, and returns the fields of dbms.Relation that relationsQuery omits.
const constraintsQuery = `
SELECT json_build_object(
  'references', (SELECT json_agg(json_build_object('schema', s.nspname, 'table', p.relname) ORDER BY k.conname)
    FROM pg_constraint k JOIN pg_class p ON p.oid = k.confrelid JOIN pg_namespace s ON s.oid = p.relnamespace
    WHERE k.conrelid = c.oid AND k.contype = 'f'),
  'constraints', ` + constraintsSubquery + `)
FROM pg_class c ` + parentJoin + `
WHERE c.oid = (SELECT $1::oid)`

// constraintsSubquery is the constraints of the relation c of constraintsQuery. The bounds of a table's
// partitions are one more CHECK, unless there are too many to evaluate for each row.
const constraintsSubquery = `(
  WITH foreign_keys AS (
    SELECT k.conname, k.conrelid = c.oid AS outgoing, k.confrelid = c.oid AS incoming, k.condeferred,
      k.confdeltype IN ('a', 'r') AND k.confupdtype IN ('a', 'r') AS restricts,
      k.convalidated AND k.confmatchtype = 's' AND NOT o.relrowsecurity AND has_table_privilege(o.oid, 'SELECT')
        AND has_schema_privilege(s.oid, 'USAGE') AS testable,
      json_build_object('schema', s.nspname, 'table', o.relname) AS other,
      (SELECT json_agg(a.attname ORDER BY array_position(k.conkey, a.attnum)) FROM pg_attribute a
       WHERE a.attrelid = k.conrelid AND a.attnum = ANY (k.conkey)) AS child_columns,
      (SELECT json_agg(a.attname ORDER BY array_position(k.confkey, a.attnum)) FROM pg_attribute a
       WHERE a.attrelid = k.confrelid AND a.attnum = ANY (k.confkey)) AS parent_columns
    FROM pg_constraint k
    JOIN pg_class o ON o.oid = CASE WHEN k.conrelid = c.oid THEN k.confrelid ELSE k.conrelid END
    JOIN pg_namespace s ON s.oid = o.relnamespace
    WHERE k.contype = 'f' AND c.oid IN (k.conrelid, k.confrelid) AND (k.conparentid = 0 OR NOT o.relispartition)
  ), triggers AS (
    SELECT tgtype FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal AND tgenabled <> 'D'
  )
  SELECT json_build_object(
    'checks', (SELECT json_agg(x ORDER BY name) FROM (
      SELECT k.conname::text AS name, pg_get_expr(k.conbin, c.oid) AS predicate FROM pg_constraint k
      WHERE k.conrelid = c.oid AND k.contype = 'c' AND 0 < ALL (k.conkey) AND to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false'
      UNION ALL
      SELECT 'on its partition bounds', string_agg(COALESCE(pg_get_partition_constraintdef(p.relid), 'true'), ' OR ')
      FROM pg_partition_tree(c.oid) p
      WHERE p.isleaf AND (c.relkind = 'p' OR c.relispartition) AND (SELECT count(*) FROM pg_inherits WHERE inhparent = c.oid) <= 200
      HAVING count(*) > 0) x),
    'uniqueIndexes', (SELECT json_agg(json_build_object('name', x.relname, 'predicate', pg_get_expr(i.indpred, c.oid), 'parts', (
        SELECT json_agg('(' || pg_get_indexdef(i.indexrelid, p, false) || ')' || COALESCE(' COLLATE ' || o.oid::regcollation::text, '') ORDER BY p)
        FROM generate_series(1, i.indnkeyatts) p
        LEFT JOIN pg_collation o ON o.oid = i.indcollation[p - 1] AND NOT o.collisdeterministic)) ORDER BY x.relname)
      FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
      WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid AND i.indimmediate AND NOT i.indisexclusion
        AND (i.indpred IS NOT NULL OR i.indexprs IS NOT NULL OR EXISTS (
          SELECT FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_collation o ON o.oid = a.attcollation
          WHERE a.attrelid = i.indexrelid AND (t.typname = 'citext' OR NOT o.collisdeterministic)))),
    'foreignKeys', (SELECT json_agg(json_build_object('name', conname, 'columns', child_columns, 'other', other, 'otherColumns', parent_columns) ORDER BY conname)
      FROM foreign_keys WHERE outgoing AND testable AND NOT condeferred),
    'referencedBy', (SELECT json_agg(json_build_object('name', conname, 'columns', parent_columns, 'other', other, 'otherColumns', child_columns) ORDER BY conname)
      FROM foreign_keys WHERE incoming AND testable AND restricts AND NOT condeferred),
    'opaque', (SELECT json_agg(description) FROM (
      SELECT '` + dbms.OpaqueView + `' WHERE c.relkind IN ('v', 'f')
      UNION SELECT 'the constraints of its partitions' WHERE c.relkind = 'p' OR f.parent
      UNION SELECT 'row-level security' WHERE c.relrowsecurity
      UNION SELECT 'a rule' WHERE c.relhasrules AND c.relkind <> 'v'
      UNION SELECT '` + dbms.OpaqueTrigger + `' FROM triggers
      UNION SELECT 'the constraint ' || conname FROM foreign_keys WHERE outgoing AND NOT testable AND NOT condeferred
      UNION SELECT 'the constraint ' || k.conname FROM pg_constraint k
        WHERE k.conrelid = c.oid AND NOT k.condeferred AND (k.contype = 'x' OR k.contype IN ('p', 'u') AND k.condeferrable
          OR k.contype = 'c' AND (0 < ALL (k.conkey)) IS NOT TRUE OR k.contype = 'n' AND NOT k.convalidated)
      UNION SELECT 'the index ' || i.indexrelid::regclass::text FROM pg_index i
        WHERE i.indrelid = c.oid AND i.indisunique AND (i.indnullsnotdistinct OR NOT i.indisvalid)
      ORDER BY 1) x (description)),
    'unrecoverable', (SELECT json_agg('the deferred constraint ' || k.conname ORDER BY k.conname) FROM pg_constraint k
      WHERE k.conrelid = c.oid AND k.condeferred),
    'rewritesRows', c.relhasrules OR EXISTS (SELECT FROM triggers WHERE tgtype & 3 = 3)))` // BEFORE, FOR EACH ROW

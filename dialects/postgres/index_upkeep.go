package postgres

import (
	"fmt"
	"math"

	"mapsql/dialects/spec"
	sql "mapsql/dialects/sqltree"
)

// newIndexUpkeep returns calls of helpers that read the definitions at run time, under the table's exclusive lock. Definitions in the
// script's text would be outdated by pre-SQL, or by any change to the table after the compilation.
func newIndexUpkeep() spec.IndexUpkeep {
	return spec.IndexUpkeep{
		DropIndexes: func(table sql.Expr, mayReject bool) sql.Expr {
			if mayReject {
				return dropIndexesHelper.Call(table, sql.Text("all"))
			}
			return dropIndexesHelper.Call(table, sql.Text("plain"))
		},
		DropForeignKeys: func(table sql.Expr) sql.Expr { return dropForeignKeysHelper.Call(table) },
		Rebuild: func(memoryBytes int64) sql.Expr {
			const minValue = 1024 // kB
			return rebuildIndexesHelper.Call(sql.Text(fmt.Sprintf("%dkB", min(max(memoryBytes>>10, minValue), math.MaxInt32))))
		},
	}
}

// describeIndexesHelper returns entire catalog rows, so that a property which no helper knows still makes a difference.
var describeIndexesHelper = &sql.Helper{
	Name: "pm_describe_indexes", Comment: "The catalog rows of a table's indexes and constraints, without OIDs and sizes",
	Definition: `CREATE OR REPLACE FUNCTION pg_temp.pm_describe_indexes(target regclass) RETURNS text[] LANGUAGE plpgsql AS $helper$
BEGIN
  RETURN ARRAY(
    SELECT concat(pg_describe_object(class, id, 0), entry) COLLATE "C"
    FROM (
      SELECT 'pg_class'::regclass, indexrelid FROM pg_index WHERE indrelid = target
      UNION ALL SELECT tableoid, oid FROM pg_constraint WHERE conrelid = target
    ) AS objects (class, id), LATERAL (
      SELECT jsonb_build_array(pg_get_indexdef(id), to_jsonb(i) - '{indexrelid,indexprs,indpred}'::text[])
        FROM pg_index AS i WHERE indexrelid = id
      UNION ALL SELECT to_jsonb(c) - '{oid,relfilenode,relpages,reltuples}'::text[] FROM pg_class AS c WHERE oid = id
      UNION ALL SELECT to_jsonb(a) - 'attrelid' FROM pg_attribute AS a WHERE attrelid = id
      UNION ALL SELECT to_jsonb(k) - 'oid' - 'conindid' FROM pg_constraint AS k WHERE oid = id
      UNION ALL SELECT jsonb_build_array(tgfoid, tgenabled) FROM pg_trigger WHERE tgconstraint = id
      UNION ALL SELECT to_jsonb(description) FROM pg_description WHERE (classoid, objoid) = (class, id)
      UNION ALL SELECT jsonb_build_array(deptype, pg_describe_object(refclassid, refobjid, refobjsubid))
        FROM pg_depend WHERE (classid, objid) = (class, id)
    ) AS entries (entry)
    ORDER BY 1);
END $helper$`,
}

// deferHelper tests the lock, which also keeps it from dropping anything if the script runs outside a transaction. A trigger or a rule
// may search the table, an event trigger would see the DDL, and the pending checks of a deferrable constraint make DDL fail.
var deferHelper = &sql.Helper{
	Name: "pm_defer", Uses: []*sql.Helper{describeIndexesHelper},
	Comment: "Drops an index or a key of a truncated table, if a trial on the empty table shows that restore_sql restores it exactly",
	Definition: `CREATE OR REPLACE FUNCTION pg_temp.pm_defer(target regclass, drop_sql text, restore_sql text)
RETURNS void LANGUAGE plpgsql SET default_tablespace = '' AS $helper$
DECLARE
  original text[] := pg_temp.pm_describe_indexes(target);
BEGIN
  IF NOT EXISTS (SELECT FROM pg_locks WHERE (pid, relation, mode) = (pg_backend_pid(), target, 'AccessExclusiveLock'))
    OR EXISTS (SELECT FROM pg_class WHERE oid = target AND (relispartition OR relhassubclass OR relhasrules))
    OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = target AND (tgdeferrable OR NOT tgisinternal AND tgenabled <> 'D'))
    OR EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled <> 'D' AND evtevent <> 'login')
  THEN
    RETURN;
  END IF;
  EXECUTE drop_sql;
  EXECUTE restore_sql;
  IF pg_temp.pm_describe_indexes(target) <> original THEN
    RAISE EXCEPTION 'the restored definition differs';
  END IF;
  EXECUTE drop_sql;
  PERFORM set_config('mapsql.restore_sql', concat(current_setting('mapsql.restore_sql', true), restore_sql, ';'), true);
EXCEPTION WHEN OTHERS THEN
  RAISE DEBUG 'skipped %: %', drop_sql, SQLERRM; -- the block is rolled back
END $helper$`,
}

// dropIndexesHelper keeps the index that identifies rows in logical replication, and those of an extension's access method. System
// objects have an OID below 16384.
var dropIndexesHelper = &sql.Helper{
	Name: "pm_drop_indexes", Uses: []*sql.Helper{deferHelper},
	Comment: "Defers 'all' indexes of a table, or the 'plain' ones, which are not unique and evaluate no expression",
	Definition: `CREATE OR REPLACE FUNCTION pg_temp.pm_drop_indexes(target regclass, scope text)
RETURNS void LANGUAGE plpgsql AS $helper$
DECLARE
  item record;
BEGIN
  FOR item IN
    SELECT
      CASE WHEN k.oid IS NULL THEN format('DROP INDEX %s', c.oid::regclass)
        ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', target, k.conname) END AS drop_sql,
      concat_ws(';',
        format('SET LOCAL default_tablespace = %L', COALESCE(s.spcname, '')),
        pg_get_indexdef(c.oid),
        CASE WHEN k.oid IS NOT NULL THEN format(
          'ALTER TABLE %s ADD CONSTRAINT %I %s USING INDEX %I; COMMENT ON CONSTRAINT %2$I ON %1$s IS %5$L',
          target, k.conname, CASE WHEN i.indisprimary THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, c.relname,
          obj_description(k.oid, 'pg_constraint')) END,
        CASE WHEN i.indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', target, c.relname) END,
        format('COMMENT ON INDEX %s IS %L', c.oid::regclass, obj_description(c.oid, 'pg_class'))) AS restore_sql
    FROM pg_index AS i
    JOIN pg_class AS c ON c.oid = i.indexrelid
    LEFT JOIN pg_tablespace AS s ON s.oid = c.reltablespace
    LEFT JOIN pg_constraint AS k ON (k.conrelid, k.conindid) = (target, c.oid) AND k.contype IN ('p', 'u')
    WHERE i.indrelid = target AND c.relam < 16384 AND NOT i.indisexclusion AND NOT i.indisreplident
      AND NOT (i.indisprimary AND (current_setting('wal_level') = 'logical' OR EXISTS (SELECT FROM pg_publication)))
      AND (scope = 'all' OR NOT i.indisunique AND i.indexprs IS NULL AND i.indpred IS NULL)
    ORDER BY c.oid
  LOOP
    PERFORM pg_temp.pm_defer(target, item.drop_sql, item.restore_sql);
  END LOOP;
END $helper$`,
}

// dropForeignKeysHelper acquires the lock that DROP CONSTRAINT needs on the referenced table beforehand, so that it never waits for it.
var dropForeignKeysHelper = &sql.Helper{
	Name: "pm_drop_foreign_keys", Uses: []*sql.Helper{deferHelper},
	Comment: "Defers each foreign key of a table whose referenced table no other transaction is using",
	Definition: `CREATE OR REPLACE FUNCTION pg_temp.pm_drop_foreign_keys(target regclass)
RETURNS void LANGUAGE plpgsql AS $helper$
DECLARE
  item record;
BEGIN
  FOR item IN
    SELECT
      format('LOCK TABLE ONLY %s NOWAIT; ALTER TABLE %s DROP CONSTRAINT %I', c.oid::regclass, target, k.conname) AS drop_sql,
      format('ALTER TABLE %s ADD CONSTRAINT %I %s; COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
        target, k.conname, pg_get_constraintdef(k.oid), obj_description(k.oid, 'pg_constraint')) AS restore_sql
    FROM pg_constraint AS k
    JOIN pg_class AS c ON c.oid = k.confrelid
    WHERE k.conrelid = target AND k.convalidated AND c.relkind = 'r' AND NOT c.relispartition
    ORDER BY k.oid
  LOOP
    PERFORM pg_temp.pm_defer(target, item.drop_sql, item.restore_sql);
  END LOOP;
END $helper$`,
}

var rebuildIndexesHelper = &sql.Helper{
	Name: "pm_rebuild_indexes", Comment: "Restores the indexes and keys that pm_defer has dropped",
	Definition: `CREATE OR REPLACE FUNCTION pg_temp.pm_rebuild_indexes(memory_limit text)
RETURNS void LANGUAGE plpgsql SET default_tablespace = '' SET maintenance_work_mem FROM CURRENT AS $helper$
BEGIN
  PERFORM set_config('maintenance_work_mem', memory_limit, true);
  EXECUTE COALESCE(current_setting('mapsql.restore_sql', true), '');
  PERFORM set_config('mapsql.restore_sql', '', true);
END $helper$`,
}

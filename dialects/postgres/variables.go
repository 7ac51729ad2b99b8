package postgres

import (
	"fmt"

	"mapsql/dialects/spec"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/state"
)

func newVariables() spec.Variables {
	return spec.Variables{Declare: declareVariable, StateHelpers: &spec.StateHelpers{Lock: loadState, LockDeclares: true, Save: saveState}}
}

func formatVariable(v *sql.Variable) string { return "pg_temp." + v.Name + "()" }

// declareHelper drops an earlier function of the same name, which may have another type.
var declareHelper = &sql.Helper{
	Name: "pm_declare", Comment: "Defines the function pg_temp.NAME(), which the planner replaces with the value",
	Definition: `CREATE OR REPLACE FUNCTION pg_temp.pm_declare(name text, value anycompatible)
RETURNS void LANGUAGE plpgsql SET DateStyle = ISO AS $helper$
BEGIN
  IF to_regprocedure(format('pg_temp.%s()', name)) IS NOT NULL THEN
    EXECUTE format('DROP FUNCTION pg_temp.%s()', name);
  END IF;
  EXECUTE format('CREATE FUNCTION pg_temp.%s() RETURNS %s IMMUTABLE PARALLEL SAFE RETURN CAST(%L AS %2$s)',
    name, pg_typeof(value), value);
END $helper$`,
}

func declareVariable(v *sql.Variable, x sql.Expr) []sql.Statement {
	return []sql.Statement{sql.SelectFrom(nil, nil, declareHelper.Call(sql.Text(v.Name), sql.CastUnlessTyped(x, v.Type)))}
}

// loadStateDefinition locks the row by updating it, so that a concurrent run fails with a serialization error and starts again.
const loadStateDefinition = `CREATE OR REPLACE FUNCTION pg_temp.pm_load_state(
  name text, entry text, value anycompatible, state_table text DEFAULT '%[1]s'
) RETURNS void LANGUAGE plpgsql SET DateStyle = ISO AS $helper$
DECLARE
  is_entry text := format($$entry = %%L AND item = ''$$, entry);
  stored record;
BEGIN
  IF to_regclass(state_table) IS NULL THEN
    %[2]s;
  END IF;
  EXECUTE format($$INSERT INTO %%s (entry, item, format_version, saved_value)
    SELECT %%L, '', %[3]d, %%L WHERE NOT EXISTS (SELECT FROM %%1$s WHERE %%4$s)$$, state_table, entry, value, is_entry);
  EXECUTE format('UPDATE %%s SET format_version = format_version WHERE %%s RETURNING *', state_table, is_entry)
    INTO stored;
  IF stored.format_version > %[3]d THEN
    RAISE EXCEPTION '%[4]s';
  END IF;
  value := stored.saved_value;
  PERFORM pg_temp.pm_declare(name, value);
  PERFORM set_config('mapsql.save_' || name,
    format('UPDATE %%s SET saved_value = $1 WHERE %%s', state_table, is_entry), true);
END $helper$`

func loadState(entry spec.StateEntry, initial sql.Expr) sql.Statement {
	helper := &sql.Helper{
		Name: "pm_load_state", Uses: []*sql.Helper{declareHelper},
		Comment:    "Locks a state entry until the transaction ends, and declares NAME as its saved value. A new entry gets the given value",
		Definition: fmt.Sprintf(loadStateDefinition, state.Name, entry.FormatCreateTable("    "), state.Version, state.NewerFormatMessage),
	}
	return sql.SelectFrom(nil, nil, helper.Call(entry.AppendTable(sql.Text(entry.Variable.Name), sql.Text(entry.Name), initial)...))
}

var saveStateHelper = &sql.Helper{
	Name: "pm_save_state", Comment: "Saves the value in the state entry that pm_load_state has declared as NAME",
	Definition: `CREATE OR REPLACE FUNCTION pg_temp.pm_save_state(name text, value anycompatible)
RETURNS void LANGUAGE plpgsql AS $helper$
BEGIN
  IF pg_typeof(value) = 'timestamp'::regtype THEN
    EXECUTE current_setting('mapsql.save_' || name) USING to_char(value, '` + state.TimeFormat + `');
  ELSE
    EXECUTE current_setting('mapsql.save_' || name) USING value::text;
  END IF;
END $helper$`,
}

func saveState(entry spec.StateEntry, query *sql.Query, _ *sql.Variable) []sql.Statement {
	item := &query.Body[0].Items[0]
	item.Expr, item.Alias = saveStateHelper.Call(sql.Text(entry.Variable.Name), item.Expr), sql.Ident{}
	return []sql.Statement{query}
}

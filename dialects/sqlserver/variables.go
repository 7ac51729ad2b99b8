package sqlserver

import (
	"fmt"

	"mapsql/dialects/spec"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/state"
)

func newVariables() spec.Variables {
	return spec.Variables{
		Declare: declareVariable, BatchScoped: true, DeclaresClock: true, StateHelpers: &spec.StateHelpers{Lock: lockState, Save: saveState},
	}
}

func formatVariable(v *sql.Variable) string { return "@" + v.Name }

// declareVariable omits a cast to the variable's type, which the assignment implies.
func declareVariable(v *sql.Variable, x sql.Expr) []sql.Statement {
	if cast, ok := x.(*sql.Cast); ok && cast.To == v.Type && cast.Native == "" && !cast.Try {
		x = cast.X
	}
	declaration := &sql.DeclareVariable{Head: "DECLARE " + formatVariable(v) + " " + formatType(v.Type)}
	if x != nil {
		declaration.Value = adaptExpr(x)
	}
	return []sql.Statement{declaration}
}

// lockStateBody and saveStateBody use dynamic SQL, which finds the table in the user's default schema.
const (
	lockStateBody = `@entry nvarchar(4000), @initial nvarchar(max), @table nvarchar(400) = N'%[1]s' AS
  IF @table = N'%[1]s' EXEC (%[2]s);
  DECLARE @version int, @sql nvarchar(max) = REPLACE(N'
    INSERT INTO %[1]s (entry, item, format_version, saved_value)
    SELECT @entry, SPACE(0), %[3]d, @initial
    WHERE NOT EXISTS (SELECT 1 FROM %[1]s WHERE entry = @entry AND item = SPACE(0));
    UPDATE %[1]s SET @version = format_version = format_version WHERE entry = @entry AND item = SPACE(0)',
    N'%[1]s', @table);
  EXEC sp_executesql @sql, N'@entry nvarchar(4000), @initial nvarchar(max), @version int OUTPUT',
    @entry, @initial, @version OUTPUT;
  IF @version > %[3]d THROW 50000, N'%[4]s', 1`
	saveStateBody = `@entry nvarchar(4000), @value nvarchar(max), @table nvarchar(400) = N'%s' AS
  DECLARE @sql nvarchar(max) =
    N'UPDATE ' + @table + N' SET saved_value = @value WHERE entry = @entry AND item = SPACE(0)';
  EXEC sp_executesql @sql, N'@entry nvarchar(4000), @value nvarchar(max)', @entry, @value`
)

// buildHelperCall returns a call of the temporary procedure name. CREATE PROCEDURE must start a batch, so it is nested in EXEC.
func buildHelperCall(name, comment, body string, args []sql.Expr) sql.Statement {
	call := &sql.ProcedureCall{Name: []string{"#" + name}, Helper: &sql.Helper{
		Name: name, Comment: comment,
		Definition: "IF OBJECT_ID(N'tempdb..#" + name + "') IS NULL EXEC (" + quoteString("CREATE PROCEDURE #"+name+"\n  "+body) + ")",
	}}
	for _, arg := range args {
		call.Args = append(call.Args, sql.Argument{Value: arg})
	}
	return call
}

func lockState(entry spec.StateEntry, initial sql.Expr) sql.Statement {
	body := fmt.Sprintf(lockStateBody, state.Name, quoteString(entry.FormatCreateTable("  ")), state.Version, state.NewerFormatMessage)
	return buildHelperCall("pm_lock_state", "Locks a state entry until the transaction ends. A new entry gets the initial value",
		body, entry.AppendTable(sql.Text(entry.Name), initial))
}

// saveState relies on the implicit conversion of a datetime2(6) to a string, which has the layout of state.TimeFormat.
func saveState(entry spec.StateEntry, query *sql.Query, final *sql.Variable) []sql.Statement {
	item := &query.Body[0].Items[0]
	item.Expr, item.Alias = sql.OpEq.Of(final, item.Expr), sql.Ident{}
	call := buildHelperCall("pm_save_state", "Saves the value in a state entry",
		fmt.Sprintf(saveStateBody, state.Name), entry.AppendTable(sql.Text(entry.Name), final))
	return append(declareVariable(final, nil), query, call)
}

package scriptgen

import (
	"slices"
	"strings"

	"mapsql/dialects/querygen"
	"mapsql/dialects/spec"
	sql "mapsql/dialects/sqltree"
	"mapsql/dialects/tablesql"
	"mapsql/internal/catalog"
	"mapsql/internal/diag"
	"mapsql/internal/scalar"
	"mapsql/internal/script"
	"mapsql/internal/state"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// stateTable builds the statements that lock and read the persistent state, which is in the primary database.
type stateTable struct {
	table     plan.Table // set by buildLock
	deferred  *deferredWriter
	variables *variableSet
	lock      *plan.Step // the step that locks the entries, or nil
	lockIndex int        // the index of the step before which the saved values are declared
	// parameters is not nil while a transfer's query is built. It collects the state entry for each parameter of the query.
	parameters *[]string
}

// selectRows returns a query for item over the rows of the state table that satisfy where.
func (s *stateTable) selectRows(db *emitter, item, where sql.Expr) *sql.Query {
	return sql.SelectFrom(new(s.deferred.resolveCurrentTable(db, s.table)), where, item)
}

func isEntry(name string) sql.Expr {
	return sql.And(sql.OpEq.Of(sql.ColumnNamed(state.Entry.Name), sql.Text(name)), sql.OpEq.Of(sql.ColumnNamed(state.Item.Name), sql.Text("")))
}

func (s *stateTable) selectValue(db *emitter, entry string) *sql.Query {
	return s.selectRows(db, sql.ColumnNamed(state.Value.Name), isEntry(entry))
}

// readVariable returns the expression that reads v in db.
func (s *stateTable) readVariable(db *emitter, v *scalar.Variable) sql.Expr {
	if db.Database != catalog.PrimaryDatabase {
		return convertSavedValue(db, s.readAsParameter(db, v), v.T)
	}
	if !db.hasVariables() {
		return convertSavedValue(db, &sql.Subquery{Query: s.selectValue(db, v.Name)}, v.T)
	}
	return s.getVariable(db, v.Name, v.T).Variable
}

func convertSavedValue(db *emitter, saved sql.Expr, t value.Type) sql.Expr {
	if t.Kind == value.String {
		return saved
	}
	return sql.CastTo(saved, db.Lower.PhysicalType(t))
}

// getVariable returns the variable for the saved value of entry.
func (s *stateTable) getVariable(db *emitter, entry string, t value.Type) *variable {
	return s.variables.add(variableKey{name: entry}, func() *variable {
		name := getEntryBaseName(entry)
		return &variable{
			Variable: allocateVariable(db, name, t), comment: "The saved value of " + name,
			value: convertSavedValue(db, &sql.Subquery{Query: s.selectValue(db, entry)}, t),
		}
	})
}

// getEntryBaseName returns the name of the variable or the transformation that entry belongs to.
func getEntryBaseName(entry string) string { return entry[strings.LastIndex(entry, "/")+1:] }

// readAsParameter returns the stored string of v for a remote database, as a parameter of the transfer being built.
func (s *stateTable) readAsParameter(db *emitter, v *scalar.Variable) sql.Expr {
	if s.parameters == nil {
		db.Report(diag.New(diag.Unsupported, "several-databases", diag.Location{},
			"a statement on %s reads %s, which is saved in another database", db.Database, v.Name))
		return sql.Null
	}
	if !slices.Contains(*s.parameters, v.Name) {
		*s.parameters = append(*s.parameters, v.Name)
	}
	return sql.CastTo(&sql.Parameter{Index: slices.Index(*s.parameters, v.Name)}, value.AnyString)
}

const lockComment = "Lock this job's persistent state"

// buildLock emits the statements that create the job's missing state rows, lock them, and check their format. Where helper routines do
// that, emitHelperLocks emits their calls later.
func (s *stateTable) buildLock(db *emitter, step *plan.Step, effect *plan.LockState) {
	s.table, s.lock = effect.Table, step
	if db.Dialect.Variables.StateHelpers == nil {
		s.emitInlineLock(db, step, effect.Uses)
	}
	s.lockIndex = len(db.output.steps)
	for _, use := range effect.Uses {
		s.getVariable(db, use.Entry, use.Type).preview = &sql.Literal{Value: use.Initial}
	}
}

func buildCreateStateTable() *sql.CreateTable {
	create := tablesql.BuildCreateTable(state.Table())
	create.IfMissing = true
	return create
}

func encodeInitial(use state.Use) sql.Expr {
	if use.Initial.IsNull() {
		return sql.Null
	}
	return sql.Text(use.Initial.String())
}

func (s *stateTable) emitInlineLock(db *emitter, step *plan.Step, uses []state.Use) {
	comment := lockComment
	emit := func(statement sql.Statement, action script.Action) *script.Step {
		emitted := db.emit(comment, step.Location, statement, action)
		comment = ""
		return emitted
	}
	if s.table.Metadata == nil {
		emit(buildCreateStateTable(), &script.InitState{}).RunsBeforeTransaction = db.Dialect.Atomicity == spec.DMLTransactional
	}
	table := tablesql.ResolveTable(db.Dialect, s.table)
	if defersWrites(db.Dialect) {
		table = s.deferred.addShadowedTable(db, s.table, step)
	}
	names := []sql.Ident{{Name: state.Entry.Name}, {Name: state.Item.Name}, {Name: state.Format.Name}, {Name: state.Value.Name}}
	var entries []sql.Expr
	for _, use := range uses {
		row := &sql.Select{
			Items: []sql.Item{{Expr: sql.Text(use.Entry)}, {Expr: sql.Text("")}, {Expr: sql.Int(state.Version)}, {Expr: encodeInitial(use)}},
			Where: &sql.Not{X: &sql.Exists{Query: s.selectRows(db, sql.Int(1), isEntry(use.Entry))}},
		}
		emit(&sql.Insert{Table: table, Columns: names, Query: &sql.Query{Body: []*sql.Select{row}}}, &script.InitState{})
		entries = append(entries, sql.Text(use.Entry))
	}
	format, own := sql.ColumnNamed(state.Format.Name), &sql.In{X: sql.ColumnNamed(state.Entry.Name), List: entries}
	// The rows stay locked until the job ends, so two runs never read the same value.
	lock := sql.And(own, sql.OpEq.Of(sql.ColumnNamed(state.Item.Name), sql.Text("")))
	if !defersWrites(db.Dialect) {
		emit(&sql.Update{Table: table, Set: []sql.Assignment{{Column: format.Name, Value: format}}, Where: lock}, nil)
	}
	newer := sql.Text(state.NewerFormatMessage)
	db.emitAbort("", step.Location, s.selectRows(db, newer, sql.And(lock, sql.OpGt.Of(format, sql.Int(state.Version)))))
}

// describeEntry returns the arguments of the helper routines for the entry name.
func (s *stateTable) describeEntry(db *emitter, name string) spec.StateEntry {
	entry := spec.StateEntry{Name: name, Variable: s.variables.byKey[variableKey{name: name}].Variable, CreateTable: db.Dialect.FormatStatement(buildCreateStateTable())}
	if table := db.Dialect.Syntax.FormatTableName(tablesql.ResolveTable(db.Dialect, s.table)); table != state.Name.Table {
		entry.Table = table
	}
	return entry
}

// emitHelperLocks emits a call that locks each entry, in an order that is the same for all jobs so that they do not deadlock.
func (s *stateTable) emitHelperLocks(db *emitter) {
	helpers, comment := db.Dialect.Variables.StateHelpers, lockComment
	if s.lock == nil || helpers == nil {
		return
	}
	uses := slices.Clone(s.lock.Effect.(*plan.LockState).Uses)
	slices.SortFunc(uses, func(a, b state.Use) int { return strings.Compare(a.Entry, b.Entry) })
	for _, use := range uses {
		// An entry that no statement reads stays a string, so that an override can replace an invalid saved value.
		v, initial := s.getVariable(db, use.Entry, use.Type), encodeInitial(use)
		declares := helpers.LockDeclares && v.isRead
		if declares {
			initial = sql.CastUnlessTyped(v.preview, v.Type)
		}
		emitted := db.emit(comment, s.lock.Location, helpers.Lock(s.describeEntry(db, use.Entry), initial), &script.InitState{})
		if comment = ""; declares {
			v.steps = append(v.steps, *emitted)
			v.setPreview(db)
		}
	}
}

// buildSave emits the statements that store the value of step through a helper routine.
func (s *stateTable) buildSave(db *emitter, step *plan.Step, effect *plan.SaveState) {
	st, name := querygen.NewStatement(db.Context), getEntryBaseName(effect.Entry)
	query := st.BuildQuery(step.Input, step.Columns, db.AllocateAliases(step.Columns), nil)
	final := &variable{Variable: allocateVariable(db, name+"_final", db.Plan.Column(step.Columns[0]).Type)}
	statements := db.Dialect.Variables.StateHelpers.Save(s.describeEntry(db, effect.Entry), query, final.Variable)
	comment, last := "Save "+name+" for the next run", len(statements)-1
	if last > 0 {
		final.emitSteps(db, comment, step.Location, statements[:last], st.Covers()...)
		s.variables.declared, comment = append(s.variables.declared, final), ""
	}
	db.emit(comment, step.Location, statements[last], nil, st.Covers()...)
}

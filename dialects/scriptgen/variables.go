package scriptgen

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	sql "mapsql/dialects/sqltree"
	"mapsql/internal/catalog"
	"mapsql/internal/diag"
	"mapsql/internal/scalar"
	"mapsql/internal/script"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// variableSet is the variables of a script, all in its primary database. Their declarations are emitted last, when it is known which
// are read, and then moved before the steps that read them.
type variableSet struct {
	declared []*variable // each after those that its value reads
	byKey    map[variableKey]*variable
}

type variableKey struct {
	name, value string
	valueType   value.Type
}

// variable is a parameter, a saved value, or a conversion of a saved value.
type variable struct {
	*sql.Variable
	comment string
	value   sql.Expr
	// preview replaces value where the state table must not be read or locked.
	preview     sql.Expr
	isParameter bool
	isRead      bool
	steps       []script.Step // its declaration
}

var (
	nonIdentifierPattern = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	// internalNamePattern matches the names of mapsql's own variables and helpers, and those that cannot be identifiers.
	internalNamePattern = regexp.MustCompile(`(?i)^(\d|pm_|source_\d+$|target$|failure$|$)`)
)

// allocateVariable returns a variable whose name is derived from name, and is not one that pass-through SQL may assign.
func allocateVariable(db *emitter, name string, t value.Type) *sql.Variable {
	name = strings.Trim(nonIdentifierPattern.ReplaceAllString(name, "_"), "_")
	if internalNamePattern.MatchString(name) || db.Dialect.Syntax.Reserved[strings.ToLower(name)] || isAssignedByUser(db.Plan, name) {
		name = "param_" + name
	}
	return &sql.Variable{Name: db.temporaries.names.Allocate(name).Name, Type: db.Lower.PhysicalType(t)}
}

func isAssignedByUser(logicalPlan *plan.Plan, name string) bool {
	for _, phase := range logicalPlan.Phases {
		for _, step := range phase.Steps {
			if execute, ok := step.Effect.(*plan.Execute); ok {
				pattern := regexp.MustCompile(`(?i)(@|\bvariable\s+)` + name + `\b`)
				if slices.ContainsFunc(execute.Text, func(fragment plan.Fragment) bool { return pattern.MatchString(fragment.SQL) }) {
					return true
				}
			}
		}
	}
	return false
}

// add returns the variable for key, which build creates on first use.
func (set *variableSet) add(key variableKey, build func() *variable) *variable {
	if set.byKey[key] == nil {
		v := build()
		set.byKey[key], set.declared = v, append(set.declared, v)
	}
	return set.byKey[key]
}

// hasVariables reports whether the script can declare variables in db. A remote database may be read-only.
func (db *emitter) hasVariables() bool {
	return db.Database == catalog.PrimaryDatabase && db.Dialect.Variables.Declare != nil
}

// readParameter returns the expression that reads p in db.
func (set *variableSet) readParameter(db *emitter, p *scalar.Parameter) sql.Expr {
	if !db.hasVariables() {
		return db.Lower.LowerValue(&scalar.Const{Value: p.Value, T: p.T}, p.T)
	}
	literal := &sql.Literal{Value: p.Value}
	key := variableKey{strings.ToLower(p.Name), db.Dialect.Syntax.FormatExpr(literal), p.T}
	return set.add(key, func() *variable {
		name := p.Name
		if slices.ContainsFunc(set.declared, func(v *variable) bool { return v.isParameter && strings.EqualFold(v.comment, p.Name) }) {
			name += "_" + p.T.Kind.String()
		}
		return &variable{Variable: allocateVariable(db, name, p.T), comment: p.Name, value: literal, isParameter: true}
	}).Variable
}

// readStartTime returns the variable for the time at which the script starts, which is declared with the parameters.
func (set *variableSet) readStartTime(db *emitter) sql.Expr {
	return set.add(variableKey{valueType: value.DateTimeType}, func() *variable {
		return &variable{Variable: allocateVariable(db, "start_time", value.DateTimeType), value: db.Lower.Dates.Clock, isParameter: true}
	}).Variable
}

// addComputed returns the variable for computed, which converts the value saved to the type t.
func (set *variableSet) addComputed(db *emitter, saved *scalar.Variable, computed sql.Expr, t value.Type) sql.Expr {
	return set.add(variableKey{saved.Name, db.Dialect.Syntax.FormatExpr(computed), t}, func() *variable {
		name, kind := getEntryBaseName(saved.Name), "number"
		if t.Kind == value.DateTime {
			kind = "date"
		}
		return &variable{Variable: allocateVariable(db, name+"_"+kind, t), comment: "A " + kind + " that is computed from " + name, value: computed}
	}).Variable
}

// emitDeclarations declares the variables that the script reads: the parameters before the step at index start, and the others by state.
func (set *variableSet) emitDeclarations(db *emitter, state *stateTable, start int) {
	if !db.hasVariables() {
		return
	}
	set.markRead(db)
	parameters := slices.DeleteFunc(slices.Clone(set.declared), func(v *variable) bool { return !v.isParameter })
	slices.SortFunc(parameters, func(a, b *variable) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	db.insertSteps(max(start, state.lockIndex), func() {
		state.emitHelperLocks(db)
		for _, v := range set.declared {
			if v.isRead && !v.isParameter && v.steps == nil {
				v.declare(db, v.comment)
			}
		}
	})
	db.insertSteps(start, func() {
		comment := "Parameters"
		for _, v := range parameters {
			if v.isRead {
				v.declare(db, comment)
				comment = ""
			}
		}
	})
	if db.Dialect.Variables.BatchScoped {
		set.prependDeclarations(db)
	}
}

// markRead finds the variables that a step reads, directly or through another variable. A lowered expression may have been discarded.
func (set *variableSet) markRead(db *emitter) {
	var values string
	for _, v := range slices.Backward(set.declared) {
		v.isRead = v.occursIn(db, values) || slices.ContainsFunc(db.output.steps, func(step script.Step) bool {
			return mayReadVariables(&step) && v.occursIn(db, step.SQL)
		})
		if v.isRead && v.value != nil {
			values += db.Dialect.Syntax.FormatExpr(v.value) + "\n"
		}
	}
}

func mayReadVariables(step *script.Step) bool {
	_, isPassThrough := step.Tree.(*sql.Verbatim)
	return step.Database == catalog.PrimaryDatabase && !isPassThrough
}

// occursIn reports whether text may read v. A match inside a string literal only causes a redundant declaration.
func (v *variable) occursIn(db *emitter, text string) bool {
	for _, rest := range strings.Split(text, db.Dialect.Syntax.FormatVariable(v.Variable))[1:] {
		if rest == "" || nonIdentifierPattern.MatchString(rest[:1]) {
			return true
		}
	}
	return false
}

// declare emits the declaration of v.
func (v *variable) declare(db *emitter, comment string) {
	v.emitSteps(db, comment, diag.Location{}, db.Dialect.Variables.Declare(v.Variable, v.value))
	v.setPreview(db)
}

// emitSteps emits statements as the declaration of v.
func (v *variable) emitSteps(db *emitter, comment string, location diag.Location, statements []sql.Statement, covers ...string) {
	for _, statement := range statements {
		v.steps = append(v.steps, *db.emit(comment, location, statement, &script.Declare{BatchScoped: db.Dialect.Variables.BatchScoped}, covers...))
		comment = ""
	}
}

// setPreview sets the Preview of the last step, which completes the declaration of v.
func (v *variable) setPreview(db *emitter) {
	last := &db.output.steps[len(db.output.steps)-1]
	for _, statement := range db.Dialect.Variables.Declare(v.Variable, cmp.Or(v.preview, v.value)) {
		last.Preview = append(last.Preview, db.Dialect.FormatStatement(statement))
	}
}

// prependDeclarations sets the Declarations of each step that reads variables.
func (set *variableSet) prependDeclarations(db *emitter) {
	for i := range db.output.steps {
		step := &db.output.steps[i]
		if !mayReadVariables(step) || step.IsShownOnly() {
			continue
		}
		for _, v := range slices.Backward(set.declared) {
			if v.occursIn(db, step.Declarations+step.SQL) {
				for _, declaration := range slices.Backward(v.steps) {
					step.Declarations = declaration.SQL + ";\n" + step.Declarations
				}
			}
		}
	}
}

// insertSteps moves the steps that emit appends to index.
func (db *emitter) insertSteps(index int, emit func()) {
	count := len(db.output.steps)
	emit()
	steps := db.output.steps
	db.output.steps = slices.Concat(steps[:index], steps[count:], steps[index:count])
}

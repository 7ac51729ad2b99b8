package bind

import (
	"slices"
	"strings"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/internal/state"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// singleRowValue is a value in a relation of exactly one row. The relation is nil if the value needs none.
type singleRowValue struct {
	relation plan.Node
	value    scalar.Expr
}

// useState records an entry of the persistent state, and returns its value at the start of the job.
func (b *binder) useState(use state.Use) scalar.Expr {
	if !slices.ContainsFunc(b.State, func(other state.Use) bool { return other.Entry == use.Entry }) {
		b.State = append(b.State, use)
	}
	return &scalar.Variable{Name: use.Entry, T: use.Type}
}

// formatMappingEntry returns the name of a state entry that all sessions of the mapping share.
func (b *binder) formatMappingEntry(name string) string {
	return strings.TrimPrefix(b.job.Folder+"/"+b.job.Mapping+"/"+name, "/")
}

// formatSessionEntry returns the name of a state entry that is specific to the session.
func (b *binder) formatSessionEntry(name string) string {
	job := *b.job
	job.Version = ""
	return job.Path() + "/" + name
}

func (b *binder) resolveStateTable() plan.Table {
	table := plan.Table{Name: state.Name}
	if b.hasCatalog() {
		var err error
		table.Metadata, err = b.options.PrimaryDatabase.Catalog.Table(state.Name)
		b.reportError(err, b.job.Location)
	}
	return table
}

// aggregateToSingleRow aggregates all of rows into one value, which later load groups can still read.
func (b *binder) aggregateToSingleRow(node *model.Node, rows plan.Node, order plan.Order, aggregateCall plan.AggregateCall, column plan.Column) singleRowValue {
	aggregateCall.ID = b.Plan.NewColumn(column.Name, column.Type, column.NotNull)
	need := plan.NewColumnSet(aggregateCall.Arg)
	need.AddOrder(order)
	var relation plan.Node = &plan.Aggregate{Origin: newOrigin(node), Input: plan.TrimToColumns(rows, need), Calls: []plan.AggregateCall{aggregateCall}, Order: order, Scalar: true}
	if !b.group.isLast {
		relation = &plan.Materialize{Origin: newOrigin(node), Input: relation, Reason: "a later load group needs it"}
		b.group.load.Steps = append(b.group.load.Steps, &plan.Step{Location: node.Location, Input: relation})
	}
	return singleRowValue{relation, b.Plan.Ref(aggregateCall.ID)}
}

// renameSingleRow returns s with new column IDs, so that it can be joined to rows that already contain it.
func (b *binder) renameSingleRow(node *model.Node, s singleRowValue) singleRowValue {
	if s.relation == nil {
		return s
	}
	def := b.Plan.NewProjection(node.Name, s.value)
	names := b.renameColumns(node, &plan.Project{Origin: newOrigin(node), Input: s.relation, Projections: []plan.Projection{def}}, false)
	return singleRowValue{names.node, b.Plan.Ref(names.mapColumn(def.ID))}
}

// formatSavedValue returns e as the persistent state stores it, except for the cast to a string.
func formatSavedValue(e scalar.Expr) scalar.Expr {
	switch t := e.Type(); {
	case t.Kind == value.DateTime:
		return scalar.Apply(fn.DateToChar, e, scalar.Text(state.TimeFormat))
	case t.IsNumber() && !t.IsBounded():
		return scalar.Apply(fn.NumberToChar, scalar.Widen(e, value.DoubleType))
	}
	return e
}

// newStateKeys returns the key columns of the state table, for a statement that changes it.
func (b *binder) newStateKeys() []plan.TableColumn {
	return b.newTableColumns([]catalog.Column{state.Entry, state.Item})
}

func (b *binder) newTableColumns(columns []catalog.Column) []plan.TableColumn {
	keys := make([]plan.TableColumn, len(columns))
	for i, column := range columns {
		keys[i] = plan.TableColumn{ID: b.Plan.NewColumn(column.Name, column.Type, column.NotNull), Column: column}
	}
	return keys
}

// buildSaveStep returns the step that stores a value when the job ends.
func (b *binder) buildSaveStep(node *model.Node, entry string, final singleRowValue) *plan.Step {
	if b.options.PrimaryDatabase.Dialect.HasStateHelpers {
		if final.value.Type().Kind != value.DateTime { // the helper formats a date
			final.value = formatSavedValue(final.value)
		}
		def := b.Plan.NewProjection("final_value", final.value)
		return &plan.Step{
			Location: node.Location, Input: &plan.Project{Origin: newOrigin(node), Input: final.relation, Projections: []plan.Projection{def}},
			Columns: []plan.ID{def.ID}, Effect: &plan.SaveState{Table: b.resolveStateTable(), Entry: entry},
		}
	}
	defs := []plan.Projection{b.Plan.NewProjection("entry", scalar.Text(entry)), b.Plan.NewProjection("item", scalar.Text("")), b.Plan.NewProjection("final_value", formatSavedValue(final.value))}
	column := state.Value
	column.Storage = catalog.Other
	return &plan.Step{
		Location: node.Location, Input: &plan.Project{Origin: newOrigin(node), Input: final.relation, Projections: defs},
		Columns: []plan.ID{defs[0].ID, defs[1].ID, defs[2].ID},
		Effect:  &plan.Update{Table: b.resolveStateTable(), Keys: b.newStateKeys(), Columns: []catalog.Column{column}, Silent: true},
	}
}

// scheduleSaves computes the final values before any post-SQL. Where each statement reads the state table again, it also keeps every
// entry at its start value until the other saves have read it.
func (b *binder) scheduleSaves(saves []*plan.Step) {
	load := &b.group.load
	areIndependent := len(saves) == 1 || !b.options.PrimaryDatabase.Dialect.RereadsState
	if len(saves) == 0 || areIndependent && load == b.Plan.Phases[len(b.Plan.Phases)-1] {
		load.Steps = append(load.Steps, saves...)
		return
	}
	for _, save := range saves {
		save.Input = &plan.Materialize{Origin: plan.Origin{Location: save.Location}, Input: save.Input, Reason: "the saved state changes last"}
		load.Steps = append(load.Steps, &plan.Step{Location: save.Location, Input: save.Input})
	}
	b.Plan.Phases = append(b.Plan.Phases, &plan.Phase{Steps: saves})
}

// finishState locks the job's state entries before the first phase, and saves them after the last.
func (b *binder) finishState() {
	var saves []*plan.Step
	for _, c := range b.counters {
		if c.entry != "" && c.next.relation != nil {
			saves = append(saves, b.buildSaveStep(c.node, c.entry, c.next))
		}
	}
	b.scheduleSaves(append(saves, b.saveVariables()...))
	if len(b.State) > 0 {
		claim := &plan.Step{Location: b.job.Location, Effect: &plan.LockState{Table: b.resolveStateTable(), Uses: b.State}}
		b.Plan.Phases = slices.Insert(b.Plan.Phases, 0, &plan.Phase{Steps: []*plan.Step{claim}})
	}
}

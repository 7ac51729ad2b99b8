package scriptgen

import (
	"slices"

	"mapsql/dialects/querygen"
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/catalog"
	"mapsql/internal/scalar"
	"mapsql/planner"
	"mapsql/planner/plan"
)

// NewStagingRule returns the rule by which the databases of options require the input of a step in a staging table.
func NewStagingRule(logicalPlan *plan.Plan, options Options) planner.StagingRule {
	g := newGenerator(logicalPlan, options, nil) // its output is discarded
	return func(step *plan.Step) *planner.RequiredStaging {
		db := g.getEmitter(step.Database())
		_, isInsert := step.Effect.(*plan.Insert)
		switch {
		case !isInsert && !isUpdateOrDelete(step):
		case defersWrites(db.Dialect):
			return &planner.RequiredStaging{Reason: deferredWriteReason, AddsMatchMarker: !isInsert}
		case !isInsert && db.Dialect.Limits.NoTargetInSubquery && !readsOneOtherTable(step, options.Primary) &&
			!querygen.CanModifyInPlace(querygen.NewStatement(db.Context), step):
			return &planner.RequiredStaging{Reason: "the statement that changes " + step.WrittenTable().Name.String() + " can read only a staging table"}
		}
		return nil
	}
}

const deferredWriteReason = "writes are deferred until all results are computed"

// readsOneOtherTable reports whether step only filters and projects the rows of a temporary table, or of a table that it does not change.
// The engine would execute a join among them as a nested loop, and might evaluate an expression more than once.
func readsOneOtherTable(step *plan.Step, isPrimary bool) bool {
	target := step.WrittenTable()
	for node := step.Input; ; node = node.Inputs()[0] {
		switch n := node.(type) {
		case *plan.Materialize:
			return true
		case *plan.Scan:
			// A trigger that changes the table being read fails the statement, and a foreign key could cascade to it.
			return isPrimary && n.Query == nil && n.RowID == 0 && target.Metadata != nil && !target.Metadata.Referenced && !n.Table.MayOverlap(*target)
		case *plan.Filter, *plan.Project, *plan.Rename:
			if slices.ContainsFunc(n.Expressions(), scalar.IsVolatile) {
				return false
			}
		default:
			return false
		}
	}
}

// NewPlacement returns the planner's view of what each database of options supports.
func NewPlacement(logicalPlan *plan.Plan, options Options) planner.Databases {
	return placement{logicalPlan, options}
}

type placement struct {
	plan    *plan.Plan
	options Options
}

func (p placement) RoundsDecimals(database catalog.DatabaseID) bool {
	return !p.options.getDialect(database).Functions.ExactAnyDecimal
}

// CanLower reports whether the database can evaluate node, by building its query.
func (p placement) CanLower(database catalog.DatabaseID, node plan.Node) bool {
	g := newGenerator(p.plan, p.options, nil)
	g.state.parameters = new([]string)
	db := g.getEmitter(database)
	for _, input := range node.Inputs() {
		t := newTemporary(db, "input")
		for id := range input.OutputColumns().All() {
			t.Columns[id] = sql.Ident{Name: p.plan.Column(id).Name}
		}
		g.stored.Nodes[input] = t
	}
	outputs := slices.Collect(node.OutputColumns().All())
	querygen.NewStatement(db.Context).BuildUnstagedQuery(node, outputs, db.AllocateAliases(outputs))
	return len(g.output.problems)+len(db.Lower.DrainRefusals()) == 0
}

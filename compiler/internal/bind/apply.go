package bind

import (
	"slices"
	"strings"

	"mapsql/compiler/internal/sqlbind/dml"
	"mapsql/internal/catalog"
	"mapsql/internal/diag"
	"mapsql/internal/lists"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// changeSet is all changes of one load group to one table, as one pipeline in the order in which PowerCenter would apply the rows. Its
// statements have the same result as applying the rows one at a time.
type changeSet struct {
	*rowScope
	table       plan.Table
	instances   []*targetWrite
	instance    scalar.Expr // the number of a row's instance, from 1
	columns     []catalog.Column
	values      []plan.ID
	keys        []int // indexes into columns
	operation   operation
	override    *dml.Override
	keyInstance *targetWrite   // an instance that updates or deletes by keys
	matchKey    []plan.ID      // built lazily
	keyExists   scalar.Expr    // built lazily
	rowNumber   *scalar.Column // the row's position in the order; built lazily

	mayDuplicateMatches bool // a join with the table need not reduce it to one row for each key
}

// buildWriteSteps returns the steps that delete from a table, and the steps that follow them.
func (b *binder) buildWriteSteps(instances []*targetWrite) (deletes, rest []*plan.Step) {
	instances = lists.Filter(instances, func(w *targetWrite) bool { return len(w.operation.possible) != 0 })
	if len(instances) > 0 && instances[0].table.Metadata != nil {
		return tableLoad{b, instances, instances[0].table.Metadata}.buildConstrainedSteps()
	}
	return b.buildSetBasedSteps(instances, nil)
}

// buildSetBasedSteps is buildWriteSteps with one statement for each kind of change. validate, which may be nil, returns the steps that
// test the rows which a later row with the same key keeps from reaching the table.
func (b *binder) buildSetBasedSteps(instances []*targetWrite, validate func() []*plan.Step) (deletes, rest []*plan.Step) {
	onlyInserts := !slices.ContainsFunc(instances, func(w *targetWrite) bool { return w.operation.mayBe(model.Update, model.Delete, upsert) })
	if onlyInserts && (len(instances) == 0 || b.options.Primary || len(getUniqueKeys(instances[0].table)) == 0) {
		for _, w := range instances {
			rest = append(rest, w.buildInsertStep(w.selectValidRows(), w.pipeline, w.columns, w.values))
		}
		return nil, rest
	}
	c := b.newChangeSet(instances)
	if c == nil {
		return nil, nil
	}
	if direct := newDirectLoad(c); direct != nil {
		return direct.buildSteps()
	}
	if b.options.Primary {
		rejectNullInstances(instances)
		c = b.newChangeSet(instances)
	}
	var validation []*plan.Step
	if validate != nil {
		validation = validate()
	}
	deletes, rest = c.buildOrderedSteps()
	return deletes, append(validation, rest...)
}

// buildOrderedSteps is buildWriteSteps for rows that may change one key several times.
func (c *changeSet) buildOrderedSteps() (deletes, rest []*plan.Step) {
	if i := slices.IndexFunc(c.instances, (*targetWrite).hasOverride); i >= 0 {
		return c.buildOverrideSteps(c.instances[i])
	}
	c.rejectMutableKeyViolations()
	c.rejectNullUpdates()
	c.rejectKeyViolations()
	return c.buildStatements()
}

func (c *changeSet) rejectKeyViolations() {
	if c.operation.mayBe(model.Delete, upsert) {
		c.resolveByExistence()
	} else if !c.options.Primary {
		c.rejectDuplicates()
	}
}

func getUniqueKeys(table plan.Table) [][]string {
	if table.Metadata == nil {
		return nil
	}
	return table.Metadata.UniqueKeys
}

func (w *targetWrite) buildInsertStep(rows plan.Node, s *pipeline, columns []catalog.Column, values []plan.ID) *plan.Step {
	return &plan.Step{Location: w.node.Location, Input: rows, Columns: values, Order: w.getInsertOrder(s, columns), Effect: &plan.Insert{Table: w.table, Columns: columns}}
}

// getInsertOrder returns the order of s if the mapping sorts the rows or the table numbers them, and otherwise nil.
func (w *targetWrite) getInsertOrder(s *pipeline, columns []catalog.Column) plan.Order {
	if metadata := w.table.Metadata; metadata != nil && slices.ContainsFunc(metadata.Columns, func(column catalog.Column) bool {
		return column.HasDefault && column.Type.IsIntegral() && column.NotNull && findColumnIndex(columns, column.Name) < 0
	}) {
		return s.order
	} else if s.sorted {
		return getDefinedOrder(s.order)
	}
	return nil
}

func findColumnIndex(columns []catalog.Column, name string) int {
	return slices.IndexFunc(columns, func(column catalog.Column) bool { return strings.EqualFold(column.Name, name) })
}

// newChangeSet merges the rows of a table's instances. It returns nil after reporting an error.
func (b *binder) newChangeSet(instances []*targetWrite) *changeSet {
	first := instances[0]
	c := &changeSet{table: first.table, instances: instances, instance: scalar.Int(1), columns: first.columns, values: first.values}
	if len(instances) == 1 {
		c.rowScope, c.operation = b.newRowScope(first.node, b.derivePipeline(first.node, first.pipeline, first.selectValidRows())), first.operation
	} else {
		c.mergeInstances(b)
	}
	for _, w := range instances {
		if !w.operation.mayBe(w.listKeyedOperations()...) {
			continue
		}
		var keys []int
		for _, i := range w.keys {
			keys = append(keys, findColumnIndex(c.columns, w.columns[i].Name))
		}
		if slices.Sort(keys); c.keys != nil && !slices.Equal(keys, c.keys) {
			b.failNode(w.node, diag.New(diag.Unsupported, "several-keys", w.node.Location, "it changes %s by another key than an earlier instance of that table does", w.table.Name).
				WithHint("give the instances different load orders, each with its own source"))
			return nil
		}
		c.keys, c.keyInstance = keys, w
	}
	return c
}

// mergeInstances preserves the order of rows from one source. Among changes derived from one row, a delete precedes an update and an
// update precedes an insert, so that the change that closes a row's old version does not match the new version.
func (c *changeSet) mergeInstances(b *binder) {
	first, assumed := c.instances[0], ""
	var rows []*rowScope
	for _, w := range c.instances {
		if rows = append(rows, w.rowScope); !slices.Equal(w.pipeline.order, first.pipeline.order) {
			assumed = "the instances of " + c.table.Name.String() + " are loaded one after another"
		}
	}
	tableNode := &model.Node{Name: c.table.Name.Table, Location: first.node.Location}
	tableNode.Location.Transformation = tableNode.Name
	m := b.newUnionBuilder(tableNode, rows, assumed)
	c.instance, c.columns, c.values = m.branch, nil, nil
	for _, w := range c.instances {
		for _, column := range w.columns {
			if findColumnIndex(c.columns, column.Name) >= 0 {
				continue
			}
			c.columns, c.values = append(c.columns, column), append(c.values, m.addColumn(column.Name, func(branch int) scalar.Expr {
				if i := findColumnIndex(c.instances[branch].columns, column.Name); i >= 0 {
					return b.Plan.Ref(c.instances[branch].values[i])
				}
				return nil
			}).ID)
		}
	}
	c.rowScope = b.newRowScope(tableNode, m.buildPipeline(func(branch int) operation { return c.instances[branch].operation }))
	if c.operation = c.pipeline.operation; assumed == "" {
		priority := scalar.Choose([]scalar.When{{Cond: c.operation.buildTest(model.Delete), Then: scalar.Int(1)}, {Cond: c.operation.buildTest(model.Update, upsert), Then: scalar.Int(2)}}, scalar.Int(3))
		c.pipeline.order = c.pipeline.order.ThenBy(plan.Ascending(c.ensureColumn("operation_rank", scalar.Fold(priority)).ID, m.branch.(*scalar.Column).ID))
		c.pipeline.sorted = first.pipeline.sorted
	}
}

package bind

import (
	"slices"
	"strings"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// tableLoad is all instances that write one table in a load group. It decides, from the catalog, whether the table can reject a row for
// a reason that the set-based statements of changeSet do not test.
type tableLoad struct {
	*binder
	instances []*targetWrite
	metadata  *catalog.Table
}

func (l tableLoad) mayApply(operations ...model.RowOperation) bool {
	return slices.ContainsFunc(l.instances, func(w *targetWrite) bool { return w.operation.mayBe(operations...) })
}

func (l tableLoad) isLinked(column string) bool {
	return slices.ContainsFunc(l.instances, func(w *targetWrite) bool { return findColumnIndex(w.columns, column) >= 0 })
}

// isMatchKey reports whether the named columns are those by which the load updates and deletes.
func (l tableLoad) isMatchKey(columns []string) bool {
	return slices.ContainsFunc(l.instances, func(w *targetWrite) bool {
		return w.operation.mayBe(w.listKeyedOperations()...) && len(w.keys) == len(columns) &&
			!slices.ContainsFunc(columns, func(name string) bool { return !slices.Contains(w.keys, findColumnIndex(w.columns, name)) })
	})
}

func (l tableLoad) hasKeyComparison(kind keyComparison) bool {
	return slices.ContainsFunc(l.instances, func(w *targetWrite) bool {
		return w.operation.mayBe(w.listKeyedOperations()...) && slices.ContainsFunc(w.keys, func(i int) bool { return w.getKeyComparison(w.columns[i]) == kind })
	})
}

func (l tableLoad) hasNonBinaryKey() bool {
	return l.hasKeyComparison(compareCollated) || l.hasKeyComparison(compareEmulated)
}

// findSecondaryKeys returns the unique keys that have a linked column, other than the match key.
func (l tableLoad) findSecondaryKeys() [][]string {
	return lists.Filter(l.metadata.UniqueKeys, func(key []string) bool { return slices.ContainsFunc(key, l.isLinked) && !l.isMatchKey(key) })
}

// findValueConstraints describes the constraints on one row's values that the load may violate.
func (l tableLoad) findValueConstraints() (descriptions []string) {
	if !l.mayApply(model.Insert, model.Update, upsert) {
		return nil
	}
	for _, check := range l.metadata.Constraints.Checks {
		descriptions = append(descriptions, "the CHECK constraint "+check.Name)
	}
	for _, key := range l.metadata.Constraints.ForeignKeys {
		descriptions = append(descriptions, "the foreign key "+key.Name)
	}
	for _, w := range l.instances {
		for i, column := range w.columns {
			description := "the type of " + column.Name
			if column.MayRefuse(l.Plan.Column(w.values[i]).Type) && !slices.Contains(descriptions, description) {
				descriptions = append(descriptions, description)
			}
		}
	}
	return descriptions
}

// findIndexConstraints describes the unique indexes that compare values differently from the statements of changeSet.
func (l tableLoad) findIndexConstraints() (descriptions []string) {
	if !l.mayApply(model.Insert, model.Update, upsert) {
		return nil
	}
	for _, index := range l.metadata.Constraints.UniqueIndexes {
		descriptions = append(descriptions, "the unique index "+index.Name)
	}
	for _, key := range l.metadata.UniqueKeys {
		differs := l.metadata.IsLinguistic(key) && slices.ContainsFunc(key, l.isLinked)
		if l.isMatchKey(key) {
			differs = differs && l.mayApply(model.Insert, upsert) && !l.hasKeyComparison(compareCollated) || l.mayApply(model.Insert) && l.hasKeyComparison(compareEmulated)
		}
		if differs {
			descriptions = append(descriptions, "the unique key ("+strings.Join(key, ", ")+")")
		}
	}
	return descriptions
}

// findConstraints describes all constraints that the statements of changeSet leave to the engine.
func (l tableLoad) findConstraints() []string {
	descriptions := slices.Concat(l.findValueConstraints(), l.findIndexConstraints(), l.metadata.Constraints.Opaque)
	if l.metadata.Referenced && l.mayApply(model.Delete) || l.updatesReferencedKey() {
		descriptions = append(descriptions, "a foreign key to it")
	}
	return descriptions
}

func (l tableLoad) updatesReferencedKey() bool {
	return l.metadata.Referenced && l.mayApply(model.Update, upsert) && len(l.findSecondaryKeys()) > 0
}

// hasInteractingKeys reports whether a row's outcome on one unique key can depend on another row's on another key.
func (l tableLoad) hasInteractingKeys() bool {
	keys := l.findSecondaryKeys()
	return len(keys) > 1 || len(keys) == 1 && (l.hasUnlinkedColumn(keys[0]) || l.mayApply(model.Update, model.Delete, upsert)) ||
		l.metadata.HasLinguisticKey() && l.mayApply(model.Insert)
}

func (l tableLoad) hasUnlinkedColumn(key []string) bool {
	return slices.ContainsFunc(key, func(name string) bool { return !l.isLinked(name) })
}

// mayReuseUniqueValue reports whether one row can release a unique value that another row writes.
func (l tableLoad) mayReuseUniqueValue() bool {
	return l.mayApply(model.Update, model.Delete, upsert) && l.mayApply(model.Insert, model.Update, upsert)
}

// mayReuseUnlinkedKey reports whether that value can belong to a key with an unlinked column. changeSet cannot test such a key, and the
// engine would accept a row whose value only a later row releases.
func (l tableLoad) mayReuseUnlinkedKey() bool {
	return l.mayReuseUniqueValue() && slices.ContainsFunc(l.findSecondaryKeys(), func(key []string) bool {
		return l.hasUnlinkedColumn(key) && !l.isMatchKey(lists.Filter(key, l.isLinked))
	})
}

// buildConstrainedSteps is buildWriteSteps for a table that may reject rows. The fallback script applies the rows in batches, which
// reject them one by one. The primary script keeps its set-based statements, which then fail in the engine.
func (l tableLoad) buildConstrainedSteps() (deletes, rest []*plan.Step) {
	first, constraints := l.instances[0], l.findConstraints()
	var validate func() []*plan.Step
	switch {
	case len(constraints) == 0 && !l.hasInteractingKeys() && l.metadata.Constraints.Unrecoverable == nil:
	case !l.resolveDatabase(first.spec.Table.Connection, first.node).Dialect.HasTransactions:
		l.assumeSatisfied(constraints, "the database has no transactions")
	case slices.ContainsFunc(l.instances, (*targetWrite).hasOverride):
		l.assumeSatisfied(constraints, "the target has an update override")
	default:
		l.assumeRecoverable()
		if !l.options.Primary || l.metadata.Constraints.Unenforced || l.mayReuseUnlinkedKey() {
			rejectNullInstances(l.instances)
			return l.buildBatchedSteps()
		}
		validate = l.validateSupersededRows
	}
	return l.buildSetBasedSteps(l.instances, validate)
}

func (l tableLoad) assumeSatisfied(constraints []string, cause string) {
	if first := l.instances[0]; len(constraints) > 0 {
		l.recordAssumption(first.node.Location, "target-constraint", "no row for %s violates %s; such a row fails the job instead of being rejected, because %s",
			first.table.Name, strings.Join(constraints, " or "), cause)
	}
}

// assumeRecoverable records assumptions for the cases in which buildBatchedSteps differs from PowerCenter.
func (l tableLoad) assumeRecoverable() {
	first, constraints := l.instances[0], l.metadata.Constraints
	l.assumeSatisfied(constraints.Unrecoverable, "the database then rolls back the transaction")
	if constraints.AbortsTransaction {
		l.assumeSatisfied(l.findUntestableConstraints(), "the database has no savepoints")
	}
	if constraints.Unenforced && constraints.Opaque != nil {
		l.recordAssumption(first.node.Location, "unverified-constraint", "no row for %s is rejected or changed by %s, which is missing from its temporary copy",
			first.table.Name, strings.Join(constraints.Opaque, " or "))
	}
	isLinguistic := slices.ContainsFunc(l.findSecondaryKeys(), l.metadata.IsLinguistic)
	isUnordered := isLinguistic || len(constraints.UniqueIndexes)+len(constraints.Opaque) > 0 || l.hasNonBinaryKey() && l.findSecondaryKeys() != nil
	if isUnordered && l.mayReuseUniqueValue() {
		l.recordAssumption(first.node.Location, "write-order", "no row for %s writes a unique value that only a later row releases; PowerCenter rejects such a row, "+
			"and mapsql may load it, because it deletes and updates before it inserts", first.table.Name)
	}
	for _, key := range constraints.ForeignKeys {
		if l.isOwnName(key.Other) && !key.ExcludesOwnRow && l.mayApply(model.Insert, upsert) && slices.ContainsFunc(key.Columns, l.isLinked) {
			l.recordAssumption(first.node.Location, "write-order", "no row for %s precedes the row that it refers to by the foreign key %s; PowerCenter "+
				"rejects such a row, and mapsql loads it unless the job has another bad row", first.table.Name, key.Name)
		}
	}
}

func (l tableLoad) isOwnName(name catalog.Name) bool {
	return name.Schema == l.metadata.ResolvedSchema && strings.EqualFold(name.Table, l.instances[0].table.Name.Table)
}

// findUntestableConstraints describes the constraints that no query can test before the write, on DuckDB.
func (l tableLoad) findUntestableConstraints() (descriptions []string) {
	add := func(description string, columns []string) {
		if slices.ContainsFunc(columns, l.isLinked) && slices.ContainsFunc(l.instances, func(w *targetWrite) bool {
			return w.operation.mayBe(model.Insert, upsert) && slices.ContainsFunc(columns, func(name string) bool {
				return l.metadata.Column(name).HasUnknownDefault() && findColumnIndex(w.columns, name) < 0
			})
		}) {
			descriptions = append(descriptions, description+", which reads a computed default")
		}
	}
	for _, check := range l.metadata.Constraints.Checks {
		add("the CHECK constraint "+check.Name, l.metadata.FindColumnsIn(check.Predicate))
	}
	for _, index := range l.metadata.Constraints.UniqueIndexes {
		add("the unique index "+index.Name, index.FindColumns(l.metadata))
	}
	for _, key := range l.metadata.Constraints.ForeignKeys {
		add("the foreign key "+key.Name, key.Columns)
	}
	// DuckDB tests a foreign key against the children as they were when the transaction began, and treats an update of an indexed
	// column as a delete.
	for _, key := range l.metadata.Constraints.ReferencedBy {
		updatesIndex := l.updatesReferencedKey() || l.mayApply(model.Update, upsert) && l.metadata.Constraints.ForeignKeys != nil
		if updatesIndex || l.mayApply(model.Delete) && slices.ContainsFunc(l.Targets, func(t Target) bool { return strings.EqualFold(t.Table.Table, key.Other.Table) }) {
			descriptions = append(descriptions, "the foreign key "+key.Name+" as DuckDB tests it, by changing a row that had a child when the job began")
		}
	}
	return descriptions
}

// validateSupersededRows fails the primary script if the table might reject a row that never reaches it, because the statements apply
// only the last row of each key.
func (l tableLoad) validateSupersededRows() []*plan.Step {
	hasIndexes := l.findIndexConstraints() != nil
	if !hasIndexes && l.findValueConstraints() == nil || !l.mayApply(model.Update, model.Delete, upsert) {
		return nil
	}
	c := l.newChangeSet(l.instances)
	if c == nil {
		return nil
	}
	key, complete := c.getMatchKey()
	if c.flushColumns(); c.hasDistinctKeys(key) {
		return nil
	}
	rowCount := c.addKeyWindow("rows_of_key", plan.RowCountType, plan.DedupColumns(key), nil, plan.WindowCall{Kind: plan.WholePartition, Fn: fn.Count})
	repeated := filterRows(newOrigin(c.node), c.selectValidRows(), scalar.And(complete, scalar.Not(scalar.Equal(rowCount, scalar.Int(1)))))
	if hasIndexes {
		l.addAbortCheck(c.node, repeated, "if a key repeats", "several rows for "+c.table.Name.String()+" have the same key")
		return nil
	}
	c.rowScope = l.newRowScope(c.node, l.derivePipeline(c.node, c.pipeline, repeated))
	c.pipeline.order = nil
	// An update may find a row that the load inserts, so it is tested whether or not the table has its key.
	c.operation = c.replaceOperation(c.operation, model.Update, upsert)
	step := c.buildApplyStep(c.getRowNumber(), scalar.Null(plan.RowCountType))
	step.Effect.(*plan.ApplyRows).ValidateOnly = true
	return []*plan.Step{step}
}

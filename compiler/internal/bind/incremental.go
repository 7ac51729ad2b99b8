package bind

import (
	"fmt"
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/model"
	"mapsql/internal/scalar"
	"mapsql/internal/state"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// decomposeAggregates rewrites each aggregate in terms of those that can be merged with a saved value.
func (r *rowScope) decomposeAggregates(e scalar.Expr) scalar.Expr {
	if !isAggregate(e) {
		return scalar.MapChildren(e, r.decomposeAggregates)
	}
	call := e.(*scalar.Call)
	x, filter := call.Args[0], call.Args[len(call.Args)-1]
	count := scalar.Apply(fn.Count, x, filter)
	times := func(a, b scalar.Expr) scalar.Expr { return scalar.Apply(fn.Multiply, a, b) }
	switch {
	case isNestedAggregate(e) || call.Fn == fn.Median || call.Fn == fn.Percentile:
		r.failUnsupported(r.node, "incremental-aggregation", "MEDIAN, PERCENTILE and nested aggregates cannot be continued from run to run")
	case call.Fn == fn.Avg:
		return scalar.Widen(scalar.Apply(fn.Divide, scalar.Apply(fn.Sum, x, filter), count), call.T)
	case call.Fn == fn.Variance || call.Fn == fn.Stddev:
		sum, squares := scalar.Apply(fn.Sum, x, filter), scalar.Apply(fn.Sum, times(x, x), filter)
		variance := scalar.Apply(fn.Divide, buildDifference(times(count, squares), times(sum, sum)), times(count, buildDifference(count, scalar.Int(1))))
		if variance = scalar.Apply(fn.Abs, variance); call.Fn == fn.Stddev {
			variance = scalar.Apply(fn.Sqrt, variance)
		}
		return scalar.Widen(scalar.If(scalar.Equal(count, scalar.Int(1)), scalar.Int(0), variance), call.T)
	}
	return e
}

// encodeStateValue converts e to the string that the persistent state stores. decodeStateValue is its inverse.
func encodeStateValue(e scalar.Expr) scalar.Expr {
	text, _ := scalar.Convert(fn.Settings{DateFormat: state.TimeFormat}, e, value.AnyString) // fails only for binary values, which the caller rejects
	return text
}

func decodeStateValue(e scalar.Expr, t value.Type) scalar.Expr {
	read, _ := scalar.ConvertToColumn(fn.Settings{DateFormat: state.TimeFormat}, e, t)
	return raiseOnFailure(read)
}

// mergeSavedGroups merges each saved group with the new rows of that group, and saves the result. The Aggregator outputs only those
// groups: as updates if an earlier run had them, and otherwise as inserts.
func (g *aggregation) mergeSavedGroups(out *rowScope) {
	groups := out.pipeline.relation.(*plan.Aggregate)
	groups.Calls = slices.Clone(groups.Calls)
	name := out.formatSessionEntry(out.node.Name)
	out.useState(state.Use{Entry: name, Kind: state.Aggregate, Type: value.AnyString})

	columns := slices.Clone(groups.Keys)
	for _, aggregateCall := range groups.Calls {
		if aggregateCall.Fn != nil {
			columns = append(columns, aggregateCall.ID)
		}
	}
	if slices.ContainsFunc(columns, func(id plan.ID) bool { return out.Plan.Column(id).Type.Kind == value.Binary }) {
		out.failUnsupported(out.node, "incremental-aggregation", "binary values cannot be saved from run to run")
		return
	}
	item := out.ensureColumn("item", out.buildGroupDigest(groups.Keys))
	out.flushColumns()
	entries := []string{name + "/group"}
	values := []scalar.Expr{scalar.Text("1")}
	seen := scalar.IsNotNull(out.joinSavedValue(entries[0], item))
	for i, aggregateCall := range groups.Calls {
		if aggregateCall.Fn == nil {
			continue
		}
		column := out.Plan.Column(aggregateCall.ID)
		entry := fmt.Sprintf("%s/%s/%s", name, column.Name, aggregateCall.Fn.Name)
		for n := 2; slices.Contains(entries, entry); n++ {
			entry = fmt.Sprintf("%s/%s/%s/%d", name, column.Name, aggregateCall.Fn.Name, n)
		}
		groups.Calls[i].ID = out.Plan.NewColumn(column.Name+"_new", column.Type, column.NotNull)
		before := out.ensureColumn(column.Name+"_saved", decodeStateValue(out.joinSavedValue(entry, item), column.Type))
		total := out.addProjection(plan.Projection{ID: aggregateCall.ID, Expr: mergeAggregate(aggregateCall.Fn, before, out.Plan.Ref(groups.Calls[i].ID))})
		entries, values = append(entries, entry), append(values, out.ensureColumn(column.Name+"_text", encodeStateValue(total)))
	}
	out.pipeline.operation = operation{
		out.ensureColumn("operation", scalar.If(seen, scalar.Int(int64(model.Update)), scalar.Int(int64(model.Insert)))),
		[]model.RowOperation{model.Insert, model.Update},
	}
	out.flushColumns()
	out.saveGroups(item, entries, values)
}

func mergeAggregate(f *fn.Function, before, latest scalar.Expr) scalar.Expr {
	switch f {
	case fn.First:
		return scalar.Coalesce(before, latest)
	case fn.Last:
		return scalar.Coalesce(latest, before)
	case fn.Min:
		return scalar.Apply(fn.MinNonNull, before, latest)
	case fn.Max:
		return scalar.Apply(fn.MaxNonNull, before, latest)
	}
	return scalar.Widen(scalar.Coalesce(buildSum(before, latest), before, latest), latest.Type())
}

// buildGroupDigest returns a digest of a group's keys. Each key is prefixed with its length, so that the encoding is unambiguous.
func (r *rowScope) buildGroupDigest(keys []plan.ID) scalar.Expr {
	parts := []scalar.Expr{scalar.Text("(")}
	for _, id := range keys {
		text := r.ensureColumn(r.Plan.Column(id).Name+"_text", encodeStateValue(r.Plan.Ref(id)))
		parts = append(parts, encodeStateValue(scalar.Apply(fn.Length, text)), scalar.Text(":"), text, scalar.Text(","))
	}
	return scalar.Apply(fn.MD5, scalar.Apply(fn.Concat, append(parts, scalar.Text(")"))...))
}

// scanState returns a scan of the state table, and its entry, item and value columns.
func (b *binder) scanState(node *model.Node) (*plan.Scan, []plan.ID) {
	scan := &plan.Scan{Origin: newOrigin(node), Table: b.resolveStateTable()}
	return scan, []plan.ID{b.addScanColumn(scan, state.Entry), b.addScanColumn(scan, state.Item), b.addScanColumn(scan, state.Value)}
}

// joinSavedValue joins the saved string of entry to each group.
func (r *rowScope) joinSavedValue(entry string, item *scalar.Column) scalar.Expr {
	if r.job.Settings.ReinitializeAggregates {
		return scalar.Null(value.StringType(1))
	}
	scan, ids := r.scanState(r.node)
	names := r.joinLookup(filterRows(newOrigin(r.node), scan, scalar.Equal(r.Plan.Ref(ids[0]), scalar.Text(entry))), []plan.ID{item.ID}, ids[1:2])
	return r.Plan.Ref(names.mapColumn(ids[2]))
}

// saveGroups replaces the saved values of the groups.
func (r *rowScope) saveGroups(item *scalar.Column, entries []string, values []scalar.Expr) {
	from := newOrigin(r.node)
	rows := &plan.Unpivot{Origin: from, Input: r.pipeline.relation, Rows: make([][]scalar.Expr, len(entries))}
	version := r.Plan.NewProjection("format_version", scalar.Int(state.Version))
	entry := r.Plan.NewProjection("entry", r.addUnpivotColumn(rows, "entry", func(i int) scalar.Expr { return scalar.Text(entries[i]) }))
	saved := r.Plan.NewProjection("saved_value", r.addUnpivotColumn(rows, "saved_value", func(i int) scalar.Expr { return values[i] }))
	input := &plan.Project{Origin: from, Input: rows, Projections: []plan.Projection{entry, version, saved}}

	deleteStep := &plan.Step{Location: r.node.Location, Input: input, Columns: []plan.ID{entry.ID, item.ID}}
	if r.job.Settings.ReinitializeAggregates {
		scan, ids := r.scanState(r.node)
		prefix := r.formatSessionEntry(r.node.Name) + "/"
		own := scalar.Equal(scalar.Apply(fn.Truncate, r.Plan.Ref(ids[0]), scalar.Int(int64(len([]rune(prefix))))), scalar.Text(prefix))
		deleteStep.Input, deleteStep.Columns = filterRows(from, scan, own), ids[:2]
	}
	deleteStep.Effect = &plan.Delete{Table: r.resolveStateTable(), Keys: r.newStateKeys(), Silent: true}
	r.group.saves = append(r.group.saves, deleteStep, &plan.Step{
		Location: r.node.Location, Input: input, Columns: []plan.ID{entry.ID, item.ID, version.ID, saved.ID},
		Effect: &plan.Insert{Table: r.resolveStateTable(), Columns: []catalog.Column{state.Entry, state.Item, state.Format, state.Value}, Silent: true},
	})
}

package rules

import (
	"slices"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/planner/plan"
)

// DropInsertCasts inserts a number without the cast to its column's type, if that cast rounds nothing and only fails on overflow, as the
// INSERT itself does. It must follow StageShared, so that the step is the only consumer of the checks that it removes.
//
//	INSERT t (c) SELECT CAST(x AS decimal(15,2))  ->  INSERT t (c) SELECT x, for x of decimal(30,2) and c of decimal(15,2)
func DropInsertCasts(p *plan.Plan, options Options) bool {
	if !options.Primary || !options.ChecksInsertedNumbers {
		return false
	}
	changed := false
	for _, step := range p.ListQuerySteps() {
		insert, inserts := step.Effect.(*plan.Insert)
		if !inserts || insert.Table.Database != catalog.PrimaryDatabase || isFilePipeline(step.Input) {
			continue
		}
		columns := slices.Clone(step.Columns)
		var casts plan.ColumnSet
		for i, column := range insert.Columns {
			if source := matchOverflowCheck(plan.FindProjectedExpr(p.Ref(columns[i]), step.Input), insert.Table, column); source != 0 {
				casts.Add(columns[i])
				columns[i] = source
			}
		}
		if len(casts) > 0 {
			step.Input, step.Columns, changed = dropChecks(step.Input, casts), columns, true
		}
	}
	return changed
}

// isFilePipeline reports whether node only filters and projects the rows of a file, which the runner may convert and load itself.
func isFilePipeline(node plan.Node) bool {
	switch node.(type) {
	case *plan.FileScan:
		return true
	case *plan.Project, *plan.Filter, *plan.Check:
		return isFilePipeline(node.Inputs()[0])
	default:
		return false
	}
}

// matchOverflowCheck returns the column that e casts to the type of target, a column of table, without rounding, or 0. e may be nil.
func matchOverflowCheck(e scalar.Expr, table plan.Table, target catalog.Column) plan.ID {
	cast := plan.MatchNarrowingCast(e)
	if cast == nil || cast.OnFailure != scalar.Raise || cast.T != target.Type ||
		target.Storage != catalog.DefaultStorage || slices.ContainsFunc(cast.Args[1:], isNotValueConstant) {
		return 0
	}
	// An integer port rejects an overflow even if its column is wider, which only the catalog can rule out. A decimal port does not.
	if cast.Fn != fn.FitDecimal && table.Metadata == nil {
		return 0
	}
	if source, ok := cast.Args[0].(*scalar.Column); ok && source.T.IsBounded() && source.T.Scale <= cast.T.Scale {
		return source.ID
	}
	return 0
}

func isNotValueConstant(e scalar.Expr) bool {
	c, constant := e.(*scalar.Const)
	return !constant || c.Value.IsNull()
}

// dropChecks returns node without the checks of columns among the projections at its top.
func dropChecks(node plan.Node, columns plan.ColumnSet) plan.Node {
	switch n := node.(type) {
	case *plan.Project:
		return n.WithInputs([]plan.Node{dropChecks(n.Input, columns)})
	case *plan.Check:
		input, kept := dropChecks(n.Input, columns), lists.Filter(n.Columns, func(id plan.ID) bool { return !columns.Has(id) })
		if len(kept) == 0 {
			return input
		}
		return &plan.Check{Origin: n.Origin, Input: input, Columns: kept}
	default:
		return node
	}
}

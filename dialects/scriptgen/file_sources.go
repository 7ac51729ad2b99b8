package scriptgen

import (
	"fmt"
	"maps"
	"slices"

	"mapsql/dialects/querygen"
	sql "mapsql/dialects/sqltree"
	"mapsql/dialects/tablesql"
	"mapsql/internal/catalog"
	"mapsql/internal/lists"
	"mapsql/internal/script"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

// supportsNativeFiles reports whether the engine may read and write files itself. That requires the primary script, which has a
// fallback.
func supportsNativeFiles(ctx *querygen.Context) bool {
	return ctx.Dialect.Files != nil && ctx.Lower.Primary && ctx.Database == catalog.PrimaryDatabase
}

// buildLoadFile stages the fields of file that nodes read.
func buildLoadFile(db *emitter, file *plan.File, nodes []plan.Node, joinedByNode map[plan.Node]plan.ColumnSet) {
	readers := map[int][]plan.ID{}
	var joined plan.ColumnSet
	for _, node := range nodes {
		if n, ok := node.(*plan.FileScan); ok && n.File == file {
			joined.AddAll(joinedByNode[n])
			for _, column := range n.Columns {
				readers[column.Field] = append(readers[column.Field], column.ID)
			}
			if n.Row != 0 {
				readers[script.RowNumber] = append(readers[script.RowNumber], n.Row)
			}
		}
	}
	if len(readers) == 0 {
		readers[script.RowNumber] = nil
	}
	t, names := newTemporary(db, "file_"+file.Instance), db.NewColumnNamespace()
	action := &script.LoadFile{
		Instance: file.Instance, Source: file.Source, Fields: slices.Sorted(maps.Keys(readers)),
		Checked: file.Checked, StopOnErrors: db.Plan.StopOnErrors,
	}
	var columns []sql.ColumnDefinition
	for _, field := range action.Fields {
		name, fieldType := "line", plan.RowCountType
		if field != script.RowNumber {
			name, fieldType = file.Source.Layout.Fields[field].Name, file.Types[field]
		}
		columns = append(columns, sql.ColumnDefinition{Name: names.Allocate(name), Type: fieldType})
		for _, id := range readers[field] {
			t.Columns[id] = columns[len(columns)-1].Name
		}
	}
	var create *sql.CreateTable
	create, action.Table = buildCreateTemporary(db, t, columns)
	if db.Stored.Files[file] = t; readFileNatively(db, file, t, columns, action) {
		return
	}
	db.emit("mapsql fills this table from the file "+file.Source.Name, file.Location, create, action)
	db.emitAnalyze(file.Location, t, joined)
}

// readFileNatively emits the statement by which the engine reads file into t, and reports whether that is possible. A file that is read
// once is not stored: t is then a view, and has no row number.
func readFileNatively(db *emitter, file *plan.File, t *querygen.StoredTable, columns []sql.ColumnDefinition, action *script.LoadFile) bool {
	layout := &file.Source.Layout
	read := lists.Filter(action.Fields, func(field int) bool { return field != script.RowNumber })
	if !supportsNativeFiles(db.Context) || len(read) == 0 || !file.Source.SupportsNativeCSV(slices.Concat(read, action.Checked)) {
		return false
	}
	t.IsView = countFileReads(db, file) <= 1
	names, fields := db.NewColumnNamespace(), make([]sql.ColumnDefinition, len(layout.Fields))
	for i, field := range layout.Fields {
		fields[i] = sql.ColumnDefinition{Name: names.Allocate(field.Name), Type: value.AnyString}
	}
	body := &sql.Select{}
	for i, field := range action.Fields {
		if field == script.RowNumber {
			if !t.IsView {
				body.Items = append(body.Items, sql.Item{Expr: querygen.BuildScanRowNumber(), Alias: columns[i].Name})
			}
			continue
		}
		item := sql.Item{Expr: &sql.Column{Name: fields[field].Name}, Alias: columns[i].Name}
		fields[field].Type = columns[i].Type
		if format := layout.Fields[field].GetNativeDateFormat(); format != nil {
			if parsed := db.Dialect.Files.ReadDate(item.Expr, format); parsed != nil {
				item.Expr, fields[field].Type = parsed, value.AnyString
			}
		}
		body.Items = append(body.Items, item)
	}
	action.Variable = fmt.Sprint("source_", len(db.Stored.Files))
	body.From = db.Dialect.Files.Read(action.Variable, layout, fields)
	query := &sql.Query{Body: []*sql.Select{body}}
	var create sql.Statement = &sql.CreateTableAs{Table: t.Table, Query: query}
	if t.IsView {
		create = &sql.CreateView{View: t.Table, Query: query}
	}
	db.emit(fmt.Sprintf("Read the file %s, while mapsql validates it as native CSV; mapsql sets %s to its path", file.Source.Name, action.Variable),
		file.Location, create, action)
	return true
}

// countFileReads returns 0, 1, or a greater number if the script would read file several times.
func countFileReads(db *emitter, file *plan.File) int {
	const several = 2
	total, reads := 0, map[plan.Node]int{}
	for _, phase := range db.Plan.Phases {
		for _, step := range phase.Steps {
			reads[step.Input]++
		}
	}
	for _, node := range slices.Backward(db.Plan.Nodes()) {
		times := min(reads[node], several)
		switch n := node.(type) {
		case *plan.Materialize:
			times = 1
		case *plan.Recursive, *plan.Unpivot:
			times = several
		case *plan.FileScan:
			if n.File == file {
				total += times
			}
		default:
		}
		for _, input := range node.Inputs() {
			reads[input] += times
		}
	}
	return total
}

// findDirectLoad returns step as a load that needs no staging table, or nil. Only the primary script has such loads, because one bad
// row fails the entire load.
func findDirectLoad(db *emitter, step *plan.Step) *plan.FileScan {
	insert, ok := step.Effect.(*plan.Insert)
	if !ok || insert.UpsertKey != nil || step.Database() != catalog.PrimaryDatabase || !db.Lower.Primary || !db.Dialect.CopiesIntoTargets ||
		insert.Table.Metadata == nil || insert.Table.Metadata.View || insert.Table.Metadata.HasRules ||
		slices.ContainsFunc(insert.Columns, func(c catalog.Column) bool { return c.Storage == catalog.Flag || c.Storage == catalog.Other }) {
		return nil
	}
	return db.Plan.FindDirectLoad(step)
}

// isLoadedDirectly reports whether a step of phase loads file without a staging table.
func isLoadedDirectly(db *emitter, phase *plan.Phase, file *plan.File) bool {
	return slices.ContainsFunc(phase.Steps, func(step *plan.Step) bool {
		direct := findDirectLoad(db, step)
		return direct != nil && direct.File == file
	})
}

func buildDirectLoad(db *emitter, step *plan.Step, effect *plan.Insert, direct *plan.FileScan) {
	file, metadata := direct.File, effect.Table.Metadata
	action := &script.LoadFile{Instance: file.Instance, Source: file.Source, Checked: file.Checked, StopOnErrors: db.Plan.StopOnErrors}
	var inputs []plan.ID
	read := func(id plan.ID, field int, t value.Type) {
		inputs, action.Fields = append(inputs, id), append(action.Fields, field)
		action.Table.Columns = append(action.Table.Columns, script.Column{Type: t})
	}
	read(direct.Row, script.RowNumber, plan.RowCountType)
	for _, column := range direct.Columns {
		read(column.ID, column.Field, file.Types[column.Field])
	}
	action.Target = &script.DirectTarget{
		Instance: step.Location.Transformation, Table: script.Table{Schema: metadata.Name.Schema, Name: metadata.Name.Table},
		Program: buildDirectLoadProgram(step, inputs),
	}
	statement := &sql.CopyIn{Table: tablesql.ResolveTable(db.Dialect, effect.Table)}
	for _, column := range effect.Columns {
		statement.Columns = append(statement.Columns, tablesql.ResolveColumnName(db.Dialect, effect.Table, column))
		action.Target.Table.Columns = append(action.Target.Table.Columns, script.Column{Name: metadata.Column(column.Name).Name, Type: column.Type})
	}
	db.emit("mapsql converts the rows of the file "+file.Source.Name+" and copies them directly into "+step.Location.Transformation, file.Location, statement, action)
}

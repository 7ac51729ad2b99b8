package plantest

import (
	"slices"
	"strings"

	"mapsql/internal/catalog"
	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
	"mapsql/planner/plan"
)

var operatorParsers = map[string]func(*Input, []string) plan.Node{
	"scan": parseScan, "filter": parseFilter, "project": parseProject, "join": parseJoin, "aggregate": parseAggregate,
	"window": parseWindow, "limit": parseLimit, "append": parseUnion, "unpivot": parseUnpivot, "worktable": parseWorkTable,
	"recursion": parseRecursive, "materialize": parseMaterialize, "transfer": parseTransfer, "dup": parseDup, "running": parseClientEval,
}

var (
	columnTypes        = map[string]value.Type{"int": value.IntegerType, "double": value.DoubleType, "string": value.StringType(20)}
	joinKinds          = map[string]plan.JoinKind{"inner": plan.InnerJoin, "left": plan.LeftJoin, "full": plan.FullJoin}
	aggregateFunctions = map[string]*fn.Function{"sum": fn.Sum, "max": fn.Max, "stddev": fn.Stddev}
	windowKinds        = map[string]plan.WindowKind{"row_number": plan.RowNumber, "lag": plan.Lag, "sum": plan.Running}
)

// parseTable parses TABLE or TABLE@DATABASE.
func parseTable(text string) plan.Table {
	name, database, _ := strings.Cut(text, "@")
	return plan.Table{Name: catalog.Name{Table: name}, Database: catalog.DatabaseID(database)}
}

// parseCall parses NAME=FUNCTION(COLUMN). The column may be empty.
func (in *Input) parseCall(text string) (name, function string, arg plan.ID, result value.Type) {
	name, call, _ := strings.Cut(text, "=")
	function, column, _ := strings.Cut(strings.TrimSuffix(call, ")"), "(")
	if column == "" {
		return name, function, 0, value.BigIntType
	}
	arg = in.resolveColumn(column)
	return name, function, arg, in.getType(arg)
}

// parseScan parses: scan TABLE NAME:TYPE... [large]. The type rowid defines the row ID.
func parseScan(in *Input, args []string) plan.Node {
	scan := &plan.Scan{Origin: in.origin, Table: parseTable(args[0])}
	for _, arg := range args[1:] {
		name, typeName, _ := strings.Cut(arg, ":")
		if arg == "large" {
			columns := lists.Map(scan.Columns, func(c plan.TableColumn) catalog.Column { return c.Column })
			scan.Table.Metadata = &catalog.Table{Name: scan.Table.Name, Columns: columns, Rows: plan.MinLargeTableRows}
			continue
		}
		if typeName == "rowid" {
			scan.RowID = in.defineColumn(name, value.BigIntType)
			continue
		}
		t := lookUp(in, columnTypes, typeName)
		scan.Columns = append(scan.Columns, plan.TableColumn{ID: in.defineColumn(name, t), Column: catalog.Column{Name: name, Type: t}})
	}
	return scan
}

// parseFilter parses: filter EXPRESSION.
func parseFilter(in *Input, args []string) plan.Node {
	return &plan.Filter{Origin: in.origin, Input: in.popNode(), Cond: in.parseExpr(args[0])}
}

// parseProject parses: project NAME=EXPRESSION...
func parseProject(in *Input, args []string) plan.Node {
	project := &plan.Project{Origin: in.origin, Input: in.popNode()}
	for _, arg := range args {
		name, text, _ := strings.Cut(arg, "=")
		e := in.parseExpr(text)
		project.Projections = append(project.Projections, plan.Projection{ID: in.defineColumn(name, e.Type()), Expr: e})
	}
	return project
}

// parseJoin parses: join KIND LEFT RIGHT [null-safe].
func parseJoin(in *Input, args []string) plan.Node {
	right, left := in.popNode(), in.popNode()
	key := plan.JoinKey{Left: in.resolveColumn(args[1]), Right: in.resolveColumn(args[2]), NullSafe: slices.Contains(args, "null-safe")}
	return &plan.Join{Origin: in.origin, Kind: lookUp(in, joinKinds, args[0]), Left: left, Right: right, Keys: []plan.JoinKey{key}}
}

// parseAggregate parses: aggregate KEYS NAME=FUNCTION(COLUMN)...
func parseAggregate(in *Input, args []string) plan.Node {
	aggregate := &plan.Aggregate{Origin: in.origin, Input: in.popNode(), Keys: in.parseColumns(args[0])}
	for _, text := range args[1:] {
		name, function, arg, t := in.parseCall(text)
		aggregate.Calls = append(aggregate.Calls, plan.AggregateCall{ID: in.defineColumn(name, t), Fn: lookUp(in, aggregateFunctions, function), Arg: arg})
	}
	return aggregate
}

// parseWindow parses: window PARTITION ORDER NAME=FUNCTION(COLUMN)...
func parseWindow(in *Input, args []string) plan.Node {
	window := &plan.Window{Origin: in.origin, Input: in.popNode(), Partition: in.parseColumns(args[0]), Order: in.parseOrder(args[1])}
	for _, text := range args[2:] {
		name, function, arg, t := in.parseCall(text)
		window.Calls = append(window.Calls, plan.WindowCall{
			ID: in.defineColumn(name, t), Kind: lookUp(in, windowKinds, function), Fn: aggregateFunctions[function], Arg: arg,
		})
	}
	return window
}

// parseLimit parses: limit COUNT ORDER.
func parseLimit(in *Input, args []string) plan.Node {
	return &plan.Limit{Origin: in.origin, Input: in.popNode(), Rows: in.parseInt(args[0]), Order: in.parseOrder(args[1])}
}

// parseUnion parses: append NAME LEFT RIGHT.
func parseUnion(in *Input, args []string) plan.Node {
	right, left := in.popNode(), in.popNode()
	columns := [][]plan.ID{in.parseColumns(args[1]), in.parseColumns(args[2])}
	output := in.defineColumn(args[0], in.getType(columns[0][0]))
	return &plan.Union{Origin: in.origin, Branches: []plan.Node{left, right}, Columns: columns, Outputs: []plan.ID{output}}
}

// parseUnpivot parses: unpivot NAME EXPRESSION...
func parseUnpivot(in *Input, args []string) plan.Node {
	rows := lists.Map(args[1:], func(text string) []scalar.Expr { return []scalar.Expr{in.parseExpr(text)} })
	return &plan.Unpivot{Origin: in.origin, Input: in.popNode(), Rows: rows, Outputs: []plan.ID{in.defineColumn(args[0], rows[0][0].Type())}}
}

// parseWorkTable parses: worktable NAME TYPE.
func parseWorkTable(in *Input, args []string) plan.Node {
	return &plan.WorkTable{Origin: in.origin, Columns: []plan.ID{in.defineColumn(args[0], lookUp(in, columnTypes, args[1]))}}
}

// parseRecursive parses: recursion NAME SEED WORKTABLE STEP.
func parseRecursive(in *Input, args []string) plan.Node {
	step, seed := in.popNode(), in.popNode()
	column := plan.RecursiveColumn{Seed: in.resolveColumn(args[1]), WorkTable: in.resolveColumn(args[2]), Step: in.resolveColumn(args[3])}
	column.ID = in.defineColumn(args[0], in.getType(column.Seed))
	return &plan.Recursive{Origin: in.origin, Seed: seed, Step: step, Columns: []plan.RecursiveColumn{column}}
}

// parseMaterialize parses: materialize COLUMNS.
func parseMaterialize(in *Input, args []string) plan.Node {
	return &plan.Materialize{Origin: in.origin, Input: in.popNode(), Columns: in.parseColumns(args[0])}
}

// parseTransfer parses: transfer DATABASE COLUMNS. The destination is the primary database.
func parseTransfer(in *Input, args []string) plan.Node {
	return &plan.Materialize{Origin: in.origin, Input: in.popNode(), Route: plan.Route{From: catalog.DatabaseID(args[0])}, Columns: in.parseColumns(args[1])}
}

// parseDup parses: dup, which pushes the top node again.
func parseDup(in *Input, _ []string) plan.Node {
	node := in.popNode()
	in.stack = append(in.stack, node)
	return node
}

// parseClientEval parses: running ORDER NAME EXPRESSION. The expression reads its previous value as previous.
func parseClientEval(in *Input, args []string) plan.Node {
	previous, result := in.defineColumn("previous", value.DoubleType), in.defineColumn(args[1], value.DoubleType)
	return &plan.ClientEval{
		Origin: in.origin, Input: in.popNode(), Number: in.resolveColumn(args[0]), Row: in.defineColumn("line", value.BigIntType),
		States:      []plan.State{{Previous: previous, Of: result, Initial: scalar.Int(0)}},
		Projections: []plan.Projection{{ID: result, Expr: in.parseExpr(args[2])}}, Outputs: []plan.ID{result},
	}
}

package mysql

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // gives the parser its literals, without the rest of TiDB

	"mapsql/internal/lazyregexp"
)

// longLiteralPanic is the prefix of the value with which test_driver panics for a number of over 81 digits.
const longLiteralPanic = "This branch is not implemented."

// checkTiDB returns an error if TiDB would not run the SQL. Its parser accepts more than its server supports.
func checkTiDB(statement string) (err error) {
	defer func() {
		cause := recover()
		if message, _ := cause.(string); strings.HasPrefix(message, longLiteralPanic) {
			err = errors.New("TiDB's parser cannot read one of the statement's literals")
		} else if cause != nil {
			panic(cause)
		}
	}()
	parsed, _, err := parser.New().ParseSQL(statement)
	if err != nil {
		return fmt.Errorf("TiDB does not accept the syntax: %s", formatSyntaxErrorLocation(err.Error()))
	}
	finder := &compatibilityVisitor{quotesFull: strings.Contains(strings.ToLower(statement), "`full`")}
	for _, node := range parsed {
		if node.Accept(finder); finder.unsupportedFeature != "" {
			return fmt.Errorf("TiDB does not support %s", finder.unsupportedFeature)
		}
	}
	return nil
}

// parserMessage captures the start of the input that the parser rejected. The message continues with the rest of the statement.
var parserMessage = lazyregexp.New(`(?s)^line (\d+) column \d+ near "([^\n]{0,60}?)(?:\n|"[^"]*$)|^line (\d+) column \d+ near "(.{60})`)

func formatSyntaxErrorLocation(message string) string {
	found := parserMessage().FindStringSubmatch(message)
	switch {
	case found == nil:
		return message
	case found[2]+found[4] == "":
		return "unexpected end of statement"
	}
	return fmt.Sprintf("line %s, at %s", found[1]+found[3], found[2]+found[4])
}

// compatibilityVisitor stops at the first feature that TiDB does not support.
type compatibilityVisitor struct {
	quotesFull         bool // the statement quotes `full`, so that may be an intended alias
	unsupportedFeature string
}

func (f *compatibilityVisitor) Enter(node ast.Node) (ast.Node, bool) {
	if f.unsupportedFeature == "" {
		f.unsupportedFeature = f.findUnsupportedFeature(node)
	}
	return node, f.unsupportedFeature != ""
}

func (f *compatibilityVisitor) Leave(node ast.Node) (ast.Node, bool) {
	return node, f.unsupportedFeature == ""
}

// findUnsupportedFeature returns the name of the feature in node that TiDB does not support, or "". The list follows TiDB's MySQL
// compatibility documentation.
func (f *compatibilityVisitor) findUnsupportedFeature(node ast.Node) string {
	when := func(found bool, feature string) string {
		if found {
			return feature
		}
		return ""
	}
	switch n := node.(type) {
	case *ast.CallStmt, *ast.ProcedureInfo, *ast.DropProcedureStmt:
		return "stored procedures"
	case *ast.CreateTableStmt:
		return when(n.Select != nil, "CREATE TABLE ... AS SELECT")
	case *ast.OptimizeTableStmt:
		return "OPTIMIZE TABLE"
	case *ast.MatchAgainst:
		return "MATCH ... AGAINST"
	case *ast.SelectStmt:
		return findUnsupportedSelectFeature(n)
	case *ast.SetOprSelectList:
		return findUnsupportedSetOperator(n.AfterSetOperator)
	case *ast.Join:
		return when(n.Tp == ast.FullJoin, "FULL JOIN")
	case *ast.TableSource:
		if n.Lateral {
			return "LATERAL"
		}
		return when(n.AsName.L == "full" && !f.quotesFull, "FULL JOIN") // it reads FULL as an alias, and the join as an inner one
	case *ast.FuncCallExpr:
		if n.Schema.L != "" {
			return fmt.Sprintf("stored functions, such as %s.%s", n.Schema.O, n.FnName.O)
		}
		return when(!hasFunction(n.FnName.L), "the function "+strings.ToUpper(n.FnName.O))
	case *ast.FuncCastExpr:
		return when(n.Tp.IsArray(), "CAST to an array outside an index")
	case *ast.WindowFuncExpr:
		return findUnsupportedWindowFeature(n)
	case *ast.FrameClause:
		return when(n.Type == ast.Groups, "GROUPS frames")
	case *ast.SetCollationExpr:
		return when(!tidbCollations[strings.ToLower(n.Collate)], "the collation "+n.Collate)
	}
	return ""
}

func findUnsupportedSelectFeature(n *ast.SelectStmt) string {
	switch {
	case n.Kind == ast.SelectStmtKindValues:
		return "VALUES as a query"
	case n.SelectStmtOpts != nil && n.CalcFoundRows:
		return "SQL_CALC_FOUND_ROWS"
	case n.LockInfo == nil:
	case n.LockInfo.LockType == ast.SelectLockForUpdateSkipLocked, n.LockInfo.LockType == ast.SelectLockForShareSkipLocked:
		return "SKIP LOCKED"
	case n.LockInfo.LockType == ast.SelectLockForShare, n.LockInfo.LockType == ast.SelectLockForShareNoWait:
		return "shared locks"
	}
	return findUnsupportedSetOperator(n.AfterSetOperator)
}

func findUnsupportedSetOperator(operator *ast.SetOprType) string {
	if operator != nil && (*operator == ast.ExceptAll || *operator == ast.IntersectAll) {
		return operator.String()
	}
	return ""
}

func findUnsupportedWindowFeature(n *ast.WindowFuncExpr) string {
	switch name := strings.ToLower(n.Name); {
	case name == ast.AggFuncGroupConcat, name == ast.AggFuncApproxPercentile:
		return strings.ToUpper(name) + " over a window"
	case n.Distinct:
		return "DISTINCT over a window"
	case n.IgnoreNull:
		return "IGNORE NULLS"
	case n.FromLast:
		return "FROM LAST"
	}
	return ""
}

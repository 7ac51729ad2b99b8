package lower

import (
	sql "mapsql/dialects/sqltree"
	"mapsql/internal/fn"
	"mapsql/internal/value"
)

func init() {
	registerLowerings(Funcs{fn.MaxNonNull: newNonNullMinMaxLowering("GREATEST", sql.OpGt), fn.MinNonNull: newNonNullMinMaxLowering("LEAST", sql.OpLt)})
}

func newNonNullMinMaxLowering(name string, compareOp sql.Operator) func(*Call) sql.Expr {
	return func(c *Call) sql.Expr {
		values := c.widenAlternatives(c.Type, c.Args)
		if c.Logic.SupportsGreatest && !c.Logic.GreatestKeepsNull {
			if c.Type.Kind == value.String {
				values[0] = c.TextKeys(values[0], true)[0]
			}
			return sql.Call(name, values...)
		}
		return sql.If(sql.OpOr.Of(c.Compare(compareOp, c.Args[1], c.Args[0]), sql.IsNull(c.Args[0].SQL)), values[1], values[0])
	}
}

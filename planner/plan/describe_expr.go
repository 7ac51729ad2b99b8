package plan

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"mapsql/internal/fn"
	"mapsql/internal/lists"
	"mapsql/internal/scalar"
	"mapsql/internal/value"
)

// formatColumn returns the name of a column, with a suffix if others have that name, as in PRICE~2. It returns "" for 0.
func (d *describer) formatColumn(id ID) string {
	if id != 0 && d.names[id] == "" {
		name := cmp.Or(d.Column(id).Name, "value")
		d.nameCounts[name]++
		d.names[id] = name + includeIf(d.nameCounts[name] > 1, fmt.Sprint("~", d.nameCounts[name]))
	}
	return d.names[id]
}

func formatList[T any](items []T, format func(T) string) string {
	return strings.Join(lists.Map(items, format), ", ")
}

func (d *describer) formatColumns(ids []ID) string { return formatList(ids, d.formatColumn) }

func (d *describer) formatOrder(order Order) string {
	return formatList(order, func(key SortKey) string {
		return d.formatColumn(key.Column) + includeIf(key.Descending, " descending") + includeIf(key.NullsLow, " with NULL low")
	})
}

// maxExpressionBytes is the length after which an expression is truncated. The text of one with shared subexpressions can be far larger
// than the plan.
const maxExpressionBytes = 600

// formatExpr returns the text of e, or "" for nil.
func (d *describer) formatExpr(e scalar.Expr) string {
	w := &exprWriter{describer: d}
	w.writeExpr(e, false)
	return w.out.String() + includeIf(w.truncated, "...")
}

type exprWriter struct {
	*describer
	out       strings.Builder
	truncated bool
}

func (w *exprWriter) writeString(text string) {
	if !w.truncated {
		w.out.WriteString(text)
	}
}

func (w *exprWriter) writeExpr(e scalar.Expr, isOperand bool) {
	if w.truncated = w.truncated || w.out.Len() > maxExpressionBytes; w.truncated {
		return
	}
	switch e := e.(type) {
	case *scalar.Column:
		w.writeString(w.formatColumn(e.ID))
	case *scalar.Const:
		w.writeString(formatLiteral(e))
	case *scalar.Parameter:
		w.writeString(e.Name)
	case *scalar.Variable:
		w.writeString("SAVED(" + e.Name[strings.LastIndex(e.Name, "/")+1:] + ")")
	case *scalar.Invoke:
		w.writeCall(cmp.Or(strings.Join(e.Routine, "."), e.Name), e.Args...)
	case *scalar.Fail:
		w.writeCall(cmp.Or(includeIf(e.Abort, "ABORT"), "ERROR"), e.Message)
	case *scalar.Case:
		w.writeString("CASE")
		for _, when := range e.Whens {
			w.writeString(" WHEN ")
			w.writeExpr(when.Cond, false)
			w.writeString(" THEN ")
			w.writeExpr(when.Then, false)
		}
		w.writeString(" ELSE ")
		w.writeExpr(e.Else, false)
		w.writeString(" END")
	case *scalar.Call:
		switch infix := e.Fn == fn.And || e.Fn == fn.Or || !strings.ContainsFunc(e.Fn.Name, unicode.IsLetter); {
		case e.Fn == fn.Widen:
			w.writeExpr(e.Args[0], isOperand)
		case infix && len(e.Args) > 1 && (len(e.Args) == 2 || !e.Fn.Internal):
			w.writeString(includeIf(isOperand, "("))
			w.writeList(" "+e.Fn.Name+" ", e.Args, true)
			w.writeString(includeIf(isOperand, ")"))
		default:
			w.writeCall(strings.Replace(e.Fn.Name, "/", "DIVIDE", 1), e.Args...)
		}
	}
}

func (w *exprWriter) writeCall(name string, args ...scalar.Expr) {
	w.writeString(name + "(")
	w.writeList(", ", args, false)
	w.writeString(")")
}

func (w *exprWriter) writeList(separator string, args []scalar.Expr, areOperands bool) {
	for i, arg := range args {
		w.writeString(includeIf(i > 0, separator))
		w.writeExpr(arg, areOperands)
	}
}

var escapes = strings.NewReplacer("'", "''", "\t", `\t`, "\n", `\n`, "\r", `\r`)

func formatLiteral(c *scalar.Const) string {
	switch v := c.Value; {
	case v.IsNull():
		return "NULL"
	case c.T.Kind == value.Boolean:
		return cmp.Or(includeIf(v.IsTrue(), "TRUE"), "FALSE")
	case v.Kind() == value.String || v.Kind() == value.DateTime:
		return "'" + escapes.Replace(v.String()) + "'"
	}
	return c.Value.String()
}

package sqltree

import (
	"strings"

	"mapsql/internal/value"
)

// printConstantThrow prints an Abort of q as a conditional THROW, and returns false if THROW would not accept its message as a literal.
func (p *printer) printConstantThrow(q *Query) bool {
	query, first := *q, *q.Body[0]
	message, ok := Unwrap(first.Items[0].Expr).(*Literal)
	if !ok || message.Value.Kind() != value.String || strings.Contains(message.Value.Text(), "\x00") {
		return false
	}
	first.Items = []Item{{Expr: Int(1), Origin: first.Items[0].Origin}}
	query.Body, query.OrderBy = []*Select{&first}, nil
	if len(query.With) == 0 {
		p.write("IF EXISTS ")
		p.printParenthesized(func() { p.printQuery(&query, nil) })
	} else { // a subquery cannot have a WITH clause
		first.Limit = 1
		p.printQuery(&query, nil)
		if p.recursive {
			p.printNewline()
			p.write(p.RecursionOption)
			p.recursive = false
		}
		p.write(";")
		p.printNewline()
		p.write("IF @@ROWCOUNT > 0")
	}
	p.write(" THROW 50000, ", p.String(strings.ReplaceAll(message.Value.Text(), "%", "%%")), ", 1")
	return true
}

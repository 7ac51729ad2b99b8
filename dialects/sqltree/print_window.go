package sqltree

import (
	"slices"
	"strconv"

	"mapsql/internal/provenance"
)

// namedWindow is a definition in a WINDOW clause.
type namedWindow struct {
	Window
	partition, order string // as printed
	anyFrame         bool   // none of its calls uses the frame
	calls            []*Function
	origin           provenance.Origin
}

// frameUsage is how a call depends on its window's frame. The less constrained values come later, and adapt to the windows of the
// others.
type frameUsage uint8

const (
	usesFrame frameUsage = iota
	ignoresFrame
	usesEntirePartition // and therefore ignores the order
)

var framelessFunctions = NewWordSet("ROW_NUMBER RANK DENSE_RANK NTILE LAG LEAD")

var entirePartition = Frame{From: -Unbounded, To: Unbounded}

func (p *printer) getFrameUsage(call *Function) frameUsage {
	switch over := call.Over; {
	case p.Windows != MergedWindows: // the call shares only a window that equals its own
		return usesFrame
	case framelessFunctions[call.Name]:
		return ignoresFrame
	case !over.Ordered && len(over.OrderBy) == 0 && over.Frame == nil:
		return usesEntirePartition
	}
	return usesFrame
}

// needsOwnWindow reports whether MySQL would return another row's value for call if its window were shared with a LAST_VALUE.
func needsOwnWindow(call *Function) bool {
	return call.Name == "FIRST_VALUE" && call.Over.Frame != nil && call.Over.Frame.From != -Unbounded
}

// isCompatibleWith reports whether a call returns the same values over w as over its own window.
func (w *namedWindow) isCompatibleWith(own *namedWindow, use frameUsage) bool {
	same := func(a, b *Frame) bool { return a == b || a != nil && b != nil && *a == *b }
	switch {
	case w.partition != own.partition:
		return false
	case use == usesEntirePartition && w.order != "":
		return w.anyFrame || same(w.Frame, &entirePartition)
	}
	return w.order == own.order && (use == ignoresFrame || same(w.Frame, own.Frame))
}

// visitWindowCalls visits the window function calls in e, excluding subqueries.
func visitWindowCalls(e Expr, visit func(*Function)) {
	switch e := e.(type) {
	case *Subquery, *Exists:
		return
	case *Function:
		if e.Over != nil {
			visit(e)
		}
	}
	VisitChildren(e, func(child Expr) { visitWindowCalls(child, visit) })
}

// findSharedWindows returns the windows of items that several calls share, or that need a short frame.
func (p *printer) findSharedWindows(items []Item) (windows []*namedWindow) {
	for use := usesFrame; use <= usesEntirePartition; use++ {
		for _, item := range items {
			visitWindowCalls(item.Expr, func(call *Function) {
				if p.getFrameUsage(call) != use || p.Windows == MergedWindows && needsOwnWindow(call) {
					return
				}
				w := &namedWindow{
					Window: *call.Over, anyFrame: use == ignoresFrame,
					partition: p.formatWindow(Window{PartitionBy: call.Over.PartitionBy}), order: p.formatWindow(Window{OrderBy: call.Over.OrderBy}),
				}
				if i := slices.IndexFunc(windows, func(other *namedWindow) bool { return other.isCompatibleWith(w, use) }); i >= 0 {
					w = windows[i]
				} else {
					windows = append(windows, w)
				}
				if use == usesEntirePartition && w.order != "" {
					w.Frame = &entirePartition
				}
				w.anyFrame = w.anyFrame && use == ignoresFrame
				w.calls, w.origin = append(w.calls, call), w.origin.With(item.Origin...)
			})
		}
	}
	return slices.DeleteFunc(windows, func(w *namedWindow) bool {
		return len(w.calls) == 1 && !w.needsShortFrame() || p.Windows == NamedWindows && w.partition+w.order == ""
	})
}

// needsShortFrame reports whether the engine would buffer rows and search them for the end of a default frame that no call reads.
func (w *namedWindow) needsShortFrame() bool {
	return w.anyFrame && w.Frame == nil && slices.ContainsFunc(w.calls, func(call *Function) bool { return call.Name == "LAG" || call.Name == "LEAD" })
}

func (p *printer) formatWindow(w Window) string {
	text := printer{Syntax: p.Syntax}
	text.printWindow(&w)
	return text.out.String()
}

// windowNames maps each call that refers to a named window to that name.
type windowNames map[*Function]string

// nameWindows returns the WINDOW clause for s.
func (p *printer) nameWindows(s *Select) ([]*namedWindow, windowNames) {
	if p.Windows == InlineWindows {
		return nil, nil
	}
	items := s.Items
	if s.Qualify != nil {
		items = append(slices.Clip(items), Item{Expr: s.Qualify, Origin: s.QualifyOrigin})
	}
	windows, names := p.findSharedWindows(items), windowNames{}
	for i, w := range windows {
		for _, call := range w.calls {
			names[call] = formatWindowName(i)
		}
	}
	return windows, names
}

func formatWindowName(i int) string { return "w" + strconv.Itoa(i+1) }

func (p *printer) printWindowClause(windows []*namedWindow) {
	if len(windows) == 0 {
		return
	}
	printDefinitions := func() {
		printSeparated(p, windows, isNeverShort, func(w *namedWindow) {
			start := p.offset()
			p.write(p.windows[w.calls[0]], " AS ")
			p.printParenthesized(func() {
				if p.printWindow(&w.Window); w.needsShortFrame() {
					p.printNewline()
					p.write("ROWS CURRENT ROW /* unused, but faster than the default */")
				}
			})
			p.recordOrigin(start, w.origin)
		})
	}
	if p.printNewline(); len(windows) > 1 {
		p.printClause("WINDOW", printDefinitions)
		return
	}
	p.write("WINDOW ")
	printDefinitions()
}

func (p *printer) printOver(call *Function) {
	if name, named := p.windows[call]; named {
		p.write(" OVER ", name)
		return
	}
	p.write(" OVER ")
	p.printParenthesized(func() { p.printWindow(call.Over) })
}

func (p *printer) printWindow(w *Window) {
	start := p.offset()
	separate := func() {
		if p.offset() > start {
			p.printNewline()
		}
	}
	if len(w.PartitionBy) > 0 {
		p.printClause("PARTITION BY", func() { p.printList(w.PartitionBy) })
	}
	switch {
	case len(w.OrderBy) > 0:
		separate()
		p.printOrderBy(w.OrderBy)
	case w.Ordered && p.ArbitraryOrder != "":
		separate()
		p.write("ORDER BY ", p.ArbitraryOrder)
	}
	if w.Frame != nil {
		unit := "ROWS"
		if w.Frame.Range {
			unit = "RANGE"
		}
		separate()
		p.write(unit, " BETWEEN ", formatFrameBound(w.Frame.From), " AND ", formatFrameBound(w.Frame.To))
	}
}

func formatFrameBound(offset int) string {
	switch {
	case offset == 0:
		return "CURRENT ROW"
	case offset == -Unbounded:
		return "UNBOUNDED PRECEDING"
	case offset == Unbounded:
		return "UNBOUNDED FOLLOWING"
	case offset < 0:
		return strconv.Itoa(-offset) + " PRECEDING"
	}
	return strconv.Itoa(offset) + " FOLLOWING"
}

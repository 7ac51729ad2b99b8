package sqltree

import (
	"slices"

	"mapsql/internal/provenance"
)

// MergeOrderOrigins returns the union of the origins of keys.
func MergeOrderOrigins(keys []Order) (origin provenance.Origin) {
	for _, key := range keys {
		origin = origin.With(key.Origin...)
	}
	return origin
}

// Span is a range of lines of a printed statement, counted from 0, and their origin.
type Span struct {
	First, Last int
	Origin      provenance.Origin
	Encloses    bool // it applies only to the lines that no other span covers
}

// ResolveLineOrigins returns the origin of each line of a statement. A line that no span covers has the origin otherwise.
func ResolveLineOrigins(spans []Span, lines int, otherwise provenance.Origin) []provenance.Origin {
	origins := make([]provenance.Origin, lines)
	// An inner span ends, and so is listed, before the one around it.
	for _, encloses := range []bool{false, true} {
		for _, span := range spans {
			for i := span.First; span.Encloses == encloses && i <= min(span.Last, lines-1); i++ {
				if origins[i] == nil {
					origins[i] = span.Origin
				} else if !encloses {
					origins[i] = origins[i].With(span.Origin...)
				}
			}
		}
	}
	for i := range origins {
		if origins[i] == nil {
			origins[i] = otherwise
		}
	}
	return origins
}

// pendingSpan is a Span whose lines are relative to those of two offsets of the printer's output.
type pendingSpan struct {
	Span
	start, end int
}

// recordOrigin attributes the output from the offset start on to origin.
func (p *printer) recordOrigin(start int, origin provenance.Origin) {
	p.recordSpan(start, Span{Origin: origin})
}

func (p *printer) recordSpan(start int, span Span) {
	if len(span.Origin) > 0 {
		p.spans = append(p.spans, pendingSpan{span, start, p.offset() - 1})
	}
}

// appendSpans adds the spans of a nested statement, whose text is written next.
func (p *printer) appendSpans(spans []Span) {
	for _, span := range spans {
		p.spans = append(p.spans, pendingSpan{span, p.offset(), p.offset()})
	}
}

// resolveSpans converts the offsets of pending to lines. lineStarts has the offset of each line after the first.
func resolveSpans(pending []pendingSpan, lineStarts []int) []Span {
	return mapSlice(pending, func(s pendingSpan) Span {
		first, _ := slices.BinarySearch(lineStarts, s.start+1)
		last, _ := slices.BinarySearch(lineStarts, s.end+1)
		return Span{First: s.First + first, Last: s.Last + last, Origin: s.Origin, Encloses: s.Encloses}
	})
}

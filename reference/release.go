package reference

import (
	"slices"

	"mapsql/internal/model"
	"mapsql/internal/value"
)

// liveness finds the last step of a load group that reads some rows, so that they can be freed after it.
type liveness struct {
	lastConsumer  map[*model.Node]int // the index of the last step that a node is linked to
	lastQualifier int
	lastRead      map[*pipeline]int // the index of the last step that reads the stream's values
	lastAsOrigin  map[*pipeline]int // the same for any stream of which it is the origin
}

func newLiveness(steps []*model.Node) *liveness {
	l := &liveness{lastConsumer: map[*model.Node]int{}, lastRead: map[*pipeline]int{}, lastAsOrigin: map[*pipeline]int{}}
	for index, node := range steps {
		for _, port := range node.Ports {
			if hasInputLink(port) {
				l.lastConsumer[port.From.Node] = index
			}
		}
		if _, isQualifier := node.Spec.(*model.Qualifier); isQualifier {
			l.lastQualifier = index
		}
	}
	return l
}

// findDeadPipelines returns the streams from which no step after stepIndex reads a value, a mark or a position.
func (l *liveness) findDeadPipelines(stepIndex int) (dead []*pipeline) {
	for s, last := range l.lastRead {
		if last <= stepIndex && (l.lastAsOrigin[s] <= stepIndex || !s.marked && s.order == s) {
			dead = append(dead, s)
		}
	}
	return dead
}

// runStep runs the step of node, which has stepIndex in its load group, and frees the rows that no later step reads.
func (r *run) runStep(l *liveness, node *model.Node, stepIndex int) error {
	f := r.newFrame(node)
	f.isLastQualifier = stepIndex == l.lastQualifier
	switch node.Spec.(type) {
	case *model.Expression, *model.Filter, *model.Sorter, *model.Target: // they read their input in a single pass
		for _, port := range node.Ports {
			if input := r.portValues[port.From].stream; input != nil { // the output may have the same origin
				l.lastAsOrigin[input.origin] = max(l.lastAsOrigin[input.origin], l.lastConsumer[node])
			}
		}
		f.deadPipelines = l.findDeadPipelines(stepIndex)
		for s, last := range l.lastRead {
			if last <= stepIndex && !slices.Contains(f.deadPipelines, s) {
				f.hiddenOnlyPipelines = append(f.hiddenOnlyPipelines, s)
			}
		}
	default:
	}
	if err := findStep(node)(f); err != nil {
		return addLocation(err, node.Location)
	}
	r.releaseRows(l, node, stepIndex)
	return nil
}

// releaseInputRow frees the row at index in the dead streams of origin, after the frame has copied it.
func (f *frame) releaseInputRow(origin *pipeline, index int) {
	for _, s := range f.deadPipelines {
		if s.origin == origin {
			s.rows[index] = nil
		}
	}
	if row := origin.rows[index]; row != nil && slices.Contains(f.hiddenOnlyPipelines, origin) {
		origin.rows[index] = slices.Clone(row[len(row)-hiddenColumnCount:])
	}
}

// releaseRows frees the rows that no step after node, which has stepIndex, reads.
func (r *run) releaseRows(l *liveness, node *model.Node, stepIndex int) {
	for _, port := range node.Ports {
		if s := r.portValues[port].stream; s != nil {
			l.lastRead[s] = max(l.lastRead[s], l.lastConsumer[node])
			l.lastAsOrigin[s.origin] = max(l.lastAsOrigin[s.origin], l.lastConsumer[node])
		}
		if _, isQualifier := node.Spec.(*model.Qualifier); isQualifier {
			delete(r.portValues, port.From)
		}
	}
	for _, s := range l.findDeadPipelines(stepIndex) {
		if l.lastAsOrigin[s] > stepIndex { // later steps need only its length
			clear(s.rows)
			l.lastRead[s] = l.lastAsOrigin[s]
			continue
		}
		s.rows = nil
		delete(l.lastRead, s)
		delete(l.lastAsOrigin, s)
	}
	if stepIndex == l.lastQualifier {
		r.releaseTables()
	}
}

// releaseTables frees the unmodified tables. A later step that needs one reads it again.
func (r *run) releaseTables() {
	r.tables = slices.DeleteFunc(r.tables, func(t *table) bool { return !t.isTarget && len(t.rows) > 0 })
}

// encodeRow returns a compact copy of row for decodeRow.
func encodeRow(row []value.Value) []byte {
	var buffer [512]byte
	encoded := buffer[:0]
	for _, v := range row {
		encoded = v.Encode(encoded)
	}
	return append(make([]byte, 0, len(encoded)), encoded...)
}

func decodeRow(encoded []byte) (row []value.Value) {
	for len(encoded) > 0 {
		var v value.Value
		v, encoded = value.Decode(encoded)
		row = append(row, v)
	}
	return row
}

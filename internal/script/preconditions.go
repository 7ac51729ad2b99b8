package script

// Precondition is a property of the data on which a primary script relies.
type Precondition struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Assert marks a statement that raises an error if the data violates a precondition.
type Assert struct{ Precondition }

func (*Assert) isAction() {}

// ListPreconditions returns the preconditions that the script asserts, in order.
func (s *Script) ListPreconditions() (preconditions []Precondition) {
	for _, step := range s.Steps {
		if assert, ok := step.Action.(*Assert); ok {
			preconditions = append(preconditions, assert.Precondition)
		}
	}
	return preconditions
}

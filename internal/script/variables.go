package script

// Declare marks a statement that declares a parameter or a value of the persistent state.
type Declare struct {
	// BatchScoped specifies that the statement is sent only in the Declarations of the steps that read the variable.
	BatchScoped bool
}

func (*Declare) isAction() {}

// IsShownOnly reports whether the step is not sent by itself, but as a part of later steps.
func (s *Step) IsShownOnly() bool {
	switch action := s.Action.(type) {
	case *Batched:
		return true
	case *Declare:
		return action.BatchScoped
	}
	return false
}

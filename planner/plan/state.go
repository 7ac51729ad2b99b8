package plan

// SaveState stores the one value of the step's input in an entry of the persistent state, through a helper routine.
type SaveState struct {
	Table Table
	Entry string
}

func (*SaveState) isEffect() {}

package record

// BudgetSpent says that an operator's budget stopped the run from starting more.
type BudgetSpent struct {
	Header
	Budget string `json:"budget"` // its flag, without the dashes
	Reason string `json:"reason"`
	Usage  Usage  `json:"usage"`
}

// Steered is an operator's command to a live run: pause, unpause, stop or tell.
type Steered struct {
	Header
	Action string `json:"action"`
	Target string `json:"target,omitempty"` // the stage or item that a note is for
	Text   string `json:"text,omitempty"`
}

// NoteGiven says that an operator's note entered an agent's session.
type NoteGiven struct {
	Header
	At
	Text string `json:"text"`
}

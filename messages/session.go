package messages

import (
	"bot/internal/record"
	"bot/internal/tools"
)

// Say gives a session its next user turn. The session answers Stopped when the
// agent stops; if the agent cannot go on, the session ends with Done instead.
type Say struct {
	Text   string
	At     record.At
	Asking bool // the text is a loop's question
}

// Stopped says that the agent finished its turn and is being held.
type Stopped struct {
	Todo     []tools.Item // checklist items not yet marked
	Decision Decision     // from `select` or `continue`, if it was called
}

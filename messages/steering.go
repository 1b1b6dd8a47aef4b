package messages

import "bot/internal/control"

// Steer is an operator's command. Answer does not block.
type Steer struct {
	control.Command
	Answer func(control.Answer)
}

// Pause stops a session's clock, and Unpause lets it run again.
type (
	Pause   struct{}
	Unpause struct{}
)

// Note is an operator's text for an agent's next turn.
type Note struct{ Text string }

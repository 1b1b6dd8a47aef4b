package prompt

import (
	"bot/internal/tools"
	"bot/providers"
)

// Outside is what an outside agent is told beyond the system prompt.
type Outside struct {
	Slots   []tools.Slot
	Tools   []*providers.Tool
	Command string // that calls them, if it has no MCP
}

// OutsideAgent spells out the slots, which an outside agent's file tools do not
// expand, and says where our tools are.
func OutsideAgent(o Outside) string { return feedback("outside-agent", o) }

// CarryOn sets an agent going again after an interruption.
func CarryOn() string { return feedback("carry-on", nil) }

// LateResult gives the result of a call that the agent stopped waiting for.
func LateResult(tool, result string) string {
	return feedback("late-result", Named{Name: tool, Description: result})
}

// TakeOver hands an agent the work of one whose conversation it cannot share.
func TakeOver(work string) string { return feedback("take-over", work) }

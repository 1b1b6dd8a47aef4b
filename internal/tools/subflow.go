package tools

import (
	"encoding/json"
	"fmt"
)

// MaxSubflowCalls is the largest batch.
const MaxSubflowCalls = 32

// SubflowCall is one call of a batch. Its request is the file at InputFile, as
// the agent typed it, or Input when that is empty.
type SubflowCall struct{ Flow, Input, InputFile string }

// ParseSubflow reads the arguments of the subflow tool. An error is for the agent.
func ParseSubflow(arguments json.RawMessage) ([]SubflowCall, error) {
	var args struct {
		Calls []struct {
			Flow      string  `json:"flow"`
			Input     *string `json:"input"`
			InputFile string  `json:"input-file"`
		} `json:"calls"`
	}
	if err := decode(arguments, &args); err != nil {
		return nil, err
	}
	if n := len(args.Calls); n < 1 || n > MaxSubflowCalls {
		return nil, fmt.Errorf("calls must hold 1 to %d calls, not %d", MaxSubflowCalls, n)
	}
	calls := make([]SubflowCall, len(args.Calls))
	for i, given := range args.Calls {
		call := SubflowCall{Flow: given.Flow, InputFile: given.InputFile}
		if given.Input != nil {
			call.Input = *given.Input
		}
		switch {
		case call.Flow == "":
			return nil, fmt.Errorf("calls[%d] needs a flow", i)
		case given.Input == nil && call.InputFile == "":
			return nil, fmt.Errorf("calls[%d] needs input or input-file", i)
		case call.Input != "" && call.InputFile != "":
			return nil, fmt.Errorf("calls[%d] has both input and input-file; give one", i)
		}
		calls[i] = call
	}
	return calls, nil
}

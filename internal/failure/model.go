package failure

import "strings"

// ModelRefusal refuses a run because of the model that one of its agents needs.
type ModelRefusal struct {
	Code, Path, Message   string
	Model, Provider, Rung string
	Cause, Action         string // what is wrong, and the command that mends it
}

// ModelRefusals is reported like an assembly's refusals, with each model's facts.
type ModelRefusals []ModelRefusal

func (rs ModelRefusals) Error() string {
	lines := make([]string, len(rs))
	for i, r := range rs {
		lines[i] = r.Path + ": " + r.Code + ": " + r.Message
	}
	return strings.Join(lines, "\n")
}

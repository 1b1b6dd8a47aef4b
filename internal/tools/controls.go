package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNoSuchAlternative is the error of a select with a wrong name, which unlike
// other tool errors spends a retry.
var ErrNoSuchAlternative = errors.New("no such alternative")

// Controls is one session's state for the control tools. It only decides; the
// caller records the decision and acts on it.
type Controls struct {
	Checklist    []string
	Alternatives []string
	Asking       bool // a loop's question is open

	marked []bool
}

// Decision is an accepted call of a control tool.
type Decision struct {
	Tool, Decision, Evidence, Reason string
	Item                             int

	Reply string // for the agent
	Final bool   // the agent has nothing more to do
}

// Item is an entry of a checklist, numbered from 1.
type Item struct {
	Number int
	Text   string
}

type controlArguments struct {
	Item     integer `json:"item"`
	State    string  `json:"state"`
	Evidence string  `json:"evidence"`
	Reason   string  `json:"reason"`
	Answer   string  `json:"answer"`
	Name     string  `json:"name"`
}

// IsControl reports whether Decide handles the named tool.
func IsControl(name string) bool {
	switch name {
	case markName, refuseName, faultName, continueName, selectName, cleanTempName:
		return true
	}
	return false
}

// Decide judges one call. An error is for the agent, and changes nothing.
func (c *Controls) Decide(name string, arguments json.RawMessage) (Decision, error) {
	if name == cleanTempName {
		return Decision{Tool: name, Decision: "clean", Reply: "$TMP is now empty."}, nil
	}
	var args controlArguments
	if err := decode(arguments, &args); err != nil {
		return Decision{}, err
	}
	switch {
	case name == refuseName, name == faultName:
		return conclude(name, name, args.Reason)
	case name == markName && len(c.Checklist) > 0:
		return c.mark(args)
	case name == continueName && c.Asking:
		if args.Answer != "continue" && args.Answer != "stop" {
			return Decision{}, errors.New(`answer must be "continue" or "stop"`)
		}
		return conclude(name, args.Answer, args.Reason)
	case name == selectName && len(c.Alternatives) > 0:
		if !slices.Contains(c.Alternatives, args.Name) {
			return Decision{}, fmt.Errorf("%w as %q; name one of: %s", ErrNoSuchAlternative, brief(args.Name), strings.Join(c.Alternatives, ", "))
		}
		return conclude(name, args.Name, args.Reason)
	}
	return Decision{}, fmt.Errorf("%s has no use here; go on with the task", brief(name))
}

func conclude(tool, decision, reason string) (Decision, error) {
	if isBlank(reason) {
		return Decision{}, errors.New("reason is required; say why")
	}
	return Decision{Tool: tool, Decision: decision, Reason: reason, Reply: "Recorded.", Final: true}, nil
}

func (c *Controls) mark(args controlArguments) (Decision, error) {
	item := int(args.Item)
	switch {
	case item < 1 || item > len(c.Checklist):
		return Decision{}, fmt.Errorf("item must be a number from 1 to %d", len(c.Checklist))
	case args.State != "done" && args.State != "skipped":
		return Decision{}, errors.New(`state must be "done" or "skipped"`)
	case isBlank(args.Evidence):
		return Decision{}, errors.New("evidence is required; name what proves it")
	case args.State == "skipped" && isBlank(args.Reason):
		return Decision{}, errors.New("reason is required to skip an item")
	}
	if c.marked == nil {
		c.marked = make([]bool, len(c.Checklist))
	}
	c.marked[item-1] = true
	return Decision{
		Tool: markName, Decision: args.State, Evidence: args.Evidence, Reason: args.Reason, Item: item,
		Reply: fmt.Sprintf("Item %d is marked %s.", item, args.State),
	}, nil
}

func (c *Controls) Todo() []Item {
	var todo []Item
	for i, text := range c.Checklist {
		if c.marked == nil || !c.marked[i] {
			todo = append(todo, Item{i + 1, text})
		}
	}
	return todo
}

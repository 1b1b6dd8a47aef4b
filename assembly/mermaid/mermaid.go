// Package mermaid draws a plan as a Mermaid flowchart.
package mermaid

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"bot/assembly"
	"bot/internal/text"
)

// Flowchart draws each flow of the plan in a box. A dotted arrow leads from a
// FANOUT to its subflow, and to any other flow from the first that may call it.
func Flowchart(plan *assembly.Plan) string {
	c := chart{boxes: map[*assembly.Flow]string{}, reached: map[*assembly.Flow]bool{plan.Entry: true}}
	flows := plan.Runnable()
	for i, flow := range flows {
		c.boxes[flow] = "f" + strconv.Itoa(i)
	}
	for _, flow := range flows {
		title := flow.Dir
		if flow.Name == "" {
			title = "the assembly agent"
		} else if flow.MaxDepth > 0 {
			title += ", DESCEND to depth " + strconv.Itoa(flow.MaxDepth)
		}
		fmt.Fprintf(&c.body, "  subgraph %s[%s]\n", c.boxes[flow], quote(title))
		c.sequence(flow.Steps)
		c.body.WriteString("  end\n")
	}
	for _, flow := range flows {
		c.possibleCalls(flow)
	}
	return "flowchart TD\n" + c.body.String() + c.calls.String()
}

// No name of an author's is ever an identifier, only a quoted label.
type chart struct {
	body, calls strings.Builder
	nodes       int
	boxes       map[*assembly.Flow]string
	reached     map[*assembly.Flow]bool
}

// sequence draws steps, and gives where they are entered and where they are left.
func (c *chart) sequence(steps assembly.Sequence) (entry string, exits []string) {
	for _, step := range steps {
		in, out := c.step(step)
		if entry == "" {
			entry = in
		}
		for _, exit := range exits {
			c.edge(exit, in, "")
		}
		exits = out
	}
	return entry, exits
}

func (c *chart) step(step assembly.Node) (entry string, exits []string) {
	name := step.Info().Name
	switch step := step.(type) {
	case *assembly.Loop:
		kind := "LOOP, repeat " + strconv.Itoa(step.Repeat)
		if step.Question != "" {
			kind += " at most"
		}
		entry = c.node("([%s])", name, kind)
		first, exits := c.sequence(step.Body)
		c.edge(entry, first, "")
		for _, exit := range exits {
			c.edge(exit, entry, "again")
		}
		return entry, exits
	case *assembly.Choose:
		entry = c.node("{%s}", name, "CHOOSE")
		return entry, c.branches(entry, step.Alternatives)
	case *assembly.Parallel:
		entry = c.node("{{%s}}", name, "PARALLEL, width "+strconv.Itoa(step.Width))
		return entry, c.branches(entry, step.Branches)
	case *assembly.Fanout:
		entry = c.node("{{%s}}", name, "FANOUT, width "+strconv.Itoa(step.Width))
		c.call(entry, step.Subflow(assembly.RootDepth), "each of "+step.Items)
	case *assembly.Stage:
		shape := "[%s]"
		if step.Run != nil {
			shape = "[[%s]]"
		}
		entry = c.node(shape, name)
	}
	return entry, []string{entry}
}

func (c *chart) branches(from string, branches []assembly.Branch) (exits []string) {
	for _, branch := range branches {
		first, out := c.sequence(branch.Steps)
		label := branch.Name
		if label == branch.Steps[0].Info().Name {
			label = ""
		}
		c.edge(from, first, label)
		exits = append(exits, out...)
	}
	return exits
}

func (c *chart) possibleCalls(flow *assembly.Flow) {
	if len(c.reached) == len(c.boxes) {
		return
	}
	for _, callee := range flow.Calls() {
		if !c.reached[callee] {
			c.call(c.boxes[flow], callee, "may call")
		}
	}
}

func (c *chart) node(shape string, lines ...string) string {
	c.nodes++
	id := "n" + strconv.Itoa(c.nodes)
	fmt.Fprintf(&c.body, "    %s"+shape+"\n", id, quote(lines...))
	return id
}

func (c *chart) edge(from, to, label string) {
	if label != "" {
		label = "|" + quote(label) + "|"
	}
	fmt.Fprintf(&c.body, "    %s -->%s %s\n", from, label, to)
}

func (c *chart) call(from string, to *assembly.Flow, label string) {
	if box, drawn := c.boxes[to]; drawn {
		c.reached[to] = true
		fmt.Fprintf(&c.calls, "  %s -.->|%s| %s\n", from, quote(label), box)
	}
}

// quote makes a label. Mermaid reads HTML, Markdown and directives even between
// quotes, so all but the plainest characters are spelled by number.
func quote(lines ...string) string {
	var out strings.Builder
	for n, line := range lines {
		if n > 0 {
			out.WriteString("<br>")
		}
		for i, r := range text.Inert(line) {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || i > 0 && strings.ContainsRune(" -/,", r) {
				out.WriteRune(r)
			} else {
				fmt.Fprintf(&out, "#%d;", r)
			}
		}
	}
	// "direction TB" is a statement wherever it stands in a line.
	return `"` + strings.ReplaceAll(out.String(), "direction ", "direction#32;") + `"`
}

// Package outline shows the rows of a check as a tree for people to read.
package outline

import (
	"fmt"
	"strconv"
	"strings"

	"bot/assembly"
	"bot/internal/text"
)

// Tree draws rows, indented by the containers around them. Authors' text is made inert.
func Tree(rows []assembly.Row) string {
	var t tree
	for _, row := range rows {
		if row.Node == nil || row.Scope != nil {
			t.open = nil
			t.out.WriteByte('\n')
		}
		t.draw(row)
	}
	return t.out.String()
}

type tree struct {
	out    strings.Builder
	open   []string // the identities of the containers around the current row
	indent int
}

func (t *tree) draw(row assembly.Row) {
	if row.Node == nil {
		t.flow(row.Owner)
		return
	}
	for len(t.open) > 0 && !strings.HasPrefix(row.Stage, t.open[len(t.open)-1]) {
		t.open = t.open[:len(t.open)-1]
	}
	label := row.Stage
	if len(t.open) > 0 {
		label = label[len(t.open[len(t.open)-1]):]
	}
	if t.indent = len(t.open); row.Scope == nil {
		t.indent++
	}
	switch node := row.Node.(type) {
	case *assembly.Stage:
		t.stage(label, node, row)
		return
	case *assembly.Loop:
		if node.Question == "" {
			t.line("%s  LOOP, %s", label, count(node.Repeat, "repeat"))
		} else {
			t.line("%s  LOOP, at most %s, until its last agent says stop", label, count(node.Repeat, "repeat"))
		}
	case *assembly.Parallel:
		t.line("%s  PARALLEL, %d at a time", label, node.Width)
	case *assembly.Choose:
		t.line("%s  CHOOSE, one of %d", label, len(node.Alternatives))
		t.options(row.Options)
		t.detail("mcp", row.MCP...)
	case *assembly.Fanout:
		t.fanout(label, node, row)
	}
	t.open = append(t.open, row.Stage+"/")
}

func (t *tree) flow(flow *assembly.Flow) {
	t.indent = 0
	if flow.MaxDepth > 0 {
		t.line("%s  DESCEND to depth %d: %s", flow.Dir, flow.MaxDepth, flow.Description)
	} else {
		t.line("%s  %s", flow.Dir, flow.Description)
	}
}

func (t *tree) stage(label string, stage *assembly.Stage, row assembly.Row) {
	t.line("%s  %s -> %s", label, files(row.Input, row.PossibleInputs), row.Output)
	local := func(path string) string { return strings.TrimPrefix(path, row.Flow+"/"+stage.ID+"/") }
	var checks, hooks []string
	if len(stage.Checklist) > 0 {
		checks = append(checks, "checklist of "+strconv.Itoa(len(stage.Checklist)))
	}
	if stage.SchemaPath != "" {
		checks = append(checks, local(stage.SchemaPath))
	}
	for _, gate := range stage.Gates {
		checks = append(checks, local(gate.Path))
	}
	for _, hook := range []*assembly.Executable{stage.Before, stage.Success, stage.Failure} {
		if hook != nil {
			hooks = append(hooks, local(hook.Path))
		}
	}
	if stage.Run != nil {
		t.detail("program", local(stage.Run.Path))
	}
	t.options(row.Options)
	t.detail("checks", checks...)
	t.detail("hooks", hooks...)
	t.detail("skills", row.Skills...)
	t.detail("tools", row.Tools...)
	t.detail("mcp", row.MCP...)
	t.detail("workdir", row.Workdir)
	if row.Scope != nil {
		t.detail("flows", row.Scope.Flows...)
		t.detail("subflows", row.Scope.Subflows...)
	}
}

func (t *tree) fanout(label string, fanout *assembly.Fanout, row assembly.Row) {
	t.line("%s  FANOUT, %s -> %s", label, files(row.Input, nil), files([]string{row.Output}, row.PossibleOutputs))
	t.detail("each", fmt.Sprintf("%s, for %d to %d of %q, %d at a time", fanout.SubflowName, fanout.MinItems, fanout.MaxItems, fanout.Items, fanout.Width))
	if fanout.MaxFailed > 0 {
		t.detail("allows", count(fanout.MaxFailed, "failed item"))
	}
}

// options shows the model, and the other options only where someone set them.
func (t *tree) options(o assembly.Options) {
	if o.Model.Rung != "" {
		model := strings.TrimPrefix(o.Provider.Value+"/"+o.Model.Value, "/")
		t.detail("model", fmt.Sprintf("%s, reasoning %s (intelligence %s, from %s)", model, o.Reasoning.Value, o.Intelligence.Value, o.Intelligence.Rung))
	}
	var set []string
	for option := range (assembly.Options{Timeout: o.Timeout, Retries: o.Retries, LocalContext: o.LocalContext}).All() {
		if option.Rung != assembly.RungDefault {
			set = append(set, fmt.Sprintf("%s %v (from %s)", option.Name, option.Value, option.Rung))
		}
	}
	t.detail("options", set...)
}

func (t *tree) line(format string, args ...any) {
	t.out.WriteString(strings.Repeat("  ", t.indent) + text.Inert(fmt.Sprintf(format, args...)) + "\n")
}

func (t *tree) detail(name string, values ...string) {
	if joined := strings.Join(values, ", "); joined != "" {
		t.line("    %-9s %s", name+":", joined)
	}
}

func files(usual, possible []string) string {
	switch {
	case possible == nil:
		return strings.Join(usual, ", ")
	case len(usual) == 1:
		return strings.Join(possible, " or ")
	}
	return strconv.Itoa(len(usual)) + " of " + strings.Join(possible, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

package assembly

import (
	"slices"
	"strings"

	"bot/internal/document"
)

// workTools are those that the tools key can take away, in the order offered.
var workTools = []string{"read", "write", "edit", "bash"}

// Allows reports whether the agent may have a tool. Control tools always stay.
func (a *Agent) Allows(tool string) bool {
	return a.Tools == nil || !slices.Contains(workTools, tool) || slices.Contains(a.Tools, tool)
}

// Narrowed reports that the tools key takes some tool away.
func (a *Agent) Narrowed() bool { return a.Tools != nil && len(a.Tools) < len(workTools) }

func toolsKey(target *[]string) key {
	return key{name: "tools", ours: true, read: func(v document.Value) string {
		listed, ok := names(v)
		switch {
		case !ok || slices.ContainsFunc(listed, func(name string) bool { return !slices.Contains(workTools, name) }):
			return "a list such as [read, write], out of " + strings.Join(workTools, ", ") + " (the mcp key gives servers' tools)"
		case !slices.Contains(listed, "write") && !slices.Contains(listed, "bash"):
			return "a list with write or bash, which the agent needs to make $OUTPUT"
		}
		*target = slices.DeleteFunc(slices.Clone(workTools), func(name string) bool { return !slices.Contains(listed, name) })
		return ""
	}}
}

// mcpKey replaces the list that s inherited.
func (s *surroundings) mcpKey() key {
	return key{name: "mcp", ours: true, read: func(v document.Value) string {
		listed, ok := names(v)
		if !ok {
			return "a list of servers in the home's mcp.json, such as [github], or [] for none"
		}
		s.mcp = listed
		return ""
	}}
}

// names reads a list of names as a sorted set.
func names(v document.Value) ([]string, bool) {
	listed := make([]string, len(v.Items))
	for i, item := range v.Items {
		if line(&listed[i])(item) != "" {
			return nil, false
		}
	}
	slices.Sort(listed)
	return slices.Compact(listed), v.Kind == document.List
}

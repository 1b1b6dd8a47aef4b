package assembly

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"bot/internal/document"
)

// OutsideProvider is the provider of a row whose model names an outside agent.
const OutsideProvider = "acp"

// OutsideAgent defines a program that speaks the Agent Client Protocol.
type OutsideAgent struct {
	Command         []string
	Install, SignIn string   // commands to suggest
	Env             []string // as NAME=value
	Secrets         []string // variables of the caller's that it gets
	Scratch         []string // variables that point it at a private folder
	State           []string // paths that it may write in a sandbox
	Reports         []string // of tokens and cost
	Deny            []string // kinds of tool that it is refused permission for
	MCP             bool     // it starts the MCP servers that it is given
}

//go:embed known_agents.yaml
var knownAgentsFile []byte

var knownAgents = sync.OnceValue(func() map[string]OutsideAgent {
	var f faults
	fields, err := document.ParseYAML(knownAgentsFile)
	known := map[string]OutsideAgent{}
	for _, field := range fields {
		known[field.Key] = f.outsideAgent("known_agents.yaml", field, OutsideAgent{MCP: true})
	}
	if err != nil || f.list != nil {
		panic("the built-in agents are malformed")
	}
	return known
})

// OutsideAgents gives the known agents and the home's, by name.
func (c *Config) OutsideAgents() map[string]OutsideAgent {
	all := maps.Clone(knownAgents())
	maps.Copy(all, c.agents)
	return all
}

// outsideAgents reads the home's definitions. One with a known name changes only
// the keys that it gives.
func (f *faults) outsideAgents(path string, fields document.Mapping) map[string]OutsideAgent {
	agents := make(map[string]OutsideAgent, len(fields))
	for _, field := range fields {
		base, known := knownAgents()[field.Key]
		base.MCP = base.MCP || !known
		agents[field.Key] = f.outsideAgent(path, field, base)
	}
	return agents
}

func (f *faults) outsideAgent(path string, field document.Field, agent OutsideAgent) OutsideAgent {
	name := "agent " + brief(field.Key)
	if field.Value.Kind != document.Map || strings.Contains(field.Key, "/") {
		f.refuse(ValueInvalid, path, "Line %d: Give %s a name with no slash, and its keys, such as command, indented beneath it.", field.Line, name)
		return agent
	}
	const variables = "a list of variables' names"
	kinds := []string{"read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"}
	f.keysOf(" in "+name, path, field.Value.Fields, []key{
		{name: "command", required: agent.Command == nil, read: commandWords(&agent.Command)},
		{name: "install", read: line(&agent.Install)},
		{name: "sign-in", read: line(&agent.SignIn)},
		{name: "env", read: assignments(&agent.Env)},
		{name: "secrets", read: listWhere(&agent.Secrets, variables, isVariableName)},
		{name: "scratch", read: listWhere(&agent.Scratch, variables, isVariableName)},
		{name: "state", read: listWhere(&agent.State, "a list of paths that start with / or ~/", func(path string) bool {
			return strings.HasPrefix(strings.TrimPrefix(path, "~"), "/")
		})},
		{name: "reports", read: listFrom(&agent.Reports, "tokens", "cost")},
		{name: "deny", read: listFrom(&agent.Deny, kinds...)},
		{name: "mcp", read: boolean(&agent.MCP)},
	})
	return agent
}

func commandWords(target *[]string) valueReader {
	const want = "a list of the program and its arguments, such as [gemini, --acp]"
	return func(v document.Value) string {
		if len(v.Items) == 0 {
			return want
		}
		return listWhere(target, want, func(string) bool { return true })(v)
	}
}

func listFrom(target *[]string, words ...string) valueReader {
	return listWhere(target, "a list of any of "+strings.Join(words, ", "), func(word string) bool { return slices.Contains(words, word) })
}

func listWhere(target *[]string, want string, accepts func(string) bool) valueReader {
	return func(v document.Value) string {
		if v.Kind != document.List {
			return want
		}
		var words []string
		for _, item := range v.Items {
			if !isWord(item) || !accepts(item.Text) {
				return want
			}
			words = append(words, item.Text)
		}
		*target = words
		return ""
	}
}

// assignments adds to its target, since a known agent's settings are still needed.
func assignments(target *[]string) valueReader {
	const want = "a mapping of variables' names to values"
	return func(v document.Value) string {
		if v.Kind != document.Map {
			return want
		}
		for _, field := range v.Fields {
			if !isVariableName(field.Key) || !isWord(field.Value) {
				return want
			}
			*target = slices.DeleteFunc(slices.Clone(*target), func(entry string) bool { return strings.HasPrefix(entry, field.Key+"=") })
			*target = append(*target, field.Key+"="+field.Value.Text)
		}
		return ""
	}
}

// isWord reports a scalar that a program can be given as it is written.
func isWord(v document.Value) bool {
	return v.Kind != document.Null && v.Kind != document.List && v.Kind != document.Map && !strings.Contains(v.Text, "\x00")
}

func isVariableName(name string) bool { return name != "" && !strings.ContainsAny(name, "=$ \x00") }

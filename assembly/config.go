package assembly

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"syscall"

	"bot/internal/document"
	"bot/internal/files"
)

// Config is a home's config.yaml.
type Config struct {
	Intelligences map[string]Intelligence

	loose  Options
	agents map[string]OutsideAgent
	broken map[string]bool // rows that are written but were refused
	unread bool            // the file is there, but no row could be had from it
}

// Intelligence is a row of the home's table: a named choice of model.
type Intelligence struct {
	Provider, Model, Reasoning string
	Fallback                   []Intelligence // used in turn when a provider stays down
}

// Names lists the table's rows in order.
func (c *Config) Names() []string { return slices.Sorted(maps.Keys(c.Intelligences)) }

// ReadConfig reads the configuration of a home, which need not exist. Refusals
// name the file relative to callerDir when it lies beneath.
func ReadConfig(home, callerDir string) (*Config, Refusals) {
	var f faults
	config := f.config(home, callerDir)
	return config, f.list
}

func configPath(home, callerDir string) string {
	file := filepath.Join(absolute(callerDir, home), "config.yaml")
	if relative, err := filepath.Rel(callerDir, file); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return file
}

func (f *faults) config(home, callerDir string) *Config {
	config := &Config{Intelligences: map[string]Intelligence{}, broken: map[string]bool{}}
	if home == "" {
		return config
	}
	path := configPath(home, callerDir)
	data, _, err := files.Read(absolute(callerDir, path), document.MaxYAMLBytes, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return config
	}
	if err != nil {
		f.unreadable(path, ValueInvalid, err)
		config.unread = true
		return config
	}
	fields, err := document.ParseYAML(data)
	if err != nil {
		f.refuse(FrontmatterInvalid, path, "%v", err)
		config.unread = true
		return config
	}
	var rows, agents document.Mapping
	f.keys(path, fields, append(config.loose.looseKeys(RungHome),
		key{name: "intelligences", read: mapping(&rows, "a mapping of names to rows")},
		key{name: "agents", ours: true, read: mapping(&agents, "a mapping of names to definitions")})...)
	config.agents = f.outsideAgents(path, agents)
	fallbacks := make([][]document.Value, len(rows))
	for i, field := range rows {
		if row, ok := f.intelligence(path, field, key{name: "fallback", ours: true, read: fallbackList(&fallbacks[i])}); ok {
			config.Intelligences[field.Key] = row
		} else {
			config.broken[field.Key] = true
		}
	}
	for i, field := range rows {
		if row, ok := config.Intelligences[field.Key]; ok {
			row.Fallback = f.fallbacks(path, config, field.Key, fallbacks[i])
			config.Intelligences[field.Key] = row
		}
	}
	return config
}

func fallbackList(target *[]document.Value) valueReader {
	return func(v document.Value) string {
		if v.Kind != document.List {
			return "a list of other rows, such as [backup]"
		}
		*target = v.Items
		return ""
	}
}

// fallbacks reads rows that are named or written in place. Their own fallbacks
// are not followed.
func (f *faults) fallbacks(path string, config *Config, owner string, items []document.Value) (rows []Intelligence) {
	for _, item := range items {
		row, ok := config.Intelligences[item.Text]
		switch {
		case item.Kind == document.Map:
			row, ok = f.intelligence(path, document.Field{Key: owner + "'s fallback", Line: item.Line, Value: item})
		case item.Text == owner || !ok && !config.broken[item.Text]:
			f.refuse(ValueInvalid, path, "Line %d: Make each fallback of intelligence %s the name of another row, not %s.%s",
				item.Line, brief(owner), spell(item), f.didYouMean(item.Text, config.Names))
		}
		if ok {
			rows = append(rows, Intelligence{Provider: row.Provider, Model: row.Model, Reasoning: row.Reasoning})
		}
	}
	return rows
}

func (f *faults) intelligence(path string, field document.Field, more ...key) (Intelligence, bool) {
	var row Intelligence
	name := "intelligence " + brief(field.Key)
	if field.Value.Kind != document.Map {
		f.refuse(ValueInvalid, path, "Line %d: Give %s the keys model and reasoning, indented beneath it.", field.Line, name)
		return row, false
	}
	good := f.keysOf(" in "+name, path, field.Value.Fields, append([]key{
		{name: "provider", read: line(&row.Provider)},
		{name: "model", required: true, read: line(&row.Model)},
		{name: "reasoning", required: true, read: oneOf(&row.Reasoning, "off", "minimal", "low", "medium", "high", "xhigh", "max")},
	}, more...))
	return row, good
}

package assembly

import (
	"iter"

	"bot/internal/document"
)

// The rungs that an option can come from, nearest first.
const (
	RungCommand   = "command"
	RungTask      = "task"
	RungStage     = "stage"
	RungContainer = "container"
	RungFlow      = "flow"
	RungAssembly  = "assembly"
	RungHome      = "home"
	RungDefault   = "default"
)

const (
	defaultIntelligence = "default"
	maxTimeout          = 2_147_483 // seconds
)

// Setting is an option's value and where it came from. Without a rung it is unset.
type Setting[T any] struct {
	Value T      `json:"value"`
	Rung  string `json:"from"`
}

func (s Setting[T]) or(farther Setting[T]) Setting[T] {
	if s.Rung == "" {
		return farther
	}
	return s
}

// Options are what an agent runs under. Provider is unset when the row names
// none, and so are Model and Reasoning when a scripted run has no row. A stage
// with a program has no Intelligence either.
type Options struct {
	Intelligence Setting[string] `json:"intelligence,omitzero"`
	Provider     Setting[string] `json:"provider,omitzero"`
	Model        Setting[string] `json:"model,omitzero"`
	Reasoning    Setting[string] `json:"reasoning,omitzero"`
	Timeout      Setting[int]    `json:"timeout"` // seconds
	Retries      Setting[int]    `json:"retries"`
	LocalContext Setting[string] `json:"local-context"`
}

// Option is one resolved option. Its value is a string or an int.
type Option struct {
	Name  string
	Value any
	Rung  string
}

// All yields the options that are set, in the format's order.
func (o Options) All() iter.Seq[Option] {
	return func(yield func(Option) bool) {
		for _, option := range [...]Option{
			{"intelligence", o.Intelligence.Value, o.Intelligence.Rung},
			{"provider", o.Provider.Value, o.Provider.Rung},
			{"model", o.Model.Value, o.Model.Rung},
			{"reasoning", o.Reasoning.Value, o.Reasoning.Rung},
			{"timeout", o.Timeout.Value, o.Timeout.Rung},
			{"retries", o.Retries.Value, o.Retries.Rung},
			{"local-context", o.LocalContext.Value, o.LocalContext.Rung},
		} {
			if option.Rung != "" && !yield(option) {
				return
			}
		}
	}
}

func defaultOptions() Options {
	return Options{
		Intelligence: Setting[string]{defaultIntelligence, RungHome},
		LocalContext: Setting[string]{"ignore", RungDefault},
		Timeout:      Setting[int]{3600, RungDefault},
		Retries:      Setting[int]{2, RungDefault},
	}
}

// looseKeys are the options that every rung takes, the home included.
func (o *Options) looseKeys(rung string) []key {
	return []key{
		{name: "timeout", read: at(rung, &o.Timeout, integer(&o.Timeout.Value, 1, maxTimeout))},
		{name: "retries", read: at(rung, &o.Retries, integer(&o.Retries.Value, 0, unbounded))},
		{name: "local-context", read: at(rung, &o.LocalContext, oneOf(&o.LocalContext.Value, "ignore", "announce", "use"))},
	}
}

// keys are the options of a document or a command line. Reading one moves that
// option to the rung.
func (o *Options) keys(rung string) []key {
	return append(o.looseKeys(rung), key{name: "intelligence", read: at(rung, &o.Intelligence, line(&o.Intelligence.Value))})
}

func at[T any](rung string, setting *Setting[T], read valueReader) valueReader {
	return func(v document.Value) string {
		want := read(v)
		if want == "" {
			setting.Rung = rung
		}
		return want
	}
}

// over fills the authored options that o leaves unset from farther rungs.
func (o Options) over(farther Options) Options {
	return Options{
		Intelligence: o.Intelligence.or(farther.Intelligence),
		LocalContext: o.LocalContext.or(farther.LocalContext),
		Timeout:      o.Timeout.or(farther.Timeout),
		Retries:      o.Retries.or(farther.Retries),
	}
}

// ladder holds what a node's options resolve from.
type ladder struct {
	authored  Options // from the node's own rung down to the defaults
	caller    *callerRungs
	modelless bool
}

// callerRungs is the part of the ladder that all nodes share.
type callerRungs struct {
	nearest Options // the command's over the task's
	config  *Config
}

// Options resolves the ladder. A child run, which is not the root, goes
// without the command and task rungs.
func (l *ladder) Options(root bool) Options {
	o := l.authored
	if root {
		o = l.caller.nearest.over(o)
	}
	if l.modelless {
		o.Intelligence = Setting[string]{}
	} else if row, ok := l.caller.config.Intelligences[o.Intelligence.Value]; ok {
		rung := o.Intelligence.Rung
		o.Model, o.Reasoning = Setting[string]{row.Model, rung}, Setting[string]{row.Reasoning, rung}
		if row.Provider != "" {
			o.Provider = Setting[string]{row.Provider, rung}
		}
	}
	return o
}

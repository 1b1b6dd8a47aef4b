// Package acp drives outside agents over the Agent Client Protocol, and serves
// them the runtime's own tools over MCP.
package acp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bot/assembly"
	"bot/internal/envvar"
	"bot/internal/secrets"
	"bot/providers"
	"bot/supervision/process"
)

// probeLimit is how long an agent may take to open a session before a run.
const probeLimit = time.Minute

// Agent is an outside agent as one row of an intelligence uses it. It never changes.
type Agent struct {
	Name  string
	State []string // absolute

	definition       assembly.OutsideAgent
	id               string // the row's model
	model, reasoning string
	path             string
	own              []string // its variables, over the caller's
}

// Unusable says why an agent cannot serve, and what mends that.
type Unusable struct {
	Cause, Action string
	SignedOut     bool
}

func (u *Unusable) Error() string { return u.Cause + "; " + u.Action }

// Find gives the agent that a row names, as AGENT or AGENT/MODEL. It starts nothing.
func Find(config *assembly.Config, row assembly.Intelligence, environ []string, masker *secrets.Masker) (*Agent, error) {
	name, model, _ := strings.Cut(row.Model, "/")
	defined := config.OutsideAgents()
	definition, ok := defined[name]
	if !ok {
		return nil, &Unusable{
			Cause:  fmt.Sprintf("no agent is named %q", name),
			Action: "define it under agents in config.yaml, or name one of " + strings.Join(slices.Sorted(maps.Keys(defined)), ", "),
		}
	}
	a := &Agent{Name: name, definition: definition, id: row.Model, model: model, reasoning: row.Reasoning}
	var err error
	if a.path, err = locate(definition.Command[0]); err != nil {
		return nil, &Unusable{Cause: "its program cannot be run: " + err.Error(), Action: advise(definition.Install, "install it, or correct its command in config.yaml")}
	}
	for _, path := range definition.State {
		a.State = append(a.State, expandHome(path))
	}
	a.own = slices.Clone(definition.Env)
	for _, entry := range environ {
		if variable, value, _ := strings.Cut(entry, "="); slices.Contains(definition.Secrets, variable) {
			a.own = append(a.own, entry)
			masker.Add(value)
		}
	}
	masker.AddFrom(definition.Env)
	return a, nil
}

func locate(program string) (string, error) {
	path, err := exec.LookPath(expandHome(program))
	if err != nil {
		return "", errors.Unwrap(err)
	}
	return filepath.Abs(path)
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		user, _ := os.UserHomeDir()
		return filepath.Join("/", user, rest)
	}
	return path
}

func advise(command, otherwise string) string {
	if command == "" {
		return otherwise
	}
	return "run: " + command
}

// Info names the agent as a model would be named. It has no price: what it cost
// is its own to report.
func (a *Agent) Info() providers.Info {
	return providers.Info{Provider: assembly.OutsideProvider, API: assembly.OutsideProvider, ID: a.id, Images: true}
}

// ReportsTokens says that the agent counts each prompt's tokens.
func (a *Agent) ReportsTokens() bool { return slices.Contains(a.definition.Reports, "tokens") }

// ReportsCost says that the agent tells what a session has cost.
func (a *Agent) ReportsCost() bool { return slices.Contains(a.definition.Reports, "cost") }

func (a *Agent) signedOut() error {
	return &Unusable{
		Cause: "the agent " + a.Name + " is signed out", SignedOut: true,
		Action: advise(a.definition.SignIn, "sign in to it") + ", or name its key under secrets in its definition",
	}
}

// environment holds no secret but those that the definition names.
func (a *Agent) environment(base []string, scratch string) []string {
	own := slices.Clone(a.own)
	for _, variable := range a.definition.Scratch {
		own = append(own, variable+"="+scratch)
	}
	return envvar.Parse(secrets.Withhold(base), own).Environ()
}

// Probe opens a session in an empty folder and closes it, with no prompt. It
// shows that the agent runs, is signed in and has the row's model.
func (a *Agent) Probe(ctx context.Context, environ []string, masker *secrets.Masker) error {
	dir, err := os.MkdirTemp("", "bot-probe-")
	if err != nil {
		return &Unusable{Cause: "there is nowhere to try it: " + err.Error(), Action: "set TMPDIR to a folder that you can write"}
	}
	defer func() { _ = os.RemoveAll(dir) }() // what stays is in a temporary folder
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	spawner := process.NewSpawner(dir + "/groups")
	session := a.NewSession(Place{Scope: spawner.NewScope(), Dir: dir, Scratch: dir, Environ: environ, Masker: masker})
	if err = session.Open(ctx); err == nil {
		err = session.checkSignIn(ctx)
	}
	if ctx.Err() != nil {
		err = session.withLastWords(fmt.Errorf("it opened no session in %s", probeLimit))
	}
	err = errors.Join(err, session.Close(), spawner.Close())
	if _, explained := errors.AsType[*Unusable](err); err == nil || explained {
		return err
	}
	return &Unusable{Cause: masker.Mask(err.Error()), Action: "see that this starts an ACP agent: " + shellLine(a.definition.Command)}
}

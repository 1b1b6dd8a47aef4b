package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"bot/actors"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/providers/pifiles"
	"bot/supervision/sandbox"
)

// sandboxOptions confine a run's tools, hooks and gates.
type sandboxOptions struct {
	mode       sandboxMode
	allowWrite existingPaths
	hidden     []string // beyond the usual places
}

func (o *sandboxOptions) take(flags *pflag.FlagSet) {
	flags.Var(&o.mode, "sandbox", "let tools, hooks and gates write only to $PWD and their slots; =offline also denies TCP")
	flags.Lookup("sandbox").NoOptDefVal = "on"
	flags.Var(&o.allowWrite, "allow-write", "let the sandbox write to `PATH` too (repeatable)")
	keepOnResume(flags, "sandbox", "allow-write")
}

// policy is nil if no sandbox was asked for.
func (o *sandboxOptions) policy(h home.Home, workspace string) (*sandbox.Policy, error) {
	if o.mode == "" && len(o.allowWrite) > 0 {
		return nil, failure.Request("option-required", "--allow-write confines nothing by itself; add --sandbox")
	}
	if o.mode == "" || o.mode == "off" {
		return nil, nil
	}
	scratch, err := home.ScratchRootPath()
	if err != nil {
		return nil, err
	}
	policy, err := sandbox.New(sandbox.Config{
		Offline: o.mode == "offline", Workspace: workspace, AllowWrite: o.allowWrite,
		Hidden: slices.Concat(credentialPaths(), o.hidden, []string{h.Dir, scratch}),
	})
	if err != nil {
		return nil, failure.Request("value-invalid", "%w", err)
	}
	return policy, nil
}

// credentialPaths are the places, of those that exist, where a provider's key may be kept.
func credentialPaths() (paths []string) {
	user, _ := os.UserHomeDir()
	usualHome, _ := home.Locate("")
	for _, path := range []string{
		string(pifiles.Locate(pifiles.Env{"HOME": user, "PI_CODING_AGENT_DIR": os.Getenv("PI_CODING_AGENT_DIR")})),
		usualHome.Dir, user + "/.pi/agent", user + "/.config/bot", os.Getenv("XDG_CONFIG_HOME") + "/bot", user + "/.aws", user + "/.config/gcloud",
		os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"), os.Getenv("AWS_SHARED_CREDENTIALS_FILE"),
		os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
	} {
		if _, err := os.Stat(path); err == nil && path != "/bot" {
			path, _ = filepath.Abs(path)
			paths = append(paths, path)
		}
	}
	return paths
}

// confine puts a run that has its directory under policy.
func confine(setup *actors.Setup, policy *sandbox.Policy) (err error) {
	if policy == nil {
		return nil
	}
	setup.Sandbox = policy
	if setup.Overrides, err = policy.Caches(setup.Scratch + "/cache"); err != nil {
		return err
	}
	setup.Spawner.Confine(policy.Reading())
	return errors.Join(policy.Reveal(setup.Dir), policy.Reveal(setup.Scratch))
}

type sandboxMode string

func (m *sandboxMode) Type() string   { return "MODE" }
func (m *sandboxMode) String() string { return string(*m) }

func (m *sandboxMode) Set(typed string) error {
	if !slices.Contains([]string{"on", "offline", "off"}, typed) {
		return errors.New("give --sandbox, --sandbox=offline or --sandbox=off")
	}
	*m = sandboxMode(typed)
	return nil
}

// existingPaths is a repeatable option. It keeps each path absolute, for a resume.
type existingPaths []string

func (p *existingPaths) Type() string             { return "path" }
func (p *existingPaths) String() string           { return strings.Join(*p, ",") }
func (p *existingPaths) GetSlice() []string       { return *p }
func (p *existingPaths) Append(path string) error { return p.Set(path) }

func (p *existingPaths) Replace(paths []string) error {
	*p = paths
	return nil
}

func (p *existingPaths) Set(typed string) error {
	if _, err := os.Stat(typed); err != nil {
		return errors.New("give a file or folder that exists")
	}
	path, err := filepath.Abs(typed)
	*p = append(*p, path)
	return err
}

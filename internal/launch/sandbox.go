package launch

import (
	"errors"
	"os"
	"path/filepath"

	"bot/actors"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/providers/pifiles"
	"bot/supervision/sandbox"
)

func (j *job) makePolicy() error {
	if j.Sandbox == "" && len(j.AllowWrite) > 0 {
		return failure.Request("option-required", "--allow-write confines nothing by itself; add --sandbox")
	}
	if j.Sandbox == "" || j.Sandbox == SandboxOff {
		return nil
	}
	scratch, err := home.ScratchRootPath()
	if err != nil {
		return err
	}
	hidden := append(credentialPaths(), j.Home.Dir, scratch)
	if j.Fleet.Credentials != "" { // an agent could otherwise send work to a worker that has no sandbox
		hidden = append(hidden, j.Fleet.Credentials)
	}
	j.policy, err = sandbox.New(sandbox.Config{Offline: j.Sandbox == SandboxOffline, Workspace: j.Plan.Workdir, AllowWrite: j.AllowWrite, Hidden: hidden})
	if err != nil {
		return failure.Request("value-invalid", "%w", err)
	}
	return nil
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

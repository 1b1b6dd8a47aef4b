package rig

import (
	"errors"
	"os"
	"os/exec"
)

// Git runs git in dir, with nobody's configuration, and gives what it printed.
func Git(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=soak", "-c", "user.email=soak@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	printed, err := cmd.Output()
	return string(printed), err
}

// MakeCheckout makes a repository with one empty commit.
func MakeCheckout(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	_, unmade := Git(dir, "init", "--template=")
	_, err := Git(dir, "commit", "--allow-empty", "--message=First")
	return errors.Join(unmade, err)
}

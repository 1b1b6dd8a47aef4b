// Package tether runs a program that ends with this process, however that ends.
// It is for the few that are needed where there is no spawner.
package tether

import (
	"os"
	"os/exec"
)

// Each script leaves a watcher on descriptor 3, and becomes the program. A
// line there says that the program has ended; without one, this process has.
const (
	endsGroup   = `({ read _ <&3; kill -9 0; } >/dev/null 2>&1 &); exec "$@" 3<&-`
	endsProgram = `({ read _ <&3 || kill $$; } >/dev/null 2>&1 &); exec "$@" 3<&-`
)

// Run is cmd.Run. If the program leads a session, none of its group stays behind.
func Run(cmd *exec.Cmd) error {
	watched, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	defer held.Close()
	script := endsProgram
	if cmd.SysProcAttr != nil && cmd.SysProcAttr.Setsid {
		script = endsGroup
	}
	cmd.Args = append([]string{"sh", "-c", script, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path, cmd.ExtraFiles = "/bin/sh", []*os.File{watched}
	err = cmd.Run()
	_, _ = held.WriteString("\n") // it cannot fail while the other end is open
	return err
}

package pifiles

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	commandLimit     = 10 * time.Second
	maxCommandOutput = 64 << 10
)

// tethered runs $1, and kills its group when descriptor 3 closes, as it does
// however this process ends. A key is needed where there is no spawner.
const tethered = `({ read _ <&3; kill -9 0; } >/dev/null &); exec /bin/sh -c "$1" 3<&-`

// run gives a command no input or terminal, and leaves none of its group behind.
func run(ctx context.Context, command string, env Env) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	tether, held, err := os.Pipe()
	if err != nil {
		return "", fmt.Errorf("its command could not start: %w", err)
	}
	defer tether.Close()
	defer held.Close()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", tethered, "sh", command)
	cmd.Env, cmd.ExtraFiles = env.Environ(), []*os.File{tether}
	var out boundedBuffer
	cmd.Stdout = &out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 100 * time.Millisecond // a child of it may hold the pipe
	if err := cmd.Start(); err != nil {
		return "", fmt.Errorf("its command could not start: %w", err)
	}
	err = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // an empty group is the usual case
	switch {
	case out.full:
		return "", errors.New("its command printed more than 64 KiB")
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return out.buffer.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("its command did not finish in %s", commandLimit)
	}
	return "", fmt.Errorf("its command failed: %w", err)
}

type boundedBuffer struct {
	buffer bytes.Buffer
	full   bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = b.buffer.Len()+len(p) > maxCommandOutput; b.full {
		return 0, io.ErrShortWrite
	}
	return b.buffer.Write(p)
}

package pifiles

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"bot/internal/tether"
)

const (
	commandLimit     = 10 * time.Second
	maxCommandOutput = 64 << 10
)

// run gives a command no input or terminal, and leaves none of its group behind.
func run(ctx context.Context, command string, env Env) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	var out boundedBuffer
	cmd.Env, cmd.Stdout = env.Environ(), &out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 100 * time.Millisecond // a child of it may hold the pipe
	err := tether.Run(cmd)
	if cmd.Process == nil {
		return "", fmt.Errorf("its command could not start: %w", err)
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // sooner than the tether would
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

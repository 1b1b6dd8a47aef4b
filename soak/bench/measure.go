package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"bot/soak/model"
	"bot/soak/rig"
)

// giveUpAfter ends a run that has hung.
const giveUpAfter = 30 * time.Minute

// row is what one process cost.
type row struct {
	Name    string
	Items   int
	Wall    time.Duration
	CPU     time.Duration // with the processes beneath it
	Own     time.Duration // without
	PeakKiB int64         // of the largest process
	Notes   string
}

// trial is a workload in progress.
type trial struct {
	workload
	site   *rig.Site
	server *model.Server
}

func (o options) measure(w workload) ([]row, error) {
	w.items = max(int(float64(w.items)*o.scale), 1)
	t := trial{workload: w, server: model.Start(w.server)}
	defer t.server.Close()
	t.job = w.build(w.items)
	var err error
	if t.site, err = rig.NewSite("", o.binary, t.job.files, t.server, w.wire); err != nil {
		return nil, err
	}
	rows, err := w.drive(t)
	if err != nil || o.keep {
		fmt.Fprintf(os.Stderr, "%s is kept in %s\n", w.name, t.site.Dir)
		return rows, err
	}
	return rows, t.site.Remove()
}

func (t trial) start() *exec.Cmd { return t.site.Command("run", "start", rig.Target, "Go.") }

// finish times a run to its end.
func finish(t trial) ([]row, error) {
	r, err := t.toCompletion(t.start())
	return []row{r}, err
}

// withFewDescriptors is finish under ulimit -n 256.
func withFewDescriptors(t trial) ([]row, error) {
	cmd := t.start()
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -n 256 && exec "$@"`, "sh"}, cmd.Args...)
	r, err := t.toCompletion(cmd)
	return []row{r}, err
}

// thenResume times a run whose last stage fails, and the resume that mends it.
func thenResume(t trial) ([]row, error) {
	first := t.start()
	first.Env = append(first.Env, "JOIN_EXIT=1")
	ran, err := t.time(first, 1, 0)
	if err != nil {
		return nil, err
	}
	resumed, err := t.toCompletion(t.site.Command("run", "resume", "last", "--carry", "all"))
	ran.Name += "-run"
	resumed.Notes = fmt.Sprintf("%.2f of the run's wall time", resumed.Wall.Seconds()/ran.Wall.Seconds())
	return []row{ran, resumed}, err
}

// interrupt times a run's exit from a signal that is sent once every item sleeps.
func interrupt(signal syscall.Signal, exit int) func(trial) ([]row, error) {
	return func(t trial) ([]row, error) {
		r, err := t.time(t.start(), exit, signal)
		r.Notes = "wall time is from the signal; 0 survivors 1 s after the exit"
		return []row{r}, err
	}
}

func (t trial) awaitSleepers() error {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if asleep, _ := os.ReadFile(t.site.Path("asleep")); len(asleep) == t.items {
			time.Sleep(200 * time.Millisecond) // for the last to reach its sleep
			return nil
		}
	}
	return errors.New("the items never all slept")
}

// toCompletion times a run that must pass, having done exactly its work.
func (t trial) toCompletion(cmd *exec.Cmd) (row, error) {
	var answer bytes.Buffer
	cmd.Stdout = &answer
	r, err := t.time(cmd, 0, 0)
	stats := t.server.Stats()
	switch served := stats.Requests - stats.Refused; {
	case err != nil:
	case strings.TrimSpace(answer.String()) != t.job.answer:
		err = fmt.Errorf("the answer is %.100q, want %q", answer.String(), t.job.answer)
	case served != t.job.requests:
		err = fmt.Errorf("the model served %d requests, want %d", served, t.job.requests)
	case t.workload.server.TLS && stats.HTTP2 != served:
		err = fmt.Errorf("only %d of %d requests came by HTTP/2", stats.HTTP2, served)
	}
	r.Notes = fmt.Sprintf("%d requests, %d at once", stats.Requests, stats.Peak)
	if t.workload.server.Capacity > 0 {
		r.Notes += fmt.Sprintf(", %d refused", stats.Refused)
	}
	return r, err
}

// time runs cmd. A signal other than 0 is sent once the items sleep, and starts the clock again.
func (t trial) time(cmd *exec.Cmd, exit int, signal syscall.Signal) (row, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return row{}, err
	}
	defer time.AfterFunc(giveUpAfter, func() { _ = cmd.Process.Kill() }).Stop()
	var unsignalled error
	if signal != 0 {
		unsignalled = t.awaitSleepers()
		began = time.Now()
		unsignalled = errors.Join(unsignalled, cmd.Process.Signal(signal))
	}
	own, err := rig.AwaitExit(cmd.Process.Pid)
	r := row{Name: t.name, Items: t.items, Wall: time.Since(began), Own: own}
	_ = cmd.Wait() // its state says more
	state := cmd.ProcessState
	r.CPU = state.UserTime() + state.SystemTime()
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		r.PeakKiB = usage.Maxrss
	}
	if state.ExitCode() != exit {
		err = errors.Join(err, fmt.Errorf("bot ended with %s, want %d: %s", state, exit, &complaints))
	}
	if survivors := rig.Survivors(time.Second); len(survivors) > 0 {
		err = errors.Join(err, fmt.Errorf("%d processes survived, such as %q", len(survivors), survivors[0]))
	}
	return r, errors.Join(unsignalled, err)
}

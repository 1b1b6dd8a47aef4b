package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"bot/soak/audit"
	"bot/soak/model"
	"bot/soak/rig"
	"bot/soak/scenario"
)

// hungAfter is far more than any case needs, and less than a held process sleeps.
const hungAfter = time.Minute

// run is one start of the binary, and the gathering of its evidence.
type run struct {
	audit.Evidence
	site         *rig.Site
	series, step int
	name, key    string
	model        scenario.Player

	due   chan struct{} // closed when the strike's moment comes
	mutex sync.Mutex    // guards what follows, and Beats
	seen  int           // beats of that moment
	over  bool
}

func (r *run) perform() error {
	r.due = make(chan struct{})
	pipe := r.TempDir + ".beats"
	if err := errors.Join(os.Mkdir(r.TempDir, 0o700), syscall.Mkfifo(pipe, 0o600)); err != nil {
		return err
	}
	beats, err := os.OpenFile(pipe, os.O_RDWR, 0) // for writing too, so that it never ends
	if err != nil {
		return err
	}
	defer os.Remove(pipe)
	defer beats.Close()
	cmd, err := r.command(pipe)
	if err != nil {
		return err
	}
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	if err := cmd.Start(); err != nil {
		return err
	}

	var helpers sync.WaitGroup
	exited := make(chan struct{})
	helpers.Go(func() { r.listen(beats) })
	helpers.Go(func() { r.strike(cmd.Process, exited) })
	r.beat(scenario.Beat{Moment: scenario.StartUp})
	_ = cmd.Wait() // its state says more
	r.Exited = time.Now()
	close(exited)
	_, err = io.WriteString(beats, "\n")
	helpers.Wait()

	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.over, r.Exit, r.Stdout, r.Stderr = true, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		r.KilledBy = status.Signal()
	}
	return err
}

func (r *run) command(beats string) (cmd *exec.Cmd, err error) {
	args := []string{"run", "start", rig.Target, "Soak."}
	if r.Donor != "" {
		args = []string{"run", "resume", filepath.Base(r.Donor), "--carry", r.Run.Carry}
		r.DonorRecord, err = os.ReadFile(filepath.Join(r.Donor, "record.jsonl"))
	}
	cmd = r.site.Command(append(append(args, "--correlation", r.name, "--id-file", r.idFile()), r.Run.Flags...)...)
	cmd.Env = append(append(cmd.Env, "TMPDIR="+r.TempDir, model.KeyVariable+"="+r.key), r.Run.Environ(beats)...)
	return cmd, err
}

// listen takes the beats of child processes, up to the empty line that follows the exit.
func (r *run) listen(beats io.Reader) {
	for lines := bufio.NewScanner(beats); lines.Scan() && lines.Text() != ""; {
		r.beat(scenario.ParseBeat(lines.Text()))
	}
}

func (r *run) beat(beat scenario.Beat) (hold bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.over {
		return false
	}
	r.Beats = append(r.Beats, beat)
	strike := r.Run.Strike
	if strike == nil || strike.Moment != beat.Moment {
		return false
	}
	if r.seen++; r.seen == strike.Nth {
		close(r.due)
	}
	return strike.Held && r.seen >= strike.Nth
}

// strike signals the run, and ends one that hangs. An os.Process never signals
// an id that has passed to another process.
func (r *run) strike(process *os.Process, exited <-chan struct{}) {
	hung := time.After(hungAfter)
	for due := r.due; ; due = nil {
		select {
		case <-exited:
			return
		case <-due:
			r.deal(process, exited)
		case <-hung:
			if r.Hung {
				_ = process.Kill()
				return
			}
			_ = process.Signal(syscall.SIGQUIT) // has it print its goroutines
			r.Hung, hung = true, time.After(5*time.Second)
		}
	}
}

func (r *run) deal(process *os.Process, exited <-chan struct{}) {
	for _, blow := range r.Run.Strike.Blows {
		select {
		case <-exited:
			return
		case <-time.After(blow.After):
		}
		sent := audit.Sent{Signal: blow.Signal, Command: blow.Command, At: time.Now()}
		if blow.Command != "" && r.steer(blow.Command) || blow.Command == "" && process.Signal(blow.Signal) == nil {
			r.Sent = append(r.Sent, sent)
		}
	}
}

// steer reports whether the run had a name to be given a command by. One that
// is ending may refuse it.
func (r *run) steer(command string) bool {
	name, _ := os.ReadFile(r.idFile())
	if len(name) > 0 {
		_ = r.site.Command("run", command, strings.TrimSpace(string(name))).Run()
	}
	return len(name) > 0
}

func (r *run) idFile() string { return r.TempDir + ".id" }

package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"bot/soak/model"
	"bot/soak/rig"
)

// yard is a site with a broker and workers, all on loopback.
type yard struct {
	*rig.Site
	model   *model.Server
	address string // the broker's
	broker  *child
	started []*child
}

// child is a process of the yard's. What it prints goes to files in the site.
type child struct {
	*exec.Cmd
	log   string
	ended chan struct{}
}

func newYard(binary string, assembly rig.Files, config model.Config) (*yard, error) {
	y := &yard{model: model.Start(config)}
	var err error
	if y.Site, err = rig.NewSite("", binary, assembly, y.model, model.Completions); err != nil {
		return nil, err
	}
	if y.address, err = freeAddress(); err != nil {
		return nil, err
	}
	return y, os.Mkdir(y.Path("work"), 0o700)
}

func (y *yard) url() string { return "nats://" + y.address }

func (y *yard) launch(name string, cmd *exec.Cmd) (*child, error) {
	c := &child{Cmd: cmd, log: y.Path(fmt.Sprint(name, "-", len(y.started))), ended: make(chan struct{})}
	stdout, err := os.Create(c.log + ".out")
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	stderr, err := os.Create(c.log + ".err")
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	y.started = append(y.started, c)
	go func() {
		_ = cmd.Wait() // its state says more
		close(c.ended)
	}()
	return c, nil
}

// server starts a broker whose store is named by its address.
func (y *yard) server(address string, args ...string) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address) // made by freeAddress
	c, err := y.launch("broker", exec.Command(self, append([]string{asBroker, "-js", "-a", host, "-p", port, "-sd", y.Path("store" + port)}, args...)...))
	if err != nil {
		return nil, err
	}
	return c, c.says("Server is ready")
}

func (y *yard) startBroker(args ...string) (err error) {
	y.broker, err = y.server(y.address, args...)
	return err
}

func (y *yard) worker(url string, args ...string) (*child, error) {
	c, err := y.launch("worker", y.Command(append([]string{"worker", "--fleet", url, "--in", "work"}, args...)...))
	if err != nil {
		return nil, err
	}
	return c, c.says("at once from")
}

func (y *yard) start(args ...string) (*child, error) {
	return y.launch("run", y.Command(append([]string{"run", "start", rig.Target, "Go.", "--in", "work"}, args...)...))
}

// stopAll ends every process, the newest first.
func (y *yard) stopAll() {
	for i := range y.started {
		y.started[len(y.started)-1-i].stop(syscall.SIGTERM)
	}
	y.model.Close()
}

func (c *child) printed(stream string) string {
	content, _ := os.ReadFile(c.log + "." + stream)
	return string(content)
}

func (c *child) says(words string) error {
	if err := eventually(func() bool { return strings.Contains(c.printed("err"), words) || c.isOver() }); err != nil || !strings.Contains(c.printed("err"), words) {
		return fmt.Errorf("%s never said %q, but: %s", c.log, words, c.printed("err"))
	}
	return nil
}

func (c *child) isOver() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// exit waits for the process, and kills it if it outlasts patience.
func (c *child) exit(patience time.Duration) int {
	defer time.AfterFunc(patience, func() { _ = c.Process.Kill() }).Stop()
	<-c.ended
	return c.ProcessState.ExitCode()
}

func (c *child) stop(signal syscall.Signal) int {
	_ = c.Process.Signal(signal) // it may have ended
	return c.exit(time.Minute)
}

// cpu is that of an ended process and all that it reaped.
func (c *child) cpu() time.Duration { return c.ProcessState.UserTime() + c.ProcessState.SystemTime() }

func eventually(holds func() bool) error {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("it did not happen in a minute")
		}
	}
	return nil
}

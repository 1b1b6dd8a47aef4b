package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bot/internal/cli"
	"bot/internal/record"
	"bot/internal/text"
)

// stageDisplay names each stage of the root run as it starts, for a person at a
// terminal. A terminal that falls behind misses names; it never holds the run.
type stageDisplay struct {
	dir    string
	names  chan string // nil when nobody is watching
	closed chan struct{}
}

func newStageDisplay(cmd *cobra.Command, dir string) *stageDisplay {
	d := &stageDisplay{dir: dir}
	if cli.JSON(cmd) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return d
	}
	d.names, d.closed = make(chan string, 256), make(chan struct{})
	go func() {
		defer close(d.closed)
		for name := range d.names {
			fmt.Fprintln(cmd.ErrOrStderr(), text.Inert(name))
		}
	}()
	return d
}

func (d *stageDisplay) observe(entries []record.Entry) {
	for _, entry := range entries {
		if entry.Run != d.dir {
			continue
		}
		switch event := entry.Event.(type) {
		case *record.StageStart:
			if event.Retry == 1 {
				d.show(event.Stage)
			}
		case *record.FanoutStart:
			d.show(fmt.Sprintf("%s (%d items)", event.Stage, len(event.Plan)))
		}
	}
}

func (d *stageDisplay) show(name string) {
	select {
	case d.names <- name:
	default:
	}
}

func (d *stageDisplay) close() {
	if d.names != nil {
		close(d.names)
		<-d.closed
	}
}

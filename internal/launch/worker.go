package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"bot/actors"
	"bot/assembly"
	"bot/internal/build"
	"bot/internal/failure"
	"bot/internal/fleet"
	"bot/internal/heap"
	"bot/internal/home"
	"bot/internal/secrets"
	"bot/providers/script"
	"bot/supervision"
)

const usualGrace = 20 * time.Second

// Worker runs the FANOUT items that runs send to a fleet.
type Worker struct {
	Options // those that bound its own machine; each run sends the rest
	Home    home.Home
	// CallerDir, In and Slots are as in an assembly.Invocation, for every run.
	CallerDir, In string
	Slots         []assembly.Flag
	Width         int           // 0 is four for each core
	Grace         time.Duration // 0 is usualGrace
	Log           func(line string)

	shop      *actors.Workshop
	name, dir string
	masker    *secrets.Masker

	mu      sync.Mutex // held from fetching an assembly to copying it
	fetched []string   // their hashes, oldest first
}

// Serve takes items until a signal comes.
func (w *Worker) Serve(ctx context.Context) error {
	if err := w.vet(); err != nil {
		return err
	}
	host, _ := os.Hostname() // a name is only a label
	w.name, w.masker = fmt.Sprintf("%s:%d", host, os.Getpid()), secrets.NewMasker(os.Environ(), w.Fleet.Address.Secrets())
	secrets.HideProcess()
	heap.Pace()
	signals := supervision.CatchSignals()
	broker, err := fleet.Connect(ctx, w.Fleet)
	if err != nil {
		return err
	}
	defer broker.Close()
	root, err := home.ScratchRoot()
	if err != nil {
		return err
	}
	premises, err := fleet.Occupy(root)
	if err != nil {
		return err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	taking := signals.WindDown(running, cmp.Or(w.Grace, usualGrace), func() { stop(nil) })
	w.dir = premises.Dir
	w.shop = actors.NewWorkshop(supervision.NewSystem(supervision.Logger(w.masker.Mask)), w.places(), stop)
	worker := &fleet.Worker{
		Broker: broker, Name: w.name, Version: build.Current().Version, Width: cmp.Or(w.Width, 4*runtime.GOMAXPROCS(0)), Hire: w.hire,
		Log: func(format string, args ...any) { w.Log(w.masker.Mask(fmt.Sprintf(format, args...))) },
	}
	err = worker.Serve(taking, running)
	if cause := context.Cause(running); !errors.Is(cause, context.Canceled) {
		err = cmp.Or(err, cause)
	}
	return cmp.Or(err, premises.Vacate())
}

// vet refuses now what would otherwise refuse every job.
func (w *Worker) vet() error {
	if info, err := os.Stat(cmp.Or(w.In, ".")); err != nil || !info.IsDir() {
		return failure.Request("value-invalid", "--in names %s, which is no folder", w.In)
	}
	if w.Script != "" {
		if _, err := script.Load(w.Script); err != nil {
			return failure.Request("value-invalid", "--script %s cannot be played: %w", w.Script, err)
		}
	}
	return nil
}

package supervision

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"bot/messages"
)

const (
	// lastWords is how long a signalled process still waits for its reader.
	lastWords = 500 * time.Millisecond
	// echo is how soon after a signal another is taken for the same one. A wrapper
	// such as timeout signals its child, and then its whole group.
	echo = 100 * time.Millisecond
)

// Signals holds SIGINT, SIGTERM and SIGHUP until there is an actor to take them.
type Signals struct {
	caught chan os.Signal
	first  chan syscall.Signal
}

// CatchSignals starts holding signals, for the rest of the process's life. A
// hangup that was ignored at start, as under nohup, stays ignored.
func CatchSignals() *Signals {
	s := &Signals{caught: make(chan os.Signal, 4), first: make(chan syscall.Signal, 1)}
	sent := make(chan os.Signal, 4)
	signal.Notify(sent, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(sent, syscall.SIGHUP)
	}
	go dropEchoes(sent, s.caught)
	return s
}

func dropEchoes(sent <-chan os.Signal, caught chan<- os.Signal) {
	var last time.Time
	for sig := range sent {
		if time.Since(last) >= echo {
			last = time.Now()
			caught <- sig
		}
	}
}

// During runs work that comes before there is an actor. A signal cancels it, and
// is returned.
func (s *Signals) During(work func(context.Context) error) (syscall.Signal, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		return 0, err
	case caught := <-s.caught:
		cancel()
		sig, _ := caught.(syscall.Signal)
		return sig, <-done
	}
}

// Forward sends each signal to an actor as a message.
func (s *Signals) Forward(system *System, to *actor.PID) {
	go func() {
		for caught := range s.caught {
			sig, _ := caught.(syscall.Signal)
			system.Send(to, messages.Signal{Signal: sig})
			select {
			case s.first <- sig:
			default:
			}
		}
	}()
}

// Deliver runs deliver, which may block on a reader that has stalled. It waits for
// as long as that takes unless there has been a signal, which it then returns.
func (s *Signals) Deliver(deliver func() error) (syscall.Signal, error) {
	delivered := make(chan error, 1)
	go func() { delivered <- deliver() }()
	var sig syscall.Signal
	var patience <-chan time.Time
	for {
		select {
		case err := <-delivered:
			return 0, err
		case caught := <-s.first:
			if sig == 0 {
				sig, patience = caught, time.After(lastWords)
			}
		case <-patience:
			return sig, nil
		}
	}
}

// WindDown gives a context that the first signal ends. After the grace, or at a
// second signal, it calls stop.
func (s *Signals) WindDown(ctx context.Context, grace time.Duration, stop func()) context.Context {
	ctx, signalled := context.WithCancel(ctx)
	go func() {
		<-s.caught
		signalled()
		select {
		case <-s.caught:
		case <-time.After(grace):
		}
		stop()
	}()
	return ctx
}

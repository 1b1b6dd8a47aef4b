package supervision

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"

	"bot/internal/record"
	"bot/messages"
)

// scripted is an actor whose steps a test supplies.
type scripted struct {
	Life
	start  func(*scripted)
	settle func(*scripted, messages.Ending)
}

func (s *scripted) Start() { s.start(s) }

func (s *scripted) Settle(ending messages.Ending) {
	if s.settle != nil {
		s.settle(s, ending)
	}
	s.Report(messages.Done{Ending: ending})
}

var stopped = messages.Failed(record.Timeout, "stopped")

// play runs root in a bubble, lets drive act on it, and checks that it reports once.
func play(t *testing.T, root *scripted, drive func(*System, *actor.PID), check func(messages.Done, time.Duration)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		system, reports, began := NewSystem(zap.NewNop()), make(chan messages.Done, 2), time.Now()
		pid := system.Start(root, func(done messages.Done) { reports <- done })
		if drive != nil {
			drive(system, pid)
		}
		check(<-reports, time.Since(began))
		time.Sleep(2 * time.Hour) // for abandoned work to end
		if len(reports) > 0 {
			t.Errorf("a second Done: %+v", <-reports)
		}
	})
}

func cancelAfter(d time.Duration, then ...any) func(*System, *actor.PID) {
	return func(system *System, pid *actor.PID) {
		time.Sleep(d)
		for _, message := range append([]any{messages.Cancel{Ending: stopped}}, then...) {
			system.Send(pid, message)
		}
	}
}

func waitsForCancel(s *scripted) {
	Go(s, func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() }, func(int, error) {
		ending, _ := s.Cancelled()
		s.End(ending)
	})
}

func passesOn(child *scripted) func(*scripted) {
	return func(s *scripted) { s.Spawn(child, func(done messages.Done) { s.End(done.Ending) }) }
}

func TestCancelReachesEveryDescendant(t *testing.T) {
	root := &scripted{start: passesOn(&scripted{start: passesOn(&scripted{start: waitsForCancel})})}
	play(t, root, cancelAfter(time.Second), func(done messages.Done, took time.Duration) {
		if done.Ending != stopped || took != time.Second {
			t.Errorf("got %+v after %v", done.Ending, took)
		}
	})
}

func TestChildOfACancelledActorIsBornCancelled(t *testing.T) {
	root := &scripted{start: func(s *scripted) {
		s.Cancel(stopped)
		passesOn(&scripted{start: waitsForCancel})(s)
	}}
	play(t, root, nil, func(done messages.Done, took time.Duration) {
		if done.Ending != stopped || took != 0 {
			t.Errorf("got %+v after %v", done.Ending, took)
		}
	})
}

func TestStubbornWorkIsAbandoned(t *testing.T) {
	for name, c := range map[string]struct {
		then []any
		want time.Duration
	}{"cancel": {nil, Graceful.cancelled}, "kill": {[]any{messages.Kill{}}, Graceful.killed}} {
		t.Run(name, func(t *testing.T) {
			var got error
			child := &scripted{start: func(s *scripted) {
				Go(s, func(context.Context) (int, error) { time.Sleep(time.Hour); return 1, nil }, func(_ int, err error) {
					got = err
					s.End(stopped)
				})
			}}
			play(t, &scripted{start: passesOn(child)}, cancelAfter(time.Second, c.then...), func(_ messages.Done, took time.Duration) {
				if !errors.Is(got, ErrAbandoned) || took != time.Second+c.want {
					t.Errorf("got %v after %v", got, took)
				}
			})
		})
	}
}

func TestPanicIsAFaultAfterTheChildrenAreDone(t *testing.T) {
	var order []string
	note := func(name string) func(*scripted, messages.Ending) {
		return func(*scripted, messages.Ending) { order = append(order, name) }
	}
	root := &scripted{settle: note("parent"), start: func(s *scripted) {
		s.Spawn(&scripted{start: waitsForCancel, settle: note("child")}, func(messages.Done) { order = append(order, "continuation") })
		s.Sleep(time.Second, func(error) { panic("boom") })
	}}
	play(t, root, nil, func(done messages.Done, _ time.Duration) {
		if done.Cause != record.Fault || done.Exit != 2 || !strings.Contains(done.Reason, "boom") || !slices.Equal(order, []string{"child", "parent"}) {
			t.Errorf("got %+v in order %v", done.Ending, order)
		}
	})
}

func TestPanicElsewhereStillReports(t *testing.T) {
	for name, root := range map[string]*scripted{
		"off the mailbox": {start: func(s *scripted) {
			s.Do(func() error { panic("boom") }, func(err error) { s.End(messages.Faulted(err)) })
		}},
		"while settling": {
			start:  func(s *scripted) { s.End(messages.Succeeded()) },
			settle: func(*scripted, messages.Ending) { panic("boom") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, root, nil, func(done messages.Done, _ time.Duration) {
				if done.Cause != record.Fault || !strings.Contains(done.Reason, "boom") {
					t.Errorf("got %+v", done.Ending)
				}
			})
		})
	}
}

func TestClockIsSpentOnlyWhileItRuns(t *testing.T) {
	root := &scripted{start: func(s *scripted) {
		clock := s.NewClock(5*time.Second, func() { s.End(stopped) })
		clock.Run()
		s.Sleep(2500*time.Millisecond, func(error) {
			clock.Stop()
			s.Sleep(time.Minute, func(error) { clock.Run() })
		})
	}}
	play(t, root, nil, func(_ messages.Done, took time.Duration) {
		if took != time.Minute+5*time.Second {
			t.Errorf("expired after %v", took)
		}
	})
}

package actors

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"

	"bot/messages"
	"bot/supervision"
)

// client lets a test put questions to the journal or the governor.
type client struct {
	supervision.Life
	system        *supervision.System
	service, self *actor.PID
}

func (*client) Start() {}

func (c *client) Handle(message any) {
	if step, ok := message.(func()); ok {
		step()
	}
}

// question is filled in when its answer comes.
type question[T any] struct {
	ticket   messages.Ticket
	answer   T
	answered time.Time
}

// ask returns once everything that can happen without time passing has.
func ask[T any](c *client, build func(messages.Ticket) any) *question[T] {
	q := &question[T]{}
	c.system.Send(c.self, func() {
		q.ticket = supervision.Ask(c, c.service, supervision.Patient, build, func(answer T, _ error) { q.answer, q.answered = answer, time.Now() })
	})
	synctest.Wait()
	return q
}

func (c *client) tell(message any) {
	c.system.Send(c.service, message)
	synctest.Wait()
}

func serve(t *testing.T, service supervision.Behavior, test func(*testing.T, *client)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := &client{system: supervision.NewSystem(zap.NewNop())}
		stopped := func(done messages.Done) { t.Errorf("an actor stopped: %s", done.Reason) }
		c.service, c.self = c.system.Start(service, stopped), c.system.Start(c, stopped)
		test(t, c)
		time.Sleep(time.Minute)
	})
}

package supervision

import (
	"fmt"
	"log/slog"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"
	"go.uber.org/zap/exp/zapslog"

	"bot/messages"
)

// fileWorkers is enough to overlap a slow copy with small writes; more only
// contend for the filesystem's locks.
const fileWorkers = 6

// stopOnFailure replaces protoactor's default, which restarts. Life recovers
// every panic first, so this is a second line of defence.
var stopOnFailure = actor.NewOneForOneStrategy(0, 0, func(any) actor.Directive { return actor.StopDirective })

// System is the actor system of one process.
type System struct {
	actors *actor.ActorSystem
	log    *zap.Logger
	files  pool
}

// NewSystem starts an actor system that logs to log.
func NewSystem(log *zap.Logger) *System {
	// Its own entries can hold whole messages, and so a user's text: warnings only.
	quiet := zapslog.NewHandler(log.WithOptions(zap.IncreaseLevel(max(log.Level(), zap.WarnLevel))).Core())
	return &System{
		actors: actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(quiet) })),
		log:    log,
		files:  pool{spare: fileWorkers},
	}
}

// Start spawns a top-level actor. done is called on that actor's mailbox.
func (s *System) Start(b Behavior, done func(messages.Done)) *actor.PID {
	return s.actors.Root.Copy().WithGuardian(stopOnFailure).Spawn(s.props(b, done))
}

// Send posts a message from any goroutine.
func (s *System) Send(to *actor.PID, message any) { s.actors.Root.Send(to, message) }

func (s *System) props(b Behavior, report func(messages.Done)) *actor.Props {
	l := b.life()
	l.behavior, l.system, l.report = b, s, report
	return actor.PropsFromProducer(func() actor.Actor { return l }, actor.WithSupervisor(stopOnFailure))
}

func (s *System) panicked(value any) error {
	s.log.Error("panic", zap.Any("value", value), zap.Stack("stack"))
	return fmt.Errorf("internal error, a bug in bot: %v", value)
}

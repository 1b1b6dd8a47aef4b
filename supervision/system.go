package supervision

import (
	"fmt"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"
	"github.com/asynkron/protoactor-go/extensions"
	cmap "github.com/orcaman/concurrent-map"
	"go.uber.org/zap"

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
	turns  dispatcher
}

// NewSystem starts an actor system that logs to log.
func NewSystem(log *zap.Logger) *System {
	s := &System{actors: smallActorSystem(), log: log}
	s.files = pool{turns: &s.turns, spare: fileWorkers}
	return s
}

// smallActorSystem is actor.NewActorSystem without its registry of 32,768 maps,
// which takes 4 ms to build and as long for every garbage collection to scan.
// Nothing listens to its event stream, so dead letters, which are late replies
// and may hold a user's text, go nowhere.
func smallActorSystem() *actor.ActorSystem {
	s := &actor.ActorSystem{Config: actor.NewConfig(), EventStream: eventstream.NewEventStream(), Extensions: extensions.NewExtensions()}
	s.ProcessRegistry = &actor.ProcessRegistryValue{
		ActorSystem: s, Address: "nonhost",
		LocalPIDs: &actor.SliceMap{LocalPIDs: []cmap.ConcurrentMap{cmap.New()}},
	}
	s.Root, s.Guardians, s.DeadLetter = actor.NewRootContext(s, actor.EmptyMessageHeader), actor.NewGuardians(s), actor.NewDeadLetter(s)
	s.EventStream = eventstream.NewEventStream()
	s.Extensions.Register(actor.NewMetrics(s, nil))
	return s
}

// Start spawns a top-level actor. done is called on that actor's mailbox.
func (s *System) Start(b Behavior, done func(messages.Done)) *actor.PID {
	return s.actors.Root.Copy().WithGuardian(stopOnFailure).Spawn(s.props(b, done))
}

// Send posts a message from any goroutine.
func (s *System) Send(to *actor.PID, message any) { s.actors.Root.Send(to, message) }

// Stop ends a top-level actor that has no job of its own to finish.
func (s *System) Stop(service *actor.PID) { s.actors.Root.Stop(service) }

func (s *System) props(b Behavior, report func(messages.Done)) *actor.Props {
	l := b.life()
	l.behavior, l.system, l.report = b, s, report
	return actor.PropsFromProducer(func() actor.Actor { return l }, actor.WithSupervisor(stopOnFailure), actor.WithDispatcher(&s.turns))
}

func (s *System) panicked(value any) error {
	s.log.Error("panic", zap.Any("value", value), zap.Stack("stack"))
	return fmt.Errorf("internal error, a bug in bot: %v", value)
}

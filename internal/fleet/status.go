package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// rollCall is how long workers have to answer.
const rollCall = 500 * time.Millisecond

// Status is what a broker's fleet is doing.
type Status struct {
	Workers []WorkerStatus `json:"workers"`
	Queues  []QueueStatus  `json:"queues"`
}

// WorkerStatus is a worker's own account of itself.
type WorkerStatus struct {
	Name     string   `json:"name"`
	Version  string   `json:"version"`
	Width    int      `json:"width"`
	Running  int      `json:"running"`
	Done     int      `json:"done"`
	Stopping bool     `json:"stopping"`
	Refusals []string `json:"refusals"`
}

// QueueStatus is one job.
type QueueStatus struct {
	Job     JobID  `json:"job"`
	Live    bool   `json:"live"` // its coordinator answers
	Queued  uint64 `json:"queued"`
	Leased  int    `json:"leased"`
	Results uint64 `json:"results"` // that its coordinator has yet to take
}

// Status asks the workers and the broker.
func (b *Broker) Status(ctx context.Context) (Status, error) {
	status := Status{Queues: []QueueStatus{}}
	streams, err := b.jobStreams(ctx)
	if err == nil {
		status.Workers, err = b.callRoll()
	}
	if err != nil {
		return status, b.unreachable(err)
	}
	for _, info := range streams {
		queue, err := b.queueStatus(ctx, jobIn(info))
		switch {
		case isGone(err), errors.Is(err, jetstream.ErrConsumerNotFound): // it is beginning or ending
		case err != nil:
			return status, b.unreachable(err)
		default:
			status.Queues = append(status.Queues, queue)
		}
	}
	return status, nil
}

func (b *Broker) callRoll() ([]WorkerStatus, error) {
	workers := []WorkerStatus{}
	answers, err := b.conn.SubscribeSync(b.conn.NewInbox())
	if err == nil {
		err = b.conn.PublishRequest(workersSubject, answers.Subject, nil)
	}
	if err != nil {
		return nil, err
	}
	for until := time.Now().Add(rollCall); ; {
		m, err := answers.NextMsg(time.Until(until))
		if err != nil { // the time is up, or there is nobody to answer
			slices.SortFunc(workers, func(x, y WorkerStatus) int { return cmp.Compare(x.Name, y.Name) })
			return workers, answers.Unsubscribe()
		}
		if worker := (WorkerStatus{}); json.Unmarshal(m.Data, &worker) == nil {
			workers = append(workers, worker)
		}
	}
}

func (b *Broker) queueStatus(ctx context.Context, id JobID) (QueueStatus, error) {
	out, err := b.js.Consumer(ctx, id.store(), items)
	if err != nil {
		return QueueStatus{}, err
	}
	back, err := b.js.Consumer(ctx, id.store(), results)
	if err != nil {
		return QueueStatus{}, err
	}
	return QueueStatus{
		Job: id, Live: b.hail(id) == nil, Queued: out.CachedInfo().NumPending, Leased: out.CachedInfo().NumAckPending,
		Results: back.CachedInfo().NumPending + uint64(back.CachedInfo().NumAckPending), //nolint:gosec // a count
	}, nil
}

func (b *Broker) hail(id JobID) error {
	_, err := b.conn.Request(id.question(aliveQuestion), nil, Beat)
	return err
}

func jobIn(info *jetstream.StreamInfo) JobID {
	return JobID(strings.TrimPrefix(info.Config.Name, storePrefix))
}

// jobStreams lists, by name, the streams that a coordinator made.
func (b *Broker) jobStreams(ctx context.Context) (streams []*jetstream.StreamInfo, err error) {
	list := b.js.ListStreams(ctx, jetstream.WithStreamListSubject(JobID("*").subject("*")))
	for info := range list.Info() {
		if id := jobIn(info); info.Config.Name == id.store() && slices.Equal(info.Config.Subjects, []string{id.subject("*")}) {
			streams = append(streams, info)
		}
	}
	slices.SortFunc(streams, func(x, y *jetstream.StreamInfo) int { return cmp.Compare(x.Config.Name, y.Config.Name) })
	return streams, list.Err()
}

// sweep removes the jobs of dead runs that nobody resumed in time. What it
// misses is left to the next run.
func (b *Broker) sweep(ctx context.Context) {
	streams, _ := b.jobStreams(ctx)
	for _, info := range streams {
		if id := jobIn(info); isStale(info) && errors.Is(b.hail(id), nats.ErrNoResponders) {
			_ = b.Discard(ctx, id)
		}
	}
}

// isStale goes by the broker's clock alone.
func isStale(info *jetstream.StreamInfo) bool {
	return min(info.TimeStamp.Sub(info.Created), info.TimeStamp.Sub(info.State.LastTime)) > shelfLife
}

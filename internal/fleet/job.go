package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/wait"
)

const (
	checkInQuestion = "check-in"
	claimQuestion   = "claim"
	aliveQuestion   = "alive"
)

// Job is a coordinator's side of a run in the broker.
type Job struct {
	store
	Terms Terms

	life    context.Context //nolint:containedctx // ends what is in flight when the job closes
	end     context.CancelFunc
	inbox   jetstream.Consumer
	orders  atomic.Pointer[Orders]
	changed chan struct{}
	herald  sync.WaitGroup

	forebears []JobID // jobs of dead runs, whose results this one has taken over
	inherited sync.Once
}

// Open makes a job in the broker, with the assembly that is in dir.
func (b *Broker) Open(ctx context.Context, terms Terms, dir string) (*Job, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	terms.Protocol = protocol
	j := &Job{Terms: terms, changed: make(chan struct{}, 1)}
	j.orders.Store(&Orders{})
	var err error
	if j.store, err = b.createStore(ctx, terms.Job); err == nil {
		err = j.put(ctx, terms.Start.AssemblyHash, packer(dir))
	}
	if err == nil {
		j.inbox, err = j.stream.Consumer(ctx, results)
	}
	j.life, j.end = context.WithCancel(context.WithoutCancel(ctx))
	if err != nil {
		j.Abandon()
		return nil, failure.Dependency("fleet-unreachable", "the broker at %s did not take the run: %w", b.Address, err)
	}
	go b.sweep(j.life)
	return j, nil
}

// Delivery is a Result in the coordinator's hands. The broker keeps it until Settle.
type Delivery struct {
	Result
	blob    string
	body    []byte
	message jetstream.Msg
}

// Listen announces the job, and gives hear every CheckIn, Claim and *Delivery.
func (j *Job) Listen(hear func(any)) error {
	_, err := j.conn.Subscribe(j.id.question("*"), func(m *nats.Msg) {
		answer := func(value any) { go func() { _ = m.Respond(encode(value)) }() } // the worker asks again
		switch m.Subject {
		case j.id.question(checkInQuestion):
			if c := (CheckIn{Answer: func(o Orders) { answer(o) }}); json.Unmarshal(m.Data, &c) == nil {
				hear(c)
			}
		case j.id.question(claimQuestion):
			if c := (Claim{Answer: func(v Verdict) { answer(v) }}); json.Unmarshal(m.Data, &c) == nil {
				hear(c)
			}
		default:
			answer(true)
		}
	})
	if err != nil {
		return err
	}
	consuming, err := j.inbox.Consume(func(m jetstream.Msg) {
		e, body, err := unseal[Result](m.Data())
		if err != nil {
			_ = m.Term() // or else at its next delivery
			return
		}
		hear(&Delivery{Result: e.Head, blob: e.Blob, body: body, message: m})
	}, jetstream.PullMaxMessages(128), jetstream.PullExpiry(2*Beat), jetstream.PullHeartbeat(Beat))
	if err != nil {
		return err
	}
	context.AfterFunc(j.life, consuming.Stop)
	j.herald.Go(j.announce)
	return nil
}

// Order replaces the orders, and has them announced now. It does not block.
func (j *Job) Order(orders Orders) {
	j.orders.Store(&orders)
	nudge(j.changed)
}

func (j *Job) announce() {
	beat := time.NewTicker(Beat)
	defer beat.Stop()
	for j.life.Err() == nil {
		j.proclaim(j.Terms, *j.orders.Load())
		select {
		case <-beat.C:
		case <-j.changed:
		case <-j.life.Done():
		}
	}
}

// proclaim may go unheard: orders are repeated, and silence stops a worker too.
func (j *Job) proclaim(terms Terms, orders Orders) {
	_ = j.conn.Publish(jobsSubject, encode(announcement{terms, orders}))
}

// Queue returns once the broker holds the item.
func (j *Job) Queue(item Item) error {
	ctx, cancel := context.WithTimeout(j.life, j.Terms.Patience)
	defer cancel()
	err := send(ctx, j.store, items, item, func(w io.Writer) error {
		_, err := w.Write(item.Request)
		return err
	})
	if err != nil {
		return fmt.Errorf("the broker at %s did not take an item in %s: %w", j.Address, j.Terms.Patience, err)
	}
	j.DiscardForebears() // a run starts an item only when it has carried all that it will
	return nil
}

// Lost reports that the broker surely lacks the job, or is empty when it should
// hold something.
func (j *Job) Lost(shouldHold bool) bool {
	stream, err := j.js.Stream(j.life, j.id.store())
	return isGone(err) || err == nil && shouldHold && stream.CachedInfo().State.Msgs == 0
}

// Large reports that unpacking waits for the broker.
func (d *Delivery) Large() bool { return d.blob != "" }

// Unpack makes the item's run directory at dir.
func (j *Job) Unpack(d *Delivery, dir string) error {
	ctx, cancel := context.WithTimeout(j.life, j.Terms.Patience)
	defer cancel()
	err := j.receive(ctx, d.blob, d.body, unpacker(dir))
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w in %s: %w", errUnfetched, j.Terms.Patience, err)
	}
	return err
}

var errUnfetched = errors.New("the broker did not give it")

// Settle has the broker drop a result. It does not block. If the word is lost,
// the result comes again and finds its item settled.
func (j *Job) Settle(d *Delivery) {
	go func() {
		if d.message.Ack() == nil && d.blob != "" {
			_ = j.bucket.Delete(j.life, d.blob) // or else with the bucket
		}
	}()
}

// Salvage unpacks beneath dir, each at its key, the results that a dead run never
// took from the broker. It returns their keys.
func (j *Job) Salvage(ctx context.Context, dead JobID, dir string) (keys map[string]bool, err error) {
	j.Succeed(ctx, dead)
	ctx, cancel := context.WithTimeout(ctx, j.Terms.Patience)
	defer cancel()
	s, err := j.openStore(ctx, dead)
	if isGone(err) {
		return nil, nil //nolint:nilnil // it left nothing
	}
	keys = map[string]bool{}
	for next := uint64(1); err == nil; {
		var m *jetstream.RawStreamMsg
		if m, err = s.stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(dead.subject(results))); err != nil {
			break
		}
		next = m.Sequence + 1
		e, body, bad := unseal[Result](m.Data)
		key := e.Head.Key
		if bad != nil || !isLocal(key) || e.Head.Fault != "" || keys[key] {
			continue
		}
		// One that is damaged is left to run again.
		keys[key] = s.receive(ctx, e.Blob, body, unpacker(dir+"/"+key)) == nil
		err = ctx.Err()
	}
	if !errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, errors.Join(failure.Dependency("fleet-unreachable", "the results that the broker holds of %s cannot be read: %w", dead, err), files.Remove(dir))
	}
	return keys, nil
}

// Succeed takes over from the job of a run that this one continues. Its workers
// may not know yet that it is dead, so they are recalled: they would otherwise
// run an item beside its repeat, and keep places that this job needs.
func (j *Job) Succeed(ctx context.Context, dead JobID) {
	if slices.Contains(j.forebears, dead) {
		return
	}
	j.forebears = append(j.forebears, dead)
	ctx, cancel := context.WithTimeout(ctx, RecallPatience)
	defer cancel()
	halt := &record.Outcome{Exit: 2, Cause: record.Fault, Reason: "the run died, and was resumed as " + j.Terms.Start.Run}
	for {
		j.proclaim(Terms{Job: dead}, Orders{Version: math.MaxInt32, Halt: halt})
		queue, err := j.js.Consumer(ctx, dead.store(), items)
		if err != nil || queue.CachedInfo().NumAckPending == 0 || !wait.For(ctx, Beat/20) {
			return
		}
	}
}

// DiscardForebears removes the jobs that this one succeeds.
func (j *Job) DiscardForebears() {
	j.inherited.Do(func() {
		ctx, cancel := context.WithTimeout(j.life, roundTrip)
		defer cancel()
		for _, dead := range j.forebears {
			_ = j.Discard(ctx, dead) // or else at the end of its shelf life
		}
	})
}

// Abandon removes the job of a run that will not start, if the broker is quick.
func (j *Job) Abandon() {
	j.Order(Orders{Halt: &record.Outcome{}})
	_ = j.Close(false) // or else at the end of its shelf life
}

// Close tells the workers that the run is over, and removes the job unless it is
// to be kept for a resume.
func (j *Job) Close(keep bool) error {
	j.end()
	j.herald.Wait()
	last, patience := *j.orders.Load(), 2*lease
	if last.Halt != nil || last.Drain != nil && j.Uptime() == 0 {
		patience = Beat
	}
	last.Version, last.Over = last.Version+1, !keep
	last.Halt = cmp.Or(last.Halt, &record.Outcome{Exit: 2, Cause: record.Fault, Reason: errOver.Error()})
	if j.proclaim(j.Terms, last); keep {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return j.Discard(ctx, j.id)
}

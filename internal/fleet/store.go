package fleet

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
)

const (
	// maxInline is the largest body that goes in its message.
	maxInline = 256 << 10
	// stalled ends a transfer of a blob that has stopped moving.
	stalled = 10 * time.Second
)

// store is a job's stream and bucket.
type store struct {
	*Broker
	id     JobID
	stream jetstream.Stream
	bucket jetstream.ObjectStore
}

func (b *Broker) createStore(ctx context.Context, id JobID) (s store, err error) {
	s, replicas := store{Broker: b, id: id}, 1
	if b.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	s.stream, err = b.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: id.store(), Subjects: []string{id.subject("*")}, Retention: jetstream.WorkQueuePolicy, Replicas: replicas,
	})
	if err != nil {
		return s, err
	}
	for _, kind := range []string{items, results} {
		if _, err := s.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: kind, FilterSubject: id.subject(kind), AckPolicy: jetstream.AckExplicitPolicy, AckWait: lease, MaxAckPending: -1, MaxWaiting: 1 << 14,
		}); err != nil {
			return s, err
		}
	}
	s.bucket, err = b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: id.store(), Replicas: replicas})
	return s, err
}

func (b *Broker) openStore(ctx context.Context, id JobID) (s store, err error) {
	s = store{Broker: b, id: id}
	if s.stream, err = b.js.Stream(ctx, id.store()); err == nil {
		s.bucket, err = b.js.ObjectStore(ctx, id.store())
	}
	return s, err
}

// Discard removes all that the broker holds of a job. The stream goes last,
// since a job is found by it.
func (b *Broker) Discard(ctx context.Context, id JobID) error {
	unlessGone := func(err error) error {
		if isGone(err) {
			return nil
		}
		return err
	}
	return persist(ctx, func() error {
		if err := unlessGone(b.js.DeleteObjectStore(ctx, id.store())); err != nil {
			return err
		}
		return unlessGone(b.js.DeleteStream(ctx, id.store()))
	})
}

func isGone(err error) bool {
	return errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrBucketNotFound)
}

// publish returns once the broker has stored the message, and stores it once.
func (s store) publish(ctx context.Context, kind string, data []byte) error {
	id := jetstream.WithMsgID(nuid.Next())
	return persist(ctx, func() error {
		try, cancel := context.WithTimeout(ctx, roundTrip)
		defer cancel()
		_, err := s.js.Publish(try, s.id.subject(kind), data, id, jetstream.WithRetryAttempts(0))
		return err
	})
}

// send publishes a head and the body that write gives, which may be asked twice.
func send[T any](ctx context.Context, s store, kind string, head T, write func(io.Writer) error) error {
	e, body := envelope[T]{Head: head}, &smallBody{room: min(maxInline, int(s.conn.MaxPayload()/2))}
	switch err := write(body); {
	case body.overflowed:
		e.Blob, body.data = nuid.Next(), nil
		if err := s.put(ctx, e.Blob, write); err != nil {
			return err
		}
	case err != nil:
		return final{err}
	}
	return s.publish(ctx, kind, e.seal(body.data))
}

type smallBody struct {
	data       []byte
	room       int
	overflowed bool
}

func (b *smallBody) Write(p []byte) (int, error) {
	if b.overflowed = b.overflowed || len(b.data)+len(p) > b.room; b.overflowed {
		return 0, io.ErrShortBuffer
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

func (s store) put(ctx context.Context, name string, write func(io.Writer) error) error {
	return persist(ctx, func() error {
		out, in := io.Pipe()
		written := make(chan error, 1)
		go func() {
			err := write(in)
			in.CloseWithError(err)
			written <- err
		}()
		try, source := watch(ctx)
		defer source.stop()
		source.Reader = out
		_, err := s.bucket.Put(try, jetstream.ObjectMeta{Name: name}, source)
		_ = out.Close() // ends a write that the broker cut short
		if own := <-written; own != nil && !errors.Is(own, io.ErrClosedPipe) {
			return final{own}
		}
		return err
	})
}

// receive gives read a body, from its message or from the bucket. If the link
// fails, read is called again.
func (s store) receive(ctx context.Context, blob string, body []byte, read func(io.Reader) error) error {
	if blob == "" {
		return read(bytes.NewReader(body))
	}
	return persist(ctx, func() error {
		try, source := watch(ctx)
		defer source.stop()
		object, err := s.bucket.Get(try, blob)
		if errors.Is(err, jetstream.ErrObjectNotFound) || isGone(err) {
			return final{err}
		}
		if err != nil {
			return err
		}
		defer object.Close()
		defer context.AfterFunc(try, func() { _ = object.Close() })() // a read does not watch its context
		source.Reader = object
		if err = read(source); err != nil && source.failure == nil {
			return final{err}
		}
		return err
	})
}

// watched is a transfer whose context ends when nothing has moved for a while.
type watched struct {
	io.Reader
	timer   *time.Timer
	cancel  context.CancelFunc
	failure error
}

func watch(ctx context.Context) (context.Context, *watched) {
	// Without a deadline the client would hold the whole transfer to a round trip.
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	return ctx, &watched{timer: time.AfterFunc(stalled, cancel), cancel: cancel}
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.timer.Reset(stalled)
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure = err
	}
	return n, err
}

func (w *watched) stop() {
	w.timer.Stop()
	w.cancel()
}

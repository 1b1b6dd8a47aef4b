package fleet

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"bot/internal/failure"
	"bot/internal/wait"
)

// Broker is a connection that mends itself.
type Broker struct {
	Address Address
	conn    *nats.Conn
	js      jetstream.JetStream
	since   atomic.Pointer[time.Time] // nil while the link is down
}

// Connect reaches a broker that has JetStream, or says why not.
func Connect(ctx context.Context, access Access) (*Broker, error) {
	remote, err := access.vet()
	if err != nil {
		return nil, err
	}
	options, err := access.options(remote)
	if err != nil {
		return nil, err
	}
	b := &Broker{Address: access.Address}
	b.since.Store(new(time.Now()))
	options = append(options, nats.Name("bot"),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { b.since.Store(nil) }),
		nats.ReconnectHandler(func(*nats.Conn) { b.since.Store(new(time.Now())) }))
	if b.conn, err = nats.Connect(access.Address.join((*url.URL).String), options...); err != nil {
		return nil, b.unreachable(err)
	}
	if remote && !b.conn.AuthRequired() {
		b.Close()
		return nil, failure.Request("value-invalid", "the broker at %s lets anyone in, and so would its workers; give it users", b.Address)
	}
	if b.js, err = jetstream.New(b.conn, jetstream.WithDefaultTimeout(roundTrip)); err == nil {
		_, err = b.js.AccountInfo(ctx)
	}
	if err != nil {
		b.Close()
		return nil, b.unreachable(err)
	}
	return b, nil
}

func (b *Broker) unreachable(err error) error {
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		err = errors.New("it refused the credentials; give --fleet-creds, or the URL with its password or token, which a resume does not keep")
	case errors.As(err, new(x509.UnknownAuthorityError)):
		err = fmt.Errorf("%w; name the authority that signed it with --fleet-ca PATH", err)
	case errors.Is(err, nats.ErrNoServers):
		err = errors.New("no server answers there; start one with `nats-server -js`")
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		err = fmt.Errorf("%w; start the server with -js, and allow the account JetStream", err)
	}
	return failure.Dependency("fleet-unreachable", "the fleet at %s cannot be used: %w", b.Address, err)
}

// Uptime is how long the link has held; 0 while it is down.
func (b *Broker) Uptime() time.Duration {
	if since := b.since.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// Close sends what is buffered, and disconnects. A nil Broker has nothing to close.
func (b *Broker) Close() {
	if b != nil {
		b.conn.Close()
	}
}

// persist tries until it succeeds, the error is final or ctx ends.
func persist(ctx context.Context, try func() error) error {
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, Beat/2) {
		err := try()
		if err == nil || errors.As(err, new(final)) || !wait.For(ctx, pause) {
			return err
		}
	}
}

// final is an error that another try would not mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// nudge wakes whoever waits on a channel of capacity one.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

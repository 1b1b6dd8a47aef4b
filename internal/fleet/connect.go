package fleet

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"bot/internal/failure"
)

// Address is the servers of one broker. It prints without a password or token.
type Address []*url.URL

// ParseAddress reads URLs parted by commas. Its error never quotes them.
func ParseAddress(typed string) (address Address, err error) {
	for word := range strings.SplitSeq(typed, ",") {
		if word = strings.TrimSpace(word); !strings.Contains(word, "://") {
			word = "nats://" + word
		}
		server, err := url.Parse(word)
		if err != nil || server.Hostname() == "" || server.Scheme != "nats" && server.Scheme != "tls" ||
			strings.Trim(server.Path, "/") != "" || server.RawQuery != "" || server.Fragment != "" {
			return nil, errors.New("give a URL such as nats://127.0.0.1:4222 or tls://nats.example.com:4222, or several parted by commas, with any punctuation in a password percent-encoded")
		}
		address = append(address, server)
	}
	return address, nil
}

func (a Address) String() string {
	return a.join(func(server *url.URL) string { return server.Scheme + "://" + server.Host })
}

func (a Address) join(spell func(*url.URL) string) string {
	words := make([]string, len(a))
	for i, server := range a {
		words[i] = spell(server)
	}
	return strings.Join(words, ",")
}

// Secrets lists the passwords and tokens in the URLs.
func (a Address) Secrets() (secrets []string) {
	for _, server := range a {
		if password, has := server.User.Password(); has {
			secrets = append(secrets, password)
		} else if server.User != nil {
			secrets = append(secrets, server.User.Username())
		}
	}
	return secrets
}

func isLoopback(server *url.URL) bool {
	ip, err := netip.ParseAddr(server.Hostname())
	return server.Hostname() == "localhost" || err == nil && ip.IsLoopback()
}

// Access is how to reach a broker.
type Access struct {
	Address     Address
	Credentials string // a .creds file or an NKey seed
	Authority   string // a PEM file to trust in place of the system's roots
}

// vet refuses a broker that others could read or feed, since a worker executes
// what the queue sends.
func (a Access) vet() (remote bool, err error) {
	for _, server := range a.Address {
		switch {
		case isLoopback(server):
			continue
		case server.Scheme != "tls":
			return true, failure.Request("value-invalid", "the fleet at %s is not on loopback, so it needs TLS; write tls://%[1]s", server.Host)
		case a.Credentials == "" && server.User == nil:
			return true, failure.Request("option-required", "the fleet at %s is not on loopback, so it needs NATS credentials; add --fleet-creds FILE", server.Host)
		}
		remote = true
	}
	return remote, nil
}

func (a Access) options(remote bool) ([]nats.Option, error) {
	options := []nats.Option{
		nats.Timeout(roundTrip), nats.FlusherTimeout(roundTrip), nats.PingInterval(2 * Beat), nats.MaxPingsOutstanding(2),
		nats.MaxReconnects(-1), nats.ReconnectWait(Beat / 4), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectBufSize(-1), // what was said during an outage is stale after it
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}
	if remote {
		options = append(options, nats.Secure())
	} else {
		options = append(options, nats.IgnoreDiscoveredServers()) // its peers may be anywhere
	}
	if a.Authority != "" {
		options = append(options, nats.RootCAs(a.Authority))
	}
	if a.Credentials == "" {
		return options, nil
	}
	content, err := os.ReadFile(a.Credentials)
	identity := nats.UserCredentials(a.Credentials)
	if err == nil && !bytes.Contains(content, []byte("USER JWT")) {
		identity, err = nats.NkeyOptionFromSeed(a.Credentials)
	}
	if err != nil {
		return nil, failure.Request("value-invalid", "--fleet-creds needs a NATS .creds file or a user's NKey seed: %w", err)
	}
	return append(options, identity), nil
}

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
		if err == nil || errors.As(err, new(final)) || !sleep(ctx, pause) {
			return err
		}
	}
}

// final is an error that another try would not mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// sleep reports that the whole time passed.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// nudge wakes whoever waits on a channel of capacity one.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

package fleet

import (
	"bytes"
	"errors"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/nats-io/nats.go"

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

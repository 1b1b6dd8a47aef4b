package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"time"
)

// maxPastes bounds how often a person is asked again.
const maxPastes = 20

// callback is the local address that a browser comes back to.
type callback struct {
	url     *url.URL
	state   string // if empty, the path is what cannot be guessed
	server  *http.Server
	arrived chan url.Values
}

// listen serves the redirect address that the operator registered, or else a free port.
func listen(registered, host string, hasState bool) (*callback, error) {
	back := &callback{arrived: make(chan url.Values, 1)}
	var err error
	if back.url, err = url.Parse(cmp.Or(registered, "http://127.0.0.1:0/callback")); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, back.url.Hostname()), back.url.Port()))
	if err != nil {
		return nil, fmt.Errorf("the browser has nowhere to come back to: %w", err)
	}
	if bound, ok := listener.Addr().(*net.TCPAddr); ok && registered == "" {
		if back.url.Host = bound.String(); bound.IP.IsUnspecified() {
			back.url.Host = fmt.Sprintf("127.0.0.1:%d", bound.Port)
		}
	}
	if hasState {
		back.state = rand.Text()
	} else {
		back.url = back.url.JoinPath(rand.Text())
	}
	back.server = &http.Server{Handler: back, ReadHeaderTimeout: requestLimit, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = back.server.Serve(listener) }() // a pasted address works without it
	return back, nil
}

// close lets the browser have its page first.
func (b *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	_ = b.server.Shutdown(ctx) // a browser keeps spare connections open
	_ = b.server.Close()
}

// answers reports whether an address is the provider's answer to this sign-in.
func (b *callback) answers(u *url.URL) bool {
	query := u.Query()
	return cmp.Or(u.Path, "/") == cmp.Or(b.url.Path, "/") && (b.state == "" || query.Get("state") == b.state) && (query.Get("code") != "" || query.Has("error"))
}

func (b *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !b.answers(r.URL) {
		http.Error(w, "This is not the sign-in that bot is waiting for.", http.StatusBadRequest)
		return
	}
	select {
	case b.arrived <- r.URL.Query():
	default:
	}
	fmt.Fprintln(w, "Close this page and go back to the terminal.")
}

// await returns the code, from the browser or from a person whose browser is on
// another machine.
func (b *callback) await(ctx context.Context, person Person) (string, error) {
	asking, stop := context.WithCancel(ctx)
	defer stop()
	type paste struct {
		answer url.Values
		err    error
	}
	pasted := make(chan paste, 1)
	go func() {
		answer, err := b.ask(asking, person)
		pasted <- paste{answer, err}
	}()
	var got paste
	select {
	case got = <-pasted:
	case got.answer = <-b.arrived:
		stop()
		<-pasted // the terminal is as it was again
	}
	switch {
	case errors.Is(got.err, context.DeadlineExceeded):
		return "", explain(got.err)
	case got.err != nil:
		return "", got.err
	case got.answer.Has("error"):
		return "", refusal{code: got.answer.Get("error")}
	}
	return got.answer.Get("code"), nil
}

func (b *callback) ask(ctx context.Context, person Person) (url.Values, error) {
	person.Say("If the browser is on another machine, it ends at a page that does not load.")
	for range maxPastes {
		line, err := person.AskSecret(ctx, "Waiting for the browser, or paste that page's address: ")
		if err != nil {
			return nil, err
		}
		if u, err := url.Parse(line); err == nil && b.answers(u) {
			return u.Query(), nil
		}
		person.Say("That is not this sign-in's address, which starts with http://" + b.url.Host + ".")
	}
	return nil, errors.New("no address that was pasted belongs to it")
}

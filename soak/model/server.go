// Package model is a model provider on loopback that answers as it is told to.
// It streams chat completions and Anthropic messages, and fails in the ways
// that real providers do.
package model

import (
	"cmp"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// Config says how a server behaves. The zero value plays scripts, instantly.
type Config struct {
	// Answer replies to a request, and is called for many at once. Without it the
	// server plays the script that it finds in each prompt: see Script.
	Answer func(*Request) Reply

	Latency time.Duration // before every admitted request's reply
	// Capacity is how many requests are served at once; 0 is any number. The
	// rest get a 429 with RetryAfter, which is spelled as in a Failure.
	Capacity   int
	RetryAfter string

	TLS bool // with HTTP/2; Env has the client trust it
	Log bool // keep every request for Requests
}

// Stats counts what a server has been asked.
type Stats struct {
	Requests int // those refused too
	Refused  int // for want of Capacity
	Peak     int // the most served at once
	HTTP2    int
}

// Server is a running provider.
type Server struct {
	config  Config
	http    *httptest.Server
	closing chan struct{}

	mutex   sync.Mutex
	stats   Stats
	serving int
	log     []*Request
}

// Start serves on a free loopback port until Close.
func Start(config Config) *Server {
	if config.Answer == nil {
		config.Answer = new(player).answer
	}
	s := &Server{config: config, closing: make(chan struct{})}
	routes := http.NewServeMux()
	routes.Handle("POST /v1/chat/completions", s.handler(Completions, streamCompletion))
	routes.Handle("POST /v1/messages", s.handler(Anthropic, streamMessage))
	s.http = httptest.NewUnstartedServer(routes)
	s.http.Config.ErrorLog = log.New(io.Discard, "", 0) // clients are killed mid-handshake on purpose
	if config.TLS {
		s.http.EnableHTTP2 = true
		s.http.StartTLS()
	} else {
		s.http.Start()
	}
	return s
}

// URL is the server's origin, with no path.
func (s *Server) URL() string { return s.http.URL }

// Close drops every connection and waits for the replies under way.
func (s *Server) Close() {
	close(s.closing)
	s.http.CloseClientConnections()
	s.http.Close()
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.stats
}

// Requests returns the log, in order of arrival.
func (s *Server) Requests() []*Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.log)
}

func (s *Server) handler(wire Wire, encode func(*stream, *Request, Reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, err := readRequest(wire, r)
		if err != nil {
			return // the client has gone
		}
		if !s.admit(request, r.ProtoMajor) {
			Failure{Status: http.StatusTooManyRequests, RetryAfter: s.config.RetryAfter}.write(w)
			return
		}
		reply := s.config.Answer(request)
		failure := cmp.Or(reply.Failure, &Failure{})
		present := s.wait(r, s.config.Latency+time.Duration(reply.DelayMS)*time.Millisecond, failure.Hang)
		s.leave() // first, or a prompt client could be refused for its own last request
		switch {
		case !present:
			panic(http.ErrAbortHandler)
		case failure.Status != 0 || failure.Quota:
			failure.write(w)
		default:
			encode(newStream(w, reply.Deltas > 1, failure.Cut), request, reply)
		}
	}
}

func (s *Server) admit(request *Request, protocol int) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.stats.Requests++
	if protocol == 2 {
		s.stats.HTTP2++
	}
	if s.config.Log {
		s.log = append(s.log, request)
	}
	if s.config.Capacity > 0 && s.serving == s.config.Capacity {
		s.stats.Refused++
		return false
	}
	s.serving++
	s.stats.Peak = max(s.stats.Peak, s.serving)
	return true
}

func (s *Server) leave() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.serving--
}

// wait reports whether there is still someone to answer.
func (s *Server) wait(r *http.Request, delay time.Duration, forever bool) bool {
	var due <-chan time.Time
	if !forever {
		if delay == 0 {
			return true
		}
		due = time.After(delay)
	}
	select {
	case <-due:
		return true
	case <-r.Context().Done():
	case <-s.closing:
	}
	return false
}

// Package control is the channel by which another process steers a live run: a
// Unix socket in the home, which only its owner can enter, carrying one JSON
// command and one answer for each connection.
package control

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"
)

// The actions.
const (
	Pause   = "pause"
	Unpause = "unpause"
	Stop    = "stop"
	Tell    = "tell"
)

const (
	// MaxNote is the most bytes of a note.
	MaxNote = 64 << 10

	maxSocketPath = 100
	patience      = 10 * time.Second
)

// Command is what an operator asks of a run.
type Command struct {
	Action string `json:"action"`
	Stage  string `json:"stage,omitempty"` // a stage or FANOUT item; "" is every agent
	Text   string `json:"text,omitempty"`
}

// Answer is given once the command is in the record.
type Answer struct {
	Refusal string `json:"refusal,omitempty"`
	Changed bool   `json:"changed"` // false if the run was already so
	Agents  int    `json:"agents"`  // given the note now; with none it waits for the next
}

// Channel is a run's end.
type Channel struct {
	path     string
	listener *net.UnixListener
}

// Listen opens the channel at path. Commands wait until Serve.
func Listen(path string) (*Channel, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	listener, err := Socket(path)
	if err != nil {
		return nil, err
	}
	return &Channel{path, listener}, os.Chmod(path, 0o600)
}

// Socket listens at a path of any length. The caller removes it.
func Socket(path string) (*net.UnixListener, error) {
	listener, err := through(path, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short})
	})
	if err == nil {
		listener.SetUnlinkOnClose(false) // it knows only the short path
	}
	return listener, err
}

// Accept gives each connection to serve, on its own goroutine, until the listener is closed.
func Accept(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, for now
			continue
		}
		go serve(conn)
	}
}

// through calls open with a path to the same place that is short enough for a socket.
func through[T any](path string, open func(string) (T, error)) (opened T, err error) {
	if len(path) <= maxSocketPath {
		return open(path)
	}
	link := "/tmp/.bot-" + rand.Text()
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return opened, err
	}
	defer os.Remove(link)
	return open(link + "/" + filepath.Base(path))
}

// Serve gives each command to take, with the function that answers it, until Close.
func (c *Channel) Serve(take func(Command, func(Answer))) {
	Accept(c.listener, func(conn net.Conn) { converse(conn, take) })
}

func converse(conn net.Conn, take func(Command, func(Answer))) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience)) // fails only on a closed connection
	var command Command
	if json.NewDecoder(io.LimitReader(conn, 8*MaxNote)).Decode(&command) != nil {
		return
	}
	answered := make(chan Answer, 1)
	take(command, func(answer Answer) { answered <- answer })
	select {
	case answer := <-answered:
		_ = json.NewEncoder(conn).Encode(answer) // the asker reports its own loss
	case <-time.After(patience):
	}
}

// Close removes the channel, if there is one.
func (c *Channel) Close() {
	if c == nil {
		return
	}
	_ = c.listener.Close()
	os.Remove(c.path)
}

// Send gives a command to the run that listens at path.
func Send(ctx context.Context, path string, command Command) (answer Answer, err error) {
	conn, err := through(path, func(short string) (net.Conn, error) {
		return (&net.Dialer{Timeout: patience}).DialContext(ctx, "unix", short)
	})
	if err != nil {
		return answer, err
	}
	defer conn.Close()
	if err := errors.Join(conn.SetDeadline(time.Now().Add(patience)), json.NewEncoder(conn).Encode(command)); err != nil {
		return answer, err
	}
	return answer, json.NewDecoder(conn).Decode(&answer)
}

package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"net"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// asBroker, as the first argument, makes this program nats-server. A process of
// its own can be killed, and its CPU counted.
const asBroker = "nats-server"

func becomeBrokerIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != asBroker {
		return
	}
	options, err := server.ConfigureOptions(flag.NewFlagSet(asBroker, flag.ExitOnError), os.Args[2:], nil, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	broker, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	broker.ConfigureLogger()
	broker.Start()
	broker.WaitForShutdown()
	os.Exit(0)
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// streams lists all that a broker stores, as any client sees it.
func streams(address string) (names []string, err error) {
	conn, err := nats.Connect(address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	list := js.StreamNames(context.Background())
	for name := range list.Name() {
		names = append(names, name)
	}
	return names, list.Err()
}

// link is a loopback proxy between one process and the broker.
type link struct {
	net.Listener

	mu     sync.Mutex
	until  time.Time // it is out of order until then
	silent bool      // and swallows what it is sent, rather than hanging up
	open   map[net.Conn]bool
}

func newLink(broker string) (*link, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &link{Listener: listener, open: map[net.Conn]bool{}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(client, broker)
		}
	}()
	return l, nil
}

func (l *link) url() string { return "nats://" + l.Addr().String() }

func (l *link) carry(client net.Conn, address string) {
	defer client.Close()
	if down, _ := l.state(); down {
		return
	}
	broker, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer broker.Close()
	l.mu.Lock()
	l.open[client] = true
	l.mu.Unlock()
	ended := make(chan error, 2)
	go func() { ended <- l.copy(broker, client) }()
	go func() { ended <- l.copy(client, broker) }()
	<-ended
}

// copy hangs up once it has lost bytes, as a stream cannot go on with a gap.
func (l *link) copy(to io.Writer, from io.Reader) error {
	buffer, lost := make([]byte, 32<<10), false
	for {
		n, err := from.Read(buffer)
		switch down, silent := l.state(); {
		case down && silent:
			lost = true
		case lost:
			return io.ErrUnexpectedEOF
		default:
			_, unwritten := to.Write(buffer[:n])
			err = errors.Join(err, unwritten)
		}
		if err != nil {
			return err
		}
	}
}

func (l *link) state() (down, silent bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Before(l.until), l.silent
}

func (l *link) cut(span time.Duration, silent bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.until, l.silent = time.Now().Add(span), silent; silent {
		return
	}
	for conn := range l.open {
		_ = conn.Close() // it may have closed already
	}
	clear(l.open)
}

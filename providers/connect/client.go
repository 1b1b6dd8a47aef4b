package connect

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

func newClient(maxIdle int) *http.Client {
	if maxIdle <= 0 {
		maxIdle = 256
	}
	return &http.Client{
		CheckRedirect: sameOrigin,
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         dial,
			WriteBufferSize:     1024, // for headers; a body bypasses it
			ReadBufferSize:      2048,
			TLSHandshakeTimeout: 30 * time.Second,
			MaxIdleConns:        maxIdle,
			MaxIdleConnsPerHost: maxIdle,
			IdleConnTimeout:     90 * time.Second,
			DisableCompression:  true, // a compressor holds deltas back
			ForceAttemptHTTP2:   true,
			// Without pings every retry would join the same dead connection.
			HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute, PingTimeout: 30 * time.Second},
		},
	}
}

// sameOrigin follows only redirects that repeat the request to the same scheme,
// host and port. net/http would carry x-api-key, and the conversation, anywhere.
func sameOrigin(next *http.Request, via []*http.Request) error {
	const maxRedirects = 5
	first := via[0]
	if len(via) > maxRedirects || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return pooledConn{conn}, nil
}

// pooledConn sends a request's body through a shared buffer. A bare connection
// allocates a smaller one for every request.
type pooledConn struct{ net.Conn }

type sendBuffer [64 << 10]byte

var sendBuffers = sync.Pool{New: func() any { return new(sendBuffer) }}

func (c pooledConn) ReadFrom(body io.Reader) (int64, error) {
	buffer, _ := sendBuffers.Get().(*sendBuffer)
	defer sendBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, buffer[:])
}

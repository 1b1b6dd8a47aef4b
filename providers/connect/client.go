package connect

import (
	"net"
	"net/http"
	"time"
)

func newClient(maxIdle int) *http.Client {
	if maxIdle <= 0 {
		maxIdle = 256
	}
	dialer := &net.Dialer{Timeout: 30 * time.Second}
	return &http.Client{
		CheckRedirect: sameOrigin,
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         dialer.DialContext,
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

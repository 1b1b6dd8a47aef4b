package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// errUndelivered matches, by its code, the SDK's error for a failure of HTTP.
var errUndelivered = &jsonrpc.Error{Code: -32005}

var errTooLong = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the call ran, but its result is over 16 MiB and was dropped; ask for less"}

func (s *server) overHTTP() sdk.Transport {
	return &sdk.StreamableClientTransport{
		Endpoint: s.url, HTTPClient: &http.Client{Transport: (*courier)(&s.Definition)},
		DisableStandaloneSSE: true, MaxEventSize: maxMessageBytes,
	}
}

// courier adds an entry's headers, and takes them to no other place.
type courier Definition

func (c *courier) RoundTrip(request *http.Request) (*http.Response, error) {
	if own, err := url.Parse(c.url); err != nil || own.Scheme != request.URL.Scheme || own.Host != request.URL.Host {
		return nil, fmt.Errorf(`it redirects to %s://%s; if you trust that address, put it in "url"`, request.URL.Scheme, request.URL.Host)
	}
	request = request.Clone(request.Context())
	headers := c.headers.Clone()
	maps.Copy(headers, request.Header) // the protocol's own come first
	request.Header = headers
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response, err
	}
	// Read here, a body that is cut or too long fails its own call and not the session.
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) > maxMessageBytes:
		return nil, errTooLong
	case response.StatusCode == http.StatusUnauthorized:
		return nil, errors.New(`it answered 401 Unauthorized; give it a valid token under "headers", as there is no OAuth sign-in`)
	case request.Header.Get("Mcp-Session-Id") != "" && saysForgotten(response.StatusCode, body):
		response.StatusCode, body = http.StatusNotFound, nil // the only form that the SDK knows it by
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// saysForgotten also knows the servers that explain their 404, or send a 400.
func saysForgotten(status int, body []byte) bool {
	if status != http.StatusBadRequest {
		return status == http.StatusNotFound
	}
	said := strings.ToLower(string(body))
	return strings.Contains(said, "session id") || strings.Contains(said, "session-id")
}

// plain drops the SDK's wrapping, and with it the address, whose path may be a secret.
func (s *server) plain(err error) error {
	if ended, ok := errors.AsType[*exited](err); ok {
		return ended
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	if address, _ := url.Parse(s.url); err != nil && s.url != "" && strings.Contains(err.Error(), address.Host) {
		return errors.New("the connection to " + address.Host + " was lost")
	}
	return err
}

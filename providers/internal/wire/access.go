package wire

import (
	"net/http"
	"slices"
	"strings"
)

// ShortestSecret is the least that is masked: a shorter value is
// a dummy, whose letters occur everywhere.
const ShortestSecret = 8

// Access is what lets a request in. Requests share it and never change it.
type Access struct {
	Header  http.Header // complete, the key included
	Secrets []string    // what a failure must not quote
	// Sign, if set, adds to a request what depends on its address and body.
	Sign func(*http.Request) error
}

// mask takes the longest secret first, so that a shorter one cannot break it up.
func (a *Access) mask(message string) string {
	for _, secret := range slices.SortedFunc(slices.Values(a.Secrets), func(a, b string) int { return len(b) - len(a) }) {
		if len(secret) >= ShortestSecret {
			message = strings.ReplaceAll(message, secret, "[redacted]")
		}
	}
	return message
}

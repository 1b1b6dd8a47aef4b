package wire

import (
	"net/url"
	"strings"
)

// Endpoint puts a path after a base URL's own, keeping any query.
func Endpoint(baseURL, path string) string {
	base, query, found := strings.Cut(baseURL, "?")
	if found {
		path += "?" + query
	}
	return strings.TrimRight(base, "/") + path
}

// WithQuery adds a parameter to an address that may have others.
func WithQuery(address, parameter string) string {
	if strings.Contains(address, "?") {
		return address + "&" + parameter
	}
	return address + "?" + parameter
}

// Versioned returns a base URL that ends in /v1, which people write or leave out.
func Versioned(baseURL string) string {
	if base, _, _ := strings.Cut(baseURL, "?"); strings.HasSuffix(strings.TrimRight(base, "/"), "/v1") {
		return baseURL
	}
	return Endpoint(baseURL, "/v1")
}

// Segment escapes a name for one segment of a path.
func Segment(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

package wire

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"bot/providers"
)

// Get fetches a JSON document with the model's credential. Its error is a
// *providers.Failure.
func (c Config) Get(ctx context.Context, url string) (gjson.Result, error) {
	c.Idle = min(c.Idle, 30*time.Second)
	ctx, cancel := context.WithTimeout(ctx, c.Idle)
	defer cancel()
	var document string
	access, err := c.Access(ctx)
	if err == nil {
		document, err = c.fetch(ctx, url, access.Header)
	}
	if err != nil {
		return gjson.Result{}, c.failure(err, access, providers.Usage{})
	}
	return gjson.Parse(document), nil
}

func (c *Config) fetch(ctx context.Context, url string, header http.Header) (string, error) {
	const maxDocument = 32 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", &Problem{Kind: providers.Fatal, What: "has a malformed base URL"}
	}
	request.Header = header
	response, err := c.Client.Do(request)
	if err != nil {
		return "", c.interrupted(ctx, "could not be reached", err)
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDocument))
	switch document := string(data); {
	case err != nil:
		return "", c.interrupted(ctx, "cut its answer", err)
	case response.StatusCode != http.StatusOK:
		return "", refusal(response, document)
	case !valid(document):
		return "", &Problem{Kind: providers.Fatal, What: "did not answer with JSON of at most 32 MiB", Cause: excerpt(document)}
	default:
		return document, nil
	}
}

// Package bedrock speaks the bedrock-converse-stream wire API through
// bedrockruntime. Importing it makes that API available.
package bedrock

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/auth"
	"github.com/aws/smithy-go/middleware"

	"bot/providers"
	"bot/providers/catalog"
	"bot/providers/internal/wire"
)

func init() { wire.Clouds[catalog.Bedrock] = open }

type model struct {
	config  wire.Config
	options bedrockruntime.Options
	claude  bool
	caches  bool // takes a request to cache the prompt
}

func open(config wire.Config, ambient wire.Ambient) (providers.Model, error) {
	account, err := readAccount(&config, ambient)
	if err != nil {
		return nil, err
	}
	if !ambient.Keyed {
		if config.Access, err = account.signing(config.Access); err != nil {
			return nil, err
		}
	}
	m := &model{config: config, options: bedrockruntime.Options{
		Region: account.region, Retryer: aws.NopRetryer{}, AuthSchemeResolver: unsigned{},
		APIOptions: []func(*middleware.Stack) error{v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware}, // its hash would go unused
	}}
	if base, _, _ := strings.Cut(config.BaseURL, "?"); base != "" {
		m.options.BaseEndpoint = &base
		m.options.Region = cmp.Or(account.region, "unused") // the SDK wants one even so
	}
	// An ARN may not name its model, so its flags do.
	marked := config.Compat.CacheControlFormat == "anthropic"
	m.claude = strings.Contains(config.ID, "claude") || marked || config.Compat.ForceAdaptiveThinking
	predatesCache := strings.Contains(config.ID, "claude-3-") && !strings.Contains(config.ID, "claude-3-7")
	m.caches = marked || m.claude && !predatesCache
	return m, nil
}

func (m *model) Info() providers.Info { return m.config.Info }

func (m *model) Complete(ctx context.Context, req *providers.Request) (*providers.Message, error) {
	turn := &reply{}
	return m.config.Converse(ctx, req, turn, func(ctx context.Context, x *wire.Exchange) error {
		output, err := m.client(x).ConverseStream(ctx, m.input(req))
		if err != nil {
			return x.Unsent(err)
		}
		return read(x, output.GetStream(), turn)
	})
}

// client is made for each request, since a client's streams share one decoder.
func (m *model) client(x *wire.Exchange) *bedrockruntime.Client {
	options := m.options
	options.HTTPClient = framesOnly{x}
	return bedrockruntime.New(options)
}

// unsigned has the SDK use no credential, not even one from the environment. The
// exchange adds the key or the signature.
type unsigned struct{}

func (unsigned) ResolveAuthSchemes(context.Context, *bedrockruntime.AuthResolverParameters) ([]*auth.Option, error) {
	return []*auth.Option{{SchemeID: auth.SchemeIDAnonymous}}, nil
}

// framesOnly keeps a page that comes in place of a stream from the SDK's
// decoder, which would report only a wrong checksum.
type framesOnly struct{ *wire.Exchange }

func (c framesOnly) Do(request *http.Request) (*http.Response, error) {
	response, err := c.Exchange.Do(request)
	if err != nil {
		return nil, err
	}
	body := bufio.NewReader(response.Body)
	response.Body = io.NopCloser(body)
	// A frame opens with its length, which is under 16 MiB. Text does not.
	if first, err := body.Peek(1); err == nil && first[0] != 0 {
		response.Body = http.NoBody
	}
	return response, nil
}

func read(x *wire.Exchange, stream *bedrockruntime.ConverseStreamEventStream, turn *reply) error {
	defer func() { _ = stream.Close() }()
	for event := range stream.Events() {
		if turn.add(event); len(turn.parts) > wire.MaxBlocks {
			return wire.TooManyBlocks()
		}
		x.Note(turn.progress)
	}
	if exception, ok := errors.AsType[smithy.APIError](stream.Err()); ok && !turn.progress.Closed {
		return wire.StreamError(string(wire.JSON(map[string]string{"type": exception.ErrorCode(), "message": exception.ErrorMessage()})))
	}
	return x.End(stream.Err())
}

// Package oauth signs in to providers and keeps sign-ins fresh. It has no client
// identity of its own: OpenRouter needs none, and any other is the operator's.
//
// No error repeats what a server said, since that may quote a token.
package oauth

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"

	"bot/providers/pifiles"
)

const (
	requestLimit = 15 * time.Second
	never        = 1<<53 - 1 // the expiry of a token that has none, as Pi spells it
)

// Client is bot's standing with one provider.
type Client struct {
	Provider  string
	Config    *pifiles.OAuthClient // from models.json, or nil
	Env       pifiles.Env
	UserAgent string
}

// HasBrowser reports whether the provider has a sign-in through a browser.
func (c Client) HasBrowser() bool { return c.config().AuthorizationURL != "" }

// HasDevice reports whether the provider has a sign-in by device code.
func (c Client) HasDevice() bool { return c.config().DeviceURL != "" }

func (c Client) config() pifiles.OAuthClient {
	switch {
	case c.Config != nil:
		return *c.Config
	case c.Provider == pifiles.OpenRouter:
		return pifiles.OAuthClient{AuthorizationURL: "https://openrouter.ai/auth", TokenURL: "https://openrouter.ai/api/v1/auth/keys"}
	}
	return pifiles.OAuthClient{}
}

// ErrForeign is a sign-in that was issued to some other client.
var ErrForeign = errors.New("is an OAuth sign-in that belongs to another program, and bot does not pose as one")

// Check says why a stored credential cannot be used as a sign-in. Its error
// completes a sentence about the credential.
func (c Client) Check(stored pifiles.Credential) error {
	switch {
	case stored.Type != pifiles.OAuth:
		return errors.New(`is neither of type "api_key" nor "oauth"`)
	case stored.Refresh == "" && (stored.Access == "" || stored.Expires <= now()):
		return errors.New("is an OAuth sign-in that has expired")
	case stored.Refresh != "" && (stored.ClientID == "" || stored.ClientID != c.config().ClientID):
		return ErrForeign
	}
	return nil
}

// library prepares x/oauth2, which takes its HTTP client from the context.
func (c Client) library(ctx context.Context) (context.Context, *oauth2.Config, error) {
	config := c.config()
	prepared := &oauth2.Config{ClientID: config.ClientID, Scopes: config.Scopes, Endpoint: oauth2.Endpoint{
		AuthURL: config.AuthorizationURL, DeviceAuthURL: config.DeviceURL, TokenURL: config.TokenURL,
		// Left to find the style out, the library sends a one-use token twice.
		AuthStyle: oauth2.AuthStyleInParams,
	}}
	if config.ClientSecret != "" {
		var err error
		if prepared.ClientSecret, err = config.ClientSecret.Resolve(ctx, c.Env); err != nil {
			return nil, nil, fmt.Errorf(`"clientSecret" gives nothing, because %w`, err)
		}
	}
	return context.WithValue(ctx, oauth2.HTTPClient, c.httpClient(ctx)), prepared, nil
}

// httpClient follows no redirect, which would carry a code or token elsewhere.
func (c Client) httpClient(ctx context.Context) *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: transport(func(r *http.Request) (*http.Response, error) {
			limited, cancel := context.WithTimeout(ctx, requestLimit) // the library gives some requests no context
			context.AfterFunc(limited, cancel)
			r = r.Clone(limited)
			r.Header.Set("User-Agent", c.UserAgent)
			r.Header.Set("Accept", "application/json")
			return http.DefaultTransport.RoundTrip(r)
		}),
	}
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

func (c Client) credential(token *oauth2.Token) pifiles.Credential {
	tokens := pifiles.Tokens{Access: token.AccessToken, Refresh: token.RefreshToken, Expires: never, Issued: now(), ClientID: c.config().ClientID}
	if !token.Expiry.IsZero() {
		tokens.Expires = float64(token.Expiry.UnixMilli())
	}
	return pifiles.Credential{Type: pifiles.OAuth, Tokens: tokens}
}

func now() float64 { return float64(time.Now().UnixMilli()) }

// refusal is a server's answer other than a token.
type refusal struct {
	status int
	code   string
}

func (r refusal) Error() string {
	// These are the standard's words rather than the server's.
	if slices.Contains([]string{
		"access_denied", "expired_token", "invalid_client", "invalid_grant", "invalid_request",
		"invalid_scope", "unauthorized_client", "unsupported_grant_type",
	}, r.code) {
		return "the server answered " + r.code
	}
	if r.status == 0 {
		return "the server declined"
	}
	return fmt.Sprintf("the server answered with status %d", r.status)
}

// final reports whether asking again would get the same answer.
func (r refusal) final() bool {
	return r.status < 500 && r.status != http.StatusRequestTimeout && r.status != http.StatusTooManyRequests && r.code != "temporarily_unavailable"
}

// explain replaces an error of the library with one that is safe to show.
func explain(err error) error {
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return refusal{answer.Response.StatusCode, answer.ErrorCode}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the time for it ran out")
	}
	if _, ok := errors.AsType[*url.Error](err); !ok {
		return errors.New("the server's answer held no token")
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("the server could not be reached: %w", network)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the server's certificate is not trusted")
	}
	return errors.New("the connection to the server broke")
}

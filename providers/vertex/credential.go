package vertex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"bot/internal/files"
	"bot/internal/jsonfile"
	"bot/internal/wait"
	"bot/providers/internal/wire"
)

const scope = "https://www.googleapis.com/auth/cloud-platform"

// credential is Google's application default credentials. The library's own
// search is not used: it reads the process's environment, and ends by probing
// for a metadata server that most machines do not have.
type credential struct {
	Type         google.CredentialsType `json:"type"`
	Project      string                 `json:"project_id"`
	QuotaProject string                 `json:"quota_project_id"`
	PrivateKey   string                 `json:"private_key"`
	RefreshToken string                 `json:"refresh_token"`

	fetch func(context.Context) (*oauth2.Token, error)
	hide  func(...string)
	turn  chan struct{} // held while fetching; guards token
	token *oauth2.Token
}

func findCredential(config *wire.Config, ambient wire.Ambient) (*credential, error) {
	c := &credential{hide: ambient.Hide, turn: make(chan struct{}, 1)}
	named := ambient.Variable("GOOGLE_APPLICATION_CREDENTIALS")
	gcloud := cmp.Or(ambient.Variable("CLOUDSDK_CONFIG"), filepath.Join("/", ambient.Env["HOME"], ".config", "gcloud"))
	path := cmp.Or(named, filepath.Join(gcloud, "application_default_credentials.json"))
	err := c.read(path, config.TokenClient())
	switch server := ambient.Variable("GCE_METADATA_HOST"); {
	case err == nil:
		return c, nil
	case named != "" || !errors.Is(err, fs.ErrNotExist):
		return nil, &wire.Missing{
			Cause:  fmt.Sprintf("cannot use the credentials in %s: %v", path, err),
			Action: "correct GOOGLE_APPLICATION_CREDENTIALS, or run: gcloud auth application-default login",
		}
	case server != "":
		c.fetch = func(ctx context.Context) (*oauth2.Token, error) { return fromMetadata(ctx, server) }
		return c, nil
	}
	return nil, &wire.Missing{Cause: "has no credential", Action: "run: bot auth login google-vertex, or: gcloud auth application-default login; " +
		"for a Google Cloud machine's account, export GCE_METADATA_HOST=metadata.google.internal"}
}

func (c *credential) read(path string, client *http.Client) error {
	const maxFile = 1 << 20
	data, _, err := files.Read(path, maxFile, 0)
	if err != nil {
		return err
	}
	data = jsonfile.TrimBOM(data)
	if err := jsonfile.Decode(data, c); err != nil {
		return err
	}
	c.hide(c.PrivateKey, c.RefreshToken)
	// A source keeps the context it was made with, so each fetch makes its own.
	open := func(ctx context.Context) (*google.Credentials, error) {
		return google.CredentialsFromJSONWithType(context.WithValue(ctx, oauth2.HTTPClient, client), data, c.Type, scope)
	}
	c.fetch = func(ctx context.Context) (*oauth2.Token, error) {
		opened, err := open(ctx)
		if err != nil {
			return nil, err
		}
		return opened.TokenSource.Token()
	}
	_, err = open(context.Background())
	return err
}

func fromMetadata(ctx context.Context, server string) (*oauth2.Token, error) {
	const maxAnswer = 64 << 10
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+server+"/computeMetadata/v1/instance/service-accounts/default/token", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Metadata-Flavor", "Google")
	response, err := wire.DirectClient().Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var token oauth2.Token
	if json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&token) != nil || token.AccessToken == "" {
		return nil, &oauth2.RetrieveError{Response: response}
	}
	token.Expiry = time.Now().Add(time.Duration(token.ExpiresIn) * time.Second)
	return &token, nil
}

// bearing adds a token to what plain gives.
func (c *credential) bearing(plain func(context.Context) (*wire.Access, error)) func(context.Context) (*wire.Access, error) {
	return func(ctx context.Context) (*wire.Access, error) {
		access, err := plain(ctx)
		if err != nil {
			return nil, err
		}
		token, err := c.current(ctx)
		if err != nil {
			return access, unobtained(err)
		}
		header := access.Header.Clone()
		header.Set("Authorization", "Bearer "+token)
		if c.QuotaProject != "" {
			header.Set("X-Goog-User-Project", c.QuotaProject)
		}
		return &wire.Access{Header: header, Secrets: append([]string{token}, access.Secrets...)}, nil
	}
}

// current returns a token that is still good. Requests share one fetch, which
// goes on alone if its request is cancelled: not every source can be stopped.
func (c *credential) current(ctx context.Context) (string, error) {
	if !wait.Turn(ctx, c.turn) {
		return "", ctx.Err()
	}
	if token := c.token; token.Valid() {
		<-c.turn
		return token.AccessToken, nil
	}
	var token *oauth2.Token
	fetched := make(chan error, 1)
	go func() {
		defer func() { <-c.turn }()
		var err error
		if token, err = c.fetch(ctx); err == nil {
			c.hide(token.AccessToken)
			c.token = token
		}
		fetched <- err
	}()
	select {
	case err := <-fetched:
		if err != nil {
			return "", err
		}
		return token.AccessToken, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func unobtained(err error) error {
	if answered, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return wire.Unobtained(err, answered.Response.StatusCode)
	}
	// The library often gives a network's error only as text.
	return fmt.Errorf("its token could not be fetched: %w", err)
}

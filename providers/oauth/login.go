package oauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"bot/providers/pifiles"
)

// loginLimit ends a sign-in that nobody completes.
const loginLimit = 15 * time.Minute

// Person is whoever signs in.
type Person interface {
	Say(line string)
	AskSecret(ctx context.Context, question string) (string, error)
}

// Device signs in by a code that the person enters on any device.
func (c Client) Device(ctx context.Context, person Person) (pifiles.Credential, error) {
	ctx, cancel := context.WithTimeout(ctx, loginLimit)
	defer cancel()
	ctx, config, err := c.library(ctx)
	if err != nil {
		return pifiles.Credential{}, err
	}
	var secret []oauth2.AuthCodeOption // the library sends it only for tokens
	if config.ClientSecret != "" {
		secret = append(secret, oauth2.SetAuthURLParam("client_secret", config.ClientSecret))
	}
	code, err := config.DeviceAuth(ctx, secret...)
	if err != nil {
		return pifiles.Credential{}, explain(err)
	}
	if code.UserCode == "" || code.VerificationURI == "" {
		return pifiles.Credential{}, errors.New("the server's answer held no code to enter")
	}
	person.Say("Open " + code.VerificationURI)
	person.Say("and enter the code " + code.UserCode)
	token, err := config.DeviceAccessToken(ctx, code)
	if err != nil {
		return pifiles.Credential{}, explain(err)
	}
	return c.credential(token), nil
}

// Browser signs in by an authorization code with PKCE.
func (c Client) Browser(ctx context.Context, person Person) (pifiles.Credential, error) {
	ctx, cancel := context.WithTimeout(ctx, loginLimit)
	defer cancel()
	ctx, config, err := c.library(ctx)
	if err != nil {
		return pifiles.Credential{}, err
	}
	isOpenRouter := config.ClientID == ""
	back, err := listen(c.config().RedirectURL, c.Env["PI_OAUTH_CALLBACK_HOST"], !isOpenRouter)
	if err != nil {
		return pifiles.Credential{}, err
	}
	defer back.close()
	verifier := oauth2.GenerateVerifier()
	config.RedirectURL = back.url.String()
	person.Say("Open this address in a browser:")
	if isOpenRouter {
		person.Say(config.Endpoint.AuthURL + "?" + url.Values{
			"callback_url": {config.RedirectURL}, "code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
		}.Encode())
	} else {
		person.Say(config.AuthCodeURL(back.state, oauth2.S256ChallengeOption(verifier)))
	}
	code, err := back.await(ctx, person)
	if err != nil {
		return pifiles.Credential{}, err
	}
	var token *oauth2.Token
	if isOpenRouter {
		token, err = c.openRouterKey(ctx, code, verifier)
	} else {
		token, err = config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	}
	if err != nil {
		return pifiles.Credential{}, explain(err)
	}
	return c.credential(token), nil
}

// openRouterKey trades a code for a key that never expires.
func (c Client) openRouterKey(ctx context.Context, code, verifier string) (*oauth2.Token, error) {
	body, _ := json.Marshal(map[string]string{"code": code, "code_verifier": verifier, "code_challenge_method": "S256"}) // strings always encode
	response, err := c.httpClient(ctx).Post(c.config().TokenURL, "application/json", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, &oauth2.RetrieveError{Response: response}
	}
	var answer struct {
		Key string `json:"key"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer); err != nil || answer.Key == "" {
		return nil, errors.New("no key")
	}
	return &oauth2.Token{AccessToken: answer.Key}, nil
}

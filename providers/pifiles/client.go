package pifiles

import (
	"errors"
	"fmt"
	"net"
	"net/url"
)

// OAuthClient is an OAuth client that the operator registered with a provider.
// It is bot's own addition to models.json, and Pi ignores it.
type OAuthClient struct {
	ClientID         string   `json:"clientId"`
	ClientSecret     Value    `json:"clientSecret"`
	AuthorizationURL string   `json:"authorizationUrl"`
	DeviceURL        string   `json:"deviceAuthorizationUrl"`
	TokenURL         string   `json:"tokenUrl"`
	RedirectURL      string   `json:"redirectUrl"`
	Scopes           []string `json:"scopes"`
}

// OpenRouter is the one provider whose sign-in has no client id.
const OpenRouter = "openrouter"

func (c *OAuthClient) validate(provider string) error {
	if c.ClientID == "" && provider != OpenRouter || c.TokenURL == "" || c.AuthorizationURL == "" && c.DeviceURL == "" {
		return errors.New(`it needs "clientId", "tokenUrl", and "authorizationUrl" or "deviceAuthorizationUrl"`)
	}
	for _, field := range [][2]string{{"authorizationUrl", c.AuthorizationURL}, {"deviceAuthorizationUrl", c.DeviceURL}, {"tokenUrl", c.TokenURL}} {
		if u, err := url.Parse(field[1]); field[1] != "" && (err != nil || !isLocal(u) && (u.Scheme != "https" || u.Host == "")) {
			return fmt.Errorf("%q must start with https://, unless it is on this machine", field[0])
		}
	}
	if u, err := url.Parse(c.RedirectURL); c.RedirectURL != "" && (err != nil || !isLocal(u) || u.Port() == "") {
		return errors.New(`"redirectUrl" must be on this machine and have a port, like http://127.0.0.1:8765/callback`)
	}
	return nil
}

func isLocal(u *url.URL) bool {
	return u.Scheme == "http" && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

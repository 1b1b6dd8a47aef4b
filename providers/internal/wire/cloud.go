package wire

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"bot/providers"
)

// Cloud opens a model of a wire API whose address and credentials can come
// from a cloud's own files and variables. It uses no network. Config.BaseURL is
// empty unless the operator gave one. Its error may be a *Missing.
type Cloud func(Config, Ambient) (providers.Model, error)

// Clouds holds, by wire API, those that the program links. Each adds itself
// when it is imported, so that no other package has to link a cloud's SDK.
var Clouds = map[string]Cloud{}

// Responses opens a model of the Responses API, if the program links that wire.
var Responses = func(Config) (providers.Model, error) {
	return nil, errors.New("this program does not link its wire API")
}

// Ambient is what a Cloud knows of its process.
type Ambient struct {
	Env map[string]string
	// Keyed says that Config.Access holds a key. If not, it has only the other
	// headers, and the Cloud must find a credential.
	Keyed bool
	// Hide has secrets masked in all that a run writes.
	Hide func(secrets ...string)
}

// Variable gives one of Env without the white space around it.
func (a Ambient) Variable(name string) string { return strings.TrimSpace(a.Env[name]) }

// Missing is a credential or setting that a Cloud did not find.
type Missing struct {
	Cause  string // completes a sentence that begins with the provider's name
	Action string // what mends it
}

func (m *Missing) Error() string { return m.Cause + "; " + m.Action }

// Place checks a region's name. It becomes part of a host's, where anything
// but a plain label could send the credential elsewhere.
func Place(name, variable string) error {
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return &Missing{"has a region that is not made of small letters, digits and hyphens", "correct " + variable}
	}
	return nil
}

// TokenClient returns a client for fetching credentials, which cannot hang.
func (c *Config) TokenClient() *http.Client {
	client := *c.Client
	client.Timeout = time.Minute
	return &client
}

// DirectClient returns a client for a machine's own metadata service, whose
// answers no proxy may see.
func DirectClient() *http.Client {
	return &http.Client{
		Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Unobtained explains why a cloud gave no credential. Status is what its token
// service answered, or 0. Only trouble that can pass is worth a retry.
func Unobtained(err error, status int) *Problem {
	problem := &Problem{Kind: providers.Rejected, What: "could not get a credential", Cause: err.Error()}
	_, network := errors.AsType[*net.OpError](err)
	if network || errors.Is(err, context.DeadlineExceeded) || status >= 500 || status == http.StatusTooManyRequests {
		problem.Kind = providers.Transient
	}
	return problem
}

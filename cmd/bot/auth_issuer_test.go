package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// issuer is an OAuth server that insists on PKCE, and ends a sign-in whose refresh
// token is used twice. Its refusals quote what they were sent.
type issuer struct {
	*httptest.Server
	beforeRefresh func()
	decline       bool

	mu                        sync.Mutex
	challenge, redirect       string
	issued, refreshes, polled int
	revoked                   bool
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{beforeRefresh: func() {}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /auth", i.authorize)
	routes.HandleFunc("POST /token", i.token)
	routes.HandleFunc("POST /keys", i.key)
	routes.HandleFunc("POST /device", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"device_code":"canary-device","user_code":"AB-CD\u001b[2J","verification_uri":"%s/enter","interval":1,"expires_in":600}`, i.URL)
	})
	i.Server = httptest.NewServer(routes)
	t.Cleanup(i.Close)
	return i
}

func (i *issuer) client() string {
	return fmt.Sprintf(`"oauthClient":{"clientId":"mine","authorizationUrl":"%[1]s/auth","deviceAuthorizationUrl":"%[1]s/device","tokenUrl":"%[1]s/token"}`, i.URL)
}

// expiredSignIn is an auth.json whose refresh token the issuer will take once.
const expiredSignIn = `{"own":{"type":"oauth","access":"canary-access0","refresh":"canary-refresh0","expires":1,"clientId":"mine","accountId":"kept"}}`

func (i *issuer) refreshed() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.refreshes
}

func (i *issuer) authorize(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if r.FormValue("code_challenge_method") == "S256" {
		i.challenge, i.redirect = r.FormValue("code_challenge"), cmp.Or(r.FormValue("redirect_uri"), r.FormValue("callback_url"))
	}
	answer := url.Values{"code": {"canary-code"}, "state": r.Form["state"]}
	if i.decline {
		answer = url.Values{"error": {"access_denied"}, "error_description": {"canary-words"}, "state": r.Form["state"]}
	}
	http.Redirect(w, r, i.redirect+"?"+answer.Encode(), http.StatusFound)
}

func (i *issuer) key(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	var asked map[string]string
	if json.NewDecoder(r.Body).Decode(&asked) != nil || asked["code"] != "canary-code" || oauth2.S256ChallengeFromVerifier(asked["code_verifier"]) != i.challenge {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	fmt.Fprint(w, `{"key":"canary-permanent"}`)
}

func (i *issuer) token(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("grant_type") == "refresh_token" {
		i.beforeRefresh()
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	good, refusal := false, "invalid_grant"
	switch r.FormValue("grant_type") {
	case "authorization_code":
		good = r.FormValue("code") == "canary-code" && r.FormValue("redirect_uri") == i.redirect && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == i.challenge
	case "refresh_token":
		i.refreshes++
		i.revoked = i.revoked || r.FormValue("refresh_token") != fmt.Sprint("canary-refresh", i.issued)
		good = !i.revoked
	case "urn:ietf:params:oauth:grant-type:device_code":
		i.polled++
		good, refusal = r.FormValue("device_code") == "canary-device" && i.polled > 1, "authorization_pending"
	}
	w.Header().Set("Content-Type", "application/json")
	if !good || r.FormValue("client_id") != "mine" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":%q,"error_description":%q}`, refusal, r.Form.Encode())
		return
	}
	i.issued++
	// The token is short-lived enough to be due at once by the five-minute rule alone.
	fmt.Fprintf(w, `{"access_token":"canary-access%d","refresh_token":"canary-refresh%[1]d","expires_in":280}`, i.issued)
}

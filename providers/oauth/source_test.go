package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bot/providers/oauth"
	"bot/providers/pifiles"
)

type rig struct {
	*oauth.Source
	dir   pifiles.Dir
	asked atomic.Int32
}

// newRig stores a sign-in with some time left, which answer renews.
func newRig(t *testing.T, left time.Duration, answer http.HandlerFunc) *rig {
	r := &rig{dir: pifiles.Dir(filepath.Join(t.TempDir(), "pi"))}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.asked.Add(1)
		w.Header().Set("Content-Type", "application/json")
		answer(w, request)
	}))
	t.Cleanup(server.Close)
	stored := signIn("old", left)
	if err := r.dir.Store(t.Context(), "p", stored); err != nil {
		t.Fatal(err)
	}
	client := oauth.Client{Provider: "p", Config: &pifiles.OAuthClient{ClientID: "mine", TokenURL: server.URL}}
	r.Source = oauth.NewSource(client, r.dir, stored, func(...string) {})
	return r
}

func signIn(token string, left time.Duration) pifiles.Credential {
	return pifiles.Credential{Type: pifiles.OAuth, Tokens: pifiles.Tokens{
		Access: token, Refresh: token + "-refresh", Expires: float64(time.Now().Add(left).UnixMilli()), ClientID: "mine",
	}}
}

func (r *rig) want(t *testing.T, token string, asked int32) {
	t.Helper()
	if got, err := r.Token(t.Context()); got != token || err != nil || r.asked.Load() != asked {
		t.Errorf("got %q, %v after %d requests; want %q after %d", got, err, r.asked.Load(), token, asked)
	}
}

func renews(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `{"access_token":"new","refresh_token":"new-refresh","expires_in":3600}`)
}

func TestATokenIsRenewedFiveMinutesAhead(t *testing.T) {
	newRig(t, 6*time.Minute, renews).want(t, "old", 0)
	r := newRig(t, 4*time.Minute, renews)
	r.want(t, "new", 1)
	r.want(t, "new", 1)
}

func TestAnOutageMattersOnlyOnceTheTokenHasExpired(t *testing.T) {
	down := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
	r := newRig(t, 4*time.Minute, down)
	r.want(t, "old", 1)
	r.want(t, "old", 1)
	if _, err := newRig(t, 0, down).Token(t.Context()); err == nil || errors.Is(err, oauth.ErrSignedOut) {
		t.Errorf("got %v", err)
	}
}

func TestANewLoginMendsARefusedSignIn(t *testing.T) {
	r := newRig(t, 0, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"error":"invalid_grant"}`) })
	for range 2 {
		if _, err := r.Token(t.Context()); !errors.Is(err, oauth.ErrSignedOut) {
			t.Errorf("got %v", err)
		}
	}
	if err := r.dir.Store(t.Context(), "p", signIn("again", time.Hour)); err != nil {
		t.Fatal(err)
	}
	r.want(t, "again", 1)
}

func TestARenewalIsStoredThoughItsCallerHasGone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	gone := make(chan struct{})
	r := newRig(t, 0, func(w http.ResponseWriter, request *http.Request) {
		cancel()
		<-gone
		renews(w, request)
	})
	_, err := r.Token(ctx)
	close(gone)
	r.Wait()
	if stored, _ := r.dir.ReadAuth(t.Context()); !errors.Is(err, context.Canceled) || stored["p"].Refresh != "new-refresh" {
		t.Errorf("got %v and stored %+v", err, stored)
	}
	if _, err := os.Stat(r.dir.AuthPath() + ".lock"); err == nil {
		t.Error("the lock is still held")
	}
}

func TestARefreshTokenThatIsNotReplacedIsKept(t *testing.T) {
	r := newRig(t, 0, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token":"new","expires_in":3600}`)
	})
	r.want(t, "new", 1)
	if stored, _ := r.dir.ReadAuth(t.Context()); stored["p"].Refresh != "old-refresh" {
		t.Errorf("stored %+v", stored)
	}
}

func TestAnotherClientsSignInIsNotUsed(t *testing.T) {
	client := oauth.Client{Provider: "p", Config: &pifiles.OAuthClient{ClientID: "another"}}
	if err := client.Check(signIn("old", time.Hour)); !errors.Is(err, oauth.ErrForeign) {
		t.Errorf("got %v", err)
	}
}

func TestATokenThatCouldNotBeStoredIsStillTheOneRenewed(t *testing.T) {
	var r *rig
	r = newRig(t, 0, func(w http.ResponseWriter, request *http.Request) {
		if request.FormValue("refresh_token") == "old-refresh" && r.asked.Load() == 1 {
			// Already expired, and too long to fit in the file.
			fmt.Fprintf(w, `{"access_token":%q,"refresh_token":"unstored","expires_in":-1}`, strings.Repeat("a", 1<<20-100))
		} else if request.FormValue("refresh_token") == "unstored" {
			renews(w, request)
		}
	})
	if _, err := r.Token(t.Context()); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("got %v", err)
	}
	r.want(t, "new", 2)
	if stored, _ := r.dir.ReadAuth(t.Context()); stored["p"].Refresh != "new-refresh" {
		t.Errorf("stored %+v", stored)
	}
}

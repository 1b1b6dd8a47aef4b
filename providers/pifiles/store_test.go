package pifiles_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bot/providers/pifiles"
)

func storeOf(t *testing.T) pifiles.Dir {
	dir := pifiles.Dir(filepath.Join(t.TempDir(), "pi"))
	if err := dir.Store(t.Context(), "p", pifiles.Credential{Type: pifiles.OAuth}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func countUp(c pifiles.Credential) (*pifiles.Credential, error) {
	c.Expires++
	return &c, nil
}

func TestWaitersAtADeadHoldersLockStillTakeTurns(t *testing.T) {
	const rounds, waiters = 5, 16
	dir := storeOf(t)
	for range rounds {
		lock, old := dir.AuthPath()+".lock", time.Now().Add(-31*time.Second)
		if err := errors.Join(os.Mkdir(lock, 0o700), os.Chtimes(lock, old, old)); err != nil {
			t.Fatal(err)
		}
		var all sync.WaitGroup
		for range waiters {
			all.Go(func() {
				if err := dir.Amend(t.Context(), "p", countUp); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	}
	if stored, err := dir.ReadAuth(t.Context()); err != nil || stored["p"].Expires != rounds*waiters {
		t.Errorf("got %+v, %v", stored, err)
	}
}

func TestALiveLockIsWaitedForAndLeftAlone(t *testing.T) {
	dir := storeOf(t)
	lock, recent := dir.AuthPath()+".lock", time.Now().Add(-15*time.Second)
	if err := errors.Join(os.Mkdir(lock, 0o700), os.Chtimes(lock, recent, recent)); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := dir.Delete(ctx, "p"); !errors.Is(err, context.DeadlineExceeded) || os.Remove(lock) != nil {
		t.Errorf("got %v", err)
	}
}

func TestLosingTheLockLosesNeitherChange(t *testing.T) {
	dir, calls := storeOf(t), 0
	err := dir.Amend(t.Context(), "p", func(c pifiles.Credential) (*pifiles.Credential, error) {
		calls++
		if err := errors.Join(os.Remove(dir.AuthPath()+".lock"), dir.Store(t.Context(), "q", pifiles.Credential{Type: pifiles.APIKey, Key: "k"})); err != nil {
			return nil, err
		}
		return countUp(c)
	})
	if stored, _ := dir.ReadAuth(t.Context()); err != nil || calls != 1 || stored["p"].Expires != 1 || stored["q"].Key != "k" {
		t.Errorf("%d calls gave %+v, %v", calls, stored, err)
	}
}

func TestALiteralStandsForItself(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		key := rapid.StringMatching(`[$!{}A]{1,8}`).Draw(r, "key")
		if got, err := pifiles.Literal(key).Resolve(t.Context(), pifiles.Env{"A": "b"}); got != key || err != nil {
			r.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestAnOAuthClientSendsNoTokenInTheClear(t *testing.T) {
	for client, ok := range map[string]bool{
		`"clientId":"c","tokenUrl":"https://a.test/t","authorizationUrl":"https://a.test/a","redirectUrl":"http://localhost:8765/cb"`: true,
		`"clientId":"c","tokenUrl":"http://a.test/t","authorizationUrl":"https://a.test/a"`:                                           false,
		`"clientId":"c","tokenUrl":"https://a.test/t","authorizationUrl":"https://a.test/a","redirectUrl":"http://a.test:1/cb"`:       false,
		`"tokenUrl":"https://a.test/t","authorizationUrl":"https://a.test/a"`:                                                         false,
		`"clientId":"c","tokenUrl":"https://a.test/t"`:                                                                                false,
	} {
		dir := storeOf(t)
		if err := dir.CreateModels([]byte(`{"providers":{"p":{"oauthClient":{` + client + `}}}}`)); err != nil {
			t.Fatal(err)
		}
		if _, err := dir.ReadModels(); (err == nil) != ok {
			t.Errorf("%s: got %v", client, err)
		}
	}
}

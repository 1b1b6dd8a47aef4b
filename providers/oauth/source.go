package oauth

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"bot/internal/wait"
	"bot/providers/pifiles"
)

const (
	renewAhead = 5 * time.Minute
	// retryPause spaces the tries to renew a token that still works.
	retryPause = 10 * time.Second
)

// ErrSignedOut is a sign-in that only a new login can mend.
var ErrSignedOut = errors.New("its sign-in has ended")

// Source hands out a stored sign-in's access token. However many processes share
// the sign-in, one renews it and the others read the result: a server may take a
// second use of a refresh token for theft, and revoke it.
type Source struct {
	client Client
	dir    pifiles.Dir
	seen   func(secrets ...string)

	turn     chan struct{} // held during a renewal; guards what follows
	renewing sync.WaitGroup
	current  pifiles.Credential
	retryAt  time.Time
	outdated string // the file's refresh token, if its successor could not be stored
	refused  string // one that the server will not take,
	refusal  error  // and why
}

// NewSource takes a credential that passed Check. Every secret that the source
// comes across later goes to seen first.
func NewSource(client Client, dir pifiles.Dir, stored pifiles.Credential, seen func(secrets ...string)) *Source {
	return &Source{client: client, dir: dir, seen: seen, current: stored, turn: make(chan struct{}, 1)}
}

// Token returns an access token that has not expired.
func (s *Source) Token(ctx context.Context) (string, error) {
	if !wait.Turn(ctx, s.turn) {
		return "", ctx.Err()
	}
	if token := s.current.Access; !due(s.current) || works(s.current) && time.Now().Before(s.retryAt) {
		<-s.turn
		return token, nil
	}
	var token string
	done := make(chan error, 1)
	// Once the server has been asked, its answer must be stored whoever still waits.
	s.renewing.Go(func() {
		defer func() { <-s.turn }()
		err := s.renewStored(ctx)
		if err != nil && works(s.current) {
			s.retryAt, err = time.Now().Add(retryPause), nil
		}
		token = s.current.Access
		done <- err
	})
	select {
	case err := <-done:
		return token, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Wait returns once no renewal is under way.
func (s *Source) Wait() { s.renewing.Wait() }

func (s *Source) renewStored(ctx context.Context) error {
	var replaced string
	err := s.dir.Amend(ctx, s.client.Provider, func(stored pifiles.Credential) (*pifiles.Credential, error) {
		renewed, err := s.renew(context.WithoutCancel(ctx), stored)
		if renewed != nil {
			replaced = stored.Refresh
		}
		return renewed, err
	})
	if replaced != "" {
		if s.outdated = ""; err != nil {
			s.outdated = replaced
		}
	}
	return err
}

// renew runs under the file's lock, and returns what to store, if anything.
func (s *Source) renew(ctx context.Context, stored pifiles.Credential) (*pifiles.Credential, error) {
	s.seen(stored.Access, stored.Refresh)
	if s.outdated != "" && stored.Refresh == s.outdated {
		stored = s.current
	}
	if s.client.Check(stored) != nil {
		return nil, ErrSignedOut
	}
	s.current = stored
	switch {
	case !due(stored):
		return nil, nil
	case stored.Refresh == "":
		return nil, ErrSignedOut
	case stored.Refresh == s.refused:
		return nil, s.refusal
	}
	ctx, config, err := s.client.library(ctx)
	if err != nil {
		return nil, err
	}
	s.seen(config.ClientSecret)
	token, err := config.TokenSource(ctx, &oauth2.Token{RefreshToken: stored.Refresh}).Token()
	if err != nil {
		err = explain(err)
		if answer, ok := errors.AsType[refusal](err); ok && answer.final() {
			s.refused, s.refusal = stored.Refresh, fmt.Errorf("%w (%w)", ErrSignedOut, err)
			return nil, s.refusal
		}
		return nil, fmt.Errorf("its sign-in could not be renewed: %w", err)
	}
	s.seen(token.AccessToken, token.RefreshToken)
	s.current = s.client.credential(token)
	return &s.current, nil
}

// due gives a token half its life at least, or one that lives for less than
// renewAhead would be renewed for every request.
func due(c pifiles.Credential) bool {
	ahead := max(min(float64(renewAhead.Milliseconds()), (c.Expires-c.Issued)/2), 0)
	return now()+ahead >= c.Expires
}

func works(c pifiles.Credential) bool { return c.Access != "" && now() < c.Expires }

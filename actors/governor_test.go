package actors

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bot/messages"
	"bot/providers"
)

func admit(c *client, m messages.Admit) *question[messages.Permit] {
	return ask[messages.Permit](c, func(ticket messages.Ticket) any { m.Ticket = ticket; return m })
}

func complain(c *client, place *question[messages.Permit], failure providers.Failure) messages.Verdict {
	return ask[messages.Verdict](c, func(ticket messages.Ticket) any {
		return messages.Complain{Ticket: ticket, Place: place.ticket, Failure: &failure, Patience: time.Minute}
	}).answer
}

func TestPlacesAreBoundedAcrossProvidersAndApartFromProcesses(t *testing.T) {
	serve(t, &governor{requests: quota{1}, processes: quota{1}}, func(t *testing.T, c *client) {
		first, withdrawn, second := admit(c, messages.Admit{Provider: "a"}), admit(c, messages.Admit{Provider: "b"}), admit(c, messages.Admit{Provider: "b"})
		if process := admit(c, messages.Admit{}); first.answered.IsZero() || !second.answered.IsZero() || process.answered.IsZero() {
			t.Fatal("want one request and one process admitted")
		}
		c.tell(messages.Release{Place: withdrawn.ticket})
		c.tell(messages.Release{Place: first.ticket, Served: true})
		if second.answered.IsZero() || !withdrawn.answered.IsZero() {
			t.Error("the place did not pass to the next that still waits")
		}
	})
}

func TestRetryAfterClosesOneProviderToEveryone(t *testing.T) {
	serve(t, &governor{requests: quota{9}}, func(t *testing.T, c *client) {
		began := time.Now()
		verdict := complain(c, admit(c, messages.Admit{Provider: "a"}), providers.Failure{Kind: providers.RateLimited, RetryAfter: 30 * time.Second})
		same, other := admit(c, messages.Admit{Provider: "a"}), admit(c, messages.Admit{Provider: "b"})
		diverted := admit(c, messages.Admit{Provider: "a", CanFallBack: true})
		time.Sleep(time.Minute)
		synctest.Wait()
		if waited := same.answered.Sub(began); !verdict.Shared || waited != verdict.Wait || waited < 30*time.Second || !other.answered.Equal(began) {
			t.Errorf("%+v; waited %v", verdict, waited)
		}
		if !diverted.answer.ProviderDown || !diverted.answered.Equal(began) {
			t.Errorf("a session with a fallback got %+v", diverted.answer)
		}
	})
}

func TestALongWaitAfterAServerErrorLeadsToTheFallback(t *testing.T) {
	for wait, moves := range map[time.Duration]bool{fallbackPatience: false, 2 * fallbackPatience: true} {
		serve(t, &governor{requests: quota{9}}, func(t *testing.T, c *client) {
			verdict := complain(c, admit(c, messages.Admit{Provider: "a", CanFallBack: true}), providers.Failure{Kind: providers.Transient, RetryAfter: wait})
			if other := admit(c, messages.Admit{Provider: "a"}); (verdict.Refusal != nil) != moves || other.answer.Refusal != nil {
				t.Errorf("a wait of %v: %+v, and another session got %+v", wait, verdict, other.answer)
			}
		})
	}
}

func TestAProviderIsGivenUpOn(t *testing.T) {
	for want, failure := range map[string]providers.Failure{
		"no credit":              {Kind: providers.Quota, Message: "no credit"},
		"bad key":                {Kind: providers.Rejected, Message: "bad key"},
		"resets at":              {Kind: providers.RateLimited, RetryAfter: time.Hour},
		"expects to be back":     {Kind: providers.Transient, RetryAfter: time.Hour},
		"let no request through": {Kind: providers.RateLimited},
	} {
		serve(t, &governor{requests: quota{9}}, func(t *testing.T, c *client) {
			began, verdict := time.Now(), messages.Verdict{}
			for verdict.Refusal == nil {
				time.Sleep(verdict.Wait)
				verdict = complain(c, admit(c, messages.Admit{Provider: "a"}), failure)
			}
			later := admit(c, messages.Admit{Provider: "a"}).answer
			if !strings.Contains(verdict.Refusal.Reason, want) || !verdict.Refusal.RunWide || !later.ProviderDown || time.Since(began) > time.Minute {
				t.Errorf("%s: %+v after %v", want, verdict.Refusal, time.Since(began))
			}
		})
	}
}

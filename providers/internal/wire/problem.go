package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"bot/internal/text"
	"bot/providers"
)

const (
	maxMessage = 2048
	// A host that asks for a longer wait has no rate limit but a spent quota.
	longestRateLimit = time.Hour
)

// Problem is a failure before its message is composed and made safe.
type Problem struct {
	Kind       providers.FailureKind
	What       string // completes a sentence that begins with the provider's name
	Cause      string
	Code       string
	RetryAfter time.Duration
}

func (p *Problem) Error() string {
	message := p.What
	if p.Cause != "" {
		message += ": " + p.Cause
	}
	if p.Code != "" {
		message += " [" + p.Code + "]"
	}
	return message
}

// stopped is the problem of a turn that ended for a reason other than
// finishing or running out of room.
func stopped(reason string) *Problem {
	kind := providers.Fatal
	if mentions(strings.ToLower(reason), "error", "resource", "abort", "timeout", "malformed", "unexpected_tool_call") {
		kind = providers.Transient
	}
	return &Problem{Kind: kind, What: "stopped the reply", Code: reason}
}

// TooManyBlocks is the problem of a reply past MaxBlocks.
func TooManyBlocks() *Problem {
	return &Problem{Kind: providers.Fatal, What: fmt.Sprintf("sent a reply of more than %d parts", MaxBlocks)}
}

func (c *Config) failure(err error, access *Access, usage providers.Usage) *providers.Failure {
	problem, ok := errors.AsType[*Problem](err)
	if !ok {
		problem = &Problem{Kind: providers.Transient, What: "has no credential at the moment", Cause: err.Error()}
	}
	message := "provider " + c.Provider + " " + problem.Error()
	if access != nil {
		message = access.mask(message)
	}
	return &providers.Failure{
		Kind: problem.Kind, Message: text.Prefix(text.Inert(message), maxMessage),
		RetryAfter: problem.RetryAfter, Usage: usage,
	}
}

// interrupted explains an error of the connection.
func (c *Config) interrupted(ctx context.Context, what string, err error) *Problem {
	if ctx.Err() != nil {
		return &Problem{Kind: providers.Transient, What: "sent nothing new for " + c.Idle.String()}
	}
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err // a URL can hold a key
	}
	problem := &Problem{Kind: providers.Transient, What: what, Cause: err.Error()}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		problem.Code = unix.ErrnoName(errno)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if untrusted || errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, errTooLong) || errors.Is(err, bufio.ErrTooLong) {
		problem.Kind = providers.Fatal
	}
	return problem
}

// refusal explains a status other than 200.
func refusal(response *http.Response, body string) *Problem {
	status := response.StatusCode
	answered := strings.TrimSpace(fmt.Sprintf("answered %d %s", status, http.StatusText(status)))
	if target, err := response.Location(); err == nil && status/100 == 3 {
		return &Problem{Kind: providers.Fatal, What: answered, Cause: fmt.Sprintf(
			"the key is not sent on to %s://%s; if that is the provider, change its baseUrl in models.json", target.Scheme, target.Host)}
	}
	report := parseReport(body)
	if class, _, _ := strings.Cut(response.Header.Get("X-Amzn-Errortype"), ":"); class != "" {
		report.class = class
	}
	problem := report.problem(status, answered)
	problem.RetryAfter = cmp.Or(retryAfter(response.Header, time.Now()), problem.RetryAfter)
	if problem.Kind == providers.RateLimited && problem.RetryAfter > longestRateLimit {
		problem.Kind = providers.Quota
	}
	if problem.Kind == providers.Quota {
		problem.What = "has no quota left"
		if problem.RetryAfter > 0 {
			problem.What += " until " + time.Now().Add(problem.RetryAfter).UTC().Format(time.RFC3339)
		}
		problem.What += " and " + answered
	}
	return problem
}

// StreamError explains an error sent under status 200.
func StreamError(data string) *Problem {
	r := parseReport(data)
	problem := r.problem(r.status, "reported an error")
	if problem.Kind == providers.Quota {
		problem.What = "has no quota left"
	}
	return problem
}

func notAStream(response *http.Response, body string) *Problem {
	if valid(body) && isError(gjson.Parse(body)) {
		return StreamError(body)
	}
	return &Problem{Kind: providers.Fatal, Cause: excerpt(body), What: fmt.Sprintf(
		"answered with %s instead of an event stream, so its baseUrl or api may be wrong",
		cmp.Or(response.Header.Get("Content-Type"), "an unknown type"))}
}

// retryAfter reads the wait a host asks for; what it cannot read is no wait.
func retryAfter(header http.Header, now time.Time) time.Duration {
	const year = 365 * 24 * time.Hour
	span := func(value string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(value, 64); err == nil && n > 0 {
			return time.Duration(min(n*float64(unit), float64(year)))
		}
		return 0
	}
	value := header.Get("Retry-After")
	wait := cmp.Or(span(header.Get("Retry-After-Ms"), time.Millisecond), span(value, time.Second))
	if at, err := http.ParseTime(value); err == nil && wait == 0 {
		if hostNow, err := http.ParseTime(header.Get("Date")); err == nil {
			now = hostNow // the two clocks may differ
		}
		wait = min(max(at.Sub(now), 0), year)
	}
	return wait
}

package wire

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bot/providers"
)

// report is what a host said of an error, in whichever shape it uses.
type report struct {
	message, code, class string
	status               int // as repeated in the body, if it was
	wait                 time.Duration
	daily                bool // the limit that was reached is a day's
}

func parseReport(body string) report {
	if !valid(body) {
		return report{message: excerpt(body)}
	}
	root := gjson.Parse(body)
	if root.IsArray() {
		root = root.Get("0")
	}
	detail := root.Get("error")
	if !detail.IsObject() {
		detail = root
	}
	r := report{
		message: cmp.Or(detail.Get("message").Str, root.Get("error").Str, root.Get("detail").String(), root.Str),
		code:    detail.Get("code").Str,
		class:   cmp.Or(detail.Get("type").Str, detail.Get("status").Str),
	}
	if status := detail.Get("code").Int(); status >= 400 && status < 600 {
		r.status = int(status)
	}
	if upstream := detail.Get("metadata.raw").Str; upstream != "" { // a router passing on its supplier's error
		r.message += ": " + excerpt(upstream)
	}
	for _, more := range detail.Get("details").Array() { // Google's
		if wait, err := time.ParseDuration(more.Get("retryDelay").Str); err == nil {
			r.wait = max(wait, 0)
		}
		r.daily = r.daily || strings.Contains(more.Get("violations.#.quotaId").Raw, "PerDay")
	}
	if r.daily {
		r.wait = 0 // it is that of the minute's limit
	}
	if r.message == "" && r.code == "" && r.class == "" {
		r.message = excerpt(body)
	}
	return r
}

// excerpt is the start of a page on one line. It ends between words, so that
// no part of a quoted key escapes masking.
func excerpt(page string) string {
	const enough = 400
	var words []string
	size := 0
	for word := range strings.FieldsSeq(page) {
		if words, size = append(words, word), size+len(word)+1; size > enough {
			break
		}
	}
	return strings.Join(words, " ")
}

func (r report) problem(status int, what string) *Problem {
	return &Problem{Kind: r.kind(status), What: what, Cause: r.message, Code: cmp.Or(r.code, r.class), RetryAfter: r.wait}
}

// kind judges by words before status, since hosts send spent credit as a 400
// or 429 and a full window as a 400 or 500. Status is 0 inside a stream.
func (r report) kind(status int) providers.FailureKind {
	said := strings.ToLower(r.message + " " + r.code + " " + r.class)
	switch {
	case status == http.StatusPaymentRequired || r.daily || saysQuota(said):
		return providers.Quota
	case status == http.StatusRequestEntityTooLarge, status == http.StatusBadRequest && Blank(said):
		return providers.Overflow
	case status == http.StatusTooManyRequests, status == 529,
		mentions(said, "rate limit", "rate_limit", "too many requests", "throttl", "overloaded", "resource_exhausted"):
		return providers.RateLimited
	case saysOverflow(said):
		return providers.Overflow
	case mentions(said, "moderation", "flagged", "content_filter", "content_policy") && status < 500:
		return providers.Fatal // about this request, not the key
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		mentions(said, "authentication_error", "permission_error", "invalid_api_key", "api key not valid", "incorrect api key"):
		return providers.Rejected
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict:
		return providers.Transient
	case status == 0 && !mentions(strings.ToLower(r.code+" "+r.class), "invalid", "validation", "not_found", "badrequest", "bad_request"):
		return providers.Transient
	}
	return providers.Fatal
}

// saysQuota avoids the bare word "billing": rate limits link to billing pages.
func saysQuota(said string) bool {
	if mentions(said, "insufficient_quota", "billing_error", "billing_hard_limit", "billing_not_active", "credit balance",
		"insufficient balance", "insufficient credit", "out of credit", "usage_limit_reached", "api usage limits", "spending limit") {
		return true
	}
	return mentions(said, "exceeded your current quota", "quota exceeded", "quota_exceeded") &&
		!mentions(said, "per minute", "per_minute", "per second", "retry in", "try again in")
}

func saysOverflow(said string) bool {
	return mentions(said,
		"prompt is too long", "prompt too long", "request_too_large", "input is too long",
		"exceeds the context window", "exceeds the available context size", "exceeds the maximum", "exceeds the limit of",
		"maximum context length", "maximum prompt length", "reduce the length of the messages",
		"greater than the context length", "context window exceeds limit", "exceeded model token limit",
		"context_length_exceeded", "context_window_exceeded", "exceed context limit", "range of input length", "too many tokens")
}

func mentions(said string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
}

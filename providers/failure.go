package providers

import "time"

// FailureKind says what could mend a failed call.
type FailureKind int

// The kinds of failure.
const (
	Fatal       FailureKind = iota // the same request would fail again
	Transient                      // a 5xx, a network error, or a cut or idle stream
	RateLimited                    // a 429 or an overload
	Overflow                       // the conversation does not fit the model's window
	Quota                          // the account has no credit or quota left
	Rejected                       // the provider refused the key
)

func (k FailureKind) String() string {
	return [...]string{"fatal", "transient", "rate-limited", "overflow", "quota", "rejected"}[k]
}

// Failure is a call that gave no usable turn.
type Failure struct {
	Kind       FailureKind
	Message    string        // valid UTF-8 of at most 2,048 bytes, without the key
	RetryAfter time.Duration // zero unless the provider named a time
	Usage      Usage         // what the provider reported before failing
}

func (f *Failure) Error() string { return f.Message }

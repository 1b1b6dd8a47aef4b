// Package fleet carries FANOUT items between a run and its workers over NATS
// JetStream, which does the queueing, the leases and the storage.
//
// Each run is a job: a work-queue stream that holds its items and their results,
// and a bucket for whatever is too large for a message. Its coordinator announces
// it every second, and each worker that joins it checks in as often.
package fleet

import (
	"bytes"
	"encoding/json"
	"time"

	"bot/assembly"
	"bot/internal/budget"
	"bot/internal/record"
)

// protocol changes whenever a worker and a coordinator could misread each other.
const protocol = 1

const (
	// Beat is how often a job is announced and a worker checks in.
	Beat = time.Second
	// RecallPatience is how long workers have to send back the items that were stopped.
	RecallPatience = 2 * time.Second
	// lease is how long an item stays with a worker that has gone quiet.
	lease = 10 * time.Second
	// orphaned is how long a connected worker goes on without its coordinator.
	orphaned = 10 * time.Second
	// roundTrip bounds one exchange with the broker.
	roundTrip = 3 * time.Second
	// shelfLife is how long the job of a dead coordinator is kept for a resume.
	shelfLife = 7 * 24 * time.Hour
)

const (
	jobsSubject    = "bot.jobs"
	workersSubject = "bot.workers"
	storePrefix    = "bot-"

	// Each of these names a subject of a job's stream, and its consumer.
	items   = "items"
	results = "results"
)

// JobID names a run in the broker.
type JobID string

// JobOf gives the job of a run. Two homes can hold the same run name.
func JobOf(run, installation string) JobID {
	return JobID(run + "-" + installation[:min(len(installation), 8)])
}

func (id JobID) store() string              { return storePrefix + string(id) }
func (id JobID) subject(kind string) string { return "bot.job." + string(id) + "." + kind }
func (id JobID) question(kind string) string {
	return "bot.ask." + string(id) + "." + kind
}

// Terms are what a worker must know to serve a job. They hold no secret.
type Terms struct {
	Protocol int             `json:"protocol"`
	Job      JobID           `json:"job"`
	Start    record.RunStart `json:"start"`
	Sandbox  string          `json:"sandbox,omitempty"`
	// Budget is kept by the coordinator. A worker must be able to measure it.
	Budget budget.Limits `json:"budget"`

	MaxStall      int  `json:"maxStall,omitempty"`
	Width         int  `json:"width,omitempty"`
	MaxFailed     *int `json:"maxFailed,omitempty"`
	FailureStreak int  `json:"failureStreak,omitempty"`
	// Patience is how long either side waits for a broker or a fleet that is away.
	Patience time.Duration `json:"patience"`
}

// Metered reports that a worker must ask before it spends.
func (t *Terms) Metered() bool { return t.Budget != budget.Limits{} }

// Orders are the state of a run, as far as its workers must obey it.
type Orders struct {
	Version int             `json:"version"` // a later one replaces an earlier
	Paused  bool            `json:"paused,omitempty"`
	Drain   *record.Outcome `json:"drain,omitempty"` // spend nothing more
	Halt    *record.Outcome `json:"halt,omitempty"`  // stop now
	Over    bool            `json:"over,omitempty"`  // nobody waits for a result
}

type announcement struct {
	Terms  Terms  `json:"terms"`
	Orders Orders `json:"orders"`
}

// Item is one child run to be made.
type Item struct {
	Key     string         `json:"key"` // its directory, relative to the root run's
	Call    int            `json:"call"`
	Flow    string         `json:"flow"` // the flow's folder in the assembly
	Depth   assembly.Depth `json:"depth"`
	Workdir string         `json:"workdir"` // relative to the workspace
	Request []byte         `json:"-"`
}

// Shift is one worker's stay with one job, and all that it has spent there. A
// total, unlike an increment, may be told twice or late.
type Shift struct {
	ID     string       `json:"id"`
	Worker string       `json:"worker"`
	Spent  record.Usage `json:"spent"`
}

// CheckIn is a worker's word that it lives. It is answered with the Orders.
type CheckIn struct {
	Shift
	Holding int      `json:"holding,omitempty"`
	Slow    []string `json:"slow,omitempty"`    // the items that it has held for a while
	Asking  bool     `json:"asking,omitempty"`  // it waits for leave to spend
	Refusal string   `json:"refusal,omitempty"` // why it takes no items

	Answer func(Orders) `json:"-"` // does not block
}

// Claim asks whether to run an item whose lease had run out.
type Claim struct {
	Key      string `json:"key"`
	Delivery uint64 `json:"delivery"`
	Alone    bool   `json:"alone,omitempty"` // it would run beside no other suspect

	Answer func(Verdict) `json:"-"` // does not block
}

// Verdict is the answer to a Claim.
type Verdict string

// The verdicts.
const (
	Go    Verdict = "go"
	Alone Verdict = "alone" // claim it again when no other suspect runs
	Later Verdict = "later" // its worker may still be at it
	Drop  Verdict = "drop"  // it is settled
)

// Result is what a worker sends back: an item's run directory, why there is
// none, or with no Key its farewell, which follows all its other results.
type Result struct {
	Shift
	Key     string `json:"key,omitempty"`
	RunWide bool   `json:"runWide,omitempty"` // the orders ended it
	Fault   string `json:"fault,omitempty"`
}

// envelope is the first line of a stored message. The body follows it, unless it
// is in the bucket.
type envelope[T any] struct {
	Head T      `json:"head"`
	Blob string `json:"blob,omitempty"`
}

func (e envelope[T]) seal(body []byte) []byte { return append(append(encode(e), '\n'), body...) }

func unseal[T any](data []byte) (e envelope[T], body []byte, err error) {
	line, body, _ := bytes.Cut(data, []byte{'\n'})
	err = json.Unmarshal(line, &e)
	return e, body, err
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // plain structs always encode
	return data
}

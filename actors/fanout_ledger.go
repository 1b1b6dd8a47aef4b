package actors

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/manifest"
	"bot/internal/record"
	"bot/messages"
)

// ledger is the state of a FANOUT's items, and the rules that judge them.
type ledger struct {
	items     []ledgerEntry // in id order
	maxFailed int

	inFlight, failed int
	carried          int
	streak           int // failures since the last success, in order of ending
	recorded         int // items whose row has been given out
}

type ledgerEntry struct {
	manifest.Item
	record.Outcome // zero until it ends
	requestBytes   int64
	started        bool // here or in a donor
	carriedFrom    string
	output         record.Artifact
	change         *record.Change
}

func newLedger(items []manifest.Item, maxFailed int) *ledger {
	l := &ledger{items: make([]ledgerEntry, len(items)), maxFailed: maxFailed}
	for i, item := range items {
		l.items[i] = ledgerEntry{Item: item, requestBytes: int64(len(item.Request))}
	}
	return l
}

func (l *ledger) plan() []record.PlannedItem {
	plan := make([]record.PlannedItem, len(l.items))
	for i, entry := range l.items {
		plan[i] = record.PlannedItem{Item: entry.ID, Call: i + 1, RequestBytes: entry.requestBytes, RequestSHA256: entry.SHA256}
	}
	return plan
}

// begin hands over an item's request, which is then no longer held.
func (l *ledger) begin(i int) []byte {
	entry := &l.items[i]
	request := entry.Request
	entry.Request, entry.started = nil, true
	l.inFlight++
	return request
}

func (l *ledger) end(i int, done messages.Done) {
	entry := &l.items[i]
	entry.Outcome, entry.change = done.Outcome, done.Change
	l.inFlight--
	if done.OK() {
		entry.output, l.streak = done.Outputs[0].Named(entry.ID), 0
		return
	}
	l.failed++
	l.streak++
}

// carry settles an item that a donor ran. It has no part in the streak.
func (l *ledger) carry(i int, done messages.Done) {
	entry := &l.items[i]
	entry.Request, entry.started, entry.carriedFrom = nil, true, done.Carried.From
	entry.Outcome, entry.output = done.Outcome, done.Outputs[0].Named(entry.ID)
	entry.change = done.Change
	l.carried++
}

func (l *ledger) tally() messages.Tally {
	tally := messages.Tally{Items: len(l.items), Carried: l.carried}
	for _, entry := range l.items {
		if entry.OK() {
			tally.Finished++
		}
		if entry.started && entry.carriedFrom == "" {
			tally.Started++
		}
	}
	return tally
}

// due yields, once each and in id order, the items that have ended; or all.
func (l *ledger) due(all bool) iter.Seq2[int, *ledgerEntry] {
	return func(yield func(int, *ledgerEntry) bool) {
		for l.recorded < len(l.items) && (all || l.items[l.recorded].Cause != "") {
			l.recorded++
			if !yield(l.recorded-1, &l.items[l.recorded-1]) {
				return
			}
		}
	}
}

// verdict judges a list whose items have all ended: the first failure in id
// order decides, unless max-failed covers them.
func (l *ledger) verdict() (ending messages.Ending, item string) {
	if l.failed > l.maxFailed {
		for _, entry := range l.items {
			if !entry.OK() {
				entry.Reason = fmt.Sprintf("%d of %d items failed; the first, %s: %s", l.failed, len(l.items), entry.ID, entry.Reason)
				return messages.Ending{Outcome: entry.Outcome}, entry.ID
			}
		}
	}
	return messages.Succeeded(), ""
}

func (l *ledger) outputs() []record.Artifact {
	outputs := make([]record.Artifact, 0, len(l.items)+1)
	for _, entry := range l.items {
		if entry.OK() {
			outputs = append(outputs, entry.output)
		}
	}
	return outputs
}

type failedItem struct {
	ID     string       `json:"id"`
	Cause  record.Cause `json:"cause"`
	Reason string       `json:"reason"`
}

// writeFailed writes _failed.json into dir.
func (l *ledger) writeFailed(dir string) (record.Artifact, error) {
	failed := []failedItem{}
	for _, entry := range l.items {
		if !entry.OK() {
			failed = append(failed, failedItem{entry.ID, entry.Cause, entry.Reason})
		}
	}
	data, err := json.Marshal(failed)
	data = append(data, '\n')
	digest := files.Sum(data)
	artifact := record.Artifact{Name: strings.TrimSuffix(assembly.FailedFile, ".json"), Ext: ".json", Path: dir + "/" + assembly.FailedFile, SHA256: digest.SHA256, Bytes: digest.Bytes}
	return artifact, errors.Join(err, files.Mkdir(dir), files.Write(artifact.Path, data))
}

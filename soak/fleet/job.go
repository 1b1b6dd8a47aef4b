package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"bot/soak/audit"
	"bot/soak/model"
	"bot/soak/rig"
)

const (
	itemStage  = "subflows/item/01-do/"
	turnTokens = model.InputTokens + model.OutputTokens
	// giveUpAfter ends a run that has hung.
	giveUpAfter = 15 * time.Minute
	// echo makes an item's output depend on which item it is.
	echo = `cp "$INPUT/request.json" "$OUTPUT"`
)

// fan is an assembly whose items are agents that play steps. Its answer is the
// number of items that passed.
func fan(items, width int, steps ...model.Step) rig.Files {
	return rig.Files{
		"ASSEMBLY.md":                    rig.Document("A trial of the fleet.\n"),
		"flows/main/FLOW.md":             rig.Document("", "description: Fans out"),
		"flows/main/01-list/STAGE.md":    rig.Document(""),
		"flows/main/01-list/schema.json": `{"type":"object"}`,
		"flows/main/01-list/run":         rig.Shell(fmt.Sprintf(`{ printf '{"items":['; seq -s, -f '{"id":"n%%06.0f","input":{}}' %d; echo ']}'; } >"$OUTPUT"`, items)),
		"flows/main/02-each/FANOUT.md":   rig.Document("", "items: items", "subflow: item", fmt.Sprint("width: ", min(width, items)), fmt.Sprint("max-items: ", items)),
		"flows/main/03-join/STAGE.md":    rig.Document(""),
		"flows/main/03-join/run":         rig.Shell(`ls -f "$INPUT" | grep -c ^n >"$OUTPUT"`),
		"subflows/item/FLOW.md":          rig.Document("", "description: Does one item"),
		itemStage + "STAGE.md":           rig.Document(model.Script(steps...)),
	}
}

// echoing items take two requests each.
func echoing(items, width int) rig.Files {
	return fan(items, width, model.Step{Reply: model.Bash(echo)})
}

// event is the part of a record's line that is judged here.
type event struct {
	Event, Item, Cause, Reason, Worker string
	CarriedFrom                        string `json:"carried_from"`
	Output                             struct{ SHA256 string }
	Input                              struct{ SHA256 string }
	Usage                              struct{ Total int }
}

func eventsOf(dir, kind string) (events []event) {
	content, _ := os.ReadFile(dir + "/record.jsonl")
	for line := range bytes.Lines(content) {
		if e := (event{}); json.Unmarshal(line, &e) == nil && e.Event == kind {
			events = append(events, e)
		}
	}
	return events
}

// lastRun is the directory of the home's newest run, or "".
func (y *yard) lastRun() string {
	records, _ := filepath.Glob(y.Path("home/runs/*/record.jsonl"))
	if len(records) == 0 {
		return ""
	}
	return filepath.Dir(records[len(records)-1])
}

// audited holds every record of the last run to the soak's rules.
func (y *yard) audited(run *child) (failures error) {
	for _, violation := range audit.Records(y.lastRun(), run.printed("out"), run.ProcessState.ExitCode()) {
		failures = errors.Join(failures, fmt.Errorf("%s: %s", violation.Check, violation.Detail))
	}
	return failures
}

// passes waits for a run of echoing items, and checks that each has exactly one
// result, its own, and that every paid turn of theirs is in the total.
func (y *yard) passes(run *child, items int) error {
	if exit := run.exit(giveUpAfter); exit != 0 || strings.TrimSpace(run.printed("out")) != strconv.Itoa(items) {
		return fmt.Errorf("the run exited %d with %.100q: %s", exit, run.printed("out"), run.printed("err"))
	}
	dir, fresh := y.lastRun(), 0
	rows := eventsOf(dir, "subflow_call")
	for _, row := range rows {
		if row.Output.SHA256 != row.Input.SHA256 {
			return fmt.Errorf("the output of %s is not its own", row.Item)
		}
		if row.CarriedFrom == "" {
			fresh++
		}
	}
	total, lost := eventsOf(dir, "run_end")[0].Usage.Total, 0
	for _, loss := range eventsOf(dir, "fleet_loss") {
		lost += loss.Usage.Total
	}
	switch done := len(eventsOf(dir, "item_done")); {
	case len(rows) != items || done != items:
		return fmt.Errorf("%d items have %d rows and %d endings", items, len(rows), done)
	case total-lost != 2*fresh*turnTokens || total > y.model.Stats().Requests*turnTokens:
		return fmt.Errorf("the total is %d tokens, %d of them lost, for %d items and %d requests", total, lost, fresh, y.model.Stats().Requests)
	}
	return y.audited(run)
}

func (y *yard) brokerIsEmpty() error {
	left, err := streams(y.url())
	if len(left) > 0 {
		return fmt.Errorf("the broker still holds %v", left)
	}
	return err
}

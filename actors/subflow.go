package actors

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/manifest"
	"bot/internal/prompt"
	"bot/internal/record"
	"bot/internal/tools"
	"bot/messages"
	"bot/supervision"
)

// inlineOutput is how much of a child's output is read for the agent; the prompt
// shows less, and the margin lets a secret at the cut be masked whole.
const inlineOutput = 16 << 10

// subflowBatch runs one `subflow` tool call's children at once. A child that
// fails is an answer, not a failure of the batch.
type subflowBatch struct {
	member
	*site
	workspace *tools.Workspace
	at        record.At
	first     int // the number of its first call
	asked     []tools.SubflowCall

	calls    []subflowCall
	running  int
	feedback string
}

type subflowCall struct {
	event   *record.SubflowCall
	flow    *assembly.Flow // nil if the call cannot be made; the event says why
	request request
	done    messages.Done
}

func (b *subflowBatch) Start() {
	supervision.Files(b, func() ([]subflowCall, error) { return confined(b.site, b.prepare) }, func(calls []subflowCall, err error) {
		if b.calls = calls; !b.endsOn(err) {
			b.proceed(messages.Append{Purpose: messages.Spending}, b.launch)
		}
	})
}

// prepare runs off the mailbox: it reads each input, and puts it under $SUBFLOWS.
func (b *subflowBatch) prepare() ([]subflowCall, error) {
	calls := make([]subflowCall, len(b.asked))
	for i, asked := range b.asked {
		call, err := b.resolve(asked, b.first+i)
		if calls[i] = call; err != nil {
			call.event.Reason = b.reason(err.Error())
			continue
		}
		dir := b.slotDir(call.event.Call)
		if err := errors.Join(files.Mkdir(dir), files.Write(dir+"/input"+call.request.ext, call.request.bytes)); err != nil {
			return nil, err
		}
	}
	return calls, nil
}

func (b *subflowBatch) slotDir(call int) string { return b.scratch.Subflows + "/" + strconv.Itoa(call) }

func (b *subflowBatch) resolve(asked tools.SubflowCall, number int) (subflowCall, error) {
	call := subflowCall{event: &record.SubflowCall{At: b.at, Call: number, Flow: b.Masker.Mask(asked.Flow), Depth: b.depth.Call(b.flow, nil).Number()}}
	var err error
	if asked.InputFile == "" {
		call.request, call.event.Input.Text = request{bytes: []byte(asked.Input), ext: ".txt"}, new(b.Masker.Mask(asked.Input))
	} else {
		call.event.Input.Path = b.Masker.Mask(asked.InputFile)
		call.request, err = b.readInput(asked.InputFile)
	}
	digest := files.Sum(call.request.bytes)
	call.event.Input.SHA256, call.event.Input.Bytes = digest.SHA256, digest.Bytes
	i := slices.IndexFunc(b.subflows, func(flow *assembly.Flow) bool { return flow.Name == asked.Flow })
	switch {
	case i < 0:
		return call, fmt.Errorf("there is no subflow named %q", asked.Flow)
	case err != nil:
		return call, err
	case digest.Bytes > manifest.MaxRequest:
		return call, fmt.Errorf("the input is over %d bytes; pass a path to it instead", manifest.MaxRequest)
	}
	call.flow = b.subflows[i]
	call.event.Depth = b.depth.Call(b.flow, call.flow).Number()
	return call, nil
}

func (b *subflowBatch) readInput(typed string) (request, error) {
	input := request{ext: ".txt"}
	if ext := filepath.Ext(typed); len(ext) > 1 && len(ext) <= 32 && strings.TrimFunc(ext, isASCIIAlphanumeric) == "." {
		input.ext = ext
	}
	var err error
	input.bytes, err = b.workspace.Contents(context.Background(), typed, manifest.MaxRequest)
	return input, err
}

func isASCIIAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func (b *subflowBatch) launch() {
	for i := range b.calls {
		call := &b.calls[i]
		if call.flow == nil {
			continue
		}
		event := call.event
		event.Started, event.Child = true, b.at.ChildDir(event.Call)
		if event.Input.Text == nil {
			event.Input.Path = event.Child + "/request" + call.request.ext
		}
		b.running++
		b.Spawn(b.childRun(call.flow, b.at, event.Call, b.pwd, call.request), func(done messages.Done) {
			call.done = done
			event.Exit, event.Cause, event.Reason = new(done.Exit), done.Cause, done.Reason
			b.running--
			b.collect()
		})
		call.request = request{}
	}
	b.collect()
}

func (b *subflowBatch) collect() {
	if b.running > 0 {
		return
	}
	for _, call := range b.calls {
		if call.done.RunWide {
			call.done.At = record.At{}
			b.End(call.done.Ending)
			return
		}
	}
	supervision.Files(b, func() (string, error) { return confined(b.site, b.results) }, func(feedback string, err error) {
		if b.feedback = feedback; !b.endsOn(err) {
			b.End(messages.Succeeded())
		}
	})
}

// results runs off the mailbox: it puts each output under $SUBFLOWS, and words
// the tool's result.
func (b *subflowBatch) results() (string, error) {
	results := make([]prompt.SubflowResult, len(b.calls))
	for i, call := range b.calls {
		results[i] = prompt.SubflowResult{Call: call.event.Call, Flow: call.event.Flow, Exit: call.done.Exit, Cause: string(call.done.Cause), Reason: b.unlocated(call.event.Reason)}
		if !call.done.OK() {
			continue
		}
		output := call.done.Outputs[0]
		dir := b.slotDir(call.event.Call)
		if err := errors.Join(files.Mkdir(dir), files.CopyVerified(output.Path, dir+"/output"+output.Ext, output.SHA256, 0o666)); err != nil {
			return "", err
		}
		head, err := files.Head(output.Path, inlineOutput)
		if err != nil {
			return "", err
		}
		results[i].Ext, results[i].Bytes, results[i].Head = output.Ext, output.Bytes, []byte(b.Masker.Mask(string(head)))
	}
	return prompt.SubflowResults(results), nil
}

func (b *subflowBatch) Settle(ending messages.Ending) {
	for _, call := range b.calls {
		b.note(call.event)
	}
	b.Report(messages.Done{Ending: ending, Feedback: b.feedback})
}

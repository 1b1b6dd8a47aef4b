package actors

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/prompt"
	"bot/internal/record"
	"bot/internal/tools"
	"bot/messages"
	"bot/supervision"
)

// check judges one attempt: a `run` stage's program, then the output, checklist,
// schema and gates, up to the first that fails. A failure that the agent could
// mend ends it with Feedback.
type check struct {
	executor
	todo []tools.Item

	output            *record.Artifact
	feedback, capture string
}

// finding is the result of a check that runs no program. No feedback is a pass.
type finding struct{ feedback, reason string }

func (c *check) Start() {
	if c.node.Run == nil {
		c.checkOutput()
		return
	}
	c.program("run", execution{file: *c.node.Run, capture: c.capturePath("run")}, c.checkOutput, func(result executed) {
		c.End(messages.Failed(record.Rejected, result.words(c.node.Run.Path)))
	})
}

func (c *check) capturePath(name string) string {
	return c.at.AttemptDir() + "/checks/" + name + ".txt"
}

func (c *check) checkOutput() {
	c.keep(func() {
		if c.output == nil {
			c.conclude("output", "output-missing", finding{prompt.OutputMissing(), "no file was written to $OUTPUT"}, nil)
			return
		}
		c.conclude("output", "output", finding{}, c.checkChecklist)
	})
}

// keep takes the attempt's copy of the output, which is what gets judged and sealed.
func (c *check) keep(then func()) {
	supervision.Files(c, func() (*record.Artifact, error) {
		output, err := c.keepOutput(c.frame, c.at)
		if err == nil && (output == nil || output.Bytes == 0) { // which is what a full disk leaves
			if err = files.CheckRoom(c.scratch.Output + ".probe"); err != nil {
				err = fmt.Errorf("there is no room for $OUTPUT: %w", err)
			}
		}
		return output, err
	}, func(output *record.Artifact, err error) {
		if c.output = output; !c.endsOn(err) {
			then()
		}
	})
}

func (c *check) checkChecklist() {
	if len(c.node.Checklist) == 0 {
		c.checkSchema(c.awaitGates)
		return
	}
	var found finding
	if len(c.todo) > 0 {
		found = finding{prompt.ChecklistOpen(c.todo), fmt.Sprintf("%d of the checklist's items were left unmarked, the first being: %s", len(c.todo), c.todo[0].Text)}
	}
	c.conclude("checklist", "checklist", found, func() { c.checkSchema(c.awaitGates) })
}

func (c *check) checkSchema(next func()) {
	if c.node.Schema == nil {
		next()
		return
	}
	copied := c.output.Path
	supervision.Cancellable(c, func(ctx context.Context) (string, error) {
		output, err := os.Open(copied)
		if err != nil {
			return "", err
		}
		problems, err := c.node.Schema.Check(ctx, output)
		return c.Masker.Mask(problems), errors.Join(err, output.Close())
	}, func(problems string, err error) {
		if c.endsOn(err) {
			return
		}
		var found finding
		if problems != "" {
			found = finding{prompt.SchemaFailed(problems), "the output does not match its schema: " + problems}
		}
		c.conclude("schema", "schema", found, next)
	})
}

// conclude captures and records a finding, and goes on if it is a pass.
func (c *check) conclude(name, captureName string, found finding, next func()) {
	capture := c.capturePath(captureName)
	c.step(func() error { return c.twins.Write(c.path(capture), found.feedback) }, func() {
		event := &record.Check{At: c.at, Check: name, Exit: new(0), Capture: capture}
		if found.feedback == "" {
			c.note(event)
			next()
			return
		}
		event.Exit, c.capture = new(1), c.path(capture)
		c.note(event)
		c.sendBack(found)
	})
}

func (c *check) sendBack(found finding) {
	c.feedback = found.feedback
	c.End(messages.Failed(record.Exhausted, found.reason))
}

// awaitGates waits its turn where the operator bounds gates. No clock runs
// meanwhile, and the place goes back when this actor ends.
func (c *check) awaitGates() {
	switch {
	case len(c.node.Gates) == 0:
		c.End(messages.Succeeded())
	case c.Places.Gates == 0:
		c.checkGates(c.node.Gates)
	default:
		c.await(messages.Admit{Gates: true}, func(messages.Ticket) { c.checkGates(c.node.Gates) }, c.End)
	}
}

func (c *check) checkGates(gates []assembly.Executable) {
	gate := gates[0]
	x := execution{
		file: gate, args: []string{c.scratch.Output}, capture: c.capturePath(gateCaptureName(gate, c.node)),
		announce: &record.GateStart{At: c.at, File: gate.Path, SHA256: gate.SHA256},
	}
	c.program("gate", x, func() {
		if len(gates) > 1 {
			c.checkGates(gates[1:])
			return
		}
		c.keepJudged()
	}, func(result executed) {
		// A shell or a traceback names the gate's file in its errors.
		printed := strings.ReplaceAll(string(result.printed), c.assemblyDir+"/"+gate.Path, "script")
		c.sendBack(finding{prompt.GateFailed([]byte(c.unlocated(printed))), result.words(gate.Path)})
	})
}

// keepJudged takes the copy again after the gates, as one may have rewritten the
// output: the hash is of the bytes as they are when the checks pass, and what is
// sealed must still match the schema.
func (c *check) keepJudged() {
	before := c.output
	supervision.Files(c, func() (*record.Artifact, error) {
		if files.Verify(c.scratch.Output, before.SHA256) == nil {
			return before, nil
		}
		return c.keepOutput(c.frame, c.at)
	}, func(output *record.Artifact, err error) {
		switch {
		case err != nil:
			c.output = nil
			c.End(c.endingFor(err))
		case output == nil:
			c.End(messages.Broken(record.Fault, "a gate removed $OUTPUT; a gate must leave it in place"))
		case output == before:
			c.End(messages.Succeeded())
		default:
			c.output = output
			c.checkSchema(func() { c.End(messages.Succeeded()) })
		}
	})
}

// program runs and records a gate or a `run`, and settles the exits that mean
// the same for both.
func (c *check) program(name string, x execution, passed func(), failed func(executed)) {
	c.execute(x, func(result executed) {
		c.note(&record.Check{At: c.at, Check: name, File: x.file.Path, Exit: result.exit, Capture: x.capture, SHA256: x.file.SHA256})
		switch {
		case result.broken != nil:
			c.End(*result.broken)
		case *result.exit == 0:
			passed()
		case *result.exit == exitBlocked && len(result.printed) > 0:
			c.capture = c.path(x.capture)
			c.End(messages.Failed(record.Blocked, result.words(x.file.Path)))
		default:
			c.capture = result.capture(c.path(x.capture))
			failed(result)
		}
	})
}

// gateCaptureName is "gate", or for an entry of gate/ its name without the
// extension, unless two entries would then share a capture.
func gateCaptureName(gate assembly.Executable, stage *assembly.Stage) string {
	stem := func(e assembly.Executable) string { return strings.TrimSuffix(path.Base(e.Path), path.Ext(e.Path)) }
	if path.Dir(gate.Path) == path.Dir(stage.Document) {
		return "gate"
	}
	for _, other := range stage.Gates {
		if other != gate && stem(other) == stem(gate) {
			return "gate/" + path.Base(gate.Path)
		}
	}
	return "gate/" + stem(gate)
}

func (c *check) Settle(ending messages.Ending) {
	done := messages.Done{Ending: ending, Feedback: c.feedback, Capture: c.capture}
	if c.output != nil {
		done.Outputs = []record.Artifact{*c.output}
	}
	c.Report(done)
}

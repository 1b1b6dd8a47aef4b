package actors

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/scratch"
	"bot/messages"
)

// request is what a child run is asked.
type request struct {
	bytes []byte
	ext   string
}

// run supervises one run of one flow, root or child, from run_start to run_end.
type run struct {
	member
	parent  string // the calling run's directory
	start   *record.RunStart
	content []byte // a child's request, until it is on disk
	request record.Artifact
	// foregone is the ending of a child that is only to be recorded.
	foregone *messages.Ending

	opened  bool
	planted bool // its own worktree is ready
	change  *record.Change
	course  course // a root's
	outputs []record.Artifact
}

func newRun(f frame, start record.RunStart, request record.Artifact) *run {
	if f.flow.SharedTmp {
		f.sharedTmp = new(scratch.NewTmp(scratch.Dir(f.Scratch, f.dir)))
	}
	start.Flow, start.Workdir = f.flow.Name, f.workdir
	start.Request.Ref, start.Request.Bytes = request.Ref(f.dir), request.Bytes
	return &run{member: member{frame: &f}, start: &start, request: request}
}

// childRun is the run of flow for one call made at a stage or FANOUT of this run.
func (f *frame) childRun(flow *assembly.Flow, at record.At, call int, workdir string, asked request) *run {
	dir, digest := f.path(at.ChildDir(call)), files.Sum(asked.bytes)
	start := f.Start
	start.Run, start.Request.Via = strconv.Itoa(call), "subflow"
	start.ContinuedFrom, start.Correlation, start.Slots, start.Flags, start.Redo = "", "", nil, nil, nil
	start.Worktree = nil
	child := newRun(
		frame{family: f.family, dir: dir, flow: flow, depth: f.depth.Call(f.flow, flow), workspace: f.workspace, workdir: workdir, tree: f.tree},
		start, record.Artifact{Name: "request", Ext: asked.ext, Path: dir + "/request" + asked.ext, SHA256: digest.SHA256, Bytes: digest.Bytes})
	child.parent, child.content = f.dir, asked.bytes
	return child
}

func (r *run) Start() {
	if r.isRoot() {
		r.openRoot()
		return
	}
	// Even a cancelled child is born, so that its parent's record names a real run.
	r.Do(func() error { return errors.Join(files.Mkdir(r.dir), files.Write(r.request.Path, r.content)) }, func(err error) {
		if err != nil {
			r.endsOn(err)
			return
		}
		r.content, r.opened = nil, true
		r.Send(r.journal, messages.Append{Run: r.dir, Parent: r.parent, Facts: []record.Event{r.start}})
		r.begin()
	})
}

func (r *run) openRoot() {
	r.write(messages.Append{Facts: []record.Event{r.start}}, func(permit messages.Permit) {
		if permit.Refusal != nil {
			r.End(*permit.Refusal)
			return
		}
		r.opened = true
		if r.IDFile == "" {
			r.begin()
			return
		}
		// Not as file work, which a signal would wait for: a pipe may have no reader.
		r.Try(func(context.Context) error {
			if err := os.WriteFile(r.IDFile, []byte(r.start.Run+"\n"), 0o666); err != nil { //nolint:gosec // the caller's own file, under their umask
				return fmt.Errorf("the run's id cannot be written to --id-file: %w", err)
			}
			return nil
		}, func(err error) {
			if !r.endsOn(err) {
				r.begin()
			}
		})
	})
}

func (r *run) begin() {
	if r.foregone != nil {
		r.End(*r.foregone)
		return
	}
	if r.sharedTmp == nil {
		r.openTree(r.runSteps)
		return
	}
	r.step(r.sharedTmp.Create, func() { r.openTree(r.runSteps) })
}

func (r *run) runSteps() {
	inputs := []record.Artifact{r.request}
	if r.isRoot() {
		r.rootStep(inputs)
		return
	}
	r.sequence(r.flow.Steps, job{inputs: inputs}, r.finish)
}

func (r *run) finish(last messages.Done) {
	r.outputs = last.Outputs
	r.End(last.Ending)
}

// Handle takes what stops a root run from outside. The journal hears first, so
// nothing starts while the Cancel is on its way down.
func (r *run) Handle(message any) {
	switch m := message.(type) {
	case messages.Signal:
		if _, again := r.Cancelled(); again {
			go r.Spawner.Hurry()
			r.Kill()
		}
		r.Handle(messages.Halt{Ending: messages.Signalled(m.Signal)})
	case messages.Halt:
		r.Send(r.journal, m)
		r.Cancel(m.Ending)
	}
}

func (r *run) Settle(ending messages.Ending) {
	ending.Reason = r.reason(ending.Reason)
	if !r.opened {
		r.Report(messages.Done{Ending: ending})
		return
	}
	r.closeServers(func() { r.closeTree(ending, r.closeTmp) })
}

// closeServers comes before the last commit, as a server may write as it ends.
func (r *run) closeServers(then func()) {
	if !r.isRoot() || r.Servers == nil {
		then()
		return
	}
	r.Try(func(ctx context.Context) error {
		r.Servers.Close(ctx)
		return nil
	}, func(error) { then() })
}

func (r *run) closeTmp(ending messages.Ending) {
	if r.sharedTmp == nil {
		r.closeProcesses(ending)
		return
	}
	r.Do(r.sharedTmp.Destroy, func(err error) {
		if err != nil {
			r.note(&record.TmpTeardown{Reason: r.reason(err.Error())})
		}
		r.closeProcesses(ending)
	})
}

// closeProcesses has a root run end whatever escaped its stages, so that run_end
// means that nothing is left.
func (r *run) closeProcesses(ending messages.Ending) {
	if !r.isRoot() {
		r.close(ending)
		return
	}
	r.Try(func(ctx context.Context) error {
		defer r.library.Close(ctx)
		return r.Spawner.Close()
	}, func(err error) {
		if err != nil && ending.OK() {
			ending = r.endingFor(err)
		}
		r.close(ending)
	})
}

// close writes run_end, and reports what the journal made of it.
func (r *run) close(ending messages.Ending) {
	end := &record.RunEnd{At: ending.At, Outcome: ending.Outcome}
	r.write(messages.Append{Facts: []record.Event{end}}, func(permit messages.Permit) {
		done := messages.Done{Ending: ending, End: permit.End, Change: r.change}
		switch {
		case permit.Refusal != nil:
			done.Ending = *permit.Refusal
		case permit.End.Outcome != ending.Outcome:
			done.Outcome, done.RunWide = permit.End.Outcome, true
		}
		if done.OK() {
			done.Outputs = r.outputs
		}
		r.Report(done)
	})
}

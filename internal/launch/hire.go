package launch

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"bot/actors"
	"bot/assembly"
	"bot/internal/files"
	"bot/internal/fleet"
	"bot/internal/record"
)

// keptAssemblies is how many a worker keeps, so as not to fetch them again.
const keptAssemblies = 16

// crew is a job's actors, and what must be put away after them.
type crew struct {
	*actors.Crew
	job   *job
	setup *actors.Setup
}

func (c crew) Close() {
	c.Crew.Close()
	c.setup.Servers.Close(context.Background())
	c.job.close()
	_ = files.Remove(path.Dir(c.setup.Dir)) // or else with the premises
}

func (w *Worker) hire(post *fleet.Post) (fleet.Crew, error) {
	switch scripted := post.Terms.Start.ModelSource != ""; {
	case scripted && w.Script == "":
		return nil, errors.New("the run has --script, so no provider may be called; give the worker --script too")
	case !scripted && w.Script != "":
		return nil, errors.New("it plays a --script, and the run wants a real model")
	}
	dir, err := os.MkdirTemp(w.dir, "job")
	if err != nil {
		return nil, err
	}
	j := &job{Options: w.under(post.Terms), Home: w.Home}
	setup, err := w.ready(context.Background(), j, post, dir)
	if err != nil {
		j.close()
		_ = files.Remove(dir) // as in Close
		return nil, errors.New(w.masker.Mask(err.Error()))
	}
	return crew{w.shop.Hire(setup, post), j, setup}, nil
}

// under holds this machine to a run's bounds, and to the stricter of the run's
// sandbox and its own.
func (w *Worker) under(terms fleet.Terms) Options {
	o := w.Options
	o.Budget, o.MaxStall = terms.Budget, terms.MaxStall
	o.Fanout = actors.FanoutRules{Width: terms.Width, MaxFailed: terms.MaxFailed, FailureStreak: terms.FailureStreak}
	if terms.Sandbox != "" && terms.Sandbox != SandboxOff && o.Sandbox != SandboxOffline {
		o.Sandbox = terms.Sandbox
	}
	o.Sandbox = cmp.Or(o.Sandbox, SandboxOff) // --allow-write is then for the runs that ask for one
	return o
}

func (w *Worker) ready(ctx context.Context, j *job, post *fleet.Post, dir string) (_ *actors.Setup, err error) {
	if j.Plan, err = w.plan(post, dir+"/run/"+record.AssemblyDir); err != nil {
		return nil, err
	}
	if err := j.admit(ctx); err != nil {
		return nil, err
	}
	setup := j.setup(dir+"/run", dir+"/scratch", signed(post.Terms.Start))
	setup.Start.Worker = w.name
	if err := j.equip(ctx, setup); err != nil {
		dismantle(setup)
		return nil, err
	}
	return setup, nil
}

// plan reads the job's assembly as this machine would run it, and copies it to dst.
func (w *Worker) plan(post *fleet.Post, dst string) (*assembly.Plan, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	start := post.Terms.Start
	dir, err := w.fetch(post, start.AssemblyHash)
	if err != nil {
		return nil, fmt.Errorf("the assembly cannot be fetched: %w", err)
	}
	inv := assembly.Invocation{
		Target: dir + path.Clean("/"+start.Flow), Home: w.Home.Dir, CallerDir: w.CallerDir, In: w.In,
		Environ: os.Environ(), Scripted: w.Script != "", Share: assembly.OnlyItems,
	}
	for _, name := range assembly.DeclaredSlots(inv) {
		i := slices.IndexFunc(w.Slots, func(slot assembly.Flag) bool { return slot.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("the assembly declares the slot %s; give the worker --slot %[1]s=PATH", name)
		}
		inv.Flags = append(inv.Flags, w.Slots[i])
	}
	plan, refusals := assembly.Read(inv)
	if len(refusals) > 0 {
		return nil, refusals
	}
	if plan.Hash != start.AssemblyHash {
		w.fetched = slices.DeleteFunc(w.fetched, func(hash string) bool { return hash == start.AssemblyHash })
		return nil, errors.New("the assembly that it fetched does not have the run's hash")
	}
	return plan, plan.Capture(dst)
}

func (w *Worker) fetch(post *fleet.Post, hash string) (dir string, err error) {
	if raw, err := hex.DecodeString(hash); err != nil || len(raw) == 0 {
		return "", errors.New("its name is no hash")
	}
	if dir = w.dir + "/" + hash; slices.Contains(w.fetched, hash) {
		return dir, nil
	}
	if len(w.fetched) == keptAssemblies {
		_ = files.Remove(w.dir + "/" + w.fetched[0]) // or else with the premises
		w.fetched = w.fetched[1:]
	}
	if err = post.FetchAssembly(dir); err == nil {
		w.fetched = append(w.fetched, hash)
	}
	return dir, err
}

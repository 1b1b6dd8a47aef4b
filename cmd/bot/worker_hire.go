package main

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"sync"

	"bot/actors"
	"bot/assembly"
	"bot/internal/build"
	"bot/internal/files"
	"bot/internal/fleet"
	"bot/internal/home"
	"bot/internal/models"
	"bot/internal/record"
	"bot/internal/secrets"
	"bot/supervision/process"
)

// keptAssemblies is how many a worker keeps, so as not to fetch them again.
const keptAssemblies = 16

// workshop is to a worker what launch is to a run: it readies each job for the actors.
type workshop struct {
	*actors.Workshop
	options              *workerOptions
	home                 home.Home
	name, dir, callerDir string
	slots                []assembly.Flag
	masker               *secrets.Masker

	mu      sync.Mutex // held from fetching an assembly to copying it
	fetched []string   // their hashes, oldest first
}

func (w *workshop) mask(s string) string { return w.masker.Mask(s) }

// crew is a job's actors, and what must be put away after them.
type crew struct {
	*actors.Crew
	cast  *models.Cast
	setup *actors.Setup
}

func (c crew) Close() {
	c.Crew.Close()
	c.setup.Servers.Close(context.Background())
	c.cast.Close()
	c.setup.Sandbox.Close()
	_ = files.Remove(path.Dir(c.setup.Dir)) // or else with the premises
}

func (w *workshop) hire(post *fleet.Post) (fleet.Crew, error) {
	switch scripted := post.Terms.Start.ModelSource != ""; {
	case scripted && w.options.run.script == "":
		return nil, errors.New("the run has --script, so no provider may be called; give the worker --script too")
	case !scripted && w.options.run.script != "":
		return nil, errors.New("it plays a --script, and the run wants a real model")
	}
	dir, err := os.MkdirTemp(w.dir, "job")
	if err != nil {
		return nil, err
	}
	setup := w.setup(post.Terms, dir)
	cast, err := w.furnish(post, setup)
	if err != nil {
		_ = files.Remove(dir) // as in Close
		return nil, errors.New(w.mask(err.Error()))
	}
	return crew{w.Hire(setup, post), cast, setup}, nil
}

func (w *workshop) setup(terms fleet.Terms, dir string) *actors.Setup {
	start, version := terms.Start, build.Current()
	start.Worker, start.Runtime, start.RuntimeSource, start.RuntimeDigest = w.name, version.Version, version.Source(), version.Digest()
	return &actors.Setup{
		Dir: dir + "/run", Scratch: dir + "/scratch", Start: start, Places: w.options.run.places(), MaxStall: terms.MaxStall,
		Spawner: process.NewSpawner(dir + "/run/" + record.GroupsDir),
		Fanout:  actors.FanoutRules{Width: terms.Width, MaxFailed: terms.MaxFailed, FailureStreak: terms.FailureStreak},
	}
}

func (w *workshop) furnish(post *fleet.Post, setup *actors.Setup) (cast *models.Cast, err error) {
	if setup.Plan, err = w.plan(post, setup.Dir+"/"+record.AssemblyDir); err != nil {
		return nil, err
	}
	o := &w.options.run
	cast, err = models.Resolve(context.Background(), setup.Plan, models.Config{Script: o.script, Environ: os.Environ(), MaxConnections: setup.Places.Requests})
	if err != nil {
		return nil, err
	}
	setup.Models, setup.Environ, setup.Masker = cast.Models, cast.Environ, cast.Masker
	for _, secret := range w.options.fleet.address.Secrets() {
		cast.Masker.Add(secret)
	}
	if err := w.bind(setup, cast, post.Terms); err != nil {
		cast.Close()
		return nil, errors.Join(err, setup.Spawner.Close())
	}
	return cast, nil
}

// bind holds this machine to the run's budget, and to the stricter of the run's
// sandbox and its own.
func (w *workshop) bind(setup *actors.Setup, cast *models.Cast, terms fleet.Terms) (err error) {
	if terms.Budget.NeedsPrices() {
		if err := checkPrices(cast); err != nil {
			return err
		}
	}
	o := w.options.run
	o.sandbox.hidden = w.options.fleet.hidden()
	if asked := sandboxMode(terms.Sandbox); asked != "" && asked != "off" && o.sandbox.mode != "offline" {
		o.sandbox.mode = asked
	}
	o.sandbox.mode = cmp.Or(o.sandbox.mode, "off") // --allow-write is then for the runs that ask for one
	servers, err := o.defineServers(w.home, setup.Plan, cast)
	if err != nil {
		return err
	}
	setup.Environ = cast.Environ
	policy, err := o.sandbox.policy(w.home, setup.Plan.Workdir)
	if err == nil {
		err = o.admitAgents(cast, terms.Budget, policy)
	}
	if err == nil {
		err = confine(setup, policy)
	}
	if err == nil {
		err = startServers(context.Background(), setup, servers)
	}
	if err != nil {
		policy.Close()
	}
	return err
}

// plan reads the job's assembly as this machine would run it, and copies it to dst.
func (w *workshop) plan(post *fleet.Post, dst string) (*assembly.Plan, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	start := post.Terms.Start
	dir, err := w.fetch(post, start.AssemblyHash)
	if err != nil {
		return nil, fmt.Errorf("the assembly cannot be fetched: %w", err)
	}
	inv := assembly.Invocation{
		Target: dir + path.Clean("/"+start.Flow), Home: w.home.Dir, CallerDir: w.callerDir, In: w.options.in,
		Environ: os.Environ(), Scripted: w.options.run.script != "", Share: assembly.OnlyItems,
	}
	for _, name := range assembly.DeclaredSlots(inv) {
		i := slices.IndexFunc(w.slots, func(slot assembly.Flag) bool { return slot.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("the assembly declares the slot %s; give the worker --slot %[1]s=PATH", name)
		}
		inv.Flags = append(inv.Flags, w.slots[i])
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

func (w *workshop) fetch(post *fleet.Post, hash string) (dir string, err error) {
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

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"bot/soak/audit"
	"bot/soak/model"
	"bot/soak/rig"
	"bot/soak/scenario"
)

// sites is short, because the runtime passes over a long $TMPDIR.
const sites = "/tmp"

// result is what came of a case.
type result struct {
	Case uint64
	Runs []runResult
	Kept string // where its evidence is

	evidence []*audit.Evidence
}

type runResult struct {
	audit.Verdict
	Name    string
	Resumed bool
	Moment  scenario.Moment
	Sent    []audit.Sent
}

func (r result) failed() bool {
	return slices.ContainsFunc(r.Runs, func(run runResult) bool { return len(run.Violations) > 0 })
}

// player plays cases, one at a time.
type player struct {
	options
	server *model.Server
	models sync.Map // a run's key to its *scenario.Player
	keys   int
}

func newPlayer(o options) *player {
	p := &player{options: o}
	p.server = model.Start(model.Config{Answer: func(request *model.Request) model.Reply {
		if m, running := p.models.Load(request.Key); running {
			return m.(*scenario.Player).Answer(request)
		}
		return model.Reply{Failure: &model.Failure{Status: http.StatusUnauthorized}} // sent just before its run died
	}})
	return p
}

// play goes in rounds: the next run of every series, and then their audit.
func (p *player) play(c *scenario.Case) (result, error) {
	r := result{Case: c.Number}
	site, err := rig.NewSite(sites, p.binary, c.Files, p.server, c.Wire)
	if err != nil {
		return r, err
	}
	if c.Worktrees {
		if err := rig.MakeCheckout(site.Path(scenario.Checkout)); err != nil {
			return r, errors.Join(err, site.Remove())
		}
	}
	var round []*run
	for i := range c.Series {
		round = append(round, p.newRun(site, c, i, 0, ""))
	}
	known := map[string]bool{}
	for len(round) > 0 && !r.failed() {
		if err := p.perform(site, round, known); err != nil {
			return r, errors.Join(err, site.Remove())
		}
		var next []*run
		for _, ran := range round {
			verdict := audit.Judge(&ran.Evidence)
			r.add(ran, verdict)
			if verdict.Unfinished && ran.step+1 < len(c.Series[ran.series]) {
				next = append(next, p.newRun(site, c, ran.series, ran.step+1, cmp.Or(ran.Dir, ran.Donor)))
			}
		}
		round = next
	}
	if !r.failed() && !p.keep {
		return r, site.Remove()
	}
	r.Kept = site.Dir
	return r, r.write(c)
}

func (r *result) add(ran *run, verdict audit.Verdict) {
	outcome := runResult{Verdict: verdict, Name: ran.name, Resumed: ran.Donor != "", Sent: ran.Sent}
	if ran.Run.Strike != nil {
		outcome.Moment = ran.Run.Strike.Moment
	}
	r.Runs, r.evidence = append(r.Runs, outcome), append(r.evidence, &ran.Evidence)
}

func (r result) write(c *scenario.Case) error {
	content, err := json.MarshalIndent(struct {
		Case     *scenario.Case
		Runs     []runResult
		Evidence []*audit.Evidence
	}{c, r.Runs, r.evidence}, "", "  ")
	return errors.Join(err, os.WriteFile(filepath.Join(r.Kept, "evidence.json"), content, 0o644))
}

// perform runs a round, and finds what it left among the processes and in the home.
func (p *player) perform(site *rig.Site, round []*run, known map[string]bool) error {
	var group errgroup.Group
	for _, r := range round {
		group.Go(func() error {
			p.models.Store(r.key, &r.model)
			defer p.models.Delete(r.key)
			return r.perform()
		})
	}
	err := group.Wait()

	var patience time.Duration // a run that exits has nothing left by then
	if slices.ContainsFunc(round, func(r *run) bool { return r.KilledBy == syscall.SIGKILL }) {
		patience = cmp.Or(p.limit, 20*time.Second)
	}
	round[0].Survivors = rig.Survivors(patience)
	strays := claimDirs(site, round, known)
	if !slices.ContainsFunc(round, func(r *run) bool { return r.KilledBy == syscall.SIGKILL && r.Dir == "" }) {
		round[0].Strays = strays
	}
	return err
}

// claimDirs gives each run its directory, and returns the new entries that are no run's.
func claimDirs(site *rig.Site, round []*run, known map[string]bool) (strays []string) {
	entries, _ := filepath.Glob(site.Path("home", "runs", "*")) // sorted, so a lock follows its run
	for _, entry := range entries {
		if known[entry] || known[strings.TrimSuffix(entry, ".lock")] {
			continue
		}
		known[entry] = true
		name := audit.Correlation(entry)
		if i := slices.IndexFunc(round, func(r *run) bool { return r.name == name }); i >= 0 {
			round[i].Dir = entry
		} else {
			strays = append(strays, filepath.Base(entry))
		}
	}
	return strays
}

func (p *player) newRun(site *rig.Site, c *scenario.Case, series, step int, donor string) *run {
	p.keys++
	plan := c.Series[series][step]
	r := &run{site: site, series: series, step: step, name: fmt.Sprintf("%c%d", 'a'+series, step+1), key: fmt.Sprintf("soak-key-%08d", p.keys)}
	r.Evidence = audit.Evidence{Run: plan, TempDir: site.Path(r.name), Donor: donor, Limit: p.limit}
	r.model.Case, r.model.Run, r.model.Beat = c, plan, r.beat
	return r
}

// Package resume finds the finished work of earlier runs, decides what a new
// run takes over, and copies it. It never writes to a donor.
package resume

import (
	"bytes"
	"errors"
	"io"
	"path"
	"slices"

	"bot/assembly"
	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/home"
	"bot/internal/record"
	"bot/internal/request"
)

// CarryAll is among the recorded flags of a run whose resumes carry everything.
var CarryAll = record.Setting{Name: "carry", Value: "all"}

// Donor is a run that is over, and what its record says.
type Donor struct {
	Name, Dir string
	*record.Fold
}

// Open reads the run meant by a name, a unique prefix or "last".
func Open(h home.Home, run string) (*Donor, error) {
	name, err := h.Find(run)
	if err != nil {
		return nil, err
	}
	live, err := h.Live(name)
	if err != nil {
		return nil, err
	}
	if live {
		return nil, failure.Dependency("run-live", "the run %s is still going, or is suspended; wait for it to end, or stop it", name)
	}
	return load(h, name)
}

func load(h home.Home, name string) (*Donor, error) {
	h.Hold(name) // until the new run has a record, nothing else tells a prune of this one
	fold, err := record.Load(h.RunDir(name), "")
	if err != nil {
		return nil, err
	}
	if fold.Start == nil {
		return nil, failure.Integrity("record-invalid", "the run %s died before it started, so it holds nothing; repeat the command that made it", name)
	}
	return &Donor{Name: name, Dir: h.RunDir(name), Fold: fold}, nil
}

// Target names the donor's assembly and flow as a command line does.
func (d *Donor) Target() string { return path.Join(d.Start.Assembly, d.Start.Flow) }

// CarriesAll reports that the donor was, or asked for, a resume of everything.
func (d *Donor) CarriesAll() bool { return slices.Contains(d.Start.Flags, CarryAll) }

// Intelligence is the name on the donor's command rung, or "".
func (d *Donor) Intelligence() string {
	for _, flag := range d.Start.Flags {
		if flag.Name == "intelligence" {
			return flag.Value
		}
	}
	for _, stage := range d.Stages { // another runtime records it only here
		for _, attempt := range stage.Attempts {
			for _, option := range attempt.Start.Options {
				if name, ok := option.Value.(string); ok && option.Name == "intelligence" && option.Rung == assembly.RungCommand {
					return name
				}
			}
		}
	}
	return ""
}

// Request gives the donor's retained request, verified.
func (d *Donor) Request() (request.Request, error) {
	kept := d.Start.Request
	if err := request.CheckSize(kept.Bytes); err != nil {
		return request.Request{}, err
	}
	var content bytes.Buffer
	file, err := record.OpenBeneath(d.Dir, kept.Path)
	if err == nil {
		defer file.Close()
		_, err = content.ReadFrom(io.LimitReader(file, request.MaxBytes+1))
	}
	if err == nil && files.Sum(content.Bytes()) != (files.Digest{SHA256: kept.SHA256, Bytes: kept.Bytes}) {
		err = errAltered
	}
	if err = blame(err); errors.Is(err, ErrDamaged) {
		return request.Request{}, failure.Integrity("record-invalid", "the request of run %s, %s, is %w; restore it, or start a new run", d.Name, kept.Path, err)
	}
	return request.Request{Bytes: content.Bytes(), Ext: path.Ext(kept.Path), Via: kept.Via}, err
}

// lineage is the donor, then the runs behind it that may hold work which it had
// yet to copy. It stops at one that has been removed or cannot be read.
func lineage(h home.Home, donor *Donor, flow *assembly.Flow) ([]*Donor, error) {
	line := []*Donor{donor}
	for run := donor; run.Start.ContinuedFrom != ""; {
		// A power cut can damage a crashed run's copies, so their source is read too.
		if run.hadCopiedAll(flow) && (run != donor || run.Complete()) {
			break
		}
		older, err := behind(h, line)
		if older == nil {
			return line, err
		}
		line, run = append(line, older), older
	}
	return line, nil
}

// behind gives the run that the last of line continued, or nil.
func behind(h home.Home, line []*Donor) (*Donor, error) {
	name := line[len(line)-1].Start.ContinuedFrom
	if name != path.Base(name) || slices.ContainsFunc(line, func(seen *Donor) bool { return seen.Name == name }) {
		return nil, nil
	}
	older, err := load(h, name)
	if err = blame(err); err != nil && !errors.Is(err, ErrDamaged) {
		return nil, err
	}
	if err != nil || older.Start.Request.SHA256 != line[0].Start.Request.SHA256 {
		return nil, nil
	}
	return older, nil
}

// LastInTree names the run whose ignored files a resume starts with: the donor,
// or one behind it if the donor ended before it had the use of its worktree.
func (d *Donor) LastInTree(h home.Home) (string, error) {
	line, run := []*Donor{d}, d
	for run.Start.ContinuedFrom != "" && run.Saved == nil && len(run.Stages) == 0 {
		older, err := behind(h, line)
		if older == nil {
			return run.Name, err
		}
		line, run = append(line, older), older
	}
	return run.Name, nil
}

// hadCopiedAll relies on a resume copying before it runs anything, except the
// stage that makes a FANOUT's list.
func (d *Donor) hadCopiedAll(flow *assembly.Flow) bool {
	for i, node := range flow.Steps {
		if d.ran(node) && !makesList(flow, i) {
			return true
		}
	}
	return d.Complete() && d.End.OK()
}

// Successor names the newest run that already continues the donor, or is "".
func (d *Donor) Successor(h home.Home) string {
	names, _ := h.RunNames() // the answer is only advice
	for _, name := range slices.Backward(names) {
		if name <= d.Name {
			break
		}
		if continuedFrom(h.RunDir(name)) == d.Name {
			return name
		}
	}
	return ""
}

func continuedFrom(runDir string) string {
	file, err := record.OpenBeneath(runDir, record.FileName)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := record.NewReader(file).Next() // a bad line has no event
	if start, ok := line.Event.(*record.RunStart); ok {
		return start.ContinuedFrom
	}
	return ""
}

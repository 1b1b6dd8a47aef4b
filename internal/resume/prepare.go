package resume

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"bot/assembly"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/text"
)

// Prepare plans a resume of donor, and verifies the stages and containers that
// it will carry. The first copy in each step is then a sound one.
func Prepare(h home.Home, donor *Donor, flow *assembly.Flow, choice Choice) (*Plan, error) {
	line, err := lineage(h, donor, flow)
	if err != nil {
		return nil, err
	}
	if err := checkRedo(line, flow, choice.Redo); err != nil {
		return nil, err
	}
	plan := Decide(line, flow, choice)
	for i := range plan.Steps {
		err := plan.Steps[i].dropDamaged()
		if err == nil {
			continue
		}
		if !errors.Is(err, ErrDamaged) {
			return nil, err
		}
		id := flow.Steps[i].Info().ID
		// Running it again makes what follows fresh, which is for the operator to choose.
		if !choice.All || len(plan.Step(i+1).Copies) > 0 {
			return nil, failure.Integrity("record-invalid", "the output of %s in run %s is %w; restore it, or add --redo %s to run it and all that follows again",
				id, donor.Name, err, text.ShellWord(id))
		}
		choice.Redo = append(slices.Clip(choice.Redo), id)
		return Decide(line, flow, choice).after(plan.Steps[:i]), nil
	}
	return plan, nil
}

func (p *Plan) after(verified []Step) *Plan {
	copy(p.Steps, verified)
	return p
}

func (s *Step) dropDamaged() (err error) {
	for ; len(s.Copies) > 0; s.Copies = s.Copies[1:] {
		if _, err = s.Copies[0].CopyTo(context.Background(), ""); !errors.Is(err, ErrDamaged) {
			break
		}
	}
	return err
}

// checkRedo refuses a name that would redo nothing, as a slip of the keys does.
func checkRedo(line []*Donor, flow *assembly.Flow, redo []string) error {
	if len(redo) == 0 {
		return nil
	}
	known := map[string]bool{}
	for _, node := range flow.Steps {
		id := node.Info().ID
		known[id] = true
		for _, run := range line {
			if fanout := run.Fanout(id); fanout != nil {
				for _, item := range fanout.Items {
					known[item.Item], known[id+"/"+item.Item] = true, true
				}
			}
		}
	}
	for _, id := range redo {
		if known[id] {
			continue
		}
		mend := fmt.Sprintf("`bot run show %s` lists them", line[0].Name)
		if near := text.Suggest(id, slices.Sorted(maps.Keys(known))); near != "" {
			mend = "did you mean " + near + "?"
		}
		return failure.Request("value-invalid", "--redo names %q, which is no item, root stage or root container of run %s; %s", text.Prefix(id, 200), line[0].Name, mend)
	}
	return nil
}

package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/failure"
	"bot/internal/text"
)

// The bounds on a refused run's document.
const (
	maxRunRefusals  = 20
	maxRefusalField = 512
)

type runRefusal struct {
	assembly.Refusal
	Model    *string `json:"model"`
	Provider *string `json:"provider"`
	Rung     *string `json:"rung"`
	Cause    *string `json:"cause"`
	Action   *string `json:"action"`
}

type runRefusals struct {
	Refusals []runRefusal `json:"refusals"`
	Omitted  int          `json:"omitted"`
}

type assemblyFaults struct {
	Faults assembly.Refusals `json:"faults"`
}

// refusalsIn returns the refusals in err's chain, and their models' facts if
// they have any.
func refusalsIn(cmd *cobra.Command, err error) (assembly.Refusals, failure.ModelRefusals) {
	refusals, _ := errors.AsType[assembly.Refusals](err)
	if len(refusals) > 0 {
		return withOptionHints(cmd, refusals), nil
	}
	models, _ := errors.AsType[failure.ModelRefusals](err)
	for _, r := range models {
		refusals = append(refusals, assembly.Refusal{Code: r.Code, Path: r.Path, Message: r.Message})
	}
	return refusals, models
}

// withOptionHints adds what the reader of an assembly cannot know: that an
// unknown flag is close to one of the command's own.
func withOptionHints(cmd *cobra.Command, refusals assembly.Refusals) assembly.Refusals {
	hinted := slices.Clone(refusals)
	for i, r := range hinted {
		name, isFlag := strings.CutPrefix(r.Path, "--")
		if r.Code != "key-unknown" || !isFlag || strings.Contains(strings.ToLower(r.Message), "did you mean") {
			continue
		}
		if near := text.Suggest(name, OptionNames(cmd)); near != "" && near != name {
			hinted[i].Message += " Did you mean --" + near + "?"
		}
	}
	return hinted
}

// refused is the failure that carries refusals: all of them for a command about
// an assembly, a bounded few for a run.
func refused(cmd *cobra.Command, refusals assembly.Refusals, models failure.ModelRefusals) *failure.Error {
	summary := fmt.Sprintf("%s: %s", refusals[0].Path, refusals[0].Message)
	if len(refusals) > 1 {
		summary = fmt.Sprintf("%d faults, the first at %s", len(refusals), summary)
	}
	if !strings.HasPrefix(operation(cmd), "run.") {
		return failure.Request("assembly-invalid", "%s", summary).WithDetails(assemblyFaults{refusals})
	}
	details := runRefusals{Omitted: max(len(refusals)-maxRunRefusals, 0)}
	for i, r := range refusals[:len(refusals)-details.Omitted] {
		row := runRefusal{Refusal: assembly.Refusal{Code: r.Code, Path: bounded(r.Path), Message: bounded(r.Message)}}
		if models != nil {
			m := models[i]
			row.Model, row.Provider, row.Rung = orNull(m.Model), orNull(m.Provider), orNull(m.Rung)
			row.Cause, row.Action = orNull(m.Cause), orNull(m.Action)
		}
		details.Refusals = append(details.Refusals, row)
	}
	return failure.Request("run-refused", "%s", summary).WithDetails(details)
}

func bounded(field string) string {
	return text.Prefix(strings.ToValidUTF8(field, "\uFFFD"), maxRefusalField)
}

func orNull(field string) *string {
	if field == "" {
		return nil
	}
	return new(bounded(field))
}

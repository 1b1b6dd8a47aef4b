package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/inspect"
	"bot/internal/launch"
	"bot/internal/readout"
	"bot/internal/record"
	"bot/internal/resume"
	"bot/internal/text"
)

// report says how a start or a resume went.
type report struct {
	cmd *cobra.Command
	inv invocation
	run *launch.Run
}

// print leaves a failure to write to stdout
// for cli.Main to judge, so that it never displaces the run's own exit code.
func (r report) print(dir string, result launch.Result) error {
	cmd := r.cmd
	defer r.sayWhereWorkIs(result)
	switch {
	case cli.JSON(cmd):
		line, err := r.encodeResult(dir, result)
		if err == nil {
			_, _ = cmd.OutOrStdout().Write(line)
		}
		return err
	case result.Output != nil:
		defer r.sayWhatFailed(result)
		output, err := os.Open(result.Output.Path)
		if err != nil {
			return err
		}
		defer output.Close()
		_, err = io.Copy(cmd.OutOrStdout(), output)
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), endingLine(result.Ending.Outcome, result.Ending.At))
	if r.run.Fanout.TryItems > 0 && result.End != nil {
		warnf(cmd, "the trial %s", spent(result.End.Usage))
	}
	r.sayBudgetIsTooSmall(result)
	fmt.Fprintln(cmd.ErrOrStderr(), r.resumeHint(result))
	return nil
}

func spent(usage record.Usage) string {
	used := "used "
	if usage.Partial {
		used += "at least "
	}
	used += readout.Number(usage.Total) + " tokens"
	switch {
	case usage.CostUSD != nil:
		return used + " and " + readout.Cost(usage.CostUSD)
	case usage.Total > 0:
		return used + ", at no known price"
	}
	return used
}

// sayWhatFailed keeps an answer that lacks some items from passing for a whole one.
// Where progress is shown, its summary has said so.
func (r report) sayWhatFailed(result launch.Result) {
	if failed := result.Progress.Tolerated; failed > 0 && !r.run.Progress.Shows(os.Stderr) {
		fmt.Fprintf(r.cmd.ErrOrStderr(), "bot: %s failed, which max-failed allows. To see why:\n  %s --state failed\n",
			readout.Counted(failed, "item"), text.Inert(inspect.Command(r.inv.home, "items", result.Start.Run)))
	}
}

// sayBudgetIsTooSmall warns of a budget that bought nothing to carry. A resume
// keeps it, and so could spend it on the same work for ever.
func (r report) sayBudgetIsTooSmall(result launch.Result) {
	budget, progress := result.Ending.Budget, result.Progress
	if budget == "" || result.End == nil || result.End.Usage.Total == 0 {
		return
	}
	_, atFanout := r.run.Plan.Entry.Steps[min(progress.Steps, len(r.run.Plan.Entry.Steps)-1)].(*assembly.Fanout)
	switch items := progress.Fanout; {
	case atFanout && items.Started > 0 && items.Finished == items.Carried:
		warnf(r.cmd, "no item that began was finished, and each starts over; resume with a larger --%s or a smaller --width", budget)
	case !atFanout && progress.Fresh == 1:
		warnf(r.cmd, "the only step that began was not finished, and starts over; resume with a larger --%s", budget)
	}
}

func endingLine(ending record.Outcome, at record.At) string {
	line := "bot: " + string(ending.Cause)
	if at.Stage != "" {
		line += " at " + at.Stage
	}
	if reason := strings.TrimSpace(ending.Reason); reason != "" {
		line += ": " + reason
	}
	return text.Inert(line)
}

// sayWhereWorkIs tells a person what a JSON result tells a program.
func (r report) sayWhereWorkIs(result launch.Result) {
	w := r.worktreeOf(result)
	if w == nil || cli.JSON(r.cmd) {
		return
	}
	out := r.cmd.ErrOrStderr()
	for _, path := range w.Kept {
		sayf(out, "bot: a worktree is kept, as it may hold work that is on no branch: %s", path)
	}
	if more := w.KeptCount - len(w.Kept); more > 0 {
		sayf(out, "bot: and %d more beside them", more)
	}
	if w.Ignored != "" {
		sayf(out, "bot: the files that git ignores are on no branch, and are kept in %s", w.Ignored)
	}
	switch {
	case w.Branch != "" && result.Ending.OK():
		sayf(out, "bot: the work is on the branch %s. To bring it in:", w.Branch)
		sayf(out, "  %s", inspect.Command(r.inv.home, "merge", result.Start.Run))
	case w.Branch != "":
		sayf(out, "bot: the work so far is on the branch %s", w.Branch)
	case result.Ending.OK() && w.KeptCount == 0 && w.Ignored == "":
		sayf(out, "bot: nothing changed in the worktree")
	}
}

// resumeHint says how much of an unsuccessful run is finished, and how to go on.
func (r report) resumeHint(result launch.Result) string {
	progress := result.Progress
	finished := fmt.Sprintf("%d of %d steps", progress.Steps, len(r.run.Plan.Entry.Steps))
	if items := progress.Fanout; items.Items > 0 {
		finished += fmt.Sprintf(" and %d of %d items", items.Finished, items.Items)
	}
	finished += " are finished"
	if progress.Copying {
		finished += ", and more is still to be copied from " + r.run.Donor
	}
	return text.Inert("bot: "+finished+". To continue:") + "\n  " + text.Inert(r.resumeCommand(result))
}

func (r report) resumeCommand(result launch.Result) string {
	command := inspect.Command(r.inv.home, "resume", result.Start.Run)
	if script := r.run.Script; script != "" {
		if !filepath.IsAbs(script) {
			script = filepath.Join(r.inv.CallerDir, script)
		}
		command += " --script " + text.ShellWord(script)
	}
	if !r.run.Choice.All && !resume.CarriesAllByDefault(r.run.Plan.Entry) && beyondPrefix(r.run.Plan.Entry, result) {
		command += " --carry all"
	}
	return command
}

// beyondPrefix reports that there may be finished work which --carry prefix
// would pay for again. An interrupted item can have finished unseen.
func beyondPrefix(flow *assembly.Flow, result launch.Result) bool {
	return result.Progress.Fanout.Started > 0 || slices.ContainsFunc(flow.Steps[:result.Progress.Steps], func(node assembly.Node) bool {
		_, isStage := node.(*assembly.Stage)
		return !isStage || flow.MaxDepth > 0
	})
}

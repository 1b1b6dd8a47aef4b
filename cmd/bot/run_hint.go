package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bot/actors"
	"bot/assembly"
	"bot/internal/resume"
	"bot/internal/text"
)

// resumeHint says how much of an unsuccessful run is finished, and how to go on.
func (l launch) resumeHint(result actors.Result) string {
	progress := result.Progress
	finished := fmt.Sprintf("%d of %d steps", progress.Steps, len(l.plan.Entry.Steps))
	if items := progress.Fanout; items.Items > 0 {
		finished += fmt.Sprintf(" and %d of %d items", items.Finished, items.Items)
	}
	finished += " are finished"
	if progress.Copying {
		finished += ", and more is still to be copied from " + l.donor
	}
	return text.Inert("bot: "+finished+". To continue:") + "\n  " + text.Inert(l.resumeCommand(result))
}

func (l launch) resumeCommand(result actors.Result) string {
	words := []string{"bot", "run", "resume", result.Start.Run}
	if l.cmd.Flags().Changed("home") {
		words = append(words, "--home", l.inv.home.Dir)
	}
	if script := l.options.script; script != "" {
		if !filepath.IsAbs(script) {
			script = filepath.Join(l.inv.CallerDir, script)
		}
		words = append(words, "--script", script)
	}
	if !l.choice.All && !resume.CarriesAllByDefault(l.plan.Entry) && beyondPrefix(l.plan.Entry, result.Progress) {
		words = append(words, "--carry", "all")
	}
	for i, word := range words {
		words[i] = text.ShellWord(word)
	}
	return strings.Join(words, " ")
}

// beyondPrefix reports that there may be finished work which --carry prefix
// would pay for again. An interrupted item can have finished unseen.
func beyondPrefix(flow *assembly.Flow, progress actors.Progress) bool {
	return progress.Fanout.Started > 0 || slices.ContainsFunc(flow.Steps[:progress.Steps], func(node assembly.Node) bool {
		_, isStage := node.(*assembly.Stage)
		return !isStage || flow.MaxDepth > 0
	})
}

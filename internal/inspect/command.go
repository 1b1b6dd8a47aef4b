package inspect

import (
	"strings"

	"bot/internal/home"
	"bot/internal/text"
)

// Command is a `bot run` command about a run of h, for a person to paste. It
// names the home unless the environment does.
func Command(h home.Home, verb, run string, args ...string) string {
	words := append([]string{"bot", "run", verb, run}, args...)
	if usual, err := home.Locate(""); err != nil || usual.Dir != h.Dir {
		words = append(words, "--home", h.Dir)
	}
	for i, word := range words {
		words[i] = text.ShellWord(word)
	}
	return strings.Join(words, " ")
}

// ResumeCommand continues a run and pays for nothing twice. Only the assembly
// says whether the default would carry as much.
func ResumeCommand(h home.Home, run string) string {
	return Command(h, "resume", run, "--carry", "all")
}

// command gives another reading of r.
func (r *Run) command(verb string, args ...string) string {
	if r.Child != "" {
		args = append(args, "--child", r.Child)
	}
	return Command(r.home, verb, r.Name, args...)
}

package worktree

import (
	"strings"

	"bot/internal/files"
	"bot/internal/text"
)

const heads = "refs/heads/"

// RunBranch holds a run's own work. No stage's name can be "run", as each starts
// with a number.
func RunBranch(run string) string { return "bot/" + run + "/run" }

// ItemBranch holds one item's work. Child is the directory, within the root run's,
// of the run that the FANOUT is in, or "".
func ItemBranch(run, child, stage, id string) string {
	branch := "bot/" + run + "/"
	if child != "" {
		branch += refName(child) + "/"
	}
	return branch + refName(stage) + "/" + refName(id)
}

// refName keeps a name that is safe in a ref on any filesystem, even one that
// ignores case. Any other is respelled, and told apart by its hash.
func refName(name string) string {
	const longest = 128
	safe := text.Prefix(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-' || r == '.' {
			return r
		}
		return '-'
	}, name), longest)
	if strings.Contains("."+safe+".", "..") || strings.HasSuffix(safe, ".lock") {
		safe = strings.ReplaceAll(safe, ".", "-")
	}
	if strings.ToLower(safe) == name {
		return name
	}
	return safe + "+" + files.Sum([]byte(name)).SHA256[:12]
}

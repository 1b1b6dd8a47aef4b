package worktree

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAnyNamesGiveValidBranchesThatDoNotCollide(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	branches := []string{RunBranch("r"), ItemBranch("r", "stages/02-a/1/1/subflows/1", "02-a", "x")}
	for _, stage := range []string{"02-a", "02-A", "02-a b", "02-a-b", "02-a.lock", "02-a..b", "02-a.", "02-é", "02-a/x", "02-a@{1}", "02-" + strings.Repeat("long", 60)} {
		branches = append(branches, ItemBranch("r", "", stage, "x"))
	}
	for i, branch := range branches {
		if err := exec.Command("git", "check-ref-format", heads+branch).Run(); err != nil {
			t.Errorf("%s: %v", branch, err)
		}
		for j, other := range branches {
			if i != j && strings.HasPrefix(strings.ToLower(other)+"/", strings.ToLower(branch)+"/") {
				t.Errorf("%s collides with %s", branch, other)
			}
		}
	}
}

package scenario

import (
	"os/exec"
	"path"
	"strings"

	"bot/soak/rig"
)

// Checkout is the folder, in a site, of the repository that a case with worktrees needs.
const Checkout = "checkout"

// Worktrees, in which every stage leaves a file that holds the path of its $INPUT.
func init() {
	twists = append(twists, func(g *generator) {
		mode, clash := pick(g, "run", "item", "item"), g.percent(25)
		if _, err := exec.LookPath("git"); !g.percent(10) || g.hurried || err != nil {
			return
		}
		g.Worktrees, g.flags = true, append(g.flags, "--worktree="+mode, "--in", Checkout)
		var stages []string
		for file := range g.Files {
			if path.Base(file) == "STAGE.md" {
				stages = append(stages, path.Dir(file))
			}
		}
		for _, stage := range stages {
			commands := []string{`echo "$INPUT" >"$(mktemp work-XXXXXXXX)"`}
			if clash && strings.HasPrefix(stage, itemFlow) {
				commands = append(commands, `echo "$INPUT" >shared`)
			}
			_, rest, _ := strings.Cut(g.Files[stage+"/before"], "\n")
			g.Files[stage+"/before"] = rig.Shell(append(commands, rest)...)
		}
		if clash {
			g.mended.Causes = append(g.mended.Causes, "rejected")
		}
	})
}

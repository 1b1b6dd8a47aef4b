package examples

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// make succeeds, and does nothing, for a phony target that has no rule.
func TestEveryMakeCommandInTheManualHasARule(t *testing.T) {
	read := func(patterns ...string) (all []byte) {
		for _, pattern := range patterns {
			paths, _ := filepath.Glob(pattern)
			for _, path := range paths {
				content, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				all = append(append(all, content...), '\n')
			}
		}
		return all
	}
	rules := read("../Makefile", "../*/*.mk")
	commands := regexp.MustCompile("`make ([a-z-]+)").FindAllSubmatch(read("README.md", "../README.md", "../docs/*.md"), -1)
	if len(commands) == 0 {
		t.Fatal("the manual names no make command")
	}
	for _, command := range commands {
		if !regexp.MustCompile("(?m)^" + string(command[1]) + ":").Match(rules) {
			t.Errorf("make %s has no rule", command[1])
		}
	}
}

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	option := regexp.MustCompile(` --([a-z-]+)`)
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		if cmd.Short == "" || !strings.Contains(cmd.Example, path) {
			t.Errorf("`%s` needs a summary, and an example that uses it", path)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Usage == "" {
				t.Errorf("`%s` does not explain --%s", path, flag.Name)
			}
		})
		for _, child := range cmd.Commands() {
			check(child)
		}
		if cmd.HasSubCommands() {
			return
		}
		for _, use := range regexp.MustCompile(path+`( [^|&\n]*)`).FindAllString(cmd.Example, -1) {
			use, _, _ = strings.Cut(use, " -- ")
			for _, match := range option.FindAllStringSubmatch(use, -1) {
				if name := match[1]; name != "json" && name != "home" && cmd.Flags().Lookup(name) == nil {
					t.Errorf("an example of `%s` has --%s, which is not its option", path, name)
				}
			}
		}
	}
	check(rootCommand())
}

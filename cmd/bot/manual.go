//go:build manual

package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"bot/internal/build"
	"bot/internal/cli"
)

// Only a build with the tag has this command, so the released binary does not
// pay to start the Markdown renderer.
func init() { register("", manualCommand) }

func manualCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "manual DIR",
		Short:  "Write the man pages and shell completions, laid out as under /usr/share",
		Hidden: true,
		Args:   cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var failed error
			folder := func(name string) string {
				dir := filepath.Join(args[0], name)
				failed = errors.Join(failed, os.MkdirAll(dir, 0o755))
				return dir
			}
			root := cmd.Root()
			root.DisableAutoGenTag = true
			written := errors.Join(
				doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "bot " + build.Current().Version, Manual: "bot manual"}, folder("man/man1")),
				root.GenBashCompletionFileV2(folder("bash-completion/completions")+"/bot", true),
				root.GenZshCompletionFile(folder("zsh/site-functions")+"/_bot"),
				root.GenFishCompletionFile(folder("fish/vendor_completions.d")+"/bot.fish", true),
			)
			return errors.Join(failed, written)
		},
	}
}

package main

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/shelf"
)

func init() { register("assembly", assemblyPackCommand) }

func assemblyPackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pack ASSEMBLY[/FLOW]",
		Short: "Write an assembly as one file that runs, checks and installs",
		Long: `Write an assembly as one file that runs, checks and installs.

The bundle holds what a run copies: every flow, but no dot-entry or opaque folder.
The same assembly always gives the same bytes.`,
		Example: `  bot assembly pack ./review
  bot assembly pack review --out dist/review-2.bot.tgz
  bot run start ./review.bot.tgz/change "the auth change looks wrong"`,
		Args: cli.Args(1, 1),
	}
	out := cmd.Flags().String("out", "", "write to `FILE` (default: the assembly's name and "+assembly.BundleExt+", here)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, err := surveyTarget(cmd, args[0])
		if err != nil {
			return err
		}
		typed := cmp.Or(*out, strings.TrimSuffix(filepath.Base(plan.Name), assembly.BundleExt)+assembly.BundleExt)
		file, digest, err := shelf.Pack(plan, typed)
		if err != nil {
			return err
		}
		data := struct {
			Path   string `json:"path"`
			Bytes  int64  `json:"bytes"`
			SHA256 string `json:"sha256"`
			Hash   string `json:"hash"`
		}{file, digest.Bytes, digest.SHA256, plan.Hash}
		return answer(cmd, data, func(w io.Writer) {
			sayf(w, "Packed %s", asPath(typed))
			sayf(w, "sha256 %s", digest.SHA256)
		})
	}
	return cmd
}

package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/bundle"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/files"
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
		file, err := placeOfBundle(plan, typed)
		if err != nil {
			return err
		}
		digest, err := writeBundle(plan, file)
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

// placeOfBundle gives the absolute path to write, unless that would harm a file or the assembly.
func placeOfBundle(plan *assembly.Plan, typed string) (string, error) {
	file, err := filepath.Abs(typed)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(file); err == nil && !bundle.Is(file) {
		return "", failure.Request("value-invalid", "%s exists and is no bundle; name another file with --out", typed)
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err != nil {
		return "", failure.Request("value-invalid", "there is no folder %s; make it, or name another file with --out", filepath.Dir(file))
	}
	root, err := filepath.EvalSymlinks(plan.Dir)
	if err == nil && strings.HasPrefix(folder+"/", root+"/") {
		return "", failure.Request("value-invalid", "%s would be inside the assembly that it holds; name a file elsewhere with --out", typed)
	}
	return file, err
}

// writeBundle replaces file only once the whole bundle is on the disk.
func writeBundle(plan *assembly.Plan, file string) (files.Digest, error) {
	partial, err := os.OpenFile(filepath.Join(filepath.Dir(file), ".bot-pack-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return files.Digest{}, failure.Filesystem("write the bundle: %w", err)
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(plan.Pack(partial), partial.Sync(), partial.Close()); err != nil {
		return files.Digest{}, err
	}
	if err := os.Rename(partial.Name(), file); err != nil {
		return files.Digest{}, err
	}
	return files.Hash(file)
}

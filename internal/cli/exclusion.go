package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bot/internal/failure"
)

const excludesAnnotation = "bot.excludes"

// Exclude refuses an option of cmd when it is given with any of the others.
func Exclude(cmd *cobra.Command, option string, others ...string) {
	if err := cmd.Flags().SetAnnotation(option, excludesAnnotation, others); err != nil {
		panic(err)
	}
}

func checkExclusions(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		others := flag.Annotations[excludesAnnotation]
		if i := slices.IndexFunc(others, flags.Changed); i >= 0 {
			err = failure.Request("option-conflict", "--%s and --%s do not go together; keep one", flag.Name, others[i])
		}
	})
	return err
}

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
	given := func(name string) bool {
		on, notSwitch := flags.GetBool(name)
		return flags.Changed(name) && (on || notSwitch != nil)
	}
	flags.Visit(func(flag *pflag.Flag) {
		others := flag.Annotations[excludesAnnotation]
		if i := slices.IndexFunc(others, given); i >= 0 && given(flag.Name) {
			err = failure.Request("option-conflict", "--%s and --%s do not go together; keep one", flag.Name, others[i])
		}
	})
	return err
}

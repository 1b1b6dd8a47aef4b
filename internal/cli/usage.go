package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bot/internal/failure"
	"bot/internal/text"
)

// execute runs a command line, turning each of cobra's complaints about it into
// a failure with a cause and a mend.
func execute(root *cobra.Command, args []string) (*cobra.Command, error) {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetFlagErrorFunc(OptionError)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd(args...)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		parseForCompletion(root)
		return root.ExecuteC()
	}

	accepted := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkExclusions(cmd.Flags()); err != nil {
			return err
		}
		accepted = true
		return nil
	}
	cmd, words, _ := root.Find(args) // its only complaint is an unknown command, which checkWords makes better
	if cmd.Name() == "help" {
		cmd.Args = knownTopic
	}
	err := checkWords(cmd, words)
	if err == nil {
		_, err = root.ExecuteC()
	}
	if err == nil || accepted {
		return cmd, err
	}
	if asksForJSON(args) { // parsing may have stopped short of it
		_ = root.PersistentFlags().Set("json", "true")
	}
	if !errors.As(err, new(*failure.Error)) {
		err = failure.Request("value-invalid", "%w; see `%s --help`", err, cmd.CommandPath())
	}
	return cmd, err
}

// parseForCompletion has cobra parse even the commands that read their own
// words, since otherwise it completes none of their options' values.
func parseForCompletion(cmd *cobra.Command) {
	if cmd.DisableFlagParsing {
		cmd.DisableFlagParsing, cmd.FParseErrWhitelist.UnknownFlags = false, true
	}
	for _, child := range cmd.Commands() {
		parseForCompletion(child)
	}
}

func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "-j")
}

// checkWords refuses what cobra would let through: an unknown subcommand, a
// repeated option, and a value that is empty or is really the next option.
func checkWords(cmd *cobra.Command, words []string) error {
	cmd.InitDefaultHelpFlag() // which also gathers the inherited options
	cmd.InitDefaultVersionFlag()
	if cmd.DisableFlagParsing {
		return nil
	}
	if cmd.HasSubCommands() {
		for i, word := range words {
			if !strings.HasPrefix(word, "-") && (i == 0 || words[i-1] != "--home") {
				return unknownCommand(cmd, word)
			}
		}
	}
	seen := map[string]bool{}
	err := cmd.Flags().ParseAll(words, func(flag *pflag.Flag, value string) error {
		if LooksLikeOption(value) && slices.Contains(words, value) && !slices.Contains(words, "--"+flag.Name+"="+value) {
			return MissingValue(flag)
		}
		defer func() { seen[flag.Name] = true }()
		return CheckOption(flag, value, seen[flag.Name])
	})
	return OptionError(cmd, err)
}

// LooksLikeOption reports whether word, following an option, is another option
// rather than its value. Such a value can still be given as --name=value.
func LooksLikeOption(word string) bool {
	return strings.HasPrefix(word, "--") || word == "-j" || word == "-h"
}

// CheckOption refuses an empty value, and a second use of an option that does
// not collect a list.
func CheckOption(flag *pflag.Flag, value string, seen bool) error {
	if _, repeatable := flag.Value.(pflag.SliceValue); seen && !repeatable {
		return Repeated(flag.Name)
	}
	if value == "" {
		return failure.Request("value-empty", "--%s has an empty value; give it one or leave it out", flag.Name)
	}
	return nil
}

// Repeated is the failure of an option that was given twice.
func Repeated(name string) error {
	return failure.Request("option-repeated", "--%s is given more than once; keep one", name)
}

// MissingValue is the failure of an option that was given no value.
func MissingValue(flag *pflag.Flag) error {
	return failure.Request("value-missing", "--%s needs a value", flag.Name)
}

// OptionError turns an error from parsing or setting an option into a failure.
func OptionError(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*failure.Error](err); ok {
		return known
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		typed := "--" + unknown.GetSpecifiedName()
		if unknown.GetSpecifiedShortnames() != "" {
			typed = "-" + unknown.GetSpecifiedShortnames()
		}
		return failure.Request("option-unknown", "%s is not an option of `%s`; %s", typed, cmd.CommandPath(), optionHint(cmd, typed))
	}
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return MissingValue(bare.GetFlag())
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return failure.Request("value-invalid", "--%s cannot be %q; %s", invalid.GetFlag().Name, invalid.GetValue(), expected(invalid))
	}
	return failure.Request("option-unknown", "%w; see `%s --help`", err, cmd.CommandPath())
}

func expected(invalid *pflag.InvalidValueError) string {
	switch invalid.GetFlag().Value.Type() {
	case "bool":
		return "give it no value"
	case "int", "int64", "uint", "uint64":
		return "give a whole number"
	case "float64":
		return "give a number"
	default:
		return invalid.Unwrap().Error()
	}
}

// optionHint says what to do about a word that is none of cmd's options.
func optionHint(cmd *cobra.Command, typed string) string {
	if near := text.Suggest(strings.TrimLeft(typed, "-"), OptionNames(cmd)); near != "" {
		return "did you mean --" + near + "?"
	}
	return "see `" + cmd.CommandPath() + " --help`"
}

// OptionNames lists cmd's options, without their dashes.
func OptionNames(cmd *cobra.Command) (names []string) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	return names
}

func unknownCommand(group *cobra.Command, word string) error {
	var names []string
	for _, child := range group.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	hint := "its commands are " + strings.Join(names, ", ")
	if near := text.Suggest(word, names); near != "" {
		hint = "did you mean `" + group.CommandPath() + " " + near + "`?"
	}
	return failure.Request("command-unknown", "`%s` has no command %q; %s", group.CommandPath(), word, hint)
}

func knownTopic(help *cobra.Command, words []string) error {
	if topic, rest, _ := help.Root().Find(words); topic.HasSubCommands() && len(rest) > 0 {
		return unknownCommand(topic, rest[0])
	}
	return nil
}

// Args accepts from least to most arguments, none of them empty.
func Args(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return failure.Request("value-missing", "an argument is missing; usage: %s", cmd.UseLine())
		case len(args) > most:
			return failure.Request("argument-extra", "%q is one argument too many; usage: %s", args[most], cmd.UseLine())
		case slices.Contains(args, ""): // usually an unset variable, so it must not pass for no argument
			return failure.Request("value-empty", "argument %d is empty; usage: %s", slices.Index(args, "")+1, cmd.UseLine())
		}
		return nil
	}
}

package main

import (
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/text"
)

// commandLine is an invocation's words, sorted out but not yet judged.
type commandLine struct {
	cmd        *cobra.Command
	options    []optionWord
	positional []string
}

type optionWord struct {
	typed    string // with its dashes, without its value
	name     string
	value    string
	hasValue bool
	own      *pflag.Flag // nil when it is for the assembly's reader
}

// splitWords takes any long flag that is not a switch of cmd's to have a value.
// The flags named in slots are the assembly's even if cmd has them too.
func splitWords(cmd *cobra.Command, args, slots []string) commandLine {
	line := commandLine{cmd: cmd}
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		if word == "--" {
			line.positional = append(line.positional, args...)
			break
		}
		option, isOption := readOption(cmd, word)
		if !isOption {
			line.positional = append(line.positional, word)
			continue
		}
		if isLadder(option.name) || slices.Contains(slots, option.name) {
			option.own = nil
		}
		switch {
		case option.hasValue:
		case option.own != nil && option.own.NoOptDefVal != "":
			option.value, option.hasValue = option.own.NoOptDefVal, true
		case option.name != "" && len(args) > 0 && !cli.LooksLikeOption(args[0]):
			option.value, option.hasValue, args = args[0], true, args[1:]
		}
		line.options = append(line.options, option)
	}
	return line
}

// readOption leaves prose that merely starts with a dash, such as "- fix it" or
// "-5 is wrong", to be a request. An unknown short option gets no name.
func readOption(cmd *cobra.Command, word string) (option optionWord, ok bool) {
	if strings.HasPrefix(word, "--") {
		option.typed, option.value, option.hasValue = strings.Cut(word, "=")
		option.name = option.typed[2:]
		option.own = cmd.Flags().Lookup(option.name)
		return option, true
	}
	letters, dashed := strings.CutPrefix(word, "-")
	if !dashed || letters == "" || strings.ContainsFunc(letters, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return option, false
	}
	option.typed = word
	if len(letters) == 1 {
		if option.own = cmd.Flags().ShorthandLookup(letters); option.own != nil {
			option.name = option.own.Name
		}
	}
	return option, true
}

func isLadder(name string) bool {
	return slices.ContainsFunc(ladderOptions, func(option ladderOption) bool { return option.name == name })
}

func (l commandLine) first() string {
	if len(l.positional) == 0 {
		return ""
	}
	return l.positional[0]
}

func (l commandLine) value(name string) string {
	for _, option := range l.options {
		if option.name == name {
			return option.value
		}
	}
	return ""
}

func (l commandLine) has(name string) bool { return l.value(name) == "true" }

// addedOptions names the options given that the public format does not have.
func (l commandLine) addedOptions() (names []string) {
	for _, option := range l.options {
		if option.own != nil && !slices.Contains(publicOptions, option.name) {
			names = append(names, option.name)
		}
	}
	return names
}

// apply sets the command's own options and returns the assembly's.
func (l commandLine) apply() (flags []assembly.Flag, err error) {
	seen := map[string]bool{}
	for _, option := range l.options {
		switch {
		case option.name == "":
			return nil, refusal("key-unknown", option.typed, "There is no such option. "+l.hint(option))
		case !option.hasValue && l.cmd.Flags().Lookup(option.name) == nil:
			return nil, refusal("request-invalid", option.typed, "This is not an option, and as a slot it would need a value. "+l.hint(option))
		case !option.hasValue && option.own != nil && !slices.Contains(locatingOptions, option.name):
			err = cli.MissingValue(option.own)
		case !option.hasValue:
			return nil, refusal("request-invalid", option.typed, "This option needs a value. Write "+option.typed+"=VALUE if the value starts with dashes.")
		case option.own != nil:
			if err = cli.CheckOption(option.own, option.value, seen[option.name]); err == nil {
				err = cli.OptionError(l.cmd, l.cmd.Flags().Set(option.name, option.value))
			}
		case seen[option.name]:
			err = cli.Repeated(option.name)
		default:
			flags = append(flags, assembly.Flag{Name: option.name, Value: option.value})
		}
		if err != nil {
			return nil, err
		}
		seen[option.name] = true
	}
	return flags, nil
}

func (l commandLine) hint(option optionWord) string {
	if near := text.Suggest(strings.TrimLeft(option.typed, "-"), cli.OptionNames(l.cmd)); near != "" {
		return "Did you mean --" + near + "?"
	}
	return "A request that starts with a dash goes after --."
}

package main

import (
	"slices"

	"github.com/spf13/pflag"

	"bot/internal/failure"
	"bot/internal/record"
	"bot/internal/resume"
)

const keptAnnotation = "bot.kept-by-resume"

// keepOnResume has run_start record these flags when they are given, and a
// resume adopt them unless it is given them again. A flag's String must be
// something that its Set takes from any working directory.
func keepOnResume(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		if err := flags.SetAnnotation(name, keptAnnotation, []string{}); err != nil {
			panic(err)
		}
	}
}

func isKept(flag *pflag.Flag) bool {
	_, kept := flag.Annotations[keptAnnotation]
	return kept
}

// keptFlags gives one setting for each value of a kept flag, in name order.
func keptFlags(flags *pflag.FlagSet) (settings []record.Setting) {
	flags.Visit(func(flag *pflag.Flag) {
		if !isKept(flag) {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			settings = append(settings, record.Setting{Name: flag.Name, Value: value})
		}
	})
	return settings
}

// adoptFlags refuses a flag that it does not know, since that may be a safeguard.
func adoptFlags(flags *pflag.FlagSet, recorded []record.Setting) error {
	recorded = slices.DeleteFunc(slices.Clone(recorded), func(setting record.Setting) bool {
		return flags.Changed(setting.Name) || setting == resume.CarryAll || isLadder(setting.Name)
	})
	for _, setting := range recorded {
		if flag := flags.Lookup(setting.Name); flag == nil || !isKept(flag) {
			return failure.Request("option-unknown", "the run was given --%s, which this bot cannot keep; resume it with the version that started it", setting.Name)
		}
		if err := flags.Set(setting.Name, setting.Value); err != nil {
			return failure.Request("value-invalid", "the run's --%s cannot be kept (%w); give the option again", setting.Name, err)
		}
	}
	return nil
}

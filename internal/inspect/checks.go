package inspect

import (
	"io"
	"slices"
	"strings"

	"bot/internal/failure"
)

// Recording is one result of a check.
type Recording struct {
	Place
	Exit             *int    `json:"exit"`
	Capture          string  `json:"capture"`
	ExecutableFile   *string `json:"executableFile"`
	ExecutableSHA256 *string `json:"executableSha256"`
}

// Recordings lists the results of the named check, of the executable file if
// that is not empty. Finding none is a failure.
func (r *Run) Recordings(name, file string, selection Selection) ([]Recording, error) {
	attempts, err := r.attempts(selection)
	if err != nil {
		return nil, err
	}
	var found []Recording
	var names, files []string
	for _, attempt := range attempts {
		for _, check := range attempt.Checks {
			switch {
			case check.Check != name:
				names = append(names, check.Check)
			case file != "" && check.File != file:
				files = append(files, check.File)
			default:
				found = append(found, Recording{placeOf(check.At), check.Exit, check.Capture, Optional(check.File), Optional(check.SHA256)})
			}
		}
	}
	switch {
	case len(found) > 0:
		return found, nil
	case len(files) > 0:
		return nil, failure.NotFound("selection-empty", "no %s check ran the file %q; %s", name, file, offer("the files are", file, distinct(files)))
	}
	return nil, failure.NotFound("selection-empty", "%s has no %q check%s; %s%s",
		r.Title(), name, selection.note(), offer("its checks are", name, distinct(names)), r.carriedNote(selection))
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func (s Selection) note() string {
	if s == (Selection{}) {
		return ""
	}
	return " in the attempts selected"
}

// CopyCapture writes what the only one of recordings printed.
func (r *Run) CopyCapture(w io.Writer, recordings []Recording) error {
	if len(recordings) > 1 {
		return failure.Request("option-required", "--raw prints one capture, and %d match; choose with %s",
			len(recordings), strings.Join(distinguishing(recordings), " and "))
	}
	file, err := r.open("capture", recordings[0].Capture)
	if err != nil {
		return err
	}
	return CopyStored(w, file)
}

// distinguishing lists the options in which recordings differ.
func distinguishing(recordings []Recording) []string {
	first := recordings[0]
	var options []string
	differ := func(option string, differs func(Recording) bool) {
		if slices.ContainsFunc(recordings, differs) {
			options = append(options, option)
		}
	}
	differ("--stage", func(r Recording) bool { return r.Stage != first.Stage })
	differ("--repeat", func(r Recording) bool { return Value(r.Repeat) != Value(first.Repeat) })
	differ("--retry", func(r Recording) bool { return r.Retry != first.Retry })
	differ("--file", func(r Recording) bool { return Value(r.ExecutableFile) != Value(first.ExecutableFile) })
	return options
}

// Mark is an agent's word on one item of a checklist.
type Mark struct {
	Place
	Item     int     `json:"item"`
	Decision string  `json:"decision"`
	Evidence *string `json:"evidence"`
	Reason   *string `json:"reason"`
}

// Marks lists the checklist marks in the order they were made. Finding none is
// a failure.
func (r *Run) Marks(selection Selection) ([]Mark, error) {
	attempts, err := r.attempts(selection)
	if err != nil {
		return nil, err
	}
	var marks []Mark
	for _, attempt := range attempts {
		for _, call := range attempt.Decisions {
			if call.Tool == "mark" {
				marks = append(marks, Mark{placeOf(call.At), call.Item, call.Decision, Optional(call.Evidence), Optional(call.Reason)})
			}
		}
	}
	if len(marks) == 0 {
		return nil, failure.NotFound("selection-empty", "%s has no checklist marks%s%s", r.Title(), selection.note(), r.carriedNote(selection))
	}
	return marks, nil
}

// CheckNames lists the checks that have a result.
func (r *Run) CheckNames() (names []string) {
	attempts, _ := r.attempts(Selection{}) // only a named stage can be missing
	for _, attempt := range attempts {
		for _, check := range attempt.Checks {
			names = append(names, check.Check)
		}
	}
	return distinct(names)
}

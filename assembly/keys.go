package assembly

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bot/internal/document"
)

// key is one key that a mapping may hold. Adding a key to the format is adding
// one of these to the list for its file.
type key struct {
	name     string
	required bool
	ours     bool // not in the public format
	read     valueReader
}

// valueReader stores a value, or leaves its target alone and says what it wants.
type valueReader func(document.Value) (want string)

// unbounded is the largest whole number that survives a reader of JSON.
const unbounded = 1<<53 - 1

const notPortable = "is not in the public format"

// keys reads a mapping whose keys are closed.
func (f *faults) keys(path string, fields document.Mapping, keys ...key) {
	f.keysOf("", path, fields, keys)
}

// keysOf is keys for a mapping inside the file, which owner names. It reports
// whether every known key was good.
func (f *faults) keysOf(owner, path string, fields document.Mapping, keys []key) bool {
	good := true
	for _, field := range fields {
		i := slices.IndexFunc(keys, func(k key) bool { return k.name == field.Key })
		switch {
		case i < 0:
			f.refuse(KeyUnknown, path, "Line %d: %s", field.Line, f.unknown("key", "", field.Key, owner, func() []string { return f.keyNames(keys) }))
		case keys[i].ours && f.portable:
			f.refuse(KeyUnknown, path, "Line %d: Remove the key %s%s, which %s.", field.Line, field.Key, owner, notPortable)
		default:
			if want := keys[i].read(field.Value); want != "" {
				f.refuse(ValueInvalid, path, "Line %d: Set %s%s to %s, not %s.", field.Line, field.Key, owner, want, spell(field.Value))
				good = false
			}
		}
	}
	for _, k := range keys {
		if _, given := fields.Get(k.name); k.required && !given {
			f.refuse(KeyMissing, path, "Add the required key %s%s: %s.", k.name, owner, k.read(document.Value{}))
			good = false
		}
	}
	return good
}

func (f *faults) keyNames(keys []key) []string {
	var names []string
	for _, k := range keys {
		if !k.ours || !f.portable {
			names = append(names, k.name)
		}
	}
	return names
}

// unknown words the mend for a key, or with dashes an option, that is not known.
func (f *faults) unknown(noun, dashes, name, owner string, known func() []string) string {
	word := dashes + brief(name) + owner
	if slices.Contains([]string{"model", "provider", "reasoning", "profile", "tier"}, name) {
		return fmt.Sprintf("Remove the retired %s %s. Put the choice in a row under intelligences in the home's config.yaml, "+
			"and name that row with the intelligence key or --intelligence.", noun, word)
	}
	if name == "<<" {
		return "Write out the keys that <<" + owner + " stands for: YAML 1.2 has no merge key."
	}
	hint := f.didYouMean(dashes+name, known)
	if hint == "" && dashes == "" {
		hint = " The keys here are " + strings.Join(known(), ", ") + "."
	}
	return fmt.Sprintf("Remove the unknown %s %s.%s", noun, word, hint)
}

func spell(v document.Value) string {
	switch v.Kind {
	case document.Null:
		return "nothing"
	case document.List:
		return "this list"
	case document.Map:
		return "this mapping"
	case document.String:
		return "the text " + strconv.Quote(brief(v.Text))
	default:
		return brief(v.Text)
	}
}

func integer[T int | int64](target *T, least, most int64) valueReader {
	return func(v document.Value) string {
		n, ok := v.Int()
		switch {
		case ok && least <= n && n <= most:
			*target = T(n)
			return ""
		case most == unbounded && n <= most:
			return fmt.Sprintf("a whole number of at least %d", least)
		}
		return fmt.Sprintf("a whole number from %d to %d", least, most)
	}
}

func boolean(target *bool) valueReader {
	return func(v document.Value) string {
		value, ok := v.Bool()
		if !ok {
			return "true or false"
		}
		*target = value
		return ""
	}
}

func oneOf(target *string, words ...string) valueReader {
	return func(v document.Value) string {
		if v.Kind != document.String || !slices.Contains(words, v.Text) {
			return "one of " + strings.Join(words, ", ")
		}
		*target = v.Text
		return ""
	}
}

// line reads one line of text that is not blank.
func line(target *string) valueReader {
	return func(v document.Value) string {
		trimmed := strings.TrimSpace(v.Text)
		if v.Kind != document.String || trimmed == "" || strings.ContainsAny(trimmed, "\r\n\x00") {
			if v.Kind != document.String && v.Kind != document.Null && v.Text != "" {
				return "text in quotes"
			}
			return "one line of text"
		}
		*target = trimmed
		return ""
	}
}

// folded reads text of any number of lines as one.
func folded(target *string) valueReader {
	return func(v document.Value) string {
		v.Text = strings.Join(strings.Fields(v.Text), " ")
		return line(target)(v)
	}
}

func mapping(target *document.Mapping, want string) valueReader {
	return func(v document.Value) string {
		if v.Kind != document.Map {
			return want
		}
		*target = v.Fields
		return ""
	}
}

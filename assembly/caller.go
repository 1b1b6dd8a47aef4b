package assembly

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"bot/internal/document"
	"bot/internal/files"
	"bot/internal/text"
)

// MaxRequestBytes is the largest request, and the largest task file.
const MaxRequestBytes = 4 << 20

// command reads the options among the flags, and gives the other flags.
func (r *reader) command() (options Options, others []Flag) {
	keys := options.keys(RungCommand)
	seen := map[string]bool{}
	for _, flag := range r.inv.Flags {
		i := slices.IndexFunc(keys, func(k key) bool { return k.name == flag.Name })
		switch {
		case seen[flag.Name]:
			r.refuse(RequestInvalid, "--"+flag.Name, "Give this option once.")
		case i < 0:
			others = append(others, flag)
		default:
			r.flagValue(flag, keys[i].read)
		}
		seen[flag.Name] = true
	}
	return options, others
}

// flagValue offers a word as text and then, if it is digits, as a number.
func (r *reader) flagValue(flag Flag, read valueReader) {
	want := read(document.Value{Kind: document.String, Text: flag.Value})
	if want != "" && strings.Trim(flag.Value, "0123456789") == "" {
		want = read(document.Value{Kind: document.Int, Text: flag.Value})
	}
	if want != "" {
		r.refuse(ValueInvalid, "--"+flag.Name, "Give --%s %s, not %q.", flag.Name, want, brief(flag.Value))
	}
}

// task reads the task file, if there is one, and tells whether its options are known.
func (r *reader) task() (options Options, ok bool) {
	file := r.inv.TaskFile
	if file == "" {
		return options, true
	}
	data, err := files.HeadOfAny(absolute(r.inv.CallerDir, file), MaxRequestBytes+1)
	if err != nil {
		r.unreadable(file, RequestInvalid, err)
		return options, false
	}
	doc := &document.Document{}
	if len(data) <= MaxRequestBytes {
		if doc, err = document.ParseOptional(data); err != nil {
			r.refuse(FrontmatterInvalid, file, "%v", err)
			return options, false
		}
	}
	if max(len(data), len(doc.Body)) > MaxRequestBytes {
		r.refuse(RequestInvalid, file, "This task is over the limit of %s. Shorten it, and pass the rest through the workspace or a slot.", text.Size(MaxRequestBytes))
		return options, false
	}
	if bytes.IndexByte(data, 0) >= 0 && !utf8.Valid(data) {
		r.refuse(RequestInvalid, file, "This is not text, and reading it as a task would change its bytes. Give it on standard input, or name it in a request.")
		return options, false
	}
	ext := extensionOf(file)
	if len(ext) > maxExtension {
		r.refuse(RequestInvalid, file, "The request keeps this file's extension, which is too long for that. Give the file a shorter one.")
		return options, false
	}
	r.plan.Task = &Task{Body: []byte(doc.Body), Ext: ext}
	r.keys(file, doc.Front, options.keys(RungTask)...)
	return options, true
}

// maxExtension is what a file name has room for after "request".
const maxExtension = 255 - len("request")

func extensionOf(file string) string {
	if ext := path.Ext(strings.TrimPrefix(path.Base(file), ".")); len(ext) > 1 {
		return ext
	}
	return ".txt"
}

// workspace finds the root workspace, and tells whether it is there.
func (r *reader) workspace() bool {
	r.plan.Workdir = absolute(r.inv.CallerDir, r.inv.In)
	if r.inv.In != "" && !isFolder(r.plan.Workdir) {
		r.refuse(PathMissing, r.inv.In, "Give --in a folder that exists.%s", unexpanded(r.inv.In))
		return false
	}
	return true
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// unexpanded explains a ~ after = or @, or in quotes.
func unexpanded(typed string) string {
	if typed == "~" || strings.HasPrefix(typed, "~/") {
		return " No shell expanded the ~, so write $HOME in its place."
	}
	return ""
}

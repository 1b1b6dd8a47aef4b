// Package complete lists the words that a shell may offer. It never fails: what
// cannot be read offers nothing.
package complete

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bot/internal/home"
	"bot/internal/runindex"
	"bot/internal/shelf"
	"bot/internal/text"
)

const maxRuns = 50

// Matching keeps the words that start with typed and are safe to offer: a
// shell's completion script may evaluate a word, and a record can hold any.
func Matching(words []string, typed string) []string {
	return slices.DeleteFunc(words, func(word string) bool {
		return !strings.HasPrefix(word, typed) || word == "" || text.Inert(word) != word || strings.ContainsAny(word, shellActive)
	})
}

const shellActive = "$`\\\"';&|<>()!*?{}[]"

// Runs offers the newest runs, each with a description after a tab.
func Runs(h home.Home, typed string) []string {
	names, _ := h.RunNames()
	if len(names) == 0 {
		return nil
	}
	names = Matching(names, typed)
	slices.Reverse(names)
	var words []string
	if len(Matching([]string{home.Last}, typed)) > 0 {
		words = append(words, home.Last+"\tthe newest run")
	}
	for _, row := range runindex.SummarizeAll(h, names[:min(len(names), maxRuns)]) {
		about := strings.Fields(strings.Join([]string{string(row.State), string(row.Cause), row.Assembly[strings.LastIndexByte(row.Assembly, '/')+1:], row.Flow}, " "))
		words = append(words, row.ID+"\t"+strings.Join(Matching(about, ""), " "))
	}
	return words
}

// Assemblies lists the names of the home's assemblies.
func Assemblies(h home.Home) (names []string) {
	entries, _ := shelf.List(h)
	for _, entry := range entries {
		if !entry.Broken {
			names = append(names, entry.Name)
		}
	}
	return names
}

// Flows lists the flows of the home's assemblies, each name once.
func Flows(h home.Home) (flows []string) {
	for _, name := range Assemblies(h) {
		flows = append(flows, flowsOf(filepath.Join(h.Assemblies(), name))...)
	}
	slices.Sort(flows)
	return slices.Compact(flows)
}

// Targets offers what can be run: ASSEMBLY and ASSEMBLY/FLOW, by name or by
// path. A word that ends in a slash is a folder to go on from.
func Targets(h home.Home, typed string) (words []string) {
	if !strings.HasPrefix(typed, ".") && !strings.HasPrefix(typed, "/") {
		for _, name := range Assemblies(h) {
			words = append(words, name)
			for _, flow := range flowsOf(filepath.Join(h.Assemblies(), name)) {
				words = append(words, name+"/"+flow)
			}
		}
		return Matching(words, typed)
	}
	dir, _ := path.Split(typed)
	switch {
	case dir == "":
		words = []string{"./", "../"}
	case shelf.IsAssembly(dir):
		for _, flow := range flowsOf(dir) {
			words = append(words, dir+flow)
		}
	default:
		for _, folder := range folders(dir) {
			words = append(words, dir+folder+"/")
		}
	}
	return Matching(words, typed)
}

func flowsOf(assembly string) []string { return folders(filepath.Join(assembly, "flows")) }

// folders lists a directory's visible folders, and its links to folders.
func folders(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil && info.IsDir() && entry.Name()[0] != '.' {
			names = append(names, entry.Name())
		}
	}
	return names
}

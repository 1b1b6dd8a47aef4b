// Package shelf manages the assemblies that a home keeps by name: installed
// copies, and links to folders elsewhere.
package shelf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"syscall"

	"bot/assembly"
	"bot/internal/cursor"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/text"
)

// The kinds of entry.
const (
	Installed = "installed"
	Linked    = "linked"
)

// The codes of refusals that only managing gives.
const (
	inUse         = "assembly-in-use"
	sourceUnknown = "source-unknown"
	toolMissing   = "tool-missing"
)

// maxNameParts bounds a name such as team/review, and so the search for names.
const maxNameParts = 9

// Entry is an assembly in the home.
type Entry struct {
	Name, Kind string
	Dir        string
	Updated    string // when a copy was fetched, if that is known
	Target     string // of a link
	Broken     bool   // there is no assembly to run

	source string // may hold a password
}

// Source is where a copy came from, fit to show, or "".
func (e Entry) Source() string { return withoutSecret(e.source, e.source) }

// Hash is the hash that a run would record, or "" if the assembly has faults.
func (e Entry) Hash() string {
	if plan, refusals := survey(e.Dir); refusals == nil {
		return plan.Hash
	}
	return ""
}

func survey(dir string) (*assembly.Plan, assembly.Refusals) {
	// A folder without the file could be read as a flow of its parent.
	if !IsAssembly(dir) {
		return nil, assembly.Refusals{{Code: assembly.AssemblyIncomplete, Path: "ASSEMBLY.md", Message: "There is no assembly here."}}
	}
	return assembly.Survey(assembly.Invocation{Target: dir})
}

// IsAssembly reports whether dir is meant as an assembly, sound or not.
func IsAssembly(dir string) bool { return exists(filepath.Join(dir, "ASSEMBLY.md")) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// List gives the home's assemblies in name order. An absent home has none.
func List(h home.Home) ([]Entry, error) {
	entries, err := listGroup(h, "", maxNameParts)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, failure.New(failure.HomeInvalid, "path-not-directory", "%s is not a directory; name a home with --home or BOT_HOME", h.Assemblies())
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

func listGroup(h home.Home, group string, depth int) (entries []Entry, err error) {
	found, err := os.ReadDir(filepath.Join(h.Assemblies(), group))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, child := range found {
		if child.Name()[0] == '.' {
			continue
		}
		name := path.Join(group, child.Name())
		if entry, ok := entryAt(h, name); ok {
			entries = append(entries, entry)
		} else if child.IsDir() && depth > 1 {
			inner, err := listGroup(h, name, depth-1)
			if err != nil {
				return nil, err
			}
			entries = append(entries, inner...)
		}
	}
	return entries, nil
}

// entryAt is false for a folder that only groups others, and for a stray file.
func entryAt(h home.Home, name string) (Entry, bool) {
	entry := Entry{Name: name, Kind: Installed, Dir: filepath.Join(h.Assemblies(), name)}
	entry.Broken = !IsAssembly(entry.Dir)
	if target, err := os.Readlink(entry.Dir); err == nil {
		entry.Kind, entry.Target = Linked, target
		return entry, true
	}
	entry.source, entry.Updated = readNote(entry.Dir)
	return entry, !entry.Broken || entry.source != ""
}

// find looks among the listed entries, so no name leads through a link or into an assembly.
func find(h home.Home, name string) (Entry, error) {
	if !filepath.IsLocal(name) {
		return Entry{}, refuse(assembly.RequestInvalid, name, "Give a name from `bot assembly list`, not a path.")
	}
	entries, err := List(h)
	if err != nil {
		return Entry{}, err
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		if names[i] = entry.Name; entry.Name == strings.TrimSuffix(name, "/") {
			return entry, nil
		}
	}
	hint := "`bot assembly list` shows those it has."
	if near := text.Suggest(name, names); near != "" {
		hint = "Did you mean " + near + "?"
	}
	return Entry{}, refuse(assembly.AssemblyUnknown, name, "The home has no assembly of this name. %s", hint)
}

// checkVacant refuses a name that cannot be given to a new entry.
func checkVacant(h home.Home, name string) error {
	parts := strings.Split(name, "/")
	unfit := func(part string) bool { return part == "" || part[0] == '.' || part[0] == '-' || len(part) > 255 }
	if slices.ContainsFunc(parts, unfit) || len(parts) > maxNameParts || text.Inert(name) != name {
		return refuse(assembly.RequestInvalid, name,
			"Choose another name with --name, such as review or team/review: up to %d parts of plain text, none starting with a dot or a dash.", maxNameParts)
	}
	for i := 1; i < len(parts); i++ {
		if outer, ok := entryAt(h, path.Join(parts[:i]...)); ok {
			return refuse(assembly.RequestInvalid, name, "This would be inside the assembly %s. Choose another name with --name.", outer.Name)
		}
	}
	if dir := filepath.Join(h.Assemblies(), name); exists(dir) {
		return refuse(assembly.RequestInvalid, name, "The home already has this name. Update or remove what is there, or choose another with --name.")
	}
	return nil
}

// refuse gives a refusal's code as the failure's cause, and lists it as a check would.
func refuse(code, subject, format string, args ...any) error {
	faults := assembly.Refusals{{Code: code, Path: subject, Message: fmt.Sprintf(format, args...)}}
	return failure.Request(code, "%s", faults.Error()).WithDetails(struct {
		Faults assembly.Refusals `json:"faults"`
	}{faults})
}

// Page cuts up to limit entries from a List, after a cursor. It gives the
// cursor of the next page, or "".
func Page(all []Entry, after string, limit int) (page []Entry, next string, err error) {
	listing := cursor.Key("assemblies")
	last, err := cursor.Decode[string](listing, after)
	if err != nil {
		return nil, "", err
	}
	page = all[sort.Search(len(all), func(i int) bool { return all[i].Name > last }):]
	if len(page) <= limit {
		return page, "", nil
	}
	return page[:limit], cursor.Encode(listing, page[limit-1].Name), nil
}

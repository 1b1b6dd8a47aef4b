package shelf

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"bot/assembly"
	"bot/internal/bundle"
	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/text"
)

// noteFile holds two lines: an installed copy's source, then when it was fetched.
const (
	noteFile     = ".bot-source"
	maxNoteBytes = 16 << 10
)

func readNote(dir string) (source, updated string) {
	file, err := record.OpenBeneath(dir, noteFile)
	if err != nil {
		return "", ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxNoteBytes)) // an unreadable note names no source
	source, rest, _ := strings.Cut(string(content), "\n")
	updated, _, _ = strings.Cut(rest, "\n")
	return strings.TrimSuffix(source, "\r"), strings.TrimSpace(updated)
}

func writeNote(dir string, from source) error {
	file := filepath.Join(dir, noteFile)
	fetched := record.Stamp(time.Now())
	if err := os.WriteFile(file, []byte(from.String()+"\n"+fetched+"\n"), 0o600); err != nil {
		return err
	}
	return files.Sync(file)
}

// source is where an assembly comes from.
type source struct {
	location string // an absolute path, or something for git
	subdir   string
}

func (s source) String() string {
	if s.subdir == "" {
		return s.location
	}
	return s.location + "#" + s.subdir
}

func (s source) shown() string { return withoutSecret(s.String(), s.location) }

// parseSource reads SOURCE[#subdir]. A relative path starts at callerDir; with
// none, as for a source that was noted earlier, it is not a path.
func parseSource(word, callerDir string) (source, error) {
	local := func(location string) (string, bool) {
		if filepath.IsAbs(location) {
			return filepath.Clean(location), true
		}
		whole := filepath.Join(callerDir, location)
		first, _, _ := strings.Cut(location, "/")
		return whole, callerDir != "" && location != "" && (first == "." || first == ".." || exists(whole))
	}
	if hasRawPassword(word) {
		return source{}, refuse(assembly.RequestInvalid, "***"+word[strings.LastIndexByte(word, '@'):], "In the address's password, write / as %%2F, # as %%23 and ? as %%3F.")
	}
	s := source{location: word}
	if whole, ok := local(word); !ok || !exists(whole) { // a folder's own name may hold a #
		if at := strings.LastIndexByte(word, '#'); at >= 0 {
			s = source{word[:at], word[at+1:]}
		}
	}
	if whole, ok := local(s.location); ok {
		s.location = whole
	}
	switch {
	case s.location == "" || text.Inert(s.String()) != s.String():
		return s, refuse(assembly.RequestInvalid, s.shown(), "Give a folder, a bundle or a git address, in plain text on one line.")
	case s.subdir != "" && !filepath.IsLocal(s.subdir):
		return s, s.escapes()
	}
	if s.subdir = path.Clean(s.subdir); s.subdir == "." {
		s.subdir = ""
	}
	return s, nil
}

func (s source) escapes() error {
	return refuse(assembly.RequestInvalid, s.shown(), "The folder after # leads out of the source. Name one inside it.")
}

// usualName is the last part of the source, without the ending of a repository or a bundle.
func (s source) usualName() string {
	if s.subdir != "" {
		return path.Base(s.subdir)
	}
	name := strings.TrimSuffix(strings.TrimRight(s.shown(), "/"), "/.git")
	if name = path.Base(name); !filepath.IsAbs(s.location) {
		name = name[strings.LastIndexByte(name, ':')+1:]
	}
	for _, ending := range []string{".git", assembly.BundleExt, ".tgz", ".tar.gz"} {
		name = strings.TrimSuffix(name, ending)
	}
	return name
}

// fetch calls use with a folder that holds the source's assembly, which has no
// fault. Nothing is written to the home on the way.
func (s source) fetch(ctx context.Context, mayPrompt bool, use func(dir string) error) error {
	root := s.location
	if info, err := os.Stat(root); !filepath.IsAbs(root) || err != nil || !info.IsDir() {
		temporary, err := os.MkdirTemp("", "bot-fetch-")
		if err != nil {
			return err
		}
		defer discard(temporary)
		if root, err = filepath.Abs(filepath.Join(temporary, "source")); err != nil {
			return err
		}
		if err := s.materialize(ctx, root, mayPrompt); err != nil {
			return err
		}
	}
	dir, err := s.assemblyIn(root)
	if err != nil {
		return err
	}
	if _, refusals := survey(dir); refusals != nil {
		return refusals
	}
	return use(dir)
}

func (s source) materialize(ctx context.Context, dir string, mayPrompt bool) error {
	switch {
	case !filepath.IsAbs(s.location):
		return clone(ctx, s.location, dir, mayPrompt)
	case bundle.Is(s.location):
		return assembly.Unpack(s.location, dir)
	}
	return refuse(assembly.PathMissing, s.location, "There is no folder or bundle at this path.")
}

func (s source) assemblyIn(root string) (string, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	dir, err := filepath.EvalSymlinks(filepath.Join(root, s.subdir))
	if err != nil {
		return "", refuse(assembly.PathMissing, s.shown(), "The source has no folder %s.", s.subdir)
	}
	if inside, err := filepath.Rel(root, dir); err != nil || !filepath.IsLocal(inside) {
		return "", s.escapes()
	}
	if !IsAssembly(dir) {
		return "", refuse(assembly.AssemblyUnknown, s.shown(),
			"There is no ASSEMBLY.md here. Name the assembly's folder as SOURCE#FOLDER, or a bare repository as file://PATH.")
	}
	return dir, nil
}

func discard(dir string) { _ = files.Remove(dir) } // it holds only copies

package assembly

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on an assembly's tree.
const (
	MaxDocumentBytes = 4 << 20   // one Markdown file
	MaxTextBytes     = 256 << 20 // all documents and schemas together
	MaxEntries       = 200_000
	MaxFolderDepth   = 128
)

// entry is a visible thing in a folder.
type entry struct {
	name, path string
	kind       fs.FileMode
}

func (e entry) isDir() bool { return e.kind.IsDir() }

func (e entry) isLink() bool { return e.kind&fs.ModeSymlink != 0 }

func (e entry) isMarkdown() bool { return !e.isDir() && strings.HasSuffix(e.name, ".md") }

// stem is the name without its extension.
func (e entry) stem() string { return stemOf(e.name) }

func stemOf(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// folder is the entries of a directory that remain to be understood, in name order.
type folder struct {
	path    string
	entries []entry
	refused int // entries dropped that still keep it from being empty
}

func (f *folder) isEmpty() bool { return len(f.entries)+f.refused == 0 }

func (f *folder) take(name string) (entry, bool) {
	i := slices.IndexFunc(f.entries, func(e entry) bool { return e.name == name })
	if i < 0 {
		return entry{}, false
	}
	e := f.entries[i]
	f.entries = slices.Delete(f.entries, i, i+1)
	return e, true
}

func (f *folder) takeAll(match func(entry) bool) []entry {
	var taken []entry
	f.entries = slices.DeleteFunc(f.entries, func(e entry) bool {
		matched := match(e)
		if matched {
			taken = append(taken, e)
		}
		return matched
	})
	return taken
}

// open gives a folder's files and folders, and refuses whatever else it holds.
func (r *reader) open(dir string) (*folder, bool) {
	f, ok := r.openAll(dir)
	if ok {
		r.refuseLinks(f.takeAll(entry.isLink))
		r.sift(f)
	}
	return f, ok
}

func (r *reader) refuseLinks(links []entry) {
	for _, e := range links {
		r.refuse(Symlink, e.path, "Replace this symbolic link with a copy of what it points to, or remove it.")
	}
}

// openAll gives every entry but dot-entries.
func (r *reader) openAll(dir string) (*folder, bool) {
	if r.overLimit {
		return nil, false
	}
	if strings.Count(dir, "/") >= MaxFolderDepth {
		r.refuse(ValueInvalid, dir, "This folder is over %d levels deep. Flatten the tree, or move part of it into a subflow at the root.", MaxFolderDepth)
		return nil, false
	}
	found, err := os.ReadDir(r.onDisk(dir))
	if err != nil {
		r.unreadable(dir, ValueInvalid, err)
		return nil, false
	}
	if r.entries += len(found); r.entries > MaxEntries {
		r.overLimit = true
		r.refuse(ValueInvalid, dir, "The assembly holds over %d entries. Move bulky data to a folder listed under folders in ASSEMBLY.md, or to a slot.", MaxEntries)
		return nil, false
	}
	f := &folder{path: dir, entries: make([]entry, 0, len(found))}
	for _, d := range found {
		if name := d.Name(); name[0] != '.' {
			f.entries = append(f.entries, entry{name, path.Join(dir, name), d.Type()})
		}
	}
	return f, true
}

// sift drops the entries that mean the same in every folder.
func (r *reader) sift(f *folder) {
	f.entries = slices.DeleteFunc(f.entries, func(e entry) bool {
		switch {
		case !e.isDir() && !e.kind.IsRegular():
			r.refuse(EntryUnknown, e.path, "Remove this FIFO, socket or device: an assembly holds only files and folders.")
			f.refused++
		case !utf8.ValidString(e.name) || strings.Contains(e.name, "\n"):
			r.refuse(EntryUnknown, e.path, "Rename this: a name must be UTF-8 and on one line.")
			f.refused++
		case e.name == "README.md" && !e.isDir():
			r.unread = append(r.unread, e.path)
		default:
			return false
		}
		return true
	})
}

// collection takes skills/ or subflows/ from its parent and gives the folders in it.
func (r *reader) collection(parent *folder, name, member string) []entry {
	e, ok := parent.take(name)
	if !ok {
		return nil
	}
	if !e.isDir() {
		r.refuse(EntryUnknown, e.path, "Make %s a folder with a folder for each %s, or remove this file.", name, member)
		return nil
	}
	dir, ok := r.open(e.path)
	if !ok {
		return nil
	}
	if dir.isEmpty() {
		r.refuse(FolderEmpty, e.path, "Add a %s's folder here, or remove this folder.", member)
	}
	return r.onlyFolders(dir, member)
}

func (r *reader) onlyFolders(dir *folder, member string) []entry {
	for _, e := range dir.takeAll(func(e entry) bool { return !e.isDir() }) {
		r.refuse(EntryUnknown, e.path, "Move or remove this file: %s/ holds only a folder for each %s.", path.Base(dir.path), member)
	}
	return dir.entries
}

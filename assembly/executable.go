package assembly

import (
	"bytes"
	"slices"
)

func (r *reader) gateFolder(path string) []Executable {
	dir, ok := r.open(path)
	if !ok {
		return nil
	}
	if dir.isEmpty() {
		r.refuse(FolderEmpty, path, "Add a gate here, or remove this folder.")
	}
	var gates []Executable
	for _, e := range dir.entries {
		switch {
		case isHook(e):
			r.refuse(EntryUnknown, e.path, "Move this hook up beside STAGE.md, or rename it if it is a gate.")
		case e.name == assemblyFile:
			r.refuse(EntryUnknown, e.path, "Move this out of gate/: an assembly cannot hold another.")
		case e.isDir():
			r.refuse(NotRunnable, e.path, "Move this folder out of gate/, where every entry is run as a program.")
		default:
			gates = append(gates, r.executable(e))
		}
	}
	return gates
}

// only takes the one executable with a stem, if the folder has it.
func (r *reader) only(dir *folder, stem string) *Executable {
	found := dir.takeAll(func(e entry) bool { return !e.isDir() && e.stem() == stem })
	if len(found) == 0 {
		return nil
	}
	for _, e := range found[1:] {
		r.refuse(HookDuplicate, e.path, "Remove this or %s: a stage has one %s.", found[0].name, stem)
	}
	return new(r.executable(found[0]))
}

// head keeps the first bytes written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), cap(*h)-len(*h))]...)
	return len(p), nil
}

func (r *reader) executable(e entry) Executable {
	start := make(head, 0, 256) // as much of a shebang as a kernel reads
	file, err := r.stream(e.path, &start)
	if err != nil {
		r.unreadable(e.path, NotRunnable, err)
		return Executable{}
	}
	if !file.Executable {
		r.refuse(NotRunnable, e.path, "Make this file executable with chmod +x.")
	}
	if mend := mendHeader(start); mend != "" {
		r.refuse(NotRunnable, e.path, "Line 1: %s", mend)
	}
	r.plan.Files = append(r.plan.Files, file)
	return Executable{e.path, file.SHA256}
}

// mendHeader says why a kernel would not start a file that begins so.
func mendHeader(start []byte) string {
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return bytes.HasPrefix(start, []byte(p)) })
	}
	first, _, _ := bytes.Cut(start, []byte("\n"))
	switch {
	case begins("\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xfe\xed\xfa", "\xca\xfe\xba"): // ELF and Mach-O
		return ""
	case begins("\xef\xbb\xbf"):
		return "A byte-order mark (BOM) hides the shebang. Save the file as UTF-8 without one."
	case begins("\xff\xfe", "\xfe\xff"):
		return "The file is UTF-16. Save it as UTF-8 without a byte-order mark."
	case !begins("#!") || len(bytes.TrimSpace(first)) == len("#!"):
		return "Start the file with a shebang, such as #!/bin/sh."
	case bytes.Contains(first, []byte("\r")):
		return "The shebang ends in a carriage return (CR). Save the file with LF line endings."
	}
	return ""
}

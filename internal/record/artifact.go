package record

import "strings"

// Artifact is a file that a run holds and hands on: a request or an output.
type Artifact struct {
	Name   string // in the receiver's $INPUT, without the extension
	Ext    string // with its dot
	Path   string // absolute
	SHA256 string
	Bytes  int64
}

// FileName is the artifact's name in an $INPUT.
func (a Artifact) FileName() string { return a.Name + a.Ext }

// Named returns the artifact under another name.
func (a Artifact) Named(name string) Artifact {
	a.Name = name
	return a
}

// Ref names the artifact in the record of runDir, which holds it.
func (a Artifact) Ref(runDir string) Ref {
	return Ref{Path: strings.TrimPrefix(a.Path[len(runDir):], "/"), SHA256: a.SHA256}
}

// NamedRefs lists artifacts as the record of runDir does.
func NamedRefs(runDir string, artifacts []Artifact) []NamedRef {
	refs := make([]NamedRef, len(artifacts))
	for i, a := range artifacts {
		refs[i] = NamedRef{Name: a.FileName(), Ref: a.Ref(runDir)}
	}
	return refs
}

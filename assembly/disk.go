package assembly

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"bot/internal/document"
	"bot/internal/files"
	"bot/internal/text"
)

// fileOf describes a file of the assembly that has just been read.
func fileOf(path string, digest files.Digest, perm fs.FileMode) File {
	return File{Path: path, SHA256: digest.SHA256, Size: digest.Bytes, Executable: perm&0o111 != 0, perm: perm}
}

// stream hashes a file of the assembly, of any size, while copying it to w.
func (r *reader) stream(path string, w io.Writer) (File, error) {
	digest, perm, err := files.Stream(r.onDisk(path), files.NoFollow, w)
	return fileOf(path, digest, perm), err
}

func (r *reader) onDisk(path string) string { return r.dir + "/" + path }

// read gives a file's bytes and notes the file in the plan.
func (r *reader) read(path string, limit int64, tooLarge string) ([]byte, bool) {
	if r.overLimit {
		return nil, false
	}
	data, perm, err := files.Read(r.onDisk(path), limit, files.NoFollow)
	if err != nil {
		r.unreadable(path, tooLarge, err)
		return nil, false
	}
	if r.textBytes += int64(len(data)); r.textBytes > MaxTextBytes {
		r.overLimit = true
		r.refuse(ValueInvalid, path, "The assembly's documents and schemas come to over %s. Move bulky text to a skill's files or a slot.", text.Size(MaxTextBytes))
		return nil, false
	}
	r.plan.Files = append(r.plan.Files, fileOf(path, files.Sum(data), perm))
	return data, true
}

// document gives nil for a file that it refused.
func (r *reader) document(path string) *document.Document {
	data, ok := r.read(path, MaxDocumentBytes, ValueInvalid)
	if !ok {
		return nil
	}
	doc, err := document.Parse(data)
	if err != nil {
		r.refuse(FrontmatterInvalid, path, "%v", err)
	}
	return doc
}

// unreadable refuses a file that could not be read, with the given code if it
// was too large.
func (f *faults) unreadable(path, tooLarge string, err error) {
	if large, ok := errors.AsType[files.TooLargeError](err); ok {
		f.refuse(tooLarge, path, "This file is %s, over the limit of %s. Shorten it.", text.Size(large.Size), text.Size(large.Limit))
		return
	}
	f.refuse(PathMissing, path, "This cannot be read: %v. Check that it exists and that you may read it.%s", files.Cause(err), unexpanded(path))
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

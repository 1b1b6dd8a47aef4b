package home

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/google/uuid"

	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/jsonfile"
	"bot/internal/text"
)

const (
	identityKind     = "bot.installation"
	maxIdentityBytes = 1024
)

type identity struct {
	SchemaVersion int    `json:"schemaVersion"`
	Kind          string `json:"kind"`
	Data          struct {
		ID string `json:"id"`
	} `json:"data"`
}

// Establish makes the home ready for a run and returns its identity. It creates
// what is absent; what is there and wrong it refuses, and never repairs.
func (h Home) Establish() (installationID string, err error) {
	if err := h.ensurePrivate(); err != nil {
		return "", err
	}
	id, err := h.InstallationID()
	if id != "" || err != nil {
		return id, err
	}
	id, err = h.publishIdentity()
	if errors.Is(err, fs.ErrExist) { // another first run won
		return h.InstallationID()
	}
	if err != nil {
		return "", failure.Filesystem("initialize the home: %w", err)
	}
	return id, nil
}

func (h Home) ensurePrivate() error {
	info, err := os.Lstat(h.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(h.Dir, privateDir); err == nil {
			info, err = os.Lstat(h.Dir)
		}
	}
	switch {
	case err != nil:
		return failure.Filesystem("prepare the home: %w", err)
	case info.Mode()&fs.ModeSymlink != 0:
		return failure.Integrity("home-insecure", "the home %s is a symbolic link; name the real directory with --home or BOT_HOME", h.Dir)
	case !info.IsDir():
		return failure.Integrity("home-insecure", "the home %s is not a directory; name one with --home or BOT_HOME", h.Dir)
	case !isMine(info):
		return failure.Integrity("home-insecure", "the home %s belongs to another user; name your own with --home or BOT_HOME", h.Dir)
	case info.Mode().Perm() != privateDir:
		return failure.Integrity("home-insecure", "the home has mode %04o, and must be yours alone; run: chmod 700 %s",
			info.Mode().Perm(), text.ShellWord(h.Dir))
	}
	return nil
}

func isMine(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

// InstallationID reads the home's identity, or "" if it has none yet. It
// creates nothing.
func (h Home) InstallationID() (string, error) {
	file, err := os.OpenFile(h.Installation(), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case errors.Is(err, syscall.ELOOP):
		return "", h.badIdentity("is a symbolic link")
	case errors.Is(err, fs.ErrPermission):
		return "", h.badIdentity("is not yours to read")
	case err != nil:
		return "", failure.Filesystem("read the home's identity: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return "", failure.Filesystem("read the home's identity: %w", err)
	case !info.Mode().IsRegular() || !isMine(info):
		return "", h.badIdentity("is not a regular file of yours")
	case info.Mode().Perm() != privateFile:
		return "", failure.Integrity("installation-invalid", "the home's identity has mode %04o, and must be yours alone; run: chmod 600 %s",
			info.Mode().Perm(), text.ShellWord(h.Installation()))
	case info.Size() > maxIdentityBytes:
		return "", h.badIdentity(fmt.Sprintf("is over %d bytes", maxIdentityBytes))
	}
	content := make([]byte, info.Size())
	if _, err := io.ReadFull(file, content); err != nil {
		return "", failure.Filesystem("read the home's identity: %w", err)
	}
	id, ok := parseIdentity(content)
	if !ok {
		return "", h.badIdentity("is not one line holding a version 1 " + identityKind + " document")
	}
	return id, nil
}

func (h Home) badIdentity(why string) error {
	return failure.Integrity("installation-invalid", "%s %s; restore it, or remove it to give the home a new identity", h.Installation(), why)
}

func parseIdentity(content []byte) (id string, ok bool) {
	line := bytes.TrimSuffix(content, []byte("\n"))
	var doc identity
	if bytes.ContainsRune(line, '\n') || json.Unmarshal(line, &doc) != nil {
		return "", false
	}
	parsed, err := uuid.Parse(doc.Data.ID)
	isV4 := err == nil && parsed.String() == doc.Data.ID && parsed.Version() == 4 && parsed.Variant() == uuid.RFC4122
	return doc.Data.ID, isV4 && doc.SchemaVersion == 1 && doc.Kind == identityKind
}

// publishIdentity never replaces a file, so only one of several first runs makes it.
func (h Home) publishIdentity() (string, error) {
	doc := identity{SchemaVersion: 1, Kind: identityKind}
	doc.Data.ID = uuid.NewString()
	line, _ := jsonfile.Line(doc) // strings and a number
	return doc.Data.ID, files.Publish(h.Installation(), line, os.Link)
}

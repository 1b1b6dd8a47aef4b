// Package workspace reads what a working directory offers an agent. Unlike an
// assembly it is nobody's to refuse, so links are followed and oddities passed over.
package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bot/internal/document"
	"bot/internal/files"
	"bot/internal/text"
)

const (
	maxDocumentBytes    = 256 << 10
	maxDescriptionBytes = 1024
	maxSkills           = 1000
)

// documents are in order of preference; one alone counts.
var documents = []string{"AGENTS.md", "CLAUDE.md"}

// Context is a working directory's own instructions and skills.
type Context struct {
	Document, Body string // AGENTS.md, CLAUDE.md or none
	Skills         []Skill
	// Skipped says, a line each, why a SKILL.md did not make a skill.
	Skipped []string
}

// Skill is a folder with a described SKILL.md.
type Skill struct{ Name, Description, Dir string }

// Read returns the context of dir, with its skills in name order.
func Read(dir string) (Context, error) {
	var c Context
	if err := c.readDocument(dir); err != nil {
		return Context{}, err
	}
	return c.withSkills(dir)
}

// Announce is Read without the document's body, which may then hold anything.
func Announce(dir string) (Context, error) {
	var c Context
	for _, name := range documents {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			c.Document = name
			break
		}
	}
	return c.withSkills(dir)
}

func (c *Context) withSkills(dir string) (Context, error) {
	for _, folder := range []string{"skills", ".claude/skills"} {
		if err := c.readSkills(dir, folder); err != nil {
			return Context{}, err
		}
	}
	slices.SortFunc(c.Skills, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	return *c, nil
}

func (c *Context) readDocument(dir string) error {
	for _, name := range documents {
		data, err := files.Head(filepath.Join(dir, name), maxDocumentBytes+1)
		if isAbsent(err) {
			continue
		}
		if err != nil {
			return err
		}
		if bytes.IndexByte(data, 0) >= 0 {
			return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", filepath.Join(dir, name))
		}
		c.Document, c.Body = name, bodyOf(text.Prefix(string(data), maxDocumentBytes))
		if len(data) > maxDocumentBytes {
			c.Body += fmt.Sprintf("\n\n[Cut at %s. Read $PWD/%s for the rest.]", text.Size(maxDocumentBytes), name)
		}
		break
	}
	return nil
}

func bodyOf(source string) string {
	source = strings.ReplaceAll(strings.TrimPrefix(source, "\uFEFF"), "\r\n", "\n")
	doc, err := document.ParseOptional([]byte(source))
	if err != nil { // it opens with a rule, not with frontmatter
		return strings.ToValidUTF8(source, "\uFFFD")
	}
	return doc.Text()
}

func (c *Context) readSkills(dir, folder string) error {
	names, err := visibleNames(filepath.Join(dir, folder), maxSkills)
	if isAbsent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, name := range names {
		if slices.ContainsFunc(c.Skills, func(s Skill) bool { return s.Name == name }) {
			continue
		}
		skill := Skill{Name: name, Dir: filepath.Join(dir, folder, name)}
		if skill.Description, err = describe(skill.Dir); err == nil {
			c.Skills = append(c.Skills, skill)
		} else if !isAbsent(err) {
			c.Skipped = append(c.Skipped, text.Inert(fmt.Sprintf("%s/%s/SKILL.md: %v", folder, name, err)))
		}
	}
	return nil
}

func describe(skill string) (string, error) {
	data, err := files.Head(filepath.Join(skill, "SKILL.md"), maxDocumentBytes+1)
	if err != nil {
		return "", err
	}
	doc, err := document.Parse(data)
	if err != nil {
		return "", err
	}
	value, _ := doc.Front.Get("description")
	description := strings.Join(strings.Fields(value.Text), " ")
	if value.Kind != document.String || description == "" {
		return "", errors.New("it has no description; add one to its frontmatter")
	}
	return text.Prefix(description, maxDescriptionBytes), nil
}

// isAbsent covers dangling and looping links, and a pipe or socket in a file's place.
func isAbsent(err error) bool {
	kinds := []error{fs.ErrNotExist, syscall.ENOTDIR, syscall.ELOOP, files.ErrNotRegular, syscall.ENXIO, syscall.EOPNOTSUPP}
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

func visibleNames(dir string, limit int) ([]string, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(limit + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(names) > limit {
		return nil, fmt.Errorf("%s holds more than %d entries; move some out", dir, limit)
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' }), nil
}

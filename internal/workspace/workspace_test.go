package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// tree makes files. The content "-> x" makes a link, and "|" a pipe.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		switch target, isLink := strings.CutPrefix(content, "-> "); {
		case isLink:
			must(t, os.Symlink(target, path))
		case content == "|":
			must(t, syscall.Mkfifo(path, 0o600))
		default:
			must(t, os.WriteFile(path, []byte(content), 0o500))
		}
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheDocument(t *testing.T) {
	for _, c := range []struct {
		files      map[string]string
		name, body string
	}{
		{nil, "", ""},
		{map[string]string{"AGENTS.md": "", "CLAUDE.md": "second"}, "AGENTS.md", ""},
		{map[string]string{"AGENTS.md": "-> CLAUDE.md", "CLAUDE.md": "\uFEFFa\r\nb<!-- c -->\r\n"}, "AGENTS.md", "a\nb"},
		{map[string]string{"AGENTS.md": "|", "CLAUDE.md": "---\nk: v\n---\nbody"}, "CLAUDE.md", "body"},
		{map[string]string{"AGENTS.md": "-> AGENTS.md", "CLAUDE.md": "---\na rule", "skills": "|"}, "CLAUDE.md", "---\na rule"},
		{map[string]string{"AGENTS.md": strings.Repeat("x", 1<<20)}, "AGENTS.md", strings.Repeat("x", maxDocumentBytes) + "\n\n[Cut at 256 KiB. Read $PWD/AGENTS.md for the rest.]"},
	} {
		if got, err := Read(tree(t, c.files)); err != nil || got.Document != c.name || got.Body != c.body {
			t.Errorf("got %s %.50q (%v), want %s %.50q", got.Document, got.Body, err, c.name, c.body)
		}
	}
}

func TestSkills(t *testing.T) {
	described := func(s string) string { return "--- \r\nname: other\r\ndescription: " + s + "\r\n---" }
	dir := tree(t, map[string]string{
		"skills/b/SKILL.md": described("first"), ".claude/skills/b/SKILL.md": described("second"),
		".claude/skills/a/SKILL.md": described("|\n  two\n  lines"),
		"skills/c":                  "-> ../elsewhere", "elsewhere/SKILL.md": described("linked"),
		"skills/loop": "-> .", "skills/dangling": "-> gone", "skills/.hidden/SKILL.md": described("hidden"),
		"skills/file": "text", "skills/pipe/SKILL.md": "|",
		"skills/bare/SKILL.md": "---\n---\n", "skills/colon/SKILL.md": described("Use when: tests fail"),
	})
	got, err := Read(dir)
	must(t, err)
	want := []Skill{{"a", "two lines", dir + "/.claude/skills/a"}, {"b", "first", dir + "/skills/b"}, {"c", "linked", dir + "/skills/c"}}
	if !slices.Equal(got.Skills, want) {
		t.Errorf("got %v, want %v", got.Skills, want)
	}
	if len(got.Skipped) != 2 || !strings.Contains(got.Skipped[0], "no description") || !strings.Contains(got.Skipped[1], `"Use when: tests fail"`) {
		t.Errorf("skipped: %q", got.Skipped)
	}
}

func TestCopySkill(t *testing.T) {
	dir := tree(t, map[string]string{
		"s/SKILL.md": "skill", "s/scripts/run": "-> ../../tool", "tool": "#!/bin/sh", "s/.DS_Store": "",
		"s/loop": "-> .", "s/scripts/up": "-> ..", "s/self": "-> self", "s/dangling": "-> gone", "s/pipe": "|",
	})
	dst := filepath.Join(t.TempDir(), "copy")
	must(t, CopySkill(dir+"/s", dst))
	var got []string
	must(t, fs.WalkDir(os.DirFS(dst), ".", func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); !entry.IsDir() {
			content, _ := os.ReadFile(filepath.Join(dst, path))
			got = append(got, path+" "+info.Mode().String()+" "+string(content))
		}
		return err
	}))
	if want := []string{"SKILL.md -rwx------ skill", "scripts/run -rwx------ #!/bin/sh"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	must(t, os.WriteFile(dir+"/s/huge", nil, 0o600))
	must(t, os.Truncate(dir+"/s/huge", 1<<30))
	if err := CopySkill(dir+"/s", dst+"2"); err == nil || !strings.Contains(err.Error(), "larger than 256 MiB") {
		t.Errorf("a huge skill gives %v", err)
	}
}

package tools

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"bot/internal/secrets"
)

func TestWrite(t *testing.T) {
	f := newFixture(t)
	f.says(f.write("$OUTPUT", "héllo"), "Successfully wrote 6 bytes to $OUTPUT")
	f.holds("out/output.txt", "héllo")
	f.fails(f.Write(t.Context(), object("path", "$OUTPUT")), "content is required")
	f.fails(f.Write(t.Context(), object("path", "$OUTPUT", "content", object())), "content must be a string")
	f.fails(f.write("$OUTPUT/below", "x"), "not a directory")
	f.fails(f.write("out", "x"), "directory")
	f.holds("out/output.txt", "héllo")
	f.says(f.write("$OUTPUT", ""), "0 bytes to $OUTPUT")
	f.holds("out/output.txt", "")
}

func TestAChangeKeepsWhatTheFileIs(t *testing.T) {
	f := newFixture(t)
	f.put("f", "one")
	if os.Geteuid() == 0 {
		_ = os.Chown(f.path("f"), 1234, 1234) // a container may have no such user
	}
	f.must(os.Chmod(f.path("f"), 0o750))
	f.must(os.Symlink("f", f.path("soft")))
	identity := func() string {
		var stat syscall.Stat_t
		f.must(syscall.Stat(f.path("f"), &stat))
		return fmt.Sprint(stat.Mode, stat.Uid, stat.Gid)
	}
	before := identity()
	f.says(f.write("soft", "two"), "soft")
	f.holds("f", "two")
	f.must(os.Link(f.path("f"), f.path("hard")))
	for _, content := range []string{"longer", "s"} {
		f.says(f.edit("soft", f.get("f"), content), "soft")
		f.holds("hard", content)
	}
	if entries, _ := os.ReadDir(f.Dir); identity() != before || len(entries) != 3 {
		t.Errorf("was %s, is %s, among %v", before, identity(), entries)
	}
	f.must(os.Symlink("later", f.path("dangling")))
	f.says(f.write("dangling", "made"), "dangling")
	f.holds("later", "made")
}

// A limit on file size stands in for a full disk, in a process of its own.
func TestAFailedWriteKeepsTheOldContents(t *testing.T) {
	if os.Getenv("LIMIT_FILE_SIZE") == "" {
		self := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		self.Env = append(os.Environ(), "LIMIT_FILE_SIZE=1")
		if out, err := self.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
		return
	}
	f := newFixture(t)
	files := map[string]string{"alone": "old", "linked": "old", "large": "old" + strings.Repeat(".", 9000)}
	for name, content := range files {
		f.put(name, content)
	}
	f.must(os.Link(f.path("linked"), f.path("linked2")))
	f.must(os.Link(f.path("large"), f.path("large2")))
	var limit syscall.Rlimit
	f.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: limit.Max}))
	defer func() { f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	tooMuch := strings.Repeat("n", 8000)
	for name, content := range files {
		f.fails(f.write(name, tooMuch), "too large")
		f.fails(f.edit(name, "old", tooMuch), "too large")
		f.holds(name, content)
	}
	f.fails(f.write("new", tooMuch), "too large")
	if entries, _ := os.ReadDir(f.Dir); len(entries) != 5 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestConcurrentEditsAllLand(t *testing.T) {
	for _, link := range []func(string, string) error{os.Symlink, os.Link} {
		f := newFixture(t)
		var content strings.Builder
		for i := range 100 {
			fmt.Fprintf(&content, "old %d;\n", i)
		}
		f.put("0", content.String())
		f.must(link(f.path("0"), f.path("1")))
		var group sync.WaitGroup
		for i := range 100 {
			session := fixture{&Workspace{Dir: f.Dir}, t}
			group.Go(func() {
				session.says(session.edit(fmt.Sprint(i%2), fmt.Sprintf("old %d;", i), fmt.Sprintf("newer %d;", i)), "")
			})
		}
		group.Wait()
		f.holds("0", strings.ReplaceAll(content.String(), "old", "newer"))
	}
}

func TestAWrittenScriptRunsAtOnceWhileOthersFork(t *testing.T) {
	f := newFixture(t)
	var group sync.WaitGroup
	for i := range 4 {
		f.must(os.WriteFile(f.path(fmt.Sprint("script", i)), nil, 0o700))
	}
	for i := range 4 {
		group.Go(func() {
			name := fmt.Sprint("script", i)
			for range 15 {
				f.says(f.write(name, "#!/bin/sh\n"), name)
				if err := exec.Command(f.path(name)).Run(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
}

func TestAMarkerNeverReplacesASecret(t *testing.T) {
	f := newFixture(t)
	f.put(".env", "A=1\nKEY="+canary)
	seen := f.says(f.read(".env"), secrets.Marker)
	f.fails(f.write(".env", seen+"\nB=2"), "holds a secret")
	f.fails(f.edit(".env", seen, seen+"\nB=2"), "only stands for a secret")
	f.fails(f.edit(".env", "A=1", "KEY="+secrets.Marker), "holds a secret")
	f.says(f.edit(".env", "A=1", "A=2"), ".env")
	f.holds(".env", "A=2\nKEY="+canary)
	f.says(f.write("copy", seen), "not the secret they stand for.]")
}

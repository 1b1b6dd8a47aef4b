package home

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"bot/internal/failure"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func established(t *testing.T) Home {
	t.Helper()
	h := Home{Dir: filepath.Join(t.TempDir(), "home")}
	_, err := h.Establish()
	must(t, err)
	return h
}

func causeOf(err error) string {
	if failed, ok := errors.AsType[*failure.Error](err); ok {
		return failed.Cause
	}
	return ""
}

func TestLocate(t *testing.T) {
	t.Setenv("HOME", "/u")
	for _, c := range []struct{ flag, botHome, data, want string }{
		{"/a/", "/b", "/c", "/a"},
		{"", "/b", "/c", "/b"},
		{"", "", "/c", "/c/bot"},
		{"", "", "relative", "/u/.local/share/bot"},
		{"", "~/bot", "", ""},
	} {
		t.Setenv("BOT_HOME", c.botHome)
		t.Setenv("XDG_DATA_HOME", c.data)
		if h, err := Locate(c.flag); h.Dir != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, h.Dir, err)
		}
	}
}

func TestRacingFirstRunsShareOneIdentity(t *testing.T) {
	h := Home{Dir: filepath.Join(t.TempDir(), "deep", "home")}
	ids := make([]string, 16)
	var racers sync.WaitGroup
	for i := range ids {
		racers.Go(func() {
			var err error
			if ids[i], err = h.Establish(); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	stored, err := os.ReadFile(h.Installation())
	must(t, err)
	for _, id := range ids {
		if want := `{"schemaVersion":1,"kind":"bot.installation","data":{"id":"` + id + "\"}}\n"; string(stored) != want {
			t.Fatalf("stored %s, want %s", stored, want)
		}
	}
	if entries, _ := os.ReadDir(h.Dir); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestEstablishRefusesAndNeverRepairs(t *testing.T) {
	rewrite := func(old, replacement string) func(Home) error {
		return func(h Home) error {
			content, _ := os.ReadFile(h.Installation())
			return os.WriteFile(h.Installation(), []byte(strings.Replace(string(content), old, replacement, 1)), 0o600)
		}
	}
	for name, c := range map[string]struct {
		spoil       func(Home) error
		cause, says string
	}{
		"open home":     {func(h Home) error { return os.Chmod(h.Dir, 0o755) }, "home-insecure", "chmod 700 "},
		"linked home":   {func(h Home) error { return errors.Join(os.Rename(h.Dir, h.Dir+"2"), os.Symlink(h.Dir+"2", h.Dir)) }, "home-insecure", "link"},
		"open identity": {func(h Home) error { return os.Chmod(h.Installation(), 0o644) }, "installation-invalid", "chmod 600 "},
		"empty":         {func(h Home) error { return os.Truncate(h.Installation(), 0) }, "installation-invalid", "one line"},
		"two lines":     {rewrite(",", ",\n"), "installation-invalid", "one line"},
		"version":       {rewrite(":1,", ":2,"), "installation-invalid", "version 1"},
		"not a UUID":    {rewrite("-4", "-1"+"0"), "installation-invalid", "document"},
		"oversized":     {rewrite(",", ","+strings.Repeat(" ", 1024)), "installation-invalid", "1024"},
		"dangling link": {func(h Home) error { return errors.Join(os.Remove(h.Installation()), os.Symlink("x", h.Installation())) }, "installation-invalid", "link"},
		"fifo": {func(h Home) error {
			return errors.Join(os.Remove(h.Installation()), syscall.Mkfifo(h.Installation(), 0o600))
		}, "installation-invalid", "regular"},
	} {
		h := established(t)
		must(t, c.spoil(h))
		for range 2 {
			if _, err := h.Establish(); causeOf(err) != c.cause || !strings.Contains(err.Error(), c.says) || failure.From(err).Exit != 5 {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestNamesSortInStartOrderAndAreFound(t *testing.T) {
	h := established(t)
	if _, err := h.Find(Last); causeOf(err) != "run-missing" {
		t.Errorf("last of none: %v", err)
	}
	start := time.Date(2027, 1, 2, 15, 22, 8, 0, time.FixedZone("east", 3600))
	for _, c := range []struct {
		after time.Duration
		want  string
	}{{0, "08-0000"}, {0, "08-0001"}, {time.Second / 2, "08-8000"}, {2*time.Second - 1, "09-ffff"}} {
		run, err := h.Claim(start.Add(c.after))
		must(t, err)
		must(t, run.Release())
		if last, _ := h.Find(Last); run.Name != "2027-01-02T14-22-"+c.want || last != run.Name {
			t.Errorf("claimed %s, last is %s, want %s", run.Name, last, c.want)
		}
	}
	must(t, os.Mkdir(h.lockPath("2027-01-02T14-22-09-ffff"), 0o700))
	must(t, os.Mkdir(h.RunDir("notes"), 0o700))
	for asked, want := range map[string]string{
		Last: "2027-01-02T14-22-09-ffff", "2027-01-02T14-22-09": "2027-01-02T14-22-09-ffff",
		"2027": "run-ambiguous", "1999": "run-missing", "..": "run-missing", "../runs": "run-missing",
		"2027-01-02T14-22-09-ffff.lock": "run-missing", "": "value-empty",
	} {
		if name, err := h.Find(asked); name+causeOf(err) != want {
			t.Errorf("Find(%q) = %q, %v; want %s", asked, name, err, want)
		}
	}
	if _, err := (Home{Dir: h.Dir + "-absent"}).Find("2027"); causeOf(err) != "home-missing" {
		t.Errorf("absent home: %v", err)
	}
}

func TestAbandonLeavesNothing(t *testing.T) {
	h := established(t)
	run, err := h.Claim(time.Now())
	must(t, err)
	must(t, os.WriteFile(filepath.Join(run.Dir, "request.txt"), nil, 0o400))
	must(t, run.Abandon())
	must(t, run.Release())
	if left, _ := os.ReadDir(h.Runs()); len(left) != 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestScratchIsPrivateAndKeyedByHome(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	root, err := ScratchRoot()
	must(t, err)
	must(t, os.Chmod(root, 0o755))
	_, err = ScratchRoot()
	must(t, err)
	if info, _ := os.Stat(root); info.Mode().Perm() != 0o700 {
		t.Errorf("root has mode %v", info.Mode())
	}
	h, link := established(t), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(filepath.Dir(h.Dir), link))
	mine, _ := h.Scratch("r")
	linked, _ := Home{Dir: link + "/home"}.Scratch("r")
	other, _ := established(t).Scratch("r")
	if filepath.Dir(mine) != root || mine != linked || mine == other {
		t.Errorf("scratch %s, through a link %s, of another home %s", mine, linked, other)
	}
}

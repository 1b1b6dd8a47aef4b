package viewer

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/record"
)

type reply struct {
	status int
	header http.Header
	body   string
}

func (f *fixture) request(method, address, host string) reply {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, address, nil)
	f.check(err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	f.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	f.check(err)
	return reply{response.StatusCode, response.Header, string(body)}
}

func fetch[Document any](f *fixture, address string) (d Document) {
	f.t.Helper()
	f.check(json.Unmarshal([]byte(f.request(http.MethodGet, address, "").body), &d))
	return d
}

func TestOnlyTheTokenAtLoopbackIsAnswered(t *testing.T) {
	f := newFixture(t)
	f.begin("", "private")
	address := f.serve()
	parsed, err := url.Parse(address)
	f.check(err)
	origin := "http://" + parsed.Host
	if parsed.Hostname() != "127.0.0.1" || len(parsed.Path) < 26 || strings.HasSuffix(f.serve(), parsed.Path) {
		t.Errorf("the address %s is not on loopback with a fresh, long token", address)
	}
	for _, c := range []struct {
		method, address, host string
		want                  int
	}{
		{"GET", address + "run", "", 200},
		{"GET", address + "run", "localhost:9", 200},
		{"GET", address + "run", "[::1]:9", 200},
		{"GET", strings.TrimSuffix(address, "/"), "", 200},
		{"GET", address + "run", "rebound.example:" + parsed.Port(), 403},
		{"GET", address + "run", "localhost.example", 403},
		{"GET", origin + "/", "", 404},
		{"GET", origin + "/run", "", 404},
		{"GET", origin + "//run", "", 404},
		{"GET", address[:len(address)-2] + "/run", "", 404},
		{"GET", address + "record.jsonl", "", 404},
		{"GET", address + "run?child=..", "", 404},
		{"GET", address + "run?child=stages/../../x/subflows/1", "", 404},
		{"GET", address + "stage?stage=../..", "", 404},
		{"POST", address + "run", "", 405},
	} {
		got := f.request(c.method, c.address, c.host)
		if got.status != c.want || c.want != 200 && strings.Contains(got.body, "private") {
			t.Errorf("%s %s as %q: %d %.80q, want %d", c.method, c.address, c.host, got.status, got.body, c.want)
		}
		if policy := got.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("the policy is %q", policy)
		}
	}
}

func TestALiveRunSendsWhatChanged(t *testing.T) {
	f := newFixture(t)
	f.begin("", "hello")
	f.plan(5)
	f.work(1, 2, failing(map[int]string{2: "no"}))
	address := f.serve()
	first := fetch[runDocument](f, address+"run")
	if fanout := first.Fanouts[0]; !first.Live || len(fanout.IDs) != 5 || !slices.Equal(fanout.Changed.Call, []int{1, 2}) || !slices.Equal(fanout.Failures[0].Calls, []int{2}) {
		t.Errorf("at first: %+v", first)
	}

	f.write("", &record.ItemStart{At: fanning, Item: itemID(3), Call: 3})
	f.begin(fanning.ChildDir(3), "child")
	f.write(fanning.ChildDir(3), &record.StageStart{At: fanning}, &record.ProviderRetry{At: fanning})
	next := fetch[runDocument](f, address+"run?since="+strconv.Itoa(first.Version))
	if fanout := next.Fanouts[0]; fanout.IDs != nil || !slices.Equal(fanout.Changed.Call, []int{3}) || !slices.Equal(fanout.Limited, []int{3}) || next.Usage.Total != 400 {
		t.Errorf("next: %+v", next)
	}

	f.check(f.Release())
	if dead := fetch[runDocument](f, address+"run"); dead.Live || dead.Ending != nil || !dead.Partial || dead.Fanouts[0].Limited != nil {
		t.Errorf("after its death: %+v", dead)
	}
}

func TestNothingIsReadThroughALink(t *testing.T) {
	f := newFixture(t)
	child := fanning.ChildDir(1)
	f.begin("", "secret")
	f.begin(child, "secret")
	f.plan(1)
	f.work(1, 1, failing(nil))
	f.end()
	outside := t.TempDir()
	for i, name := range []string{"request.txt", "stages/01-write/1/system.txt", "stages/01-write/1/session.jsonl", "stages/01-write/1/1", child} {
		moved := filepath.Join(outside, strconv.Itoa(i))
		f.check(os.Rename(filepath.Join(f.Dir, name), moved))
		f.check(os.Symlink(moved, filepath.Join(f.Dir, name)))
	}
	f.check(syscall.Mkfifo(filepath.Join(f.Dir, "stages/01-write/1/first-turn.txt"), 0o600))

	address := f.serve()
	report, err := NewReport(f.home, f.Name, noSecrets)
	f.check(err)
	answers := []string{string(report.HTML)}
	for _, query := range []string{"run", "stage?stage=01-write", "run?child=" + child, "stage?stage=01-write&child=" + child} {
		answers = append(answers, f.request(http.MethodGet, address+query, "").body)
	}
	for i, answer := range answers {
		if strings.Contains(answer, "secret") || !strings.Contains(answer, "is not a regular file inside") {
			t.Errorf("answer %d follows a link or does not say why not: %.300s", i, answer)
		}
	}
}

func TestARecordCannotNameAFileOutside(t *testing.T) {
	f := newFixture(t)
	f.file("..", "outside.txt", "secret")
	f.write("", &record.RunStart{Record: record.Version}, &record.StageStart{At: writing},
		&record.Check{At: writing, Capture: "../outside.txt"}, &record.Check{At: writing, Capture: filepath.Join(f.home.Runs(), "outside.txt")})
	for _, result := range fetch[stageDocument](f, f.serve()+"stage?stage=01-write").Attempts[0].Results {
		if result.Capture.Text != "" || result.Capture.Problem == "" {
			t.Errorf("shown: %+v", result.Capture)
		}
	}
}

func TestAChangedOutputIsNotShown(t *testing.T) {
	f := newFixture(t)
	f.begin("", "hello")
	address := f.serve() + "stage?stage=01-write"
	if output := fetch[stageDocument](f, address).Output; !output.Verified || output.Text != "output hello" {
		t.Errorf("as sealed: %+v", output)
	}
	f.file("", writing.AttemptDir()+"/output.txt", "forged")
	if output := fetch[stageDocument](f, address).Output; output.Verified || output.Text != "" || output.Problem != errChanged.Error() {
		t.Errorf("once changed: %+v", output)
	}
}

func TestATranscriptComesInWholePages(t *testing.T) {
	f := newFixture(t)
	f.begin("", "hello")
	f.say("", slices.Repeat([]string{"again"}, pageMessages+3)...)
	_, err := files.Append(filepath.Join(f.Dir, writing.RepeatDir(), record.SessionFile), []byte(`{"role":"assi`))
	f.check(err)
	address := f.serve() + "stage?stage=01-write&from="
	first := fetch[stageDocument](f, address+"0").Transcript
	last := fetch[stageDocument](f, address+strconv.Itoa(first.Next)).Transcript
	if len(first.Messages) != pageMessages || len(last.Messages) != 3 || last.Next != 0 || last.Problem != "" {
		t.Errorf("%d messages, then %+v", len(first.Messages), last)
	}
}

func TestADamagedRecordIsAnErrorAndNoAnswer(t *testing.T) {
	f := newFixture(t)
	f.begin("", "hello")
	address, path := f.serve(), filepath.Join(f.Dir, record.FileName)
	_, err := files.Append(path, []byte(`{"ts":"torn`))
	f.check(err)
	if torn := fetch[runDocument](f, address+"run"); len(torn.Stages) != 1 {
		t.Errorf("a half-written line hides the run: %+v", torn)
	}
	_, err = files.Append(path, []byte("\n"))
	f.check(err)
	for range 2 {
		if got := fetch[errorDocument](f, address+"run"); got.Cause != "record-invalid" || !strings.Contains(got.Error, "line 7 ") {
			t.Errorf("served: %+v", got)
		}
	}
	_, served := NewServer(f.home, f.Name)
	_, written := NewReport(f.home, f.Name, noSecrets)
	if failure.From(served).Cause != "record-invalid" || failure.From(written).Cause != "record-invalid" {
		t.Errorf("a server gives %v, a report %v", served, written)
	}
}

package viewer

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// browser is one tab of a headless Chromium, driven over its DevTools pipe.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	sent     int
}

type parameters map[string]any

func openBrowser(t *testing.T) *browser {
	program := ""
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			program = path
		}
	}
	if program == "" {
		t.Skip("no Chromium on PATH")
	}
	b := &browser{t: t}
	theirCommands, commands, err := os.Pipe()
	b.check(err)
	replies, theirReplies, err := os.Pipe()
	b.check(err)
	profile, err := os.MkdirTemp("", "chromium") //nolint:usetesting // its helpers may still write there as it is removed
	b.check(err)
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it does not start as root otherwise
	}
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	b.check(cmd.Start())
	theirCommands.Close()
	theirReplies.Close()
	t.Cleanup(func() {
		commands.Close() // which asks it to leave
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		replies.Close()
		_ = os.RemoveAll(profile)
	})
	b.check(replies.SetReadDeadline(time.Now().Add(5 * time.Minute)))
	b.commands, b.replies = commands, bufio.NewReader(replies)

	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", parameters{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", parameters{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Runtime.enable", nil, nil)
	b.call("Log.enable", nil, nil)
	b.call("Emulation.setDeviceMetricsOverride", parameters{"width": 1280, "height": 1000, "deviceScaleFactor": 1, "mobile": false}, nil)
	return b
}

func (b *browser) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// call also fails the test for any exception or breach of the policy that it hears of.
func (b *browser) call(method string, params parameters, result any) {
	b.t.Helper()
	b.sent++
	command, err := json.Marshal(struct {
		ID      int        `json:"id"`
		Session string     `json:"sessionId,omitempty"`
		Method  string     `json:"method"`
		Params  parameters `json:"params,omitempty"`
	}{b.sent, b.session, method, params})
	b.check(err)
	_, err = b.commands.Write(append(command, 0))
	b.check(err)
	for {
		raw, err := b.replies.ReadBytes(0)
		b.check(err)
		var reply struct {
			ID            int
			Method        string
			Result, Error json.RawMessage
		}
		b.check(json.Unmarshal(raw[:len(raw)-1], &reply))
		switch {
		case reply.Error != nil:
			b.t.Fatalf("%s: %s", method, reply.Error)
		case reply.Method == "Runtime.exceptionThrown", reply.Method == "Log.entryAdded" && strings.Contains(string(raw), `"source":"security"`):
			b.t.Errorf("the page complained: %s", raw)
		case reply.ID == b.sent && result == nil:
			return
		case reply.ID == b.sent:
			b.check(json.Unmarshal(reply.Result, result))
			return
		}
	}
}

func (b *browser) visit(address string) { b.call("Page.navigate", parameters{"url": address}, nil) }

// eval gives an expression's value as text, which is empty if it throws.
func (b *browser) eval(format string, args ...any) string {
	b.t.Helper()
	var reply struct{ Result struct{ Value string } }
	b.call("Runtime.evaluate", parameters{"expression": "(async () => String(await (" + fmt.Sprintf(format, args...) + ")))().catch(() => '')", "awaitPromise": true}, &reply)
	return reply.Result.Value
}

// see waits until the element that selector finds shows every one of wanted.
func (b *browser) see(selector string, wanted ...string) {
	b.t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for _, want := range wanted {
		for shown := ""; !strings.Contains(shown, want); time.Sleep(20 * time.Millisecond) {
			if shown = b.eval("document.querySelector(%q).innerText", selector); time.Now().After(deadline) {
				b.t.Fatalf("%s never showed %q, only:\n%s", selector, want, b.eval("document.body.innerText"))
			}
		}
	}
}

// click presses the mouse just inside an element's top left corner.
func (b *browser) click(selector string) {
	b.t.Helper()
	var box struct{ X, Y float64 }
	b.check(json.Unmarshal([]byte(b.eval("JSON.stringify(document.querySelector(%q).getBoundingClientRect())", selector)), &box))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", parameters{"type": kind, "x": box.X + 4, "y": box.Y + 4, "button": "left", "clickCount": 1}, nil)
	}
}

func (b *browser) press(key string) {
	b.call("Input.dispatchKeyEvent", parameters{"type": "keyDown", "key": key}, nil)
}

// photograph keeps a picture of the page when the tests run with -artifacts.
func (b *browser) photograph(name string) {
	var picture struct{ Data []byte }
	b.call("Page.captureScreenshot", nil, &picture)
	b.check(os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), picture.Data, 0o600))
}

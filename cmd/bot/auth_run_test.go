package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"bot/internal/secrets"
)

var startFlow = []string{"run", "start", "./a/f", "hi"}

func TestALocalServerRunsInTwoCommands(t *testing.T) {
	o, server := newOperator(t), standIn(t)
	target, _ := url.Parse(server.URL())
	routes := http.NewServeMux()
	routes.Handle("/v1/chat/completions", httputil.NewSingleHostReverseProxy(target))
	routes.HandleFunc("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"id":"nomic-embed-text"},{"id":"qwen3:8b"}]}`)
	})
	routes.HandleFunc("/two/models", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data":[{"id":"a"},{"id":"b"}]}`) })
	local := httptest.NewServer(routes)
	defer local.Close()
	o.flow(1)
	if out := o.bot(2, "init", "--base-url", local.URL+"/two"); !strings.Contains(out, "--model; the server has a, b") {
		t.Error(out)
	}
	o.bot(0, "init", "--base-url", local.URL)
	o.bot(0, startFlow...)
	if requests := server.Requests(); len(requests) == 0 || !strings.Contains(string(requests[0].Body), `"model":"qwen3:8b"`) {
		t.Error("the server's model was not called")
	}
}

func TestManyProcessesRefreshOnce(t *testing.T) {
	o, server, issuer := newOperator(t), standIn(t), newIssuer(t)
	issuer.beforeRefresh = func() { time.Sleep(3 * time.Second) }
	o.provider(server.URL(), issuer.client())
	o.write("pi/auth.json", expiredSignIn)
	o.flow(16, "read -rd '' stored <pi/auth.json; echo $stored")
	var runs sync.WaitGroup
	printed := make([]string, 8)
	for i := range printed {
		runs.Go(func() { printed[i] = o.bot(0, startFlow...) })
	}
	runs.Wait()
	o.wantKeySent(server, "canary-access1")
	o.wantNoCanary(strings.Join(printed, "")) // though seven of them only read the new tokens
	if stored := o.read("pi/auth.json"); issuer.refreshed() != 1 || !strings.Contains(stored, "canary-refresh1") || !strings.Contains(stored, `"accountId": "kept"`) {
		t.Errorf("%d refreshes left %s", issuer.refreshed(), stored)
	}
	if left, _ := os.ReadDir(o.dir + "/pi"); len(left) != 2 {
		t.Errorf("left %v", left)
	}
}

func TestARevokedSignInEndsTheRunAndNamesTheMend(t *testing.T) {
	o, server, issuer := newOperator(t), standIn(t), newIssuer(t)
	issuer.revoked = true
	o.provider(server.URL(), issuer.client()+`,"apiKey":"another-account"`)
	o.write("pi/auth.json", expiredSignIn)
	o.flow(4)
	out := o.bot(2, startFlow...)
	o.wantNoCanary(out)
	if !strings.Contains(out, "bot auth login own") || issuer.refreshed() != 1 || server.Stats().Requests != 0 {
		t.Errorf("after %d refreshes and %d requests: %s", issuer.refreshed(), server.Stats().Requests, out)
	}
}

func TestNoSecretReachesAChildOrTheRecord(t *testing.T) {
	o, server := newOperator(t), standIn(t)
	o.env = append(o.env, "OPENAI_API_KEY=canary-known", "TENANT=canary-tenant", "SPARE=canary-spare", "DEPLOY_TOKEN=canary-soundsLikeOne", "BOT_LOG=debug")
	o.write("issue", "#!/bin/sh\necho canary-rotating$(grep -c '' issued) | tee -a issued\n")
	o.write("issued", "")
	o.provider(server.URL(), `"apiKey":"!./issue","headers":{"X-Tenant":"t ${TENANT}"}},"unused":{"headers":{"Authorization":"Bearer canary-header"}`)
	o.write("pi/auth.json", `{"groq":{"type":"api_key","key":"gsk-$SPARE"},"zai":{"type":"api_key","key":"canary-stored"}}`)
	o.write("known", "canary-known canary-tenant canary-spare canary-soundsLikeOne")
	const show = "cat known issued pi/auth.json pi/models.json"
	o.flow(1, "env >agent-env; "+show)
	o.write("a/flows/f/01-do/gate", "#!/bin/sh\nenv >gate-env; %s; exit 75\n", show)
	o.write("a/flows/f/01-do/failure", "#!/bin/sh\nenv >hook-env; %s\n", show)

	out := o.bot(1, startFlow...)
	o.write("issued", "") // a run knows only the tokens that it was handed
	out += o.bot(1, append(startFlow, "-j")...)
	o.wantNoCanary(out)
	requests := server.Requests()
	if !strings.Contains(out, secrets.Marker) || !strings.Contains(requests[1].Last(), secrets.Marker) || requests[0].Key == requests[1].Key {
		t.Errorf("no secret was met, or the key did not change: %s", out)
	}
	for _, request := range requests {
		o.wantNoCanary(string(request.Body))
	}
	for _, name := range []string{"agent-env", "gate-env", "hook-env"} {
		if env := o.read(name); strings.Count(env, "canary-") != 1 || !strings.Contains(env, "DEPLOY_TOKEN=canary-") {
			t.Errorf("%s should have only the variable that no provider reads:\n%s", name, env)
		}
	}
}

func TestAKeyIsNeitherRedirectedNorQuoted(t *testing.T) {
	o, elsewhere, issuer := newOperator(t), standIn(t), newIssuer(t)
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/chat/completions":
			http.Redirect(w, r, elsewhere.URL()+r.URL.Path, http.StatusTemporaryRedirect)
		case "/token":
			http.Redirect(w, r, issuer.URL+r.URL.Path, http.StatusTemporaryRedirect)
		default:
			http.Error(w, "bad key: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		}
	}))
	defer host.Close()
	o.flow(1)
	for base, says := range map[string]string{host.URL: "not sent on", host.URL + "/quoting": "bad key"} {
		o.provider(base, `"apiKey":"canary-listed"`)
		out := o.bot(2, startFlow...)
		if o.wantNoCanary(out); !strings.Contains(out, says) {
			t.Error(out)
		}
	}
	o.provider(host.URL, strings.ReplaceAll(issuer.client(), issuer.URL, host.URL))
	o.write("pi/auth.json", expiredSignIn)
	if out := o.bot(2, startFlow...); !strings.Contains(out, "307") || elsewhere.Stats().Requests+issuer.refreshed() > 0 {
		t.Errorf("a redirect was followed: %s", out)
	}
}

func TestAChildCannotReadKeysFromProc(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("there is no /proc")
	}
	o, server := newOperator(t), standIn(t)
	o.env = append(o.env, "OWN_KEY=canary-inProc")
	o.provider(server.URL(), `"apiKey":"$OWN_KEY"`)
	o.flow(1, `bot=$(grep PPid /proc/$PPID/status | cut -f2); cat /proc/$PPID/environ >spawner
		cat /proc/$bot/cmdline >cmdline; cat /proc/$bot/environ >environ 2>&1; head -c1 /proc/$bot/mem >mem 2>&1`)
	cmd := o.command("bot", startFlow...)
	if os.Geteuid() == 0 { // root reads anything
		o.becomeNobody(cmd)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	o.wantNoCanary(o.read("spawner") + o.read("environ"))
	if !strings.Contains(o.read("cmdline"), "./a/f") || !strings.Contains(o.read("environ"), "denied") || !strings.Contains(o.read("mem"), "denied") {
		t.Errorf("process %q gave %q and %q", o.read("cmdline"), o.read("environ"), o.read("mem"))
	}
}

// becomeNobody hands the folder, and a copy of the program, to an unprivileged user.
func (o *operator) becomeNobody(cmd *exec.Cmd) {
	const nobody = 65534
	if o.command("sh", "-c", `cp "$1" bot && chmod 755 .. && chown -R "$2" .`, "sh", cmd.Path, fmt.Sprint(nobody)).Run() != nil {
		o.Skip("there is no unprivileged user")
	}
	cmd.Path = filepath.Join(o.dir, "bot")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}

func TestInitFitsAnyOneKey(t *testing.T) {
	for variable, provider := range map[string]string{
		"ANTHROPIC_API_KEY": "anthropic", "OPENAI_API_KEY": "openai", "GEMINI_API_KEY": "google", "OPENROUTER_API_KEY": "openrouter",
		"XAI_API_KEY": "xai", "MISTRAL_API_KEY": "mistral", "DEEPSEEK_API_KEY": "deepseek", "GROQ_API_KEY": "groq",
	} {
		t.Run(provider, func(t *testing.T) {
			o := newOperator(t)
			o.env = append(o.env, variable+"=canary-key", "HF_TOKEN=canary-forOtherWork")
			out := o.bot(0, "init")
			if o.wantNoCanary(out); !strings.Contains(out, " from "+provider+",") || !strings.Contains(out, "Next: ") {
				t.Error(out)
			}
		})
	}
}

package main

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"bot/soak/model"
)

func standIn(t *testing.T) *model.Server {
	server := model.Start(model.Config{Log: true})
	t.Cleanup(server.Close)
	return server
}

func (o *operator) wantKeySent(server *model.Server, key string) {
	o.Helper()
	requests := server.Requests()
	if len(requests) == 0 {
		o.Fatal("no request arrived")
	}
	for _, request := range requests {
		if request.Key != key {
			o.Fatalf("the key %q was sent, want %q", request.Key, key)
		}
	}
}

// visit asks for an address as a browser would, and returns where it is sent next.
func (o *operator) visit(address string) (status int, next string) {
	o.Helper()
	request, err := http.NewRequestWithContext(o.Context(), http.MethodGet, address, nil)
	o.must(err)
	response, err := http.DefaultTransport.RoundTrip(request)
	o.must(err)
	defer response.Body.Close()
	return response.StatusCode, response.Header.Get("Location")
}

const authorizationAddress = `(http://\S+/auth\?\S+)\r`

func TestLoginStoresAKeyExactlyAsTyped(t *testing.T) {
	o, server := newOperator(t), standIn(t)
	o.provider(server.URL(), `"apiKey":"listed"`)
	o.flow(1, "cat pi/auth.json")
	key := "!canary-key$HOME" + strings.Repeat("0123456789", 500) // longer than a terminal's own line
	s := o.atTerminal("auth", "login", "own", "-j")
	s.answer("API key", "wrong\x15 "+key+"é\x7f \r")
	if got := s.ends(0); got != `{"schemaVersion":1,"kind":"bot.auth.login","data":{"provider":"own","authenticated":true,"credentialType":"api_key"}}`+"\n" {
		t.Errorf("got %s", got)
	}
	o.wantNoCanary(o.bot(0, "run", "start", "./a/f", "hi"))
	o.wantKeySent(server, key)
}

func TestLoginAsksForWhatTheAddressNeeds(t *testing.T) {
	o := newOperator(t)
	s := o.atTerminal("auth", "login", "cloudflare-ai-gateway")
	s.answer("API key", "canary-key\r")
	s.answer("CLOUDFLARE_ACCOUNT_ID", "acme\r")
	s.answer("CLOUDFLARE_GATEWAY_ID", "\r")
	s.ends(0)
	if got := o.stored()["cloudflare-ai-gateway"]; got.Key != "canary-key" || len(got.Env) != 1 || got.Env["CLOUDFLARE_ACCOUNT_ID"] != "acme" {
		t.Errorf("stored %+v", got)
	}
	o.bot(0, "auth", "list") // so the new folder and file are private
}

func TestLoginThatIsGivenUpOrMistypedStoresNothing(t *testing.T) {
	o := newOperator(t)
	for keys, exit := range map[string]int{
		"canary-half\x03": 1, "\x04": 1, "\r": 2, "Bearer canary-key\r": 2, `"canary-key"` + "\r": 2, "canary-key\u200b\r": 2, strings.Repeat("k", 20_000) + "\r": 2,
	} {
		s := o.atTerminal("auth", "login", "groq")
		s.answer("API key", keys)
		s.ends(exit)
	}
	s := o.atTerminal("auth", "login", "groq")
	s.sees("API key")
	o.must(s.cmd.Process.Signal(syscall.SIGTERM))
	s.ends(1)
	if _, err := os.Stat(o.dir + "/pi"); err == nil {
		t.Error("something was stored")
	}
}

func TestLoginPosesAsNoOtherProgram(t *testing.T) {
	o := newOperator(t)
	for args, mend := range map[string]string{"openai-codex": "bot auth login openai", "anthropic --method browser": "--method key"} {
		s := o.atTerminal(strings.Fields("auth login " + args)...)
		s.ends(2)
		s.sees(mend)
	}
}

func TestBrowserLoginIgnoresAnotherSignInsAnswer(t *testing.T) {
	o, server, issuer := newOperator(t), standIn(t), newIssuer(t)
	o.provider(server.URL(), issuer.client())
	o.flow(1)
	s := o.atTerminal("auth", "login", "own")
	_, back := o.visit(s.sees(authorizationAddress))
	if status, _ := o.visit(back + "x"); status != http.StatusBadRequest {
		t.Errorf("a wrong state got %d", status)
	}
	o.visit(back)
	s.ends(0)
	o.bot(0, "run", "start", "./a/f", "hi")
	o.wantKeySent(server, "canary-access1")
}

func TestOpenRouterLoginFromARemoteShell(t *testing.T) {
	o, issuer := newOperator(t), newIssuer(t)
	o.write("pi/models.json", `{"providers":{"openrouter":{"oauthClient":{"authorizationUrl":"%[1]s/auth","tokenUrl":"%[1]s/keys"}}}}`, issuer.URL)
	s := o.atTerminal("auth", "login", "openrouter", "-j")
	_, back := o.visit(s.sees(authorizationAddress))
	s.answer("paste", "what?\r")
	s.answer("(?s)not this sign-in.*paste", back+"\r")
	if out, got := s.ends(0), o.stored()["openrouter"]; !strings.Contains(out, `"credentialType":"oauth"`) ||
		got.Access != "canary-permanent" || got.Expires != 1<<53-1 || !strings.Contains(o.read("pi/auth.json"), `"refresh": ""`) {
		t.Errorf("printed %s and stored %s", out, o.read("pi/auth.json"))
	}
}

func TestDeclinedLoginKeepsTheOldCredential(t *testing.T) {
	o, issuer := newOperator(t), newIssuer(t)
	issuer.decline = true
	o.provider(issuer.URL, issuer.client())
	o.write("pi/auth.json", expiredSignIn)
	s := o.atTerminal("auth", "login", "own")
	_, back := o.visit(s.sees(authorizationAddress))
	o.visit(back)
	s.ends(4)
	if s.sees("access_denied"); o.read("pi/auth.json") != expiredSignIn {
		t.Error("the file changed")
	}
}

func TestDeviceLoginWaitsForApproval(t *testing.T) {
	o, issuer := newOperator(t), newIssuer(t)
	o.provider(issuer.URL, issuer.client())
	s := o.atTerminal("auth", "login", "own", "--method", "device")
	s.sees(`/enter\s+and enter the code AB-CD\\x1b`)
	s.ends(0)
	if got := o.stored()["own"]; got.Access != "canary-access1" || got.Refresh != "canary-refresh1" {
		t.Errorf("stored %+v", got)
	}
}

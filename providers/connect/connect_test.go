package connect_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bot/providers"
	"bot/providers/connect"
	"bot/providers/pifiles"
)

func resolver(t *testing.T, models, auth string, env ...string) *connect.Resolver {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "pi")
	if err := errors.Join(os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "models.json"), []byte(`{"providers":{`+models+`}}`), 0o600),
		os.WriteFile(filepath.Join(dir, "auth.json"), []byte(auth), 0o600)); err != nil {
		t.Fatal(err)
	}
	return connect.New(connect.Config{Environ: append(env, "PI_CODING_AGENT_DIR="+dir, "PATH="+os.Getenv("PATH"))})
}

// listener is a host that notes each request's headers and refuses it.
func listener(t *testing.T) (url string, headersOf func(providers.Model) http.Header) {
	heard := make(chan http.Header, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard <- r.Header
		w.WriteHeader(http.StatusTeapot)
	}))
	t.Cleanup(server.Close)
	return server.URL, func(model providers.Model) http.Header {
		if _, err := model.Complete(t.Context(), &providers.Request{}); err == nil || !strings.Contains(err.Error(), "418") {
			t.Fatal(err)
		}
		return <-heard
	}
}

var haiku = connect.Choice{Provider: "anthropic", Model: "claude-haiku-4-5", Reasoning: "low"}

func mustResolve(t *testing.T, r *connect.Resolver, choice connect.Choice) providers.Model {
	t.Helper()
	model, err := r.Resolve(t.Context(), choice)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestAnthropicNeedsOnlyItsKey(t *testing.T) {
	home := t.TempDir()
	r := connect.New(connect.Config{Environ: []string{"HOME=" + home, "ANTHROPIC_API_KEY=sk-ant-12345"}})
	model := mustResolve(t, r, haiku)
	if info := model.Info(); info.Provider != "anthropic" || info.ContextWindow != 200_000 || info.MaxTokens != 64_000 || !info.Images || info.Price.CacheWrite != 1.25 {
		t.Errorf("got %+v", info)
	}
	if made, _ := os.ReadDir(home); len(made) > 0 || model != mustResolve(t, r, haiku) {
		t.Errorf("resolving wrote %v, or was not cached", made)
	}
}

func TestOverridesChangeOnlyWhatTheyName(t *testing.T) {
	r := resolver(t, `"anthropic":{"apiKey":"k","modelOverrides":{"claude-haiku-4-5":{"maxTokens":9,"cost":{"input":7}}}}`, "")
	if info := mustResolve(t, r, haiku).Info(); info.MaxTokens != 9 || info.ContextWindow != 200_000 || info.Price.Input != 7 || info.Price.Output != 5 {
		t.Errorf("got %+v, %+v", info, info.Price)
	}
}

func TestWhichKeyIsSent(t *testing.T) {
	url, headersOf := listener(t)
	stored := func(members string) string { return `{"anthropic":{"type":"api_key",` + members + `}}` }
	for _, c := range []struct{ listed, auth, env, want string }{
		{``, ``, "", "env|"},
		{``, ``, "ANTHROPIC_AUTH_TOKEN=t", "|Bearer t"},
		{`"apiKey":"listed"`, ``, "", "listed|"},
		{`"apiKey":"listed","authHeader":true`, ``, "", "listed|Bearer listed"},
		{`"headers":{"x-api-key":"$H"}`, ``, "H=own", "own|"},
		{`"apiKey":"listed"`, stored(`"key":"stored"`), "", "stored|"},
		{``, stored(`"key":"$K","env":{"K":"inner"}`), "K=outer", "inner|"},
		{`"apiKey":"listed"`, stored(`"key":"!false"`), "", "env|"},
		{``, `{"anthropic":{"type":"oauth","access":"a","refresh":"","expires":9007199254740991}}`, "", "|Bearer a"},
	} {
		r := resolver(t, `"anthropic":{"baseUrl":"`+url+`",`+c.listed+`}`, c.auth, "ANTHROPIC_API_KEY=env\r\n", "OPENAI_API_KEY=other", c.env)
		header := headersOf(mustResolve(t, r, haiku))
		if got := header.Get("X-Api-Key") + "|" + header.Get("Authorization"); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestOnlyAStoredKeysCommandIsCached(t *testing.T) {
	url, headersOf := listener(t)
	const count = `"!echo >>$LOG; echo token-no-$(grep -c '' $LOG)"`
	for auth, want := range map[string]string{`{"anthropic":{"type":"api_key","key":` + count + `}}`: "token-no-1", ``: "token-no-3"} {
		r := resolver(t, `"anthropic":{"baseUrl":"`+url+`","apiKey":`+count+`}`, auth, "LOG="+filepath.Join(t.TempDir(), "log"))
		model := mustResolve(t, r, haiku)
		headersOf(model)
		if got := headersOf(model).Get("X-Api-Key"); got != want || !slices.Contains(secretsOf(r), want) {
			t.Errorf("got %q and secrets %q, want %q", got, secretsOf(r), want)
		}
	}
}

func TestSecretsAndVariablesCoverUnusedProviders(t *testing.T) {
	r := resolver(t, `"a":{"apiKey":"$A_KEY","models":[{"id":"m","headers":{"H":"${B}"}}]},"b":{"apiKey":"!cat $HOME/$C"},"c":{"apiKey":"x"}`,
		`{"d":{"type":"oauth","access":"access-token","refresh":"refresh-token"}}`, "A_KEY=from-env")
	if got := r.Variables(); !slices.Equal(got, []string{"A_KEY", "B", "C"}) {
		t.Errorf("variables are %q", got)
	}
	if got := secretsOf(r); !slices.Equal(got, []string{"access-token", "from-env", "refresh-token"}) {
		t.Errorf("secrets are %q", got)
	}
}

func TestRefusalsNameTheMend(t *testing.T) {
	const host = `"baseUrl":"http://127.0.0.1:1","api":"openai-completions","models":[{"id":"m"}]`
	const unresolved, missing = connect.ModelUnresolved, connect.CredentialMissing
	for _, c := range []struct{ listed, auth, provider, model, code, says string }{
		{``, ``, "anthropic", haiku.Model, missing, "export ANTHROPIC_API_KEY="},
		{``, `{"anthropic":{"type":"oauth","access":"a","refresh":"r"}}`, "anthropic", haiku.Model, missing, "OAuth sign-in"},
		{``, ``, "antropic", "m", unresolved, `write "anthropic"`},
		{``, ``, "anthropic", "claude-haiku-4.5", unresolved, `write "claude-haiku-4-5"`},
		{``, ``, "groq", "m", unresolved, `{"providers":{"groq":{"models":[{"id":"m"}]}}}`},
		{``, ``, "", "m", unresolved, "no provider has"},
		{``, ``, "google", "m", unresolved, "`bot model list google`"},
		{``, ``, "radius", "m", unresolved, `"pi-messages"`},
		{``, ``, "", haiku.Model, unresolved, "anthropic, opencode"},
		{``, ``, "azure-openai-responses", "gpt-5", missing, "export AZURE_OPENAI_RESOURCE_NAME"},
		{``, ``, "github-copilot", "m", unresolved, "does not pose"},
		{`"a":{` + host + `},"b":{` + host + `}`, ``, "", "m", unresolved, "a, b"},
		{`"p":{` + host + `}`, ``, "p", "m", missing, "any word will do"},
		{`"p":{` + host + `,"apiKey":"$NOPE"}`, ``, "p", "m", missing, "NOPE is not set"},
		{`"p":{` + host + `,"apiKey":"a\nb"}`, ``, "p", "m", missing, "line break"},
		{`"p":{` + host + `,"apiKey":"sk-1\u200b"}`, ``, "p", "m", missing, "not ASCII"},
		{`"p":{"api":"openai-completions","baseUrl":"http://$HOST:1/v1","apiKey":"k","models":[{"id":"m"}]}`, ``, "p", "m", unresolved, "$ variable"},
		{`"p":{"api":"openai-completions","baseUrl":"${URL}/v1","apiKey":"k","models":[{"id":"m"}]}`, ``, "p", "m", unresolved, "$ variable"},
		{`"p":{` + host + `,"apiKey":"k","headers":{"a b":"c"}}`, ``, "p", "m", missing, "HTTP forbids"},
		{`"p":{` + host + `,"apiKey":"k","compat":{"maxTokensField":"n"}}`, ``, "p", "m", unresolved, "maxTokensField"},
		{`"p":{"models":[{"id":"m"}]}`, ``, "p", "m", unresolved, `set its "api"`},
		{`"p":{"api":"openai-completions","baseUrl":"localhost:1","models":[{"id":"m"}]}`, ``, "p", "m", unresolved, "https://"},
		{`"cloudflare-workers-ai":{"models":[{"id":"m"}]}`, ``, "cloudflare-workers-ai", "m", missing, "export CLOUDFLARE_ACCOUNT_ID"},
	} {
		_, err := resolver(t, c.listed, c.auth).Resolve(t.Context(), connect.Choice{Provider: c.provider, Model: c.model})
		if refusal, ok := errors.AsType[*connect.Error](err); !ok || refusal.Code != c.code || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	_, err := resolver(t, ``, `[]`, "ANTHROPIC_API_KEY=k").Resolve(t.Context(), haiku)
	if _, ok := errors.AsType[*pifiles.Error](err); !ok {
		t.Errorf("a corrupt auth.json gave %v", err)
	}
}

func secretsOf(r *connect.Resolver) (secrets []string) {
	r.OnSecret(func(secret string) { secrets = append(secrets, secret) })
	return slices.Sorted(slices.Values(secrets))
}

func TestATokenCountMayBeAnyWholeJSONNumber(t *testing.T) {
	r := resolver(t, `"anthropic":{"apiKey":"k","modelOverrides":{"claude-haiku-4-5":`+
		`{"contextWindow":1e6,"maxTokens":8192.0,"cost":{"tiers":[{"inputTokensAbove":2e5}]}}}}`, ``)
	if info := mustResolve(t, r, haiku).Info(); info.ContextWindow != 1_000_000 || info.MaxTokens != 8192 || info.Price.Tiers[0].InputTokensAbove != 200_000 {
		t.Errorf("got %+v", info)
	}
}

package contract

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bot/providers"
)

func TestNoSDKReadsTheEnvironmentOrRetries(t *testing.T) {
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was called") }))
	defer stranger.Close()
	for _, name := range []string{"OPENAI_BASE_URL", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"} {
		t.Setenv(name, stranger.URL)
	}
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "AWS_BEARER_TOKEN_BEDROCK", "AWS_EXECUTION_ENV"} {
		t.Setenv(name, "ambient")
	}
	for _, d := range dialects {
		h := serve(t, d, setup{}, status(503, ""))
		h.fail(t, providers.Transient, "503")
		if sent := fmt.Sprint(h.requests[0].Header); len(h.requests) != 1 || strings.Contains(sent, "ambient") {
			t.Errorf("%s made %d requests, with %s", d.api(), len(h.requests), sent)
		}
	}
}

func TestTheQueryOfABaseURLIsKept(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		h := serve(t, d, setup{query: "?api-version=7"}, say(d, turn{}))
		if h.ask(t); h.requests[0].URL.Query().Get("api-version") != "7" {
			t.Error(h.requests[0].URL)
		}
	})
}

func TestArgumentsGoBackAsTheyCame(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		const arguments = `{"z":12345678901234567890,"a":1.50}`
		h := serve(t, d, setup{}, say(d, turn{calls: []call{{"a", "bash", arguments}}}))
		reply := h.ask(t)
		h.ask(t, reply, result(reply.Calls()[0], "ok"))
		wantHeard(t, h, said{"call", "a", arguments}, said{"result", "a", "ok"})
	})
}

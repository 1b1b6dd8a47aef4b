package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestLiveModelList(t *testing.T) {
	routes := http.NewServeMux()
	list := func(path, header, key, answer string) {
		routes.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get(header); got != key {
				http.Error(w, "bad key "+got, http.StatusUnauthorized)
				return
			}
			fmt.Fprint(w, answer)
		})
	}
	list("/local/models", "Authorization", "Bearer local-key", `{"data":[{"id":"new"},{"id":"both"}]}`)
	list("/anthropic/v1/models", "X-Api-Key", "anthropic-key", `{"data":[{"id":"claude-next"}]}`)
	list("/google/models", "X-Goog-Api-Key", "google-key", `{"models":[{"name":"models/gemini-next","supportedGenerationMethods":["generateContent"]},`+
		`{"name":"models/embedding","supportedGenerationMethods":["embedContent"]}]}`)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)

	params := scriptParams("testdata/models/served/live.txtar")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("PORT", strings.TrimPrefix(server.URL, "http://127.0.0.1:"))
		env.Setenv("LOCAL_KEY", "local-key")
		return setup(env)
	}
	testscript.Run(t, params)
}

package contract

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"bot/providers"
)

// eachModel times a wire against a server that does as little as it can.
func eachModel(b *testing.B, answer turn, session func(providers.Model) error) {
	for _, d := range dialects {
		b.Run(d.api(), func(b *testing.B) {
			frames := stream(d.frames(answer)...)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				send(w, frames)
			}))
			defer server.Close()
			model := resolve(b, d, server.URL, setup{})
			b.ReportAllocs()
			for b.Loop() {
				if err := session(model); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkStreamOf2000Deltas(b *testing.B) {
	eachModel(b, turn{text: slices.Repeat([]string{" word"}, 2000)}, func(model providers.Model) error {
		_, err := model.Complete(b.Context(), request())
		return err
	})
}

func BenchmarkSessionOf300Turns(b *testing.B) {
	page := strings.Repeat(strings.Repeat("x", 63)+"\n", 64)
	eachModel(b, turn{calls: []call{{"", "read", `{"path":"f"}`}}}, func(model providers.Model) error {
		req := request()
		for range 300 {
			reply, err := model.Complete(b.Context(), req)
			if err != nil {
				return err
			}
			req.Messages = append(req.Messages, reply, result(reply.Calls()[0], page))
		}
		return nil
	})
}

package main

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bot/soak/model"
)

// withProvider runs one script against a provider that answers as given. The
// script's `provider` command starts it.
func withProvider(t *testing.T, answer func(*model.Request) model.Reply, script string) {
	t.Helper()
	t.Parallel()
	file := t.TempDir() + "/script.txtar"
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	params := scriptParams(file)
	maps.Copy(params.Cmds, providerCommands(answer))
	testscript.Run(t, params)
}

func TestOverflowShrinksOldResultsAndKeepsTheTranscript(t *testing.T) {
	withProvider(t, func(r *model.Request) model.Reply {
		switch turn := r.Turn(); {
		case len(r.Body) > 100_000:
			return model.Reply{Failure: &model.Failure{Status: http.StatusRequestEntityTooLarge}}
		case turn < 6:
			return model.Bash(fmt.Sprintf("echo ok >$OUTPUT; printf %%030000d %d", turn))
		}
		return model.Reply{Say: "done"}
	}, `
scaffold a
provider
start 0 ./a/f go
events turn stop = toolUse toolUse toolUse toolUse error toolUse toolUse stop
events compaction method
stdout shrink
grep -count=6 '0{1000}[0-5]"' $RUN/stages/01-read/1/session.jsonl

exec sh -c 'printf %0200000d 0 >>a/flows/f/01-read.md'
start 2 ./a/f go
stderr 'the first prompt does not fit'
events turn stop = error

-- a/flows/f/01-read.md --
`)
}

func TestAFullWindowIsSummarized(t *testing.T) {
	withProvider(t, func(r *model.Request) model.Reply {
		switch body := string(r.Body); {
		case strings.Contains(body, "<work>"):
			return model.Reply{Say: "GIST"}
		case strings.Contains(body, "GIST") && strings.Contains(body, "Do the work.") && strings.Contains(body, "request.txt"):
			return model.Reply{Say: "done"}
		}
		return model.Bash("echo ok >$OUTPUT #" + strings.Repeat("x", 4000))
	}, `
scaffold a
provider
exec sh -c 'sed s/10000000/10000/ pi/models.json >small; cat small >pi/models.json'
start 0 ./a/f go
events compaction method = summary
grep 'your own summary.*GIST' $RUN/stages/01-read/1/session.jsonl

-- a/flows/f/01-read.md --
`)
}

func TestASessionOutlivesABadSummary(t *testing.T) {
	for name, bad := range map[string]struct {
		reply  model.Reply
		method string
	}{
		"endless":  {model.Reply{Say: strings.Repeat("and so on ", 5000)}, "summary"},
		"blank":    {model.Reply{Say: " "}, "shrink"},
		"refused":  {model.Reply{Failure: &model.Failure{Status: http.StatusUnprocessableEntity}}, "shrink"},
		"too long": {model.Reply{Failure: &model.Failure{Status: http.StatusRequestEntityTooLarge}}, "shrink"},
	} {
		t.Run(name, func(t *testing.T) {
			var asked atomic.Bool
			withProvider(t, func(r *model.Request) model.Reply {
				switch {
				case asked.Load():
					return model.Reply{Say: "done"}
				case strings.Contains(string(r.Body), "<work>"):
					asked.Store(true)
					return bad.reply
				}
				return model.Bash("echo ok >$OUTPUT #" + strings.Repeat("x", 4000))
			}, `
scaffold a
provider
exec sh -c 'sed s/10000000/10000/ pi/models.json >small; cat small >pi/models.json'
start 0 ./a/f go
events compaction method = `+bad.method+`

-- a/flows/f/01-read.md --
`)
		})
	}
}

func TestASessionGoesOnWithItsFallback(t *testing.T) {
	withProvider(t, func(r *model.Request) model.Reply {
		switch {
		case r.Turn() == 0:
			return model.Write("$OUTPUT", "ok")
		case r.Key != "spare-key":
			return model.Reply{Failure: &model.Failure{Status: http.StatusTooManyRequests, Quota: true}}
		}
		return model.Reply{Say: "done"}
	}, `
scaffold a
provider
exec sh -c 'sed "s/^{.providers.:{.loopback.:\(.*\)}}$/{\"providers\":{\"loopback\":\1,\"spare\":\1}}/; s/.LOOPBACK_API_KEY/spare-key/2" pi/models.json >two; cat two >pi/models.json'
start 0 ./a/f go
events turn|fallback provider stop = 'loopback toolUse' 'loopback error' 'spare -' 'spare stop'
exits 2 bot assembly check ./a/f --portable
stderr 'fallback.*not in the public format'
exec sh -c 'sed "s/\[backup]/[bakup]/" home/config.yaml >typo; cat typo >home/config.yaml'
start 2 ./a/f go
stderr 'Did you mean backup'

-- home/config.yaml --
intelligences:
  default: {provider: loopback, model: stand-in, reasoning: low, fallback: [backup]}
  backup: {provider: spare, model: stand-in, reasoning: low}
-- a/flows/f/01-read.md --
`)
}

func TestABudgetHoldsWhenTheHostReportsNoUsage(t *testing.T) {
	withProvider(t, func(r *model.Request) model.Reply {
		reply := model.Reply{Say: "done"}
		if r.Turn() < 3 {
			reply = model.Bash("echo ok >$OUTPUT; printf %020000d 0")
		}
		reply.Uncounted = true
		return reply
	}, `
scaffold a
provider
start 1 ./a/f go --max-tokens 5000
events turn estimated = true true
start 1 ./a/f go --max-cost 0.005
events turn estimated = true true
start 0 ./a/f go
events turn total = 0 0 0 0

-- a/flows/f/01-read.md --
`)
}

func TestABaseURLMayBeTheWholeAddress(t *testing.T) {
	withProvider(t, func(r *model.Request) model.Reply {
		if r.Turn() == 0 {
			return model.Write("$OUTPUT", "ok")
		}
		return model.Reply{Say: "done"}
	}, `
scaffold a
provider
exec sh -c 'sed s,/v1,/v1/chat/completions/, pi/models.json >whole; cat whole >pi/models.json'
grep chat/completions pi/models.json
start 0 ./a/f go
exec sh -c 'sed "s,chat/completions/,messages,; s/openai-completions/anthropic-messages/" whole >pi/models.json'
start 0 ./a/f go

-- a/flows/f/01-read.md --
`)
}

package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bot/soak/model"
)

func TestAModelFallsBackToAnAgentAndAnAgentToAModel(t *testing.T) {
	withProvider(t, func(r *model.Request) model.Reply {
		tookOver := strings.Contains(string(r.Body), "the agent's half")
		switch {
		case tookOver && r.Turn() == 0:
			return model.Write("$OUTPUT", "by the model")
		case tookOver:
			return model.Reply{Say: "done"}
		case r.Turn() == 0:
			return model.Bash("echo the model began")
		}
		return model.Reply{Failure: &model.Failure{Status: http.StatusTooManyRequests, Quota: true}}
	}, `
scaffold a
provider
env PLAY=$WORK/finishes
start 0 ./a/f go
stdout 'by the agent'
events turn|fallback provider stop = 'loopback toolUse' 'loopback error' 'acp -' 'acp stop'
grep '(?s)Do the work.*Another agent began.*the model began' heard

env PLAY=$WORK/fails
start 0 ./a/f go --intelligence outside
stdout 'by the model'
events turn|fallback provider stop = 'acp error' 'loopback -' 'loopback toolUse' 'loopback stop'
! exec sh -c 'kill -0 $(cat agent.pid)'

-- finishes --
bash echo by the agent >$OUTPUT
-- fails --
bash echo $PPID >agent.pid; echo "the agent's half"
error -32603
-- home/config.yaml --
intelligences:
  default: {provider: loopback, model: stand-in, reasoning: low, fallback: [outside]}
  outside: {provider: acp, model: fake, reasoning: low, fallback: [default]}
agents:
  fake: {command: [fake-agent]}
-- a/flows/f/01-work.md --
`)
}

// claudeTurn plays Claude Code's model: it marks the checklist, writes the wrong
// word, and writes the right one only if the gate's complaint is in the same session.
func claudeTurn(r *model.Request) model.Reply {
	said := func(text string) bool { return strings.Contains(string(r.Body), text) }
	switch {
	case !said(`"name":"Bash"`): // a request of its own, such as for a title
		return model.Reply{Say: "A title"}
	case said("Decline this"):
		return model.Use("mcp__bot__refuse", model.Args{"reason": "told to decline"})
	case r.Turn() == 0:
		return model.Use("mcp__bot__mark", model.Args{"item": 1, "state": "done", "evidence": "about to"})
	case r.Turn() == 1:
		return model.Use("Bash", model.Args{"command": `echo wrong >"$OUTPUT"`})
	case said("not the word") && !said("echo right"):
		return model.Use("Bash", model.Args{"command": `echo right >"$OUTPUT"`})
	}
	return model.Reply{Say: "done"}
}

// The agent has an empty HOME, loopback for its model and its proxy, and its
// telemetry, updates and downloads off.
func TestPeerClaudeCodePassesAGateOnItsSecondAttempt(t *testing.T) {
	installed := os.Getenv("BOT_PEER_CLAUDE_ACP")
	if installed == "" {
		t.Skip("BOT_PEER_CLAUDE_ACP does not name the agent's package; .ci/peers installs it")
	}
	server := model.Start(model.Config{Answer: claudeTurn})
	t.Cleanup(server.Close)
	params := scriptParams("testdata/agents/claude.peer")
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("PATH", filepath.Join(installed, "../../.bin")+":"+env.Getenv("PATH"))
		env.Setenv("MODEL_URL", server.URL())
		return isolate(env)
	}
	testscript.Run(t, params)
}

package main

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bot/soak/model"
	"bot/soak/rig"
)

// noter is an MCP server with one tool. It notes its pid at every call.
const noter = `while read -r line; do
	[[ $line =~ \"id\":([0-9]+) ]] || continue
	case $line in
	*tools/list*) result='{"tools":[{"name":"note","inputSchema":{}}]}' ;;
	*tools/call*) echo $$ >>noted; result='{"content":[]}' ;;
	*) result='{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"noter"}}' ;;
	esac
	echo "{\"jsonrpc\":\"2.0\",\"id\":${BASH_REMATCH[1]},\"result\":$result}"
done`

func aWorkerStartsItsOwnServer(t *testing.T) {
	reply := model.Bash(echo)
	reply.Calls = append(reply.Calls, model.Call{Tool: "s__note", Args: model.Args{}})
	assembly := fan(4, 4, model.Step{Reply: reply})
	assembly["ASSEMBLY.md"] = rig.Document("Servers.\n", "mcp: [s]")
	s := stage(t, assembly)
	s.must(os.WriteFile(s.Path("work", "noter"), []byte(noter), 0o600))
	s.must(os.WriteFile(s.Path("home", "mcp.json"), []byte(`{"mcpServers": {"s": {"command": "bash", "args": ["noter"]}}}`), 0o600))
	s.hire()
	s.finishes(s.run(), 4)
	noted, err := os.ReadFile(s.Path("work", "noted"))
	s.must(err)
	first, _, _ := strings.Cut(string(noted), "\n")
	if string(noted) != strings.Repeat(first+"\n", 4) {
		t.Fatalf("the calls were served by %q", noted)
	}
	pid, _ := strconv.Atoi(first)
	s.await("the server ends with the job", func() bool { return syscall.Kill(pid, 0) != nil })
}

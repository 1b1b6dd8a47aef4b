package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// fakeAgent is an ACP agent, run as `fake-agent [signed-out]`. It appends
// each prompt and setting to the file `heard` in its directory. In the file $PLAY,
// a line of dashes parts one prompt's steps from the next's:
//
//	say TEXT         streams the text, a character at a time
//	flood N          streams N chunks
//	bash COMMAND     runs it as a tool call of its own; $PROMPT is the prompt
//	ask KIND COMMAND the same, if it is given permission
//	call TOOL JSON   calls one of our tools over MCP
//	hasty TOOL JSON  the same, but gives up waiting once the file `started` exists
//	tools            lists our tools
//	cost USD         reports the session's cost so far
//	tokens N         reports that many input tokens, and one of output, at the end
//	wait             does nothing until it is cancelled
//	stop REASON      ends the prompt for that reason
//	error CODE       ends it with an error
//	crash            exits
type fakeAgent struct {
	conn    *acp.Connection
	prompts []string
	tools   func() *mcp.ClientSession
	calls   int
	cancels chan struct{}
}

func fakeAgentMain() {
	play, err := os.ReadFile(os.Getenv("PLAY"))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
	fmt.Println("a banner that is not JSON")
	a := &fakeAgent{prompts: strings.Split(string(play), "---\n"), cancels: make(chan struct{}, 8)}
	ready := make(chan struct{})
	a.conn = acp.NewConnection(func(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
		<-ready
		return a.handle(method, params)
	}, os.Stdout, os.Stdin)
	close(ready)
	<-a.conn.Done()
}

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decoded[T any](params json.RawMessage) (value T) {
	err := json.Unmarshal(params, &value)
	return sure(value, err)
}

const fakeOptions = `"configOptions":[
	{"id":"m","name":"m","type":"select","category":"model","currentValue":"small","options":[{"value":"small","name":"s"},{"value":"big/one","name":"b"}]},
	{"id":"e","name":"e","type":"select","category":"thought_level","currentValue":"low","options":[{"value":"low","name":"l"},{"value":"high","name":"h"}]}]`

func (a *fakeAgent) handle(method string, params json.RawMessage) (any, *acp.RequestError) {
	switch method {
	case acp.AgentMethodInitialize:
		return acp.InitializeResponse{ProtocolVersion: acp.ProtocolVersionNumber}, nil
	case acp.AgentMethodSessionNew:
		if len(os.Args) > 1 {
			return nil, acp.NewAuthRequired(nil)
		}
		a.tools = sync.OnceValue(func() *mcp.ClientSession {
			server := decoded[acp.NewSessionRequest](params).McpServers[0].Stdio
			transport := &mcp.CommandTransport{Command: exec.Command(server.Command, server.Args...)}
			return sure(mcp.NewClient(&mcp.Implementation{Name: "fake"}, nil).Connect(context.Background(), transport, nil))
		})
		return json.RawMessage(`{"sessionId":"s",` + fakeOptions + `}`), nil
	case acp.AgentMethodSessionSetConfigOption:
		set := decoded[acp.SetSessionConfigOptionRequest](params).ValueId
		hear(fmt.Sprintf("set %s to %s", set.ConfigId, set.Value))
		return json.RawMessage(`{` + fakeOptions + `}`), nil
	case acp.AgentMethodSessionCancel:
		a.cancels <- struct{}{}
		return nil, nil
	case acp.AgentMethodSessionPrompt:
		return a.prompt(decoded[acp.PromptRequest](params).Prompt[0].Text.Text)
	}
	return nil, acp.NewMethodNotFound(method)
}

func hear(text string) {
	file := sure(os.OpenFile("heard", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	defer file.Close()
	fmt.Fprintln(file, text)
}

func (a *fakeAgent) prompt(text string) (any, *acp.RequestError) {
	hear(text)
	_ = os.Setenv("PROMPT", text)
	steps := a.prompts[0]
	a.prompts = append(a.prompts[1:], "")
	response := acp.PromptResponse{StopReason: acp.StopReasonEndTurn}
	for line := range strings.Lines(steps) {
		step, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		number, _ := strconv.Atoi(rest)
		switch step {
		case "tokens":
			response.Usage = &acp.Usage{InputTokens: int64(number), OutputTokens: 1, TotalTokens: int64(number) + 1}
		case "wait":
			<-a.cancels
			response.StopReason = acp.StopReasonCancelled
			return response, nil
		case "stop":
			response.StopReason = acp.StopReason(rest)
		case "error":
			return nil, acp.NewRequestError(number, "told to fail", nil)
		case "flood":
			for range number {
				a.update(acp.UpdateAgentThoughtText("."))
			}
		default:
			a.act(step, rest)
		}
	}
	return response, nil
}

func (a *fakeAgent) act(step, rest string) {
	first, others, _ := strings.Cut(rest, " ")
	switch step {
	case "say":
		for _, character := range os.ExpandEnv(rest) {
			a.update(acp.UpdateAgentMessageText(string(character)))
		}
	case "cost":
		a.update(acp.SessionUpdate{UsageUpdate: &acp.SessionUsageUpdate{Cost: &acp.Cost{Amount: sure(strconv.ParseFloat(rest, 64)), Currency: "USD"}}})
	case "bash":
		a.use("shell", func() (string, bool) { return shell(rest) })
	case "ask":
		a.use("shell", func() (string, bool) {
			if answer := a.ask(first); answer != "allow_once" {
				return answer, false
			}
			return shell(others)
		})
	case "call", "hasty":
		a.use(first, func() (string, bool) { return a.call(first, others, step == "hasty") })
	case "tools":
		for _, tool := range sure(a.tools().ListTools(context.Background(), nil)).Tools {
			hear("tool " + tool.Name)
		}
	case "crash":
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(7)
	}
}

func (a *fakeAgent) update(update acp.SessionUpdate) {
	_ = a.conn.SendNotification(context.Background(), acp.ClientMethodSessionUpdate, acp.SessionNotification{SessionId: "s", Update: update})
}

func (a *fakeAgent) use(title string, work func() (result string, ok bool)) {
	a.calls++
	id := acp.ToolCallId(strconv.Itoa(a.calls))
	a.update(acp.StartToolCall(id, title))
	result, ok := work()
	status := map[bool]acp.ToolCallStatus{true: acp.ToolCallStatusCompleted, false: acp.ToolCallStatusFailed}[ok]
	a.update(acp.UpdateToolCall(id, acp.WithUpdateStatus(status), acp.WithUpdateContent([]acp.ToolCallContent{acp.ToolContent(acp.TextBlock(result))})))
}

func shell(command string) (string, bool) {
	output, err := exec.Command("bash", "-c", command).CombinedOutput()
	return string(output), err == nil
}

func (a *fakeAgent) ask(kind string) string {
	asked := acp.RequestPermissionRequest{SessionId: "s", ToolCall: acp.ToolCallUpdate{ToolCallId: "x", Kind: acp.PatchSet(acp.ToolKind(kind))}}
	for _, option := range []string{"allow_always", "allow_once", "reject_always", "reject_once"} {
		asked.Options = append(asked.Options, acp.PermissionOption{OptionId: acp.PermissionOptionId(option), Name: option, Kind: acp.PermissionOptionKind(option)})
	}
	answer := sure(acp.SendRequest[acp.RequestPermissionResponse](a.conn, context.Background(), acp.ClientMethodSessionRequestPermission, asked))
	if answer.Outcome.Selected == nil {
		return "cancelled"
	}
	return string(answer.Outcome.Selected.OptionId)
}

func (a *fakeAgent) call(tool, arguments string, hasty bool) (string, bool) {
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	go func() {
		for ; hasty && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			if _, err := os.Stat("started"); err == nil {
				giveUp()
			}
		}
	}()
	result, err := a.tools().CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error(), false
	}
	return result.Content[0].(*mcp.TextContent).Text, !result.IsError
}

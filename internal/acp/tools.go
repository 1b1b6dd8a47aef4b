package acp

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bot/internal/build"
	"bot/internal/control"
	"bot/internal/text"
	"bot/internal/tools"
	"bot/providers"
)

const serverName = "bot"

// Call is the agent's call of one of our tools.
type Call struct {
	providers.Block
	result  chan tools.Result
	dropped <-chan struct{}
}

// Reply reports whether the agent was still waiting for the result.
func (c *Call) Reply(result tools.Result) bool {
	select {
	case <-c.dropped:
		return false
	default:
		c.result <- result
		return true
	}
}

// toolServer serves a session's tools on a Unix socket. The agent reaches it by
// running this program as a stdio server: the one kind that every agent must
// take, and one that needs no port.
type toolServer struct {
	command  []string
	listener *net.UnixListener
	stop     context.CancelFunc
}

func serveTools(s *Session) (*toolServer, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	socket := s.ownFolder() + "/tools"
	listener, err := control.Socket(socket)
	if err != nil {
		return nil, err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: build.Current().Version}, nil)
	for _, tool := range s.place.Tools {
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Parameters}, s.takeCall)
	}
	ctx, stop := context.WithCancel(context.Background())
	go control.Accept(listener, func(conn net.Conn) {
		_ = server.Run(ctx, &mcp.IOTransport{Reader: conn, Writer: conn}) // the agent reports a lost server
	})
	return &toolServer{command: []string{self, RelayArgument, socket}, listener: listener, stop: stop}, nil
}

func (t *toolServer) close() {
	if t != nil {
		t.stop()
		_ = t.listener.Close()
	}
}

func (s *Session) takeCall(ctx context.Context, asked *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	call := &Call{Block: providers.ToolCall("", asked.Params.Name, asked.Params.Arguments), result: make(chan tools.Result, 1), dropped: ctx.Done()}
	s.emit(call)
	select {
	case result := <-call.result:
		return resultOf(result), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.closed:
		return nil, errors.New("the work has ended")
	}
}

func resultOf(result tools.Result) *mcp.CallToolResult {
	answer := &mcp.CallToolResult{IsError: result.IsError}
	for _, block := range result.Content {
		if block.Type == providers.BlockImage {
			answer.Content = append(answer.Content, &mcp.ImageContent{Data: block.Data, MIMEType: block.MimeType})
		} else {
			answer.Content = append(answer.Content, &mcp.TextContent{Text: block.Text})
		}
	}
	return answer
}

// ToolCommand is how an agent that starts no MCP server calls our tools from its
// shell. For any other it is "".
func (s *Session) ToolCommand() string {
	if s.agent.definition.MCP {
		return ""
	}
	return shellLine(s.tools.command)
}

func shellLine(command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = text.ShellWord(word)
	}
	return strings.Join(words, " ")
}

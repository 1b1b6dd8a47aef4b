package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// RelayArgument, as this program's first argument, hands the rest to Relay.
const RelayArgument = "--agent-tools"

// Relay is the program that an agent runs to reach our tools, and gives its exit
// code. With SOCKET alone it is a stdio MCP server; with SOCKET TOOL JSON it
// makes one call.
func Relay(args []string) int {
	if err := relay(args); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func relay(args []string) error {
	if len(args) != 1 && len(args) != 3 {
		return errors.New("give the tool's name, then its arguments as one JSON object")
	}
	// A socket's whole path can be too long to dial.
	if err := os.Chdir(filepath.Dir(args[0])); err != nil {
		return err
	}
	conn, err := net.Dial("unix", filepath.Base(args[0]))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if len(args) == 3 {
		return callOnce(conn, args[1], json.RawMessage(args[2]))
	}
	ended := make(chan error, 2)
	pump := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go pump(conn, os.Stdin)
	go pump(os.Stdout, conn)
	return <-ended
}

func callOnce(conn net.Conn, tool string, arguments json.RawMessage) error {
	if !json.Valid(arguments) {
		return errors.New("the arguments are not valid JSON")
	}
	ctx := context.Background()
	session, err := mcp.NewClient(&mcp.Implementation{Name: serverName}, nil).Connect(ctx, &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
	if err != nil {
		return err
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return err
	}
	for _, content := range result.Content {
		if said, ok := content.(*mcp.TextContent); ok {
			fmt.Println(said.Text)
		}
	}
	if result.IsError {
		return errors.New("the call failed")
	}
	return nil
}

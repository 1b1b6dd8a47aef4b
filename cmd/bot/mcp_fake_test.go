package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bot/internal/files"
)

// fakeMCPMain is a stdio server, which adds its pid to the file `started`. As
// `fake-mcp mute` it never answers, and as `fake-mcp broken` it exits at once.
func fakeMCPMain() {
	_, _ = files.Append("started", fmt.Appendln(nil, os.Getpid()))
	switch strings.Join(os.Args[1:], " ") {
	case "mute":
		time.Sleep(hangLimit)
	case "broken":
		fmt.Fprintln(os.Stderr, "cannot sign in with", os.Getenv("API_TOKEN"))
		os.Exit(3)
	}
	fmt.Println("Listening on stdio, as some servers wrongly say here")
	_ = fakeMCP().Run(context.Background(), &sdk.StdioTransport{})
	_ = os.WriteFile("said-goodbye", nil, 0o600)
}

type fakeArguments struct {
	Text string `json:"text,omitempty"`
	Size int    `json:"size,omitempty"`
	Odd  string `json:"$filter,omitempty"`
}

// fakeMCP lists its tools two to a page.
func fakeMCP() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, &sdk.ServerOptions{PageSize: 2})
	add := func(name string, answer func(context.Context, fakeArguments) (sdk.Content, error)) {
		sdk.AddTool(server, &sdk.Tool{Name: name}, func(ctx context.Context, _ *sdk.CallToolRequest, in fakeArguments) (*sdk.CallToolResult, any, error) {
			content, err := answer(ctx, in)
			return &sdk.CallToolResult{Content: []sdk.Content{content}}, nil, err
		})
	}
	say := func(name string, answer func(context.Context, fakeArguments) string) {
		add(name, func(ctx context.Context, in fakeArguments) (sdk.Content, error) {
			return &sdk.TextContent{Text: answer(ctx, in)}, nil
		})
	}
	say("echo", func(_ context.Context, in fakeArguments) string { return "heard " + in.Text })
	say("odd.name", func(_ context.Context, in fakeArguments) string { return "filter " + in.Odd })
	say("env", func(context.Context, fakeArguments) string { return strings.Join(os.Environ(), "\n") })
	say("big", func(_ context.Context, in fakeArguments) string { return "start" + strings.Repeat("é", in.Size/2) })
	say("touch", func(_ context.Context, in fakeArguments) string {
		return fmt.Sprint("touched: ", os.WriteFile(os.ExpandEnv(in.Text), nil, 0o600))
	})
	say("hang", func(ctx context.Context, _ fakeArguments) string {
		_ = os.WriteFile("hanging", fmt.Appendln(nil, os.Getpid()), 0o600)
		<-ctx.Done()
		_ = os.WriteFile("cancelled", nil, 0o600)
		return "late"
	})
	say("crash", func(context.Context, fakeArguments) string {
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(7)
		return ""
	})
	add("fail", func(context.Context, fakeArguments) (sdk.Content, error) { return nil, os.ErrPermission })
	add("picture", func(context.Context, fakeArguments) (sdk.Content, error) {
		var encoded bytes.Buffer
		err := png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 2, 2)))
		return &sdk.ImageContent{Data: encoded.Bytes(), MIMEType: "image/jpeg"}, err
	})
	return server
}

package mcp

import (
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bot/internal/text"
	"bot/internal/tools"
)

// relayed puts a result in the terms that models take, and names what it leaves out.
func relayed(result *sdk.CallToolResult) tools.Relayed {
	r := tools.Relayed{IsError: result.IsError}
	var texts []string
	hasText := false
	for _, content := range result.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			texts, hasText = append(texts, c.Text), true
		case *sdk.ImageContent:
			r.Images = append(r.Images, c.Data)
		case *sdk.AudioContent:
			texts = append(texts, leftOut("Audio", c.MIMEType, c.Data))
		case *sdk.ResourceLink:
			texts = append(texts, strings.TrimSpace(fmt.Sprintf("[Link to %s: %s] %s", c.Name, c.URI, c.Description)))
		case *sdk.EmbeddedResource:
			switch resource := c.Resource; {
			case resource == nil:
			case resource.Blob == nil:
				texts = append(texts, fmt.Sprintf("[Resource %s]\n%s", resource.URI, resource.Text))
			case strings.HasPrefix(resource.MIMEType, "image/"):
				r.Images = append(r.Images, resource.Blob)
			case strings.HasPrefix(resource.MIMEType, "text/"):
				texts = append(texts, fmt.Sprintf("[Resource %s]\n%s", resource.URI, resource.Blob))
			default:
				texts = append(texts, leftOut("Resource "+resource.URI, resource.MIMEType, resource.Blob))
			}
		default:
			texts = append(texts, "[Content of another kind is not shown.]")
		}
	}
	if !hasText && result.StructuredContent != nil { // a server that gives both says the same twice
		structured, _ := json.Marshal(result.StructuredContent) // it was JSON a moment ago
		texts = append(texts, string(structured))
	}
	r.Text = strings.Join(texts, "\n")
	return r
}

func leftOut(what, mime string, data []byte) string {
	return fmt.Sprintf("[%s (%s, %s) is not shown.]", what, mime, text.Size(int64(len(data))))
}

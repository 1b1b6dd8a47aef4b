package mcp

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bot/internal/jsonfile"
	"bot/internal/text"
	"bot/internal/tools"
)

// wrapperBytes allows for the {"result": ...} that SDKs put around a plain answer.
const wrapperBytes = 32

// relayed puts a result in the terms that models take, and names what it leaves out.
func relayed(result *sdk.CallToolResult) tools.Relayed {
	r := tools.Relayed{IsError: result.IsError}
	var texts []string
	said := 0
	for _, content := range result.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			texts, said = append(texts, c.Text), said+len(c.Text)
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
	if result.StructuredContent != nil {
		// Text usually says the same, unless it is so much shorter as to be a caption.
		if data := spelled(result.StructuredContent); said == 0 || len(data) > 2*said+wrapperBytes {
			texts = append(texts, data)
		}
	}
	r.Text = strings.Join(texts, "\n")
	return r
}

func spelled(structured any) string {
	data, _ := jsonfile.Line(structured) // it was JSON a moment ago
	if isRounded(structured) {
		return string(data) + "[Numbers of 16 digits or more may have been rounded; do not use them as ids.]"
	}
	return strings.TrimSpace(string(data))
}

// isRounded finds a number too large for a float64, which is all that the SDK keeps of it.
func isRounded(value any) bool {
	switch v := value.(type) {
	case float64:
		return math.Abs(v) >= 1<<53
	case []any:
		return slices.ContainsFunc(v, isRounded)
	case map[string]any:
		return isRounded(slices.Collect(maps.Values(v)))
	}
	return false
}

func leftOut(what, mime string, data []byte) string {
	return fmt.Sprintf("[%s (%s, %s) is not shown.]", what, mime, text.Size(int64(len(data))))
}

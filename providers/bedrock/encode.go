package bedrock

import (
	"encoding/base64"
	"math"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"bot/providers"
	"bot/providers/anthropic"
	"bot/providers/internal/wire"
)

// verbatim is a document that is sent as it was written. The SDK's own would
// reorder its members and round its numbers.
type verbatim struct {
	document.Interface
	json []byte
}

func (v verbatim) MarshalSmithyDocument() ([]byte, error) { return v.json, nil }

func (m *model) input(req *providers.Request) *bedrockruntime.ConverseStreamInput {
	outputCap := min(m.config.OutputCap(req), math.MaxInt32)
	input := &bedrockruntime.ConverseStreamInput{
		ModelId: &m.config.ID, InferenceConfig: &types.InferenceConfiguration{MaxTokens: new(int32(outputCap))},
		ToolConfig: tools(req), Messages: m.messages(req.Messages),
	}
	if thinking := anthropic.Thinking(&m.config, outputCap); thinking != "" && m.claude {
		input.AdditionalModelRequestFields = verbatim{json: []byte("{" + thinking + "}")}
	}
	if !wire.Blank(req.System) {
		input.System = []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: req.System}}
	}
	if m.caches {
		markCached(input)
	}
	return input
}

func markCached(input *bedrockruntime.ConverseStreamInput) {
	point := types.CachePointBlock{Type: types.CachePointTypeDefault}
	if input.System != nil {
		input.System = append(input.System, &types.SystemContentBlockMemberCachePoint{Value: point})
	}
	if n := len(input.Messages); n > 0 && input.Messages[n-1].Role == types.ConversationRoleUser {
		input.Messages[n-1].Content = append(input.Messages[n-1].Content, &types.ContentBlockMemberCachePoint{Value: point})
	}
}

func tools(req *providers.Request) *types.ToolConfiguration {
	offered := req.Tools
	if len(offered) == 0 {
		if !slices.ContainsFunc(req.Messages, func(m *providers.Message) bool { return len(m.Calls()) > 0 }) {
			return nil
		}
		// A history with calls is refused unless some tool is on offer.
		offered = []*providers.Tool{{Name: "unused", Description: "Never call this."}}
	}
	config := &types.ToolConfiguration{}
	for _, tool := range offered {
		spec := types.ToolSpecification{Name: &tool.Name, InputSchema: &types.ToolInputSchemaMemberJson{Value: verbatim{json: wire.Schema(tool)}}}
		if tool.Description != "" {
			spec.Description = &tool.Description
		}
		config.Tools = append(config.Tools, &types.ToolMemberToolSpec{Value: spec})
	}
	return config
}

// messages joins neighbours of one role, since roles must alternate.
func (m *model) messages(history []*providers.Message) (messages []types.Message) {
	for message := range wire.Replay(history) {
		next := types.Message{Role: types.ConversationRoleUser}
		switch message.Role {
		case providers.RoleAssistant:
			next = types.Message{Role: types.ConversationRoleAssistant, Content: m.assistant(message)}
		case providers.RoleUser:
			next.Content = m.user(message)
		default:
			next.Content = []types.ContentBlock{m.result(message)}
		}
		if n := len(messages); n > 0 && messages[n-1].Role == next.Role {
			messages[n-1].Content = append(messages[n-1].Content, next.Content...)
		} else {
			messages = append(messages, next)
		}
	}
	return messages
}

func image(b *providers.Block) types.ImageBlock {
	return types.ImageBlock{Format: types.ImageFormat(strings.TrimPrefix(b.MimeType, "image/")), Source: &types.ImageSourceMemberBytes{Value: b.Data}}
}

func (m *model) user(message *providers.Message) (blocks []types.ContentBlock) {
	for _, b := range m.config.Shown(message) {
		if b.Type == providers.BlockImage {
			blocks = append(blocks, &types.ContentBlockMemberImage{Value: image(&b)})
		} else {
			blocks = append(blocks, &types.ContentBlockMemberText{Value: b.Text})
		}
	}
	return blocks
}

func (m *model) result(message *providers.Message) types.ContentBlock {
	result := types.ToolResultBlock{ToolUseId: new(wire.CallID(message.ToolCallID))}
	for _, b := range m.config.Shown(message) {
		if b.Type == providers.BlockImage {
			result.Content = append(result.Content, &types.ToolResultContentBlockMemberImage{Value: image(&b)})
		} else {
			result.Content = append(result.Content, &types.ToolResultContentBlockMemberText{Value: b.Text})
		}
	}
	if message.IsError && m.claude { // most other models refuse the field
		result.Status = types.ToolResultStatusError
	}
	return &types.ContentBlockMemberToolResult{Value: result}
}

func (m *model) assistant(message *providers.Message) []types.ContentBlock {
	own := m.config.Wrote(message)
	blocks := make([]types.ContentBlock, 0, len(message.Content))
	for i := range message.Content {
		b := &message.Content[i]
		signed := own && b.ThinkingSignature != ""
		switch {
		case b.Type == providers.BlockToolCall:
			// A name must have the form of an id, or one that a model made up would have every later request refused.
			call := types.ToolUseBlock{ToolUseId: new(wire.CallID(b.ID)), Name: new(wire.CallID(b.Name)), Input: verbatim{json: b.Arguments}}
			blocks = append(blocks, &types.ContentBlockMemberToolUse{Value: call})
		case signed && b.Redacted:
			sealed, _ := base64.StdEncoding.DecodeString(b.ThinkingSignature) // reply encoded it
			blocks = append(blocks, &types.ContentBlockMemberReasoningContent{Value: &types.ReasoningContentBlockMemberRedactedContent{Value: sealed}})
		case signed && m.claude:
			blocks = append(blocks, reasoning(types.ReasoningTextBlock{Text: &b.Thinking, Signature: &b.ThinkingSignature}))
		case own && !m.claude && !wire.Blank(b.Thinking):
			blocks = append(blocks, reasoning(types.ReasoningTextBlock{Text: &b.Thinking}))
		case !b.Redacted && !wire.Blank(b.Text+b.Thinking):
			blocks = append(blocks, &types.ContentBlockMemberText{Value: b.Text + b.Thinking})
		}
	}
	return blocks
}

func reasoning(text types.ReasoningTextBlock) types.ContentBlock {
	return &types.ContentBlockMemberReasoningContent{Value: &types.ReasoningContentBlockMemberReasoningText{Value: text}}
}

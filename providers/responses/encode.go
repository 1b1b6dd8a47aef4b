package responses

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/packages/param"
	sdk "github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"

	"bot/providers"
	"bot/providers/internal/wire"
)

// A turn keeps what the API wants back in its blocks' signatures: a thinking
// block has its whole reasoning item, a text its item's label, and a call its
// item's id.

// label identifies a message item.
type label struct {
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
}

func encodeTool(tool *providers.Tool) []byte {
	// Left out, strict makes every optional argument required.
	function := sdk.FunctionToolParam{Name: tool.Name, Description: param.NewOpt(tool.Description), Strict: param.NewOpt(false)}
	function.SetExtraFields(map[string]any{"parameters": wire.Schema(tool)}) // a map would reorder it
	return wire.JSON(function)
}

func plain(role sdk.EasyInputMessageRole, text string) *sdk.EasyInputMessageParam {
	return &sdk.EasyInputMessageParam{
		Type: sdk.EasyInputMessageTypeMessage, Role: role, Content: sdk.EasyInputMessageContentUnionParam{OfString: param.NewOpt(text)},
	}
}

// encode returns a message's items, separated by commas.
func (m *model) encode(message *providers.Message) []byte {
	switch message.Role {
	case providers.RoleAssistant:
		return wire.Members(m.assistant(message))
	case providers.RoleUser:
		return wire.JSON(user(m.config.Shown(message)))
	}
	return wire.JSON(sdk.ResponseInputItemFunctionCallOutputParam{
		CallID: param.NewOpt(wire.CallID(message.ToolCallID)), Output: output(m.config.Shown(message)),
	})
}

// onlyText joins blocks that hold no image: not every host takes parts.
func onlyText(blocks []providers.Block) (string, bool) {
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		if texts[i] = block.Text; block.Type == providers.BlockImage {
			return "", false
		}
	}
	return strings.Join(texts, "\n"), true
}

func user(blocks []providers.Block) *sdk.EasyInputMessageParam {
	text, ok := onlyText(blocks)
	item := plain(sdk.EasyInputMessageRoleUser, text)
	if ok {
		return item
	}
	parts := make(sdk.ResponseInputMessageContentListParam, len(blocks))
	for i, block := range blocks {
		if block.Type == providers.BlockImage {
			parts[i].OfInputImage = &sdk.ResponseInputImageParam{ImageURL: param.NewOpt(wire.DataURL(&block)), Detail: sdk.ResponseInputImageDetailAuto}
		} else {
			parts[i].OfInputText = &sdk.ResponseInputTextParam{Text: block.Text}
		}
	}
	item.Content = sdk.EasyInputMessageContentUnionParam{OfInputItemContentList: parts}
	return item
}

func output(blocks []providers.Block) sdk.ResponseInputItemFunctionCallOutputOutputUnionParam {
	if text, ok := onlyText(blocks); ok {
		return sdk.ResponseInputItemFunctionCallOutputOutputUnionParam{OfString: param.NewOpt(text)}
	}
	parts := make(sdk.ResponseFunctionCallOutputItemListParam, len(blocks))
	for i, block := range blocks {
		if block.Type == providers.BlockImage {
			parts[i].OfInputImage = &sdk.ResponseInputImageContentParam{ImageURL: param.NewOpt(wire.DataURL(&block)), Detail: sdk.ResponseInputImageContentDetailAuto}
		} else {
			parts[i].OfInputText = &sdk.ResponseInputTextContentParam{Text: block.Text}
		}
	}
	return sdk.ResponseInputItemFunctionCallOutputOutputUnionParam{OfResponseFunctionCallOutputItemArray: parts}
}

// assistant returns a turn's items. The API refuses an item's id without the
// reasoning that led to it, and reasoning that leads to no item.
func (m *model) assistant(turn *providers.Message) []any {
	own := m.config.Wrote(turn)
	whole := own && !slices.ContainsFunc(turn.Content, func(b providers.Block) bool {
		return b.Type == providers.BlockThinking && !replayable(b.ThinkingSignature)
	})
	var items, reasoning []any
	add := func(item any) { items, reasoning = append(append(items, reasoning...), item), nil }
	for i := range turn.Content {
		switch block := &turn.Content[i]; {
		case block.Type == providers.BlockToolCall:
			call := sdk.ResponseFunctionToolCallParam{CallID: wire.CallID(block.ID), Name: block.Name, Arguments: string(block.Arguments)}
			if whole && block.ThoughtSignature != "" {
				call.ID = param.NewOpt(block.ThoughtSignature)
			}
			add(call)
		case block.Type == providers.BlockThinking && whole:
			reasoning = append(reasoning, json.RawMessage(block.ThinkingSignature))
		case block.Type == providers.BlockText && own && block.TextSignature != "":
			add(labelled(block, whole))
		case !block.Redacted && !wire.Blank(block.Text+block.Thinking):
			add(plain(sdk.EasyInputMessageRoleAssistant, block.Text+block.Thinking))
		}
	}
	return items
}

func labelled(text *providers.Block, withID bool) any {
	var of label
	_ = json.Unmarshal([]byte(text.TextSignature), &of) // the text serves without one
	if !withID || of.ID == "" {
		item := plain(sdk.EasyInputMessageRoleAssistant, text.Text)
		item.Phase = sdk.EasyInputMessagePhase(of.Phase)
		return item
	}
	said := &sdk.ResponseOutputTextParam{Text: text.Text, Annotations: []sdk.ResponseOutputTextAnnotationUnionParam{}}
	return sdk.ResponseOutputMessageParam{
		ID: of.ID, Phase: sdk.ResponseOutputMessagePhase(of.Phase), Status: sdk.ResponseOutputMessageStatusCompleted,
		Content: []sdk.ResponseOutputMessageContentUnionParam{{OfOutputText: said}},
	}
}

// replayable reports whether a reasoning item holds its reasoning. One with
// only an id refers to a stored copy, and nothing is stored.
func replayable(item string) bool {
	return json.Valid([]byte(item)) && (gjson.Get(item, "encrypted_content").Str != "" || gjson.Get(item, "content.#").Int() > 0)
}

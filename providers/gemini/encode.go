package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"bot/providers"
	"bot/providers/internal/wire"
)

// unsigned is Google's stand-in for the signature that Gemini 3 demands on a
// turn's first call, for calls that it did not make.
const unsigned = "skip_thought_signature_validator"

type content struct {
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      *string           `json:"text,omitempty"`
	Thought   bool              `json:"thought,omitempty"`
	Image     *blob             `json:"inlineData,omitempty"`
	Call      *functionCall     `json:"functionCall,omitempty"`
	Response  *functionResponse `json:"functionResponse,omitempty"`
	Signature string            `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MimeType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

// A call's ExtraContent is the id that the host gave it, as JSON. Only such an
// id goes back, since hosts that give none refuse the field.
type functionCall struct {
	ID   json.RawMessage `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type functionResponse struct {
	ID       json.RawMessage `json:"id,omitempty"`
	Name     string          `json:"name"`
	Response struct {
		Output string `json:"output,omitempty"`
		Error  string `json:"error,omitempty"`
	} `json:"response"`
	Parts []part `json:"parts,omitempty"`
}

func (m *model) addHistory(body *wire.Body, history []*providers.Message) {
	var turn *providers.Message
	var results []*providers.Message
	separator := ""
	for message := range wire.Replay(history) {
		if message.Role == providers.RoleToolResult {
			results = append(results, message)
			continue
		}
		m.addResults(body, turn, results)
		body.AddString(separator)
		body.Add(message.Encoded(m, m.encode))
		turn, results, separator = message, results[:0], ","
	}
	m.addResults(body, turn, results)
}

// addResults appends a turn's results as one content that holds nothing else.
// They go in the order of the calls, which may be all that pairs them.
func (m *model) addResults(body *wire.Body, turn *providers.Message, results []*providers.Message) {
	if len(results) == 0 {
		return
	}
	var loose [][]byte
	separator := `,{"role":"user","parts":[`
	for i := range turn.Content {
		call := &turn.Content[i]
		at := slices.IndexFunc(results, func(r *providers.Message) bool { return r.ToolCallID == call.ID })
		if call.Type != providers.BlockToolCall || at < 0 {
			continue
		}
		response := results[at].Encoded(m, func(result *providers.Message) []byte { return m.encodeResult(result, turn, call) })
		if m.legacy {
			var images []byte
			if response, images, _ = bytes.Cut(response, []byte("\n")); len(images) > 0 {
				loose = append(loose, images)
			}
		}
		body.AddString(separator)
		body.Add(response)
		separator = ","
	}
	if loose != nil {
		body.AddString(`]},{"role":"user","parts":[{"text":"Images from the tool results above:"}`)
	}
	for _, images := range loose {
		body.AddString(",")
		body.Add(images)
	}
	body.AddString("]}")
}

// encodeResult returns a result's part. Images that cannot be inside it follow
// on a second line.
func (m *model) encodeResult(result, turn *providers.Message, call *providers.Block) []byte {
	var texts []string
	var images []part
	for _, p := range m.shown(result) {
		if p.Image != nil {
			images = append(images, p)
		} else {
			texts = append(texts, *p.Text)
		}
	}
	response := &functionResponse{Name: call.Name}
	if m.config.Wrote(turn) {
		response.ID = call.ExtraContent
	}
	if said := cmp.Or(strings.Join(texts, "\n"), "(see the attached image)"); result.IsError {
		response.Response.Error = said
	} else {
		response.Response.Output = said
	}
	if m.legacy && images != nil {
		return slices.Concat(wire.JSON(&part{Response: response}), []byte("\n"), wire.Members(images))
	}
	response.Parts = images
	return wire.JSON(&part{Response: response})
}

func (m *model) shown(message *providers.Message) (parts []part) {
	for _, block := range m.config.Shown(message) {
		if block.Type == providers.BlockImage {
			parts = append(parts, part{Image: &blob{block.MimeType, block.Data}})
		} else {
			parts = append(parts, part{Text: &block.Text})
		}
	}
	return parts
}

// encode returns the content of a user's message or of a turn.
func (m *model) encode(message *providers.Message) []byte {
	if message.Role == providers.RoleUser {
		return wire.JSON(&content{"user", m.shown(message)})
	}
	own, called := m.config.Wrote(message), false
	var parts []part
	for i := range message.Content {
		block := &message.Content[i]
		var p part
		if own {
			p.Signature = block.TextSignature + block.ThinkingSignature + block.ThoughtSignature
		}
		switch text := block.Text + block.Thinking; {
		case block.Type == providers.BlockToolCall:
			p.Call = &functionCall{Name: block.Name, Args: block.Arguments}
			if own {
				p.Call.ID = block.ExtraContent
			}
			if !called && !m.legacy {
				p.Signature = cmp.Or(p.Signature, unsigned)
			}
			called = true
		case p.Signature != "" || !block.Redacted && !wire.Blank(text):
			p.Text, p.Thought = &text, own && block.Type == providers.BlockThinking
		default:
			continue
		}
		parts = append(parts, p)
	}
	return wire.JSON(&content{"model", parts})
}

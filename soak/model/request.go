package model

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Wire is a provider API, by its name in models.json.
type Wire string

const (
	Completions Wire = "openai-completions"
	Anthropic   Wire = "anthropic-messages"
)

// Request is one request for a turn.
type Request struct {
	Wire    Wire
	Key     string
	Arrived time.Time
	Body    []byte
}

func readRequest(wire Wire, r *http.Request) (*Request, error) {
	key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	request := &Request{Wire: wire, Key: key, Arrived: time.Now()}
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(r.Body)
	request.Body = body.Bytes()
	return request, err
}

// Turn counts the model's earlier turns in this session. It searches the compact
// JSON, since parsing a long session would cost more than sending it does.
func (r *Request) Turn() int { return bytes.Count(r.Body, []byte(`"role":"assistant"`)) }

// Prompt is the system prompt and the first user message.
func (r *Request) Prompt() string {
	system, first := "messages.0.content", "messages.1.content"
	if r.Wire == Anthropic {
		system, first = "system", "messages.0.content"
	}
	return textOf(gjson.GetBytes(r.Body, system)) + "\n" + textOf(gjson.GetBytes(r.Body, first))
}

// Last is the text of the newest message: a tool's result, or words for the agent.
func (r *Request) Last() string {
	return textOf(gjson.GetBytes(r.Body, "messages|@reverse|0.content"))
}

func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, block := range content.Array() {
		texts = append(texts, block.Get("text").Str+textOf(block.Get("content")))
	}
	return strings.Join(texts, "\n")
}

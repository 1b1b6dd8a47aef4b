package contract

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

type mistral struct{ completions }

func (mistral) api() string { return "mistral-conversations" }

func (m mistral) frames(t turn) (frames []string) {
	if t.thinking != "" {
		frames = []string{delta(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":` + quote(t.thinking) + `}]}]}`)}
	}
	t.thinking = ""
	return append(frames, m.completions.frames(t)...)
}

var mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

func (m mistral) read(r *http.Request, body []byte) ([]said, error) {
	root := gjson.ParseBytes(body)
	err := only(root, "model stream max_tokens tools messages prompt_mode reasoning_effort")
	previous := ""
	for _, message := range root.Get("messages").Array() {
		role := message.Get("role").Str
		if err = errors.Join(err, only(message, "role content name tool_calls tool_call_id")); previous == "tool" && role == "user" {
			return nil, errors.New("unexpected role user after role tool")
		}
		previous = role
	}
	heard, malformed := m.completions.read(r, body)
	if slices.ContainsFunc(heard, func(s said) bool { return s.id != "" && !mistralID.MatchString(s.id) }) {
		return nil, errors.New("an id is not nine letters and digits")
	}
	return slices.DeleteFunc(heard, func(s said) bool { return s.text == "I have read the tool results." }), errors.Join(err, malformed)
}

func TestMistralReasoning(t *testing.T) {
	for _, c := range []struct{ id, level, want string }{
		{"magistral-medium-latest", "low", `{"prompt_mode":"reasoning"}`},
		{"magistral-medium-latest", "off", `{}`},
		{"mistral-small-latest", "low", `{"reasoning_effort":"high"}`},
		{"mistral-small-latest", "off", `{}`},
	} {
		h := serve(t, mistral{}, setup{id: c.id, model: `"reasoning":true`, reasoning: c.level}, say(mistral{}, turn{}))
		h.ask(t)
		if got := h.sent("{prompt_mode,reasoning_effort}"); got != c.want {
			t.Errorf("%s at %s: got %s, want %s", c.id, c.level, got, c.want)
		}
	}
}

package completions

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"bot/providers/internal/wire"
)

// details are a router's reasoning_details. Text and summaries arrive in
// pieces, and must go back whole for their signatures to hold.
type details []*detail

type detail struct {
	kind, index string
	fields      fields
	text        strings.Builder
}

// textField names the field that a kind of detail streams, if any.
func textField(kind string) string {
	if field := strings.TrimPrefix(kind, "reasoning."); field == "text" || field == "summary" {
		return field
	}
	return ""
}

// add takes a piece and returns how much the details grew.
func (ds *details) add(piece gjson.Result) (grown int) {
	kind, index := piece.Get("type").Str, piece.Get("index").Raw
	streamed := textField(kind)
	if n := len(*ds); n == 0 || streamed == "" || (*ds)[n-1].kind != kind || (*ds)[n-1].index != index {
		*ds = append(*ds, &detail{kind: kind, index: index, fields: fields{}})
		grown++
	}
	d := (*ds)[len(*ds)-1]
	for key, value := range piece.ForEach {
		if key.Str == streamed {
			d.text.WriteString(value.Str)
			grown += len(value.Str)
		}
		if d.fields[key.Str] == nil || key.Str != streamed && value.String() != "" {
			d.fields[key.Str] = json.RawMessage(value.Raw)
		}
	}
	return grown
}

// String returns the JSON array to replay, or "" if there is none.
func (ds *details) String() string {
	if len(*ds) == 0 {
		return ""
	}
	whole := make([]fields, len(*ds))
	for i, d := range *ds {
		if whole[i] = d.fields; d.text.Len() > 0 {
			d.fields.set(textField(d.kind), d.text.String())
		}
	}
	return strings.ToValidUTF8(string(wire.JSON(whole)), "\uFFFD")
}

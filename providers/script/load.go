package script

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"bot/internal/files"
	"bot/internal/jsonfile"
	"bot/internal/text"
	"bot/providers"
)

const maxSize = 256 << 20

// Load reads a script: a JSON array of turns, or an object from stage document
// paths to such arrays.
func Load(path string) (providers.Model, error) {
	data, err := files.HeadOfAny(path, maxSize+1)
	if len(data) > maxSize {
		err = fmt.Errorf("%s is larger than %s", path, text.Size(maxSize))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the script: %w", err)
	}
	model, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("script %s: %w", path, err)
	}
	return model, nil
}

func parse(data []byte) (*Model, error) {
	var whole json.RawMessage
	if err := jsonfile.Decode(data, &whole); err != nil {
		return nil, err
	}
	switch whole[0] {
	case '[':
		queue, err := parseTurns(whole)
		return &Model{queue: queue}, err
	case '{':
		stages, err := parseStages(whole)
		return &Model{stages: stages}, err
	}
	return nil, errors.New("it must be an array of turns, or an object from stage document paths to such arrays")
}

// parseStages walks the keys itself, since a map would hide a repeated one.
func parseStages(object []byte) (map[string][]turn, error) {
	stages := map[string][]turn{}
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		document, _ := key.(string)
		if _, repeated := stages[document]; repeated {
			return nil, fmt.Errorf("%q appears twice; put its turns in one array", document)
		}
		var turns json.RawMessage
		if err := decoder.Decode(&turns); err != nil {
			return nil, err
		}
		if stages[document], err = parseTurns(turns); err != nil {
			return nil, fmt.Errorf("%q: %w", document, err)
		}
	}
	return stages, nil
}

func parseTurns(array []byte) ([]turn, error) {
	var items []json.RawMessage
	if array[0] != '[' || json.Unmarshal(array, &items) != nil {
		return nil, errors.New("it must be an array of turns")
	}
	turns := make([]turn, len(items))
	for i, item := range items {
		var err error
		if turns[i], err = parseTurn(item); err != nil {
			return nil, fmt.Errorf("turn %d: %w", i+1, err)
		}
	}
	return turns, nil
}

func parseTurn(item []byte) (turn, error) {
	var said string
	if item[0] == '"' && json.Unmarshal(item, &said) == nil {
		return turn{providers.Text(said)}, nil
	}
	var items []json.RawMessage
	if item[0] != '[' || json.Unmarshal(item, &items) != nil {
		return nil, errors.New("it must be a string or an array of blocks; a single block goes inside [ ] too")
	}
	blocks := make(turn, len(items))
	for i, item := range items {
		var err error
		if blocks[i], err = parseBlock(item); err != nil {
			return nil, fmt.Errorf("block %d: %w", i+1, err)
		}
	}
	return blocks, nil
}

func parseBlock(item []byte) (providers.Block, error) {
	var b struct {
		Type      providers.BlockType `json:"type"`
		Text      *string             `json:"text"`
		Thinking  *string             `json:"thinking"`
		ID        *string             `json:"id"`
		Name      *string             `json:"name"`
		Arguments json.RawMessage     `json:"arguments"`
	}
	if item[0] != '{' {
		return providers.Block{}, errors.New(`it must be an object with a "type"`)
	}
	if err := jsonfile.Decode(item, &b); err != nil {
		return providers.Block{}, err
	}
	problem := `"type" must be "text", "thinking" or "toolCall"`
	switch b.Type {
	case providers.BlockText:
		if b.Text != nil {
			return providers.Text(*b.Text), nil
		}
		problem = `a text block needs a string "text"`
	case providers.BlockThinking:
		if b.Thinking != nil {
			return providers.Block{Type: b.Type, Thinking: *b.Thinking}, nil
		}
		problem = `a thinking block needs a string "thinking"`
	case providers.BlockToolCall:
		if b.ID != nil && b.Name != nil && bytes.HasPrefix(b.Arguments, []byte("{")) {
			return providers.ToolCall(*b.ID, *b.Name, b.Arguments), nil
		}
		problem = `a toolCall block needs a string "id", a string "name" and an object "arguments"`
	}
	return providers.Block{}, errors.New(problem)
}

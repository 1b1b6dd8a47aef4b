package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bot/internal/secrets"
	"bot/internal/text"
)

// maxEditBytes is the largest file that edit takes; it works in memory.
const maxEditBytes = 64 << 20

type replacement struct{ old, new string }

// Edit runs the edit tool.
func (w *Workspace) Edit(ctx context.Context, arguments json.RawMessage) Result {
	path, edits, err := parseEdit(arguments)
	if err != nil {
		return failure("edit", path, err)
	}
	marked := slices.ContainsFunc(edits, func(e replacement) bool {
		return strings.Count(e.new, secrets.Marker) > strings.Count(e.old, secrets.Marker)
	})
	err = w.change(ctx, path, false, func(f *file) ([]byte, error) {
		original, err := f.contents(ctx, maxEditBytes)
		switch {
		case errors.Is(err, errTooLarge):
			return nil, fmt.Errorf("it is larger than %s%s", text.Size(maxEditBytes), w.ifBash("change it with bash"))
		case err != nil:
			return nil, err
		case marked && w.Masker.Finds(original):
			return nil, errHidesSecret
		}
		return applyEdits(ctx, original, edits)
	})
	if err != nil {
		return failure("edit", path, err)
	}
	return Say(noteMarker(fmt.Sprintf("Successfully replaced %d block(s) in %s", len(edits), path), marked))
}

type editArguments struct {
	OldText *string `json:"oldText"`
	NewText *string `json:"newText"`
}

func parseEdit(arguments json.RawMessage) (path string, edits []replacement, err error) {
	var args struct {
		Path    string          `json:"path"`
		Edits   json.RawMessage `json:"edits"`
		OldText *string         `json:"oldText"`
		NewText *string         `json:"newText"`
	}
	if err := decode(arguments, &args); err != nil {
		return "", nil, err
	}
	given, err := parseEditList(args.Edits)
	if err != nil {
		return args.Path, nil, fmt.Errorf("edits must be an array of {oldText, newText}: %w", err)
	}
	if args.OldText != nil || args.NewText != nil {
		given = append(given, editArguments{args.OldText, args.NewText})
	}
	if len(given) == 0 {
		return args.Path, nil, errors.New("edits must hold at least one {oldText, newText}")
	}
	for i, e := range given {
		if e.OldText == nil || e.NewText == nil {
			return args.Path, nil, fmt.Errorf("edits[%d] needs both oldText and newText", i)
		}
		edits = append(edits, replacement{*e.OldText, *e.NewText})
	}
	return args.Path, edits, nil
}

// parseEditList also takes the shapes that models send in place of an array:
// one object, or either as JSON in a string.
func parseEditList(list json.RawMessage) (edits []editArguments, err error) {
	var quoted string
	if bytes.HasPrefix(list, []byte(`"`)) && json.Unmarshal(list, &quoted) == nil {
		list = []byte(strings.TrimSpace(quoted))
	}
	if bytes.HasPrefix(list, []byte("{")) {
		edits = make([]editArguments, 1)
		return edits, decode(list, &edits[0])
	}
	err = decode(list, &edits)
	return edits, err
}

// applyEdits matches every edit against the original, then makes them all.
func applyEdits(ctx context.Context, original string, edits []replacement) ([]byte, error) {
	body := strings.TrimPrefix(original, byteOrderMark)
	m := matcher{body: body}
	patches := make([]patch, len(edits))
	size := len(original)
	for i, e := range edits {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if len(body) < len(original) && strings.HasPrefix(e.old, byteOrderMark) {
			e = replacement{e.old[len(byteOrderMark):], strings.TrimPrefix(e.new, byteOrderMark)}
		}
		p, err := m.locate(e)
		if err != nil {
			return nil, fmt.Errorf("edits[%d].oldText %w", i, err)
		}
		p.index, size = i, size+len(p.text)
		patches[i] = p
	}
	slices.SortStableFunc(patches, func(a, b patch) int { return a.matched.start - b.matched.start })
	edited := append(make([]byte, 0, size), original[:len(original)-len(body)]...)
	done := 0
	for i, p := range patches {
		if i > 0 && p.matched.start < patches[i-1].matched.end {
			return nil, fmt.Errorf("edits[%d] and edits[%d] overlap; merge them into one", patches[i-1].index, p.index)
		}
		edited = append(append(edited, body[done:p.changed.start]...), p.text...)
		done = p.changed.end
	}
	if edited = append(edited, body[done:]...); string(edited) == original {
		return nil, errors.New("the edits change nothing")
	}
	return edited, nil
}

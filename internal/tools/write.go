package tools

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"bot/internal/secrets"
)

var errHidesSecret = errors.New("the file holds a secret that you see as " + secrets.Marker +
	", and this would put those words in its place; use edit on the text around it")

// Write runs the write tool.
func (w *Workspace) Write(ctx context.Context, arguments json.RawMessage) Result {
	var args struct {
		Path    string  `json:"path"`
		Content *string `json:"content"`
	}
	if err := decode(arguments, &args); err != nil {
		return failure("write", "", err)
	}
	if args.Content == nil {
		return failure("write", args.Path, errors.New("content is required"))
	}
	content := *args.Content
	marked := strings.Contains(content, secrets.Marker)
	err := w.change(ctx, args.Path, true, func(f *file) ([]byte, error) {
		if marked {
			if err := w.protectSecrets(ctx, f); err != nil {
				return nil, err
			}
		}
		return []byte(content), nil
	})
	if err != nil {
		return failure("write", args.Path, err)
	}
	return Say(noteMarker("Successfully wrote "+strconv.Itoa(len(content))+" bytes to "+args.Path, marked))
}

func (w *Workspace) protectSecrets(ctx context.Context, f *file) error {
	scan := w.Masker.Writer(io.Discard)
	if err := errors.Join(f.copyTo(ctx, scan), scan.Flush()); err != nil {
		return err
	}
	if scan.Found() {
		return errHidesSecret
	}
	return nil
}

// noteMarker warns an agent that may believe it copied a secret.
func noteMarker(reply string, marked bool) string {
	if !marked {
		return reply
	}
	return withNote(reply, "[The words "+secrets.Marker+" were written as they are, not the secret they stand for.]")
}

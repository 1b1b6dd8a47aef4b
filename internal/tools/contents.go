package tools

import (
	"context"
	"errors"

	"golang.org/x/sys/unix"
)

// Contents reads a whole file that the agent named, of at most limit bytes. An
// error is for the agent.
func (w *Workspace) Contents(ctx context.Context, typed string, limit int) ([]byte, error) {
	contents, err := w.wholeFile(ctx, typed, limit)
	if err != nil {
		return nil, errors.New(failure("read", typed, err).Content[0].Text)
	}
	return []byte(contents), nil
}

func (w *Workspace) wholeFile(ctx context.Context, typed string, limit int) (string, error) {
	path, err := w.Expand(typed)
	if err != nil {
		return "", err
	}
	f, err := w.open(path, unix.O_RDONLY, 0)
	if err != nil {
		return "", err
	}
	contents, err := f.contents(ctx, limit)
	return contents, errors.Join(err, f.close())
}

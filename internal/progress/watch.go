package progress

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"bot/internal/home"
	"bot/internal/inspect"
	"bot/internal/record"
)

const (
	pollInterval = 250 * time.Millisecond
	// pollShare keeps a watcher of a very wide run to a tenth of a core.
	pollShare = 10
)

// Watch shows a run on out, from its files, until it ends or dies or ctx is
// done. Where Auto would say nothing it gives plain lines.
func Watch(ctx context.Context, h home.Home, name string, mode Mode, out *os.File) (*Tally, error) {
	style := mode.styleFor(out)
	if style == nil && mode == Auto {
		style = new(plain)
	}
	w := &watcher{home: h, name: name, follower: Follow(h.RunDir(name), "")}
	w.follower.Visit, w.follower.viewCommand = w.hear, inspect.Command(h, "view", name)
	for tally := &w.follower.Tally; ; {
		over, err := w.poll()
		if err == nil {
			err = ctx.Err()
		}
		var frame string
		switch {
		case style == nil:
		case err != nil:
			frame = style.finish(new(Tally), nil) // only clears
		case over:
			frame = style.finish(tally, w.news)
		default:
			frame = style.update(tally, w.news, time.Now())
		}
		if w.news = nil; frame != "" {
			if _, failed := io.WriteString(out, frame); err == nil {
				err = failed
			}
		}
		if over || err != nil {
			return tally, err
		}
		time.Sleep(frameInterval)
	}
}

type watcher struct {
	home     home.Home
	name     string
	follower *Follower
	news     []milestone
	due      time.Time
}

func (w *watcher) hear(event record.Event) {
	if m, ok := milestoneOf(&w.follower.Tally, event); ok {
		w.news = append(w.news, m)
	}
}

func (w *watcher) poll() (over bool, err error) {
	began := time.Now()
	if began.Before(w.due) {
		return false, nil
	}
	live, err := w.home.Live(w.name)
	if err != nil {
		return false, err
	}
	first := w.follower.Start == nil
	if err = w.follower.Poll(); live && errors.Is(err, fs.ErrNotExist) {
		return false, nil // it is being born
	}
	if w.due = began.Add(pollInterval); !first {
		w.due = began.Add(max(pollInterval, pollShare*time.Since(began)))
	}
	return !live || w.follower.Complete(), err
}

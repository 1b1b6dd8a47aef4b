package progress

import (
	"io"
	"os"
	"path/filepath"
	"time"

	"bot/internal/home"
	"bot/internal/inspect"
	"bot/internal/record"
)

const (
	frameInterval = 100 * time.Millisecond
	// lastWords is how long a run that has ended waits for a stalled terminal.
	lastWords = time.Second
)

// Display shows a run from inside it. A nil Display shows nothing.
type Display struct {
	feed       *feed
	style      style
	news       []milestone
	stop, gone chan struct{}
}

// Show starts the display of the run in dir. It is nil if the mode shows
// nothing on out.
func Show(mode Mode, out *os.File, dir string) *Display {
	style := mode.styleFor(out)
	if style == nil {
		return nil
	}
	feed := newFeed(dir)
	if mode != Unkept {
		feed.root.viewCommand = inspect.Command(home.Home{Dir: filepath.Dir(filepath.Dir(dir))}, "view", filepath.Base(dir))
	}
	return show(style, out, feed)
}

func show(style style, out io.Writer, feed *feed) *Display {
	d := &Display{feed: feed, style: style, stop: make(chan struct{}), gone: make(chan struct{})}
	frames := make(chan string)
	idle := make(chan struct{}, 1)
	idle <- struct{}{}
	go func() {
		defer close(d.gone)
		for frame := range frames {
			if frame != "" {
				_, _ = io.WriteString(out, frame) // a run outlives its terminal
			}
			idle <- struct{}{}
		}
	}()
	go d.compose(frames, idle)
	return d
}

// Observer is what the run gives its events to, or nil if nobody watches.
func (d *Display) Observer() func([]record.Entry) {
	if d == nil {
		return nil
	}
	return d.feed.observe
}

// compose goes on folding while a write is stalled, so events never pile up.
func (d *Display) compose(frames chan<- string, idle <-chan struct{}) {
	defer close(frames)
	ticker := time.NewTicker(frameInterval)
	defer ticker.Stop()
	for {
		select {
		case <-d.stop:
			d.feed.drain(d.hear)
			<-idle
			frames <- d.style.finish(&d.feed.root, d.news)
			return
		case now := <-ticker.C:
			d.feed.drain(d.hear)
			select {
			case <-idle:
				frames <- d.style.update(&d.feed.root, d.news, now)
				d.news = nil
			default:
			}
		}
	}
}

func (d *Display) hear(event record.Event) {
	if m, ok := milestoneOf(&d.feed.root, event); ok {
		d.news = append(d.news, m)
	}
}

// Close replaces the display with a summary of the run.
func (d *Display) Close() {
	if d == nil {
		return
	}
	close(d.stop)
	select {
	case <-d.gone:
	case <-time.After(lastWords):
	}
}

package actors

import (
	"time"

	"bot/internal/scratch"
	"bot/messages"
	"bot/supervision"
)

const sampleInterval = 250 * time.Millisecond

// tmpWatcher samples a $TMP until it is cancelled, or ends with a fault when the
// ceiling is crossed.
type tmpWatcher struct {
	supervision.Life
	tmp     scratch.Tmp
	ceiling int64
}

func (w *tmpWatcher) Start() { w.Sleep(sampleInterval, w.sample) }

func (w *tmpWatcher) sample(interrupted error) {
	if interrupted != nil {
		w.End(messages.Succeeded())
		return
	}
	supervision.Files(w, func() (scratch.Survey, error) { return w.tmp.Survey(), nil }, func(survey scratch.Survey, err error) {
		if err == nil {
			err = survey.Within(w.ceiling)
		}
		if err != nil {
			w.End(messages.Faulted(err))
			return
		}
		w.Start()
	})
}

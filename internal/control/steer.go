package control

import (
	"cmp"
	"context"
	"time"

	"bot/internal/failure"
	"bot/internal/home"
)

// Steer gives a command to a live run of the home. For Stop it waits for the run's end.
func Steer(ctx context.Context, h home.Home, run string, command Command) (Answer, error) {
	if live, err := h.Live(run); err != nil || !live {
		return Answer{}, cmp.Or[error](err, failure.New(failure.StateNotReached, "run-not-live", "run %s is not running", run))
	}
	answer, err := Send(ctx, h.Control(run), command)
	// A run that is told to stop may be gone before its answer is.
	if command.Action == Stop && awaitEnd(h, run, err == nil) {
		answer.Changed, err = answer.Changed || err != nil, nil
	} else if command.Action == Stop && err == nil {
		return answer, failure.Dependency("run-busy", "run %s was told to stop, and has not ended yet", run)
	}
	switch {
	case err != nil:
		return answer, failure.Dependency("run-unreachable", "run %s did not answer; it may be suspended or ending: %w", run, err)
	case answer.Refusal != "":
		return answer, failure.New(failure.StateNotReached, "steering-refused", "%s", answer.Refusal)
	}
	return answer, nil
}

// awaitEnd reports that the run has ended, waiting longer if it took the command.
func awaitEnd(h home.Home, run string, told bool) bool {
	patience := time.Second
	if told {
		patience = time.Minute
	}
	for until := time.Now().Add(patience); time.Now().Before(until); time.Sleep(10 * time.Millisecond) {
		if live, err := h.Live(run); err == nil && !live {
			return true
		}
	}
	return false
}

package actors

import (
	"bot/assembly"
	"bot/internal/record"
	"bot/messages"
)

// hook runs one of before, success and failure.
type hook struct {
	executor
	name string
	file assembly.Executable
	env  []string

	capture string
}

func (h *hook) Start() {
	capture := h.at.AttemptDir() + "/hooks/" + h.name + ".txt"
	h.execute(execution{file: h.file, env: h.env, capture: capture}, func(result executed) {
		h.note(&record.Hook{At: h.at, Hook: h.name, Exit: result.exit, Capture: capture, SHA256: h.file.SHA256})
		switch {
		case result.broken != nil:
			h.End(*result.broken)
		case *result.exit != 0:
			h.capture = result.capture(h.path(capture))
			h.End(messages.Failed(record.Rejected, result.words(h.file.Path)))
		default:
			h.End(messages.Succeeded())
		}
	})
}

func (h *hook) Settle(ending messages.Ending) {
	h.Report(messages.Done{Ending: ending, Capture: h.capture})
}

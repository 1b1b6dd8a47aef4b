package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"bot/internal/failure"
	"bot/internal/text"
)

const maxMessage = 2048

type errorDocument struct {
	SchemaVersion int       `json:"schemaVersion"`
	Kind          string    `json:"kind"`
	Error         errorBody `json:"error"`
}

type errorBody struct {
	Code      failure.Code `json:"code"`
	Operation string       `json:"operation"`
	Cause     string       `json:"cause"`
	Message   string       `json:"message"`
	Retryable bool         `json:"retryable"`
	Details   any          `json:"details"`
}

// report prints what err has to say and returns the exit code that goes with
// it. If standard error is gone there is nobody to tell, and the code stands.
func report(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[Status](err); ok {
		return int(status)
	}
	failed := failure.From(err)
	prose := "bot: " + text.Prefix(text.Inert(failed.Message), maxMessage)
	if refusals, models := refusalsIn(cmd, err); len(refusals) > 0 {
		failed, prose = refused(cmd, refusals, models), refusals.Error()
	}
	if !JSON(cmd) {
		fmt.Fprintln(cmd.ErrOrStderr(), prose)
		return failed.Exit
	}
	body := errorBody{failed.Code, operation(cmd), failed.Cause, text.Prefix(failed.Message, maxMessage), failed.Retryable, failed.Details}
	if body.Details == nil {
		body.Details = struct{}{}
	}
	line, err := encodeLine(errorDocument{schemaVersion, "error", body})
	if err != nil {
		return report(cmd, err)
	}
	_, _ = cmd.ErrOrStderr().Write(line)
	return failed.Exit
}

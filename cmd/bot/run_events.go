package main

import (
	"bufio"
	"bytes"
	"cmp"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/inspect"
	"bot/internal/readout"
	"bot/internal/record"
	"bot/internal/text"
)

func init() { register("run", runEventsCommand) }

func runEventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events RUN",
		Short: "Print every event of a run, live or not",
		Example: `  bot run events last
  bot run events last --child stages/02-each/1/1/subflows/3
  bot run events last --json | jq '.data.events[] | select(.event == "check")'`,
		Args: cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := openRun(cmd, args[0])
			if err != nil {
				return err
			}
			if run.Events == 0 {
				return failure.NotFound("selection-empty", "%s has recorded no event", run.Title())
			}
			out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
			if cli.JSON(cmd) {
				return cmp.Or(streamEvents(out, run), out.Flush())
			}
			return cmp.Or(run.EachEvent(func(line record.Line) error { return readout.Event(out, line) }), out.Flush())
		},
	}
	takeChild(cmd)
	return cmd
}

// streamEvents sets the record's own lines into the document's last, empty
// array, so that no field is lost and no record is too large.
func streamEvents(out *bufio.Writer, run *inspect.Run) error {
	document, err := cli.Encode("bot.run.events", struct {
		runRef
		State  inspect.State `json:"state"`
		Events []struct{}    `json:"events"`
	}{refOf(run), run.State(), []struct{}{}})
	if err != nil {
		return err
	}
	split := bytes.LastIndexByte(document, ']')
	_, _ = out.Write(document[:split]) // out remembers a failure
	err = run.EachEvent(func(line record.Line) error {
		if line.Number > 1 {
			_ = out.WriteByte(',')
		}
		_, err := out.Write(text.InertJSON(bytes.TrimSpace(line.Raw)))
		return err
	})
	if err == nil {
		_, err = out.Write(document[split:])
	}
	return err
}

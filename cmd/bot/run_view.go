package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/models"
	"bot/internal/text"
	"bot/internal/viewer"
)

func init() { register("run", runViewCommand) }

// viewResult is the data of a bot.run.view document: an address, or a report.
type viewResult struct {
	Run     string   `json:"run"`
	URL     string   `json:"url,omitempty"`
	File    string   `json:"file,omitempty"`
	Bytes   int      `json:"bytes,omitempty"`
	LeftOut []string `json:"leftOut,omitzero"`
}

func runViewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "view RUN",
		Short: "See a run in a browser, or write it as one HTML file",
		Long: `See a run in a browser: its flow, timeline, items, spend, and each stage's
prompt, transcript, checks and output. The page follows a live run.

It is served on 127.0.0.1 until you press Ctrl-C, at an address that holds a
secret. A report holds the run's prompts and outputs; share it as you would them.`,
		Example: `  bot run view last
  bot run view last --port 8800      # then: ssh -L 8800:127.0.0.1:8800 HOST
  bot run view 2027-01-02T14-22 --out report.html`,
		Args: cli.Args(1, 1),
	}
	var port int
	out := cmd.Flags().String("out", "", "write a self-contained report to `FILE`, and serve nothing")
	cmd.Flags().Var(cli.Number(&port, 1, 65535), "port", "listen on port `N` rather than any free one")
	cli.Exclude(cmd, "out", "port")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, name, err := findRun(cmd, args[0])
		switch {
		case err != nil:
			return err
		case *out == "-":
			return failure.Request("value-invalid", "a report goes to a file; give --out a name such as report.html")
		case *out != "":
			return writeReport(cmd, h, name, *out)
		}
		return serveRun(cmd, h, name, port)
	}
	return cmd
}

func serveRun(cmd *cobra.Command, h home.Home, name string, port int) error {
	server, err := viewer.NewServer(h, name)
	if err != nil {
		return err
	}
	listener, address, err := server.Listen(port)
	if err != nil {
		return err
	}
	ctx, stop := cli.UntilSignalled(cmd)
	defer stop()
	if cli.JSON(cmd) {
		err = cli.Document(cmd, viewResult{Run: name, URL: address})
	} else {
		fmt.Fprintf(cmd.ErrOrStderr(), "Open this address to see run %s. Ctrl-C stops serving it.\n", text.Inert(name))
		_, err = fmt.Fprintln(cmd.OutOrStdout(), address)
	}
	if err != nil {
		return err
	}
	return server.Serve(ctx, listener)
}

func writeReport(cmd *cobra.Command, h home.Home, name, path string) error {
	report, err := viewer.NewReport(h, name, models.KnownSecrets(os.Environ()))
	if err == nil {
		err = report.Save(path)
	}
	if err != nil {
		return err
	}
	if cli.JSON(cmd) {
		return cli.Document(cmd, viewResult{Run: name, File: path, Bytes: len(report.HTML), LeftOut: report.LeftOut})
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s (%s).\n", text.Inert(path), text.Size(int64(len(report.HTML))))
	for _, omission := range report.LeftOut {
		fmt.Fprintf(cmd.OutOrStdout(), "It leaves out %s.\n", omission)
	}
	return nil
}

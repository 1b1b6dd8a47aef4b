package main

import (
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"bot/internal/fleet"
	"bot/internal/readout"
	"bot/internal/text"
)

func init() { register("fleet", fleetStatusCommand) }

func fleetStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "List a fleet's workers and queues",
		Example: "  bot fleet status --fleet nats://127.0.0.1:4222",
	}
	var access fleet.Access
	takeFleet(cmd.Flags(), &access, "ask the NATS server at `URL`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := requireFleet(access); err != nil {
			return err
		}
		broker, err := fleet.Connect(cmd.Context(), access)
		if err != nil {
			return err
		}
		defer broker.Close()
		status, err := broker.Status(cmd.Context())
		if err != nil {
			return err
		}
		return answer(cmd, status, func(w io.Writer) {
			printWorkers(w, status.Workers)
			fmt.Fprintln(w)
			printQueues(w, status.Queues)
		})
	}
	return cmd
}

func printWorkers(w io.Writer, workers []fleet.WorkerStatus) {
	if len(workers) == 0 {
		fmt.Fprintln(w, "No workers.")
		return
	}
	table := readout.NewTable("WORKER", "VERSION", "STATE", "RUNNING", "DONE")
	for _, worker := range workers {
		state := "serving"
		if worker.Stopping {
			state = "stopping"
		}
		table.Row(worker.Name, worker.Version, state, fmt.Sprintf("%d/%d", worker.Running, worker.Width), strconv.Itoa(worker.Done))
	}
	table.Print(w)
	for _, worker := range workers {
		for _, refusal := range worker.Refusals {
			fmt.Fprintln(w, text.Inert(worker.Name+" cannot serve "+refusal))
		}
	}
}

func printQueues(w io.Writer, queues []fleet.QueueStatus) {
	if len(queues) == 0 {
		fmt.Fprintln(w, "No queues.")
		return
	}
	table := readout.NewTable("QUEUE", "RUN", "QUEUED", "LEASED", "RESULTS")
	for _, queue := range queues {
		state := "gone"
		if queue.Live {
			state = "live"
		}
		table.Row(string(queue.Job), state, fmt.Sprint(queue.Queued), strconv.Itoa(queue.Leased), fmt.Sprint(queue.Results))
	}
	table.Print(w)
}

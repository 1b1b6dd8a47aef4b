package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"bot/assembly/mermaid"
	"bot/internal/cli"
)

func init() { register("assembly", assemblyGraphCommand) }

func assemblyGraphCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "graph ASSEMBLY[/FLOW]",
		Short: "Print an assembly's flows as a Mermaid flowchart",
		Long: `Print a flow and all that it can call as a Mermaid flowchart, or with no flow the
whole assembly. It needs no slot, intelligence or credential.`,
		Example: "  bot assembly graph ./review/change\n  bot assembly graph review > review.mmd",
		Args:    cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := surveyTarget(cmd, args[0])
			if err != nil {
				return err
			}
			data := struct {
				Target  string `json:"target"`
				Hash    string `json:"hash"`
				Mermaid string `json:"mermaid"`
			}{args[0], plan.Hash, mermaid.Flowchart(plan)}
			return answer(cmd, data, func(w io.Writer) { fmt.Fprint(w, data.Mermaid) })
		},
	}
}

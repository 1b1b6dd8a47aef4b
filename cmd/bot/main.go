// Bot runs assemblies: folders that describe work for AI agents to do unattended.
package main

import (
	"fmt"
	"os"
	"runtime"

	"bot/internal/acp"
	"bot/internal/cli"
)

func main() {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		fmt.Fprintf(os.Stderr, "bot: %s is not supported; bot runs on Linux (WSL included) and macOS\n", runtime.GOOS)
		os.Exit(2)
	}
	if len(os.Args) > 1 && os.Args[1] == acp.RelayArgument {
		os.Exit(acp.Relay(os.Args[2:]))
	}
	os.Exit(cli.Main(rootCommand, os.Args[1:]))
}

// Bot runs assemblies: folders that describe work for AI agents to do unattended.
package main

import (
	"fmt"
	"os"
	"runtime"

	"bot/internal/cli"
)

func main() {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		fmt.Fprintf(os.Stderr, "bot: %s is not supported; bot runs on Linux (WSL included) and macOS\n", runtime.GOOS)
		os.Exit(2)
	}
	os.Exit(cli.Main(rootCommand(), os.Args[1:]))
}

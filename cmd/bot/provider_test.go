package main

import (
	"flag"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"bot/soak/model"
)

// providerCommands gives one script a model on loopback, which plays the PLAY
// line of each stage:
//
//	provider [-capacity N] [-latency D]  starts it, as the home's default intelligence
//	provided requests|peak N             requires that count of it
func providerCommands(answer func(*model.Request) model.Reply) scriptCommands {
	return scriptCommands{
		"provider": func(ts *testscript.TestScript, _ bool, args []string) {
			config, flags := model.Config{Answer: answer}, flag.NewFlagSet("provider", flag.ContinueOnError)
			flags.IntVar(&config.Capacity, "capacity", 0, "")
			flags.DurationVar(&config.Latency, "latency", 0, "")
			ts.Check(flags.Parse(args))
			server := model.Start(config)
			ts.Defer(server.Close)
			scriptProviders.Store(ts, server)
			environ, err := server.Install(ts.Getenv("BOT_HOME"), ts.Getenv("PI_CODING_AGENT_DIR"), model.Completions)
			ts.Check(err)
			for _, entry := range environ {
				name, value, _ := strings.Cut(entry, "=")
				ts.Setenv(name, value)
			}
		},
		"provided": func(ts *testscript.TestScript, _ bool, args []string) {
			server, _ := scriptProviders.Load(ts)
			stats := server.(*model.Server).Stats()
			if got := strconv.Itoa(map[string]int{"requests": stats.Requests, "peak": stats.Peak}[args[0]]); got != args[1] {
				ts.Fatalf("%s is %s", args[0], got)
			}
		},
	}
}

var scriptProviders sync.Map // by script

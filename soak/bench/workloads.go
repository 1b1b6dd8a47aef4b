package main

import (
	"cmp"
	"syscall"
	"time"

	"bot/soak/model"
)

// workload is a job of some size, the provider that it meets, and how it is timed.
type workload struct {
	name, about string
	items       int
	heavy       bool // runs only when named
	build       func(items int) job
	server      model.Config
	wire        model.Wire
	drive       func(trial) ([]row, error)

	job job // once built
}

func workloads() []workload {
	const killed = -1 // the exit code of a process that had none
	all := []workload{
		{name: "hello", about: "one session: bash writes a file, read reads it, the model stops", items: 1, build: chain},
		{name: "chain", about: "50 such stages in a row", items: 50, build: chain},
		{name: "fan1k", about: "a FANOUT of 1,000 such sessions at width 256", items: 1000, build: fan(256, session)},
		{name: "fan2k", about: "of 2,000", items: 2000, build: fan(256, session)},
		{name: "fan20k", about: "of 20,000 (only when named)", items: 20_000, build: fan(256, session), heavy: true},
		{name: "fan100k", about: "of 100,000 (only when named)", items: 100_000, build: fan(256, session), heavy: true},
		{name: "wide", about: "4,096 at once, each reply taking 500 ms", items: 4096, build: fan(4096, session), server: model.Config{Latency: 500 * time.Millisecond}},
		{name: "long", about: "one session that reads 4 KiB 300 times", items: 300, build: longSession},
		{name: "anthropic", about: "fan1k over Anthropic messages", items: 1000, build: fan(256, session), wire: model.Anthropic},
		{name: "tls", about: "fan1k over TLS and HTTP/2", items: 1000, build: fan(256, session), server: model.Config{TLS: true}},
		{name: "deltas", about: "200 items whose last reply comes as 2,000 deltas", items: 200, build: fan(64, trickling)},
		{name: "checked", about: "fan1k with a schema, a gate and 50 skills", items: 1000, build: fan(256, checked)},
		{name: "parallel", about: "512 sessions as PARALLELs of 32", items: 512, build: parallels},
		{name: "tree", about: "900 sessions as 30 items that each call 30 subflows", items: 900, build: tree},
		{name: "gigabyte", about: "an output of 1,024 MiB, passed to the next stage (only when named)", items: 1024, build: largeOutput, heavy: true},
		{
			name: "ratelimit", about: "200 items at width 64; the provider admits 4, at 50 ms a reply", items: 200, build: fan(64, session),
			server: model.Config{Capacity: 4, RetryAfter: "2", Latency: 50 * time.Millisecond},
		},
		{name: "ulimit", about: "2,000 items at width 500 under ulimit -n 256", items: 2000, build: fan(500, session), drive: withFewDescriptors},
		{name: "resume", about: "10,000 items run, and then carried by a resume", items: 10_000, build: fan(256, session), drive: thenResume},
		{name: "cancel", about: "SIGTERM while 256 items each run two sleeps", items: 256, build: fan(256, sleeping), drive: interrupt(syscall.SIGTERM, 143)},
		{name: "kill", about: "the same with SIGKILL", items: 256, build: fan(256, sleeping), drive: interrupt(syscall.SIGKILL, killed)},
	}
	for i := range all {
		all[i].wire = cmp.Or(all[i].wire, model.Completions)
		if all[i].drive == nil {
			all[i].drive = finish
		}
	}
	return all
}

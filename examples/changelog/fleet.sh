#!/usr/bin/env bash
# Runs the example on three workers around a NATS server, all on loopback.
# It needs bot and nats-server on PATH, and no key.
set -euo pipefail
cd "$(dirname "$0")"
dir=$(mktemp -d)
export BOT_HOME=$dir/home XDG_CACHE_HOME=$dir/cache
broker= workers=()
finish() {
	if ((${#workers[@]})); then kill "${workers[@]}" && wait "${workers[@]}"; fi || true
	kill "$broker" && wait "$broker" || true
	rm -rf "$dir"
}
trap finish EXIT

await() { # WORDS FILE
	for _ in {1..300}; do
		grep -qs "$1" "$2" && return
		sleep 0.1
	done
	cat "$2" >&2
	return 1
}

nats-server -js -a 127.0.0.1 -p -1 -sd "$dir/store" 2>"$dir/broker.log" &
broker=$!
await 'Server is ready' "$dir/broker.log"
url=nats://$(sed -n 's/.*client connections on //p' "$dir/broker.log")

for n in 1 2 3; do
	bot worker --fleet "$url" --width 1 --in workspace --script script.json 2>"$dir/worker$n.log" &
	workers+=($!)
	await 'at once' "$dir/worker$n.log"
done

bot run start ./assembly/draft "Draft the changelog." --in workspace --script script.json --fleet "$url"
echo
bot fleet status --fleet "$url"

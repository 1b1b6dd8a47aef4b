package prune

import (
	"io/fs"
	"os"

	"bot/internal/home"
)

// staleSockets lists the control sockets of runs that died. A run has its lock
// before its socket, so one that is starting is never among them.
func staleSockets(h home.Home) []string {
	stale := []string{}
	entries, _ := os.ReadDir(h.Control("")) // absent until the first run
	for _, entry := range entries {
		if _, busy := atWork(h, entry.Name()); !busy && entry.Type() == fs.ModeSocket {
			stale = append(stale, h.Control(entry.Name()))
		}
	}
	return stale
}

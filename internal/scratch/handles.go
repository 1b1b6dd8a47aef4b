package scratch

import (
	"os"
	"slices"
	"strings"
)

// Handles lists the $TMP handles on this machine, of any run. A link is one
// only if it has the name that NewTmp gives to its target.
func Handles() []Tmp {
	var found []Tmp
	for _, dir := range slices.Compact([]string{handleDir(), "/tmp"}) {
		entries, _ := os.ReadDir(dir) // a directory that cannot be read shows none
		for _, entry := range entries {
			hash, named := strings.CutPrefix(entry.Name(), "bot-")
			if !named {
				continue
			}
			handle := dir + "/" + entry.Name()
			if target, err := os.Readlink(handle); err == nil && shortHash(target) == hash {
				found = append(found, Tmp{Path: target, Handle: handle})
			}
		}
	}
	return found
}

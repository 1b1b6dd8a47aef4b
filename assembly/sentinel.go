package assembly

import (
	"slices"
	"strings"
)

// The sentinels: files whose name says what their folder is.
const (
	assemblyFile = "ASSEMBLY.md"
	flowFile     = "FLOW.md"
	descendFile  = "DESCEND.md"
	stageFile    = "STAGE.md"
	loopFile     = "LOOP.md"
	chooseFile   = "CHOOSE.md"
	parallelFile = "PARALLEL.md"
	fanoutFile   = "FANOUT.md"
)

var (
	sentinels     = []string{assemblyFile, flowFile, descendFile, stageFile, loopFile, chooseFile, parallelFile, fanoutFile}
	flowSentinels = sentinels[1:3]
	nodeSentinels = sentinels[3:]
)

// sentinelLike gives the sentinel that a name spells, in any case.
func sentinelLike(name string) string {
	for _, sentinel := range sentinels {
		if strings.EqualFold(name, sentinel) {
			return sentinel
		}
	}
	return ""
}

// claimsSentinel tells whether a file is named as a sentinel is, rightly or not.
func claimsSentinel(e entry) bool {
	const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	allCapitals := e.isMarkdown() && strings.Contains(capitals, e.name[:1]) && strings.Trim(e.stem(), capitals+"0123456789_-") == ""
	return allCapitals || !e.isDir() && sentinelLike(e.name) != ""
}

// sentinel takes a folder's sentinel, which has no name if there is none. After
// a fault nothing else in the folder has a meaning.
func (r *reader) sentinel(dir *folder, allowed []string) (found entry, ok bool) {
	claims := dir.takeAll(claimsSentinel)
	ok = true
	for _, e := range claims {
		if !slices.Contains(allowed, e.name) {
			r.refuseSentinel(e, allowed)
			ok = false
		}
	}
	switch {
	case !ok || len(claims) == 0:
		return entry{}, ok
	case len(claims) > 1:
		r.refuse(SentinelDuplicate, dir.path, "Keep only one of %s and %s in this folder.", claims[0].name, claims[1].name)
		return entry{}, false
	}
	return claims[0], true
}

func (r *reader) refuseSentinel(e entry, allowed []string) {
	switch like := sentinelLike(e.name); {
	case like == "":
		r.refuse(SentinelUnknown, e.path, "Rename or remove this file: a .md name in capitals says what a folder is, and this one is no type.%s",
			r.didYouMean(e.name, func() []string { return allowed }))
	case slices.Contains(allowed, like):
		r.refuse(SentinelUnknown, e.path, "Rename this file to %s, spelled exactly so, or to a name that is no sentinel's.", like)
	default:
		r.refuse(SentinelUnknown, e.path, "Move or rename this file: %s has no place in this folder, which takes %s.", like, strings.Join(allowed, " or "))
	}
}

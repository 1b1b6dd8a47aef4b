package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func checkProcesses(a *audit) {
	if len(a.Survivors) > 0 {
		a.violated("these outlived it: %q", a.Survivors)
	}
	if a.root != nil && a.root.end() != nil && exists(filepath.Join(a.Dir, "process-groups")) {
		a.violated("process-groups/ is still there")
	}
}

// checkLock also has a run that was killed keep its lock, by which it reads as crashed.
func checkLock(a *audit) {
	if len(a.Strays) > 0 {
		a.violated("the home holds %q, of no run", a.Strays)
	}
	switch locked := exists(a.Dir + ".lock"); {
	case a.root == nil:
	case locked && !a.killed():
		a.violated("its lock is still there")
	case !a.killed() && exists(filepath.Join(a.Dir, "..", "..", "control", filepath.Base(a.Dir))):
		a.violated("its control socket is still there")
	case !locked && a.root.end() == nil:
		a.violated("it gave up its lock before its record had ended")
	}
}

// checkTmp has every run that ended, even the child of a killed one, leave no $TMP.
func checkTmp(a *audit) {
	for _, r := range a.all {
		if e := r.first("tmp_teardown"); e != nil {
			a.violated("%s: %v", r.name, e)
		}
		for _, e := range r.named("stage_start") {
			if r.end() != nil && e.Slots.Tmp != "" && exists(e.Slots.Tmp) {
				a.violated("%s: the $TMP of %s is still there", r.name, e.Stage)
			}
		}
	}
	if left, _ := os.ReadDir(a.TempDir); a.root.end() != nil && len(left) > 0 {
		a.violated("%s is still in $TMPDIR", left[0].Name())
	}
}

// checkHashes has every file that a record names hold the bytes that it says,
// and the answer be the last output sealed.
func checkHashes(a *audit) {
	for _, r := range a.all {
		seen := map[ref]bool{}
		for _, e := range r.events {
			for _, named := range slices.Concat(e.Request, e.Output, e.Outputs, e.Received) {
				if !seen[named] && !holds(r.dir, named) {
					a.violated("%s: %s does not have the hash that %v gives", r.name, named.Path, e)
				}
				seen[named] = true
			}
			if e.Event == "stage_end" && len(e.Output) > 0 && (e.Sealed != (e.Cause == success) || e.Sealed && !e.Judged) {
				a.violated("%s: %v has cause %s, sealed %t and judged %t", r.name, e, e.Cause, e.Sealed, e.Judged)
			}
		}
	}
	if a.Exit != 0 {
		return
	}
	sealed := a.root.named("stage_end", "stage_carried")
	if len(sealed) == 0 || !slices.ContainsFunc(sealed[len(sealed)-1].Output, func(r ref) bool { return r.SHA256 == sum([]byte(a.Stdout)) }) {
		a.violated("the answer %q is not the last stage's output", a.Stdout)
	}
}

func holds(dir string, named ref) bool {
	content, err := os.ReadFile(filepath.Join(dir, named.Path))
	return err == nil && filepath.IsLocal(named.Path) && sum(content) == named.SHA256
}

func sum(content []byte) string {
	digest := sha256.Sum256(content)
	return hex.EncodeToString(digest[:])
}

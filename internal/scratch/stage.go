package scratch

import (
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"bot/internal/files"
	"bot/internal/record"
)

// Dir names a scratch directory under a run's root. key is any text unique to
// its owner; the name discloses nothing of it.
func Dir(root, key string) string { return root + "/" + shortHash(key) }

// Stage is the scratch of one repeat of one stage.
type Stage struct {
	Dir                             string
	Input, Output, Skills, Subflows string
	Reason                          string // for the failure hook, when no capture holds the reason
	Tmp                             Tmp
}

// NewStage names a stage's slots in dir. shared is its flow's $TMP, if it has one.
func NewStage(dir, outputExt string, shared *Tmp) Stage {
	s := Stage{Dir: dir, Input: dir + "/input", Output: dir + "/output" + outputExt, Skills: dir + "/skills", Subflows: dir + "/subflows", Reason: dir + "/reason.txt"}
	if shared != nil {
		s.Tmp = *shared
	} else {
		s.Tmp = NewTmp(dir + "/tmp")
	}
	return s
}

// Own lists the folders that hold the stage's slots. A $TMP that is its flow's is apart.
func (s Stage) Own() []string {
	if filepath.Dir(s.Tmp.Path) == s.Dir {
		return []string{s.Dir}
	}
	return []string{s.Dir, s.Tmp.Path}
}

// Create makes the directories, and fills $INPUT with verified copies.
func (s Stage) Create(inputs []record.Artifact, withSubflows bool) error {
	dirs := []string{s.Dir, s.Input, s.Skills}
	if withSubflows {
		dirs = append(dirs, s.Subflows)
	}
	for _, dir := range dirs {
		if err := files.Mkdir(dir); err != nil {
			return err
		}
	}
	if len(inputs) == 1 {
		return s.receive(inputs)
	}
	// Creating in one directory takes turns, so more hands gain little.
	var group errgroup.Group
	hands := min(runtime.GOMAXPROCS(0), 4)
	for i := range hands {
		group.Go(func() error { return s.receive(inputs[len(inputs)*i/hands : len(inputs)*(i+1)/hands]) })
	}
	return group.Wait()
}

func (s Stage) receive(inputs []record.Artifact) error {
	for _, input := range inputs {
		if err := files.CopyVerified(input.Path, s.Input+"/"+input.FileName(), input.SHA256, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// InputNames lists what $INPUT holds now.
func (s Stage) InputNames() ([]string, error) {
	entries, err := os.ReadDir(s.Input)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

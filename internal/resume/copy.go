package resume

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/record"
)

// ErrDamaged marks work that a donor does not hold whole. Any other error of a
// copy is the machine's, and no reason to pay for the work again.
var ErrDamaged = errors.New("missing or damaged")

var (
	errAltered     = errors.New("its hash is not the recorded one")
	errUncommitted = errors.New("its work was not committed")
	errUnfinished  = errors.New("its last stage was not sealed")
)

// blame judges an error in reading a donor.
func blame(err error) error {
	passing := []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, context.Canceled}
	if err == nil || slices.ContainsFunc(passing, func(kind error) bool { return errors.Is(err, kind) }) {
		return err
	}
	return fmt.Errorf("%w (%s)", ErrDamaged, err.Error())
}

// CopyTo copies the work's outputs into a run directory, checking each hash.
// With no directory it only checks.
func (w Work) CopyTo(ctx context.Context, runDir string) ([]record.Artifact, error) {
	artifacts := make([]record.Artifact, len(w.Outputs))
	for i, output := range w.Outputs {
		var to string
		if runDir != "" {
			to = runDir + "/" + output.Path
			if err := files.Mkdir(path.Dir(to)); err != nil {
				return nil, err
			}
		}
		size, err := copyRef(ctx, w.Dir, output.Ref, to)
		if err != nil {
			return nil, err
		}
		ext := path.Ext(output.Name)
		artifacts[i] = record.Artifact{Name: strings.TrimSuffix(output.Name, ext), Ext: ext, Path: to, SHA256: output.SHA256, Bytes: size}
	}
	return artifacts, nil
}

func copyRef(ctx context.Context, runDir string, ref record.Ref, to string) (size int64, err error) {
	if ref.SHA256 == "" {
		return 0, blame(errAltered)
	}
	file, err := record.OpenBeneath(runDir, ref.Path)
	if err != nil {
		return 0, blame(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, blame(err)
	}
	return info.Size(), copyFile(ctx, int(file.Fd()), info.Size(), to, ref.SHA256)
}

// Carried is an item that now lies in the new run.
type Carried struct {
	From         string
	Output       record.Artifact
	AssemblyHash string         // that it ran under
	Change       *record.Change // if it had a worktree of its own
}

// CopyTo copies the item's directory to dir, if its own record shows the last
// stage of subflow sealed. If it fails, nothing is left at dir.
func (it Item) CopyTo(ctx context.Context, dir string, subflow *assembly.Flow, twins *files.Twins) (Carried, error) {
	child := it.At.ChildDir(it.Call)
	fold, err := record.Load(it.Dir, child)
	if err != nil {
		return Carried{}, blame(err)
	}
	tail := subflow.Steps.Last()
	output := sealed(fold.Stage(tail.ID, 0), tail, tail.Name)
	if output == nil || fold.Stages[len(fold.Stages)-1].Stage != tail.ID || len(fold.Drift) > 0 {
		return Carried{}, blame(errUnfinished)
	}
	if fold.Start.Request.SHA256 != it.RequestSHA256 {
		return Carried{}, blame(errAltered)
	}
	var change *record.Change
	if fold.Start.Worktree != nil {
		if fold.Saved == nil || fold.Saved.Flaw != "" {
			return Carried{}, blame(errUncommitted)
		}
		change = &fold.Saved.Change
	}
	ref := output[0].Ref
	sizes, err := copyRun(ctx, it.Dir, child, dir, twins, ref, fold.Start.Request.Ref)
	if err != nil {
		if left := files.Remove(dir); left != nil {
			return Carried{}, left
		}
		return Carried{}, err
	}
	return Carried{
		From: it.Run, AssemblyHash: fold.Start.AssemblyHash, Change: change,
		Output: record.Artifact{Name: tail.Name, Ext: tail.Ext, Path: dir + "/" + ref.Path, SHA256: ref.SHA256, Bytes: sizes[0]},
	}, nil
}

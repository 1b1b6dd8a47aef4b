package fleet

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/record"
)

// Verified is a child run that is what its item asked for.
type Verified struct {
	End    *record.RunEnd
	Output *record.Artifact // of a success; its path is relative to the run's directory
}

// Verify judges an unpacked run directory, which holds no links, against the
// run_start that a local child would have had.
func Verify(dir string, want *record.RunStart, flow *assembly.Flow) (Verified, error) {
	fold, err := record.Load(dir, "")
	switch {
	case err != nil:
		return Verified{}, err
	case !fold.Complete():
		return Verified{}, errors.New("its record is unfinished")
	case fold.Start.Run != want.Run || fold.Start.Flow != want.Flow || fold.Start.AssemblyHash != want.AssemblyHash || fold.Start.Request != want.Request:
		return Verified{}, errors.New("its record is that of another request or assembly")
	}
	verified := Verified{End: fold.End}
	if !fold.End.OK() {
		return verified, nil
	}
	if _, err := hashed(dir, want.Request.Ref); err != nil {
		return Verified{}, err
	}
	tail := flow.Steps.Last()
	for _, stage := range fold.Stages {
		ref := stage.Sealed()
		if ref == nil {
			continue
		}
		size, err := hashed(dir, *ref)
		if err != nil {
			return Verified{}, err
		}
		if stage.Stage == tail.ID && path.Ext(ref.Path) == tail.Ext {
			verified.Output = &record.Artifact{Name: tail.Name, Ext: tail.Ext, Path: ref.Path, SHA256: ref.SHA256, Bytes: size}
		}
	}
	if verified.Output == nil {
		return Verified{}, fmt.Errorf("it claims success, and %s sealed no output", tail.ID)
	}
	return verified, nil
}

func hashed(dir string, ref record.Ref) (size int64, err error) {
	if !isLocal(ref.Path) {
		return 0, fmt.Errorf("its record names %q, which is outside it", ref.Path)
	}
	digest, err := files.Hash(dir + "/" + ref.Path)
	if err == nil && digest.SHA256 != ref.SHA256 {
		err = fmt.Errorf("%s does not have its recorded hash", ref.Path)
	}
	return digest.Bytes, err
}

func isLocal(relative string) bool {
	return relative != "." && filepath.IsLocal(relative) && path.Clean(relative) == relative
}

// IsLocalTrouble reports that a result could not be kept through no fault of its own.
func IsLocalTrouble(err error) bool {
	return slices.ContainsFunc([]error{
		syscall.ENOSPC, syscall.EDQUOT, syscall.EIO, syscall.EROFS, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, errUnfetched,
	}, func(kind error) bool { return errors.Is(err, kind) })
}

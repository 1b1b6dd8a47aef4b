package inspect

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"bot/internal/failure"
	"bot/internal/record"
)

// CopyStored writes the bytes that a file holds now, and closes it.
func CopyStored(w io.Writer, file *os.File) error {
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		_, err = io.CopyN(w, file, info.Size())
	}
	return err
}

// verified is an open file whose first size bytes matched their hash.
type verified struct {
	file *os.File
	size int64
}

func (r *Run) verify(what string, ref record.Ref) (verified, error) {
	file, err := r.open(what, ref.Path)
	if err != nil {
		return verified{}, err
	}
	hash := sha256.New()
	info, err := file.Stat()
	if err == nil {
		_, err = io.Copy(hash, io.NewSectionReader(file, 0, info.Size()))
	}
	if err == nil && hex.EncodeToString(hash.Sum(nil)) != ref.SHA256 {
		err = failure.Integrity("record-invalid", "the %s %s has changed since it was recorded: its hash does not match", what, file.Name())
	}
	if err != nil {
		file.Close()
		return verified{}, err
	}
	return verified{file, info.Size()}, nil
}

func (r *Run) copyVerified(w io.Writer, what string, ref record.Ref) error {
	source, err := r.verify(what, ref)
	if err != nil {
		return err
	}
	defer source.file.Close()
	_, err = io.CopyN(w, source.file, source.size)
	return err
}

// CopyRequest writes the run's request, once its hash has matched.
func (r *Run) CopyRequest(w io.Writer) error {
	if r.Start == nil {
		return failure.NotFound("selection-empty", "%s has recorded no request", r.Title())
	}
	return r.copyVerified(w, "request", r.Start.Request.Ref)
}

// CopyOutput writes the sealed output of a stage, or with no stage the run's
// answer, once its hash has matched.
func (r *Run) CopyOutput(w io.Writer, stage string, repeat int) error {
	ref, err := r.answer()
	if stage != "" {
		ref, err = r.stageOutput(stage, repeat)
	}
	if err != nil {
		return err
	}
	return r.copyVerified(w, "output", *ref)
}

func (r *Run) stageOutput(name string, repeat int) (*record.Ref, error) {
	stage, err := r.findStage(name, repeat)
	switch {
	case err != nil:
		return nil, err
	case stage.Sealed() != nil:
		return stage.Sealed(), nil
	case stage.End == nil:
		return nil, failure.NotFound("selection-empty", "the stage %s has not ended, so it has no output", name)
	case stage.End.Output != nil:
		return nil, failure.NotFound("selection-empty", "the stage %s ended as %s, so its output was not accepted; what it wrote is kept at %s/%s",
			name, stage.End.Cause, r.Dir(), r.path(stage.End.Output.Path))
	}
	return nil, failure.NotFound("selection-empty", "the stage %s ended as %s with no output", name, stage.End.Cause)
}

// answer is the output of a run that succeeded: the last that was sealed.
func (r *Run) answer() (*record.Ref, error) {
	var last *record.Ref
	var lastSeq int64
	var sealed []string
	for _, stage := range r.Stages {
		if ref := stage.Sealed(); ref != nil {
			last, lastSeq, sealed = ref, endSeq(stage), append(sealed, stage.Stage)
		}
	}
	for _, ending := range r.Containers {
		if carried, ok := ending.(*record.ContainerCarried); ok && carried.Seq > lastSeq && len(carried.Outputs) == 1 {
			last = &carried.Outputs[0].Ref
		}
	}
	how := "is " + string(r.State())
	switch {
	case r.End != nil && r.End.OK() && last != nil:
		return last, nil
	case r.End != nil:
		how = "ended as " + string(r.End.Cause)
	}
	if len(sealed) == 0 {
		return nil, failure.NotFound("selection-empty", "%s %s and has no output", r.Title(), how)
	}
	return nil, failure.NotFound("selection-empty", "%s %s and has no answer; %s", r.Title(), how, offer("name a stage that has an output:", "", distinct(sealed)))
}

func endSeq(stage *record.Stage) int64 {
	if stage.Carried != nil {
		return stage.Carried.Seq
	}
	return stage.End.Seq
}

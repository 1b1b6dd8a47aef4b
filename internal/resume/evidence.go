package resume

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/text"
)

const (
	evidenceName = "bot-resume-prior-failure"
	maxEvidence  = 4096
)

// Failure is how a stage ended the donor, as its next attempt is told.
type Failure struct {
	Kind            string       `json:"kind"`
	DonorRun        string       `json:"donor_run"`
	Stage           string       `json:"stage"`
	Retry           int          `json:"retry"`
	Exit            int          `json:"exit"`
	Cause           record.Cause `json:"cause"`
	Reason          *string      `json:"reason"`
	ReasonBytes     int          `json:"reason_bytes"`
	ReasonTruncated bool         `json:"reason_truncated"`
}

func (d *Donor) failure() *Failure {
	if d.End == nil || d.End.OK() || d.End.Cause == record.Signalled {
		return nil
	}
	stage := d.Stage(d.End.Stage, 0)
	if stage == nil || stage.End == nil || stage.End.OK() {
		return nil
	}
	end := stage.End
	failure := &Failure{
		Kind: "bot.resume-prior-failure", DonorRun: d.Name, Stage: end.Stage, Retry: end.Retry,
		Exit: end.Exit, Cause: end.Cause,
		ReasonBytes: max(end.ReasonBytes, len(end.Reason)), ReasonTruncated: end.ReasonBytes > len(end.Reason),
	}
	if end.Reason != "" {
		failure.Reason = &end.Reason
	}
	return failure
}

// Write keeps the evidence in a run directory, under a name that none of the
// stage's other inputs has.
func (f Failure) Write(runDir string, others []record.Artifact) (record.Artifact, error) {
	name := evidenceName
	for n := 2; slices.ContainsFunc(others, func(other record.Artifact) bool { return other.Name == name }); n++ {
		name = evidenceName + "-" + strconv.Itoa(n)
	}
	data, err := f.encode()
	dir, digest := runDir+"/"+record.ResumeDir, files.Sum(data)
	artifact := record.Artifact{Name: name, Ext: ".json", Path: dir + "/" + name + ".json", SHA256: digest.SHA256, Bytes: digest.Bytes}
	return artifact, errors.Join(err, files.Mkdir(dir), files.Write(artifact.Path, data))
}

// encode shortens the reason until its escapes fit too.
func (f Failure) encode() ([]byte, error) {
	for {
		data, err := json.Marshal(f)
		if err != nil || len(data) < maxEvidence || f.Reason == nil || *f.Reason == "" {
			return append(data, '\n'), err
		}
		f.Reason, f.ReasonTruncated = new(text.Prefix(*f.Reason, len(*f.Reason)*9/10)), true
	}
}

package resume

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"bot/internal/files"
	"bot/internal/home"
	"bot/internal/record"
)

func TestEvidenceIsBoundedAndAvoidsOtherInputs(t *testing.T) {
	reason := strings.Repeat("\x01é", 600)
	others := []record.Artifact{{Name: evidenceName, Ext: ".txt"}, {Name: evidenceName + "-2"}}
	artifact, err := Failure{Reason: &reason, ReasonBytes: len(reason)}.Write(t.TempDir(), others)
	if err != nil {
		t.Fatal(err)
	}
	var got Failure
	data, _ := os.ReadFile(artifact.Path)
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	if artifact.Name != evidenceName+"-3" || len(data) > maxEvidence || !got.ReasonTruncated || *got.Reason == "" || !strings.HasPrefix(reason, *got.Reason) {
		t.Errorf("%s holds %d bytes: %s", artifact.Name, len(data), data)
	}
}

func TestOnlyTheDonorsFaultsAreDamage(t *testing.T) {
	from := t.TempDir()
	if err := files.Write(from+"/out", []byte("x")); err != nil {
		t.Fatal(err)
	}
	sound := record.Ref{Path: "out", SHA256: files.Sum([]byte("x")).SHA256}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	try := func(ctx context.Context, ref record.Ref, to string) error {
		_, err := copyRef(ctx, from, ref, to)
		return err
	}
	for name, c := range map[string]struct {
		err     error
		damaged bool
	}{
		"another hash":     {try(t.Context(), record.Ref{Path: "out", SHA256: "00"}, ""), true},
		"no hash":          {try(t.Context(), record.Ref{Path: "out"}, ""), true},
		"no file":          {try(t.Context(), record.Ref{Path: "gone", SHA256: "00"}, ""), true},
		"nowhere to write": {try(t.Context(), sound, from+"/gone/out"), false},
		"a cancellation":   {try(cancelled, sound, ""), false},
	} {
		if c.err == nil || errors.Is(c.err, ErrDamaged) != c.damaged {
			t.Errorf("%s: %v", name, c.err)
		}
	}
}

func TestSuccessorIsTheNewestResume(t *testing.T) {
	h := home.Home{Dir: t.TempDir()}
	for name, donor := range map[string]string{"1": "", "2": "1", "3": "1", "4": "2"} {
		line := `{"event":"run_start","record":1,"continued_from":"` + donor + "\"}\n"
		if err := errors.Join(files.Mkdir(h.RunDir(name)), files.Write(h.RunDir(name)+"/"+record.FileName, []byte(line))); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{"1": "3", "2": "4", "3": ""} {
		if got := (&Donor{Name: name}).Successor(h); got != want {
			t.Errorf("%s is continued by %q, want %q", name, got, want)
		}
	}
}

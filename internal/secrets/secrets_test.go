package secrets

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func TestScrub(t *testing.T) {
	if !slices.IsSorted(credentialNames) || !slices.IsSorted(settingNames) {
		t.Error("the lists of names must stay sorted")
	}
	got := Scrub([]string{"PATH=/bin", "OPENAI_API_KEY=k", "AWS_REGION=eu", "BOT_HOME=/h", "MINE=1", "GITHUB_TOKEN=t", "OPENAI_API_KEY=again"}, []string{"MINE"})
	if want := []string{"PATH=/bin", "GITHUB_TOKEN=t"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhichVariablesAreMasked(t *testing.T) {
	for entry, want := range map[string]bool{
		"OPENAI_API_KEY=canary-7f3a9c":            true,
		"OPENAI_API_KEY=sk-1234":                  true,
		"GROQ_API_KEY=supersecret":                true,
		"GITHUB_TOKEN=ghp_abcdefghijklmnop":       true,
		"PGPASSWORD=correct horse battery":        true,
		"db_pass=hunter2hunter2":                  true,
		"MY_SECRET=/k9ZxQ+abcdefghijkl/mn":        true,
		"OPENAI_API_KEY=x":                        false,
		"OPENAI_API_KEY=mock":                     false,
		"OPENAI_API_KEY=ollama":                   false,
		"OPENAI_API_KEY=placeholder":              false,
		"POSTGRES_PASSWORD=postgres":              false,
		"AWS_REGION=ap-southeast-2":               false,
		"GOOGLE_APPLICATION_CREDENTIALS=/a/b.key": false,
		"SSH_AUTH_SOCK=/tmp/ssh-abc123/agent.42":  false,
		"TLS_KEY_FILE=/etc/ssl/private/site.key":  false,
		"SSH_KEY=" + t.TempDir():                  false,
		"TOKENIZERS_MODE=some-long-setting":       false,
		"PWD=/home/someone/project":               false,
	} {
		_, value, _ := strings.Cut(entry, "=")
		got := NewMasker([]string{entry}, nil).Mask("<" + value + ">")
		if want && got != "<"+Marker+">" || !want && got != "<"+value+">" {
			t.Errorf("%s gives %q", entry, got)
		}
	}
}

func TestOtherSpellingsOfASecret(t *testing.T) {
	const line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
	m := NewMasker(nil, []string{`pa"ss\word-long` + "\n", "-----BEGIN PRIVATE KEY-----\n" + line + "\n-----END PRIVATE KEY-----"})
	for in, want := range map[string]string{
		`{"k":"pa\"ss\\word-long"}`:   `{"k":"` + Marker + `"}`,
		"2: " + line:                  "2: " + Marker,
		"-----BEGIN PRIVATE KEY-----": "-----BEGIN PRIVATE KEY-----",
	} {
		if got := m.Mask(in); got != want {
			t.Errorf("Mask(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestNilMasker(t *testing.T) {
	var m *Masker
	m.Add("canary-7f3a9c")
	if got := m.Mask("canary-7f3a9c"); got != "canary-7f3a9c" {
		t.Errorf("got %q", got)
	}
}

func TestExactlyTheSecretBytesGoHoweverTheStreamIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		known := rapid.SliceOfN(rapid.StringMatching(`[xy]{8,12}`), 1, 3).Draw(t, "secrets")
		piece := rapid.OneOf(rapid.SampledFrom(known), rapid.StringMatching(`[xyz]{0,9}`))
		in := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		var visible []byte
		for i, hiddenUntil := 0, 0; i < len(in); i++ {
			for _, secret := range known {
				if strings.HasPrefix(in[i:], secret) {
					hiddenUntil = max(hiddenUntil, i+len(secret))
				}
			}
			if i >= hiddenUntil {
				visible = append(visible, in[i])
			}
		}
		m := NewMasker(nil, known)
		whole := m.Mask(in)
		if got := strings.ReplaceAll(whole, Marker, ""); got != string(visible) {
			t.Fatalf("%q leaves %q, want %q", in, got, visible)
		}
		var streamed strings.Builder
		w := m.Writer(&streamed)
		for chunk := range slices.Chunk([]byte(in), rapid.IntRange(1, 20).Draw(t, "chunk")) {
			_, _ = w.Write(chunk)
		}
		if err := w.Flush(); err != nil || streamed.String() != whole || w.Found() != (whole != in) {
			t.Fatalf("streamed %q (%v), want %q", streamed.String(), err, whole)
		}
	})
}

func TestAddWhileMasking(t *testing.T) {
	m := NewMasker(nil, nil)
	var group sync.WaitGroup
	for i := range 32 {
		group.Go(func() {
			token := fmt.Sprintf("refreshed-%03d", i)
			m.Add(token)
			if got := m.Mask(token); got != Marker {
				t.Errorf("got %q", got)
			}
		})
	}
	group.Wait()
}

func TestASecretIsMaskedHoweverJSONSpellsIt(t *testing.T) {
	m := NewMasker([]string{`DB_PASSWORD=salt&"pepper"42`}, nil)
	for _, spelled := range []string{`salt&\"pepper\"42`, `salt\u0026\"pepper\"42`} {
		if got := m.Mask(spelled); got != Marker {
			t.Errorf("%s gave %s", spelled, got)
		}
	}
}

package secrets

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func manyTokens(n int) *Masker {
	m := new(Masker)
	for i := range n {
		m.Add(token(i))
	}
	return m
}

func token(i int) string { return fmt.Sprintf("eyJhbGciOi.%d.%x", i, i*2654435761) }

func TestEveryOneOfManySecretsIsMasked(t *testing.T) {
	m := manyTokens(20 * maxScanned)
	var in, out strings.Builder
	for i := range 20 * maxScanned {
		if got := m.Mask("<" + token(i) + ">"); got != "<"+Marker+">" {
			t.Fatalf("token %d gave %s", i, got)
		}
		in.WriteString(token(i) + " eyJhbGciOi\n")
	}
	w := m.Writer(&out)
	for rest := []byte(in.String()); len(rest) > 0; rest = rest[min(7, len(rest)):] {
		_, _ = w.Write(rest[:min(7, len(rest))])
	}
	if _ = w.Flush(); out.String() != strings.Repeat(Marker+" eyJhbGciOi\n", 20*maxScanned) {
		t.Errorf("got %s", out.String())
	}
}

func BenchmarkMaskAmongManySecrets(b *testing.B) {
	text := strings.Repeat("an ordinary line of a tool's output, number 1234\n", 1000)
	for _, n := range []int{4, 1000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			m := manyTokens(n)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				m.Mask(text)
			}
		})
	}
}

func TestPeerPiReadsNoKeyThatIsNotScrubbed(t *testing.T) {
	installed := os.Getenv("BOT_PEER_PI")
	if installed == "" {
		t.Skip("BOT_PEER_PI does not name Pi's package; .ci/peers installs it")
	}
	source, err := os.ReadFile(filepath.Join(installed, "../pi-ai/dist/env-api-keys.js"))
	var environ []string
	for _, name := range regexp.MustCompile(`"([A-Z]+_[A-Z_]+)"`).FindAllSubmatch(source, -1) {
		environ = append(environ, string(name[1])+"=x")
	}
	if kept := Scrub(environ, nil); err != nil || len(environ) < 30 || len(kept) > 0 {
		t.Errorf("of %d variables, kept %q (%v)", len(environ), kept, err)
	}
}

package model

import (
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// KeyVariable holds the key that bot sends. Any key is accepted, so a run can be
// told from others by giving it its own.
const KeyVariable = "LOOPBACK_API_KEY"

// Install makes this server the default intelligence of a bot home, through the
// provider "loopback" in a Pi agent directory. It creates both as needed, leaves
// a config.yaml that is there alone, and returns the environment that bot needs.
func (s *Server) Install(home, pi string, wire Wire) (environ []string, err error) {
	const config = "intelligences:\n  default: {provider: loopback, model: stand-in, reasoning: \"off\"}\n"
	base := s.URL()
	if wire == Completions {
		base += "/v1"
	}
	models := fmt.Sprintf(`{"providers":{"loopback":{"baseUrl":%q,"api":%q,"apiKey":"$%s","models":[`+
		`{"id":"stand-in","contextWindow":10000000,"cost":{"input":1,"output":10,"cacheRead":0,"cacheWrite":0}}]}}}`, base, wire, KeyVariable)
	environ = []string{"BOT_HOME=" + home, "PI_CODING_AGENT_DIR=" + pi, KeyVariable + "=loopback-key-0000"}
	err = writePrivate(pi, "models.json", []byte(models))
	if _, absent := os.Stat(filepath.Join(home, "config.yaml")); absent != nil {
		err = errors.Join(err, writePrivate(home, "config.yaml", []byte(config)))
	}
	if s.config.TLS {
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.http.Certificate().Raw})
		err = errors.Join(err, writePrivate(pi, "loopback.pem", certificate))
		environ = append(environ, "SSL_CERT_FILE="+filepath.Join(pi, "loopback.pem"))
	}
	return environ, err
}

func writePrivate(dir, name string, content []byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), content, 0o600)
}

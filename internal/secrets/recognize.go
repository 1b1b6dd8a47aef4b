package secrets

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"unicode"

	"bot/internal/jsonfile"
)

// Shortest values worth masking. Below these a value is more likely a word of
// ordinary text than a secret, unless it mixes letters and digits.
const (
	shortestKnown   = 8  // a credential that a provider reads
	shortestGuessed = 12 // a variable that only sounds secret
	shortestLine    = 20 // one line of a longer secret
)

// placeholders are words that people give to servers that need no key.
var placeholders = []string{
	"anything", "api_key", "changeme", "llama.cpp", "lm-studio", "lmstudio", "localhost",
	"not-needed", "not-required", "not-used", "password", "placeholder", "required", "undefined", "whatever",
}

func isDistinctive(value string, shortest int) bool {
	if strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter) {
		shortest = shortest * 3 / 4
	}
	return len(value) >= shortest && !slices.Contains(placeholders, strings.ToLower(value))
}

// isSecretVariable judges a variable by its name, then by its value.
func isSecretVariable(name, value string) bool {
	if holds(credentialNames, name) {
		return true
	}
	return soundsSecret(name) && !holds(settingNames, name) && isDistinctive(value, shortestGuessed) && !isPath(value)
}

func soundsSecret(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 || slices.Contains(words, "PUBLIC") {
		return false
	}
	switch words[len(words)-1] {
	case "FILE", "PATH", "DIR", "SOCK", "NAME", "CMD", "COMMAND": // where the secret is
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		for _, ending := range []string{"TOKEN", "KEY", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL"} {
			if strings.HasSuffix(strings.TrimSuffix(word, "S"), ending) {
				return true
			}
		}
		return word == "PASS" || word == "PAT" || word == "PWD" && len(words) > 1
	})
}

// isPath asks the file system, because a base64 secret can start with a slash.
func isPath(value string) bool {
	if strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") {
		return true
	}
	if !strings.HasPrefix(value, "/") {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil
}

// spellings lists the forms in which a secret turns up: as it is, inside a JSON
// string, and a line at a time.
func spellings(secret string) []string {
	secret = strings.TrimSpace(secret)
	if !isDistinctive(secret, shortestKnown) {
		return nil
	}
	quoted, _ := json.Marshal(secret)                                                      // a string always encodes
	forms := []string{secret, string(quoted[1 : len(quoted)-1]), jsonfile.Escaped(secret)} // most encoders leave <, > and & alone
	for line := range strings.Lines(secret) {
		// Every PEM file has the same first and last line.
		if line = strings.TrimSpace(line); len(line) >= shortestLine && !strings.HasPrefix(line, "-----") {
			forms = append(forms, line)
		}
	}
	return forms
}

package mcp

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"bot/internal/envvar"
	"bot/internal/secrets"
)

// Guard teaches masker the secrets of every entry, used or not, and returns the
// variables that they name, which no other child is to inherit.
func (c *Config) Guard(environ []string, masker *secrets.Masker) (variables []string) {
	if len(c.entries) == 0 {
		return nil
	}
	x := expansion{env: envvar.Parse(environ)}
	for name, e := range c.entries {
		d := x.define(name, e)
		d.mask(masker)
		sent := expansion{env: x.env}
		for _, header := range e.Headers {
			sent.expand(string(header))
		}
		for _, variable := range slices.DeleteFunc(sent.named, secrets.Ordinary) { // whatever it is called
			masker.Add(x.env[variable])
		}
	}
	return slices.DeleteFunc(x.named, secrets.Ordinary)
}

// mask goes by names, as an entry also holds paths and settings that would
// garble an agent's work if they were masked.
func (d *Definition) mask(masker *secrets.Masker) {
	maskAddress(masker, d.url)
	for header, values := range d.headers {
		if strings.Contains(header, "Auth") || header == "Cookie" {
			masker.Add(values[0][strings.LastIndexByte(values[0], ' ')+1:]) // past "Bearer"
		}
		masker.AddNamed(header, values[0])
	}
	for _, setting := range slices.Concat(d.env, d.args) {
		maskAddress(masker, setting)
		if name, value, ok := strings.Cut(setting, "="); ok {
			masker.AddNamed(name, value)
			maskAddress(masker, value)
		}
		if _, token, ok := strings.Cut(setting, "Bearer "); ok {
			masker.Add(token)
		}
	}
	for i, arg := range d.args[1:] {
		if option := d.args[i]; strings.HasPrefix(option, "-") && !strings.Contains(option, "=") {
			masker.AddNamed(option, arg)
		}
	}
}

func maskAddress(masker *secrets.Masker, written string) {
	address, err := url.Parse(written)
	if err != nil || address.Host == "" {
		return
	}
	if password, ok := address.User.Password(); ok {
		_, escaped, _ := strings.Cut(address.User.String(), ":")
		masker.Add(password)
		masker.Add(escaped)
	}
	for name, values := range address.Query() {
		for _, value := range values {
			masker.AddNamed(name, value)
		}
	}
	parts := strings.Join([]string{address.User.Username(), address.EscapedPath(), address.RawQuery}, "/")
	for part := range strings.FieldsFuncSeq(parts, func(r rune) bool { return strings.ContainsRune("/&=", r) }) {
		if plain, _ := url.PathUnescape(part); looksRandom(plain) {
			masker.Add(part)
			masker.Add(plain)
		}
	}
}

// looksRandom tells a token from words, which seldom turn between letters and
// digits, or from small letters to capitals.
func looksRandom(part string) bool {
	const leastLength, leastTurns = 16, 4
	turns, last := 0, ' '
	for _, r := range part {
		if unicode.IsDigit(last) && unicode.IsLetter(r) || unicode.IsLetter(last) && unicode.IsDigit(r) || unicode.IsLower(last) && unicode.IsUpper(r) {
			turns++
		}
		last = r
	}
	return len(part) >= leastLength && turns >= leastTurns
}

// inherited is the little that a server gets beyond what its entry names: enough
// to find programs, certificates and a proxy that has no password.
func inherited(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		switch name {
		case "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "LC_ALL", "LC_CTYPE":
			return false
		case "PWD":
			return true
		}
		return !secrets.Ordinary(name) || strings.HasSuffix(strings.ToUpper(name), "_PROXY") && strings.Contains(value, "@")
	})
}

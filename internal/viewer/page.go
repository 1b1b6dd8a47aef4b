package viewer

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io/fs"
	"strings"
)

//go:embed page
var assets embed.FS

// page is the one HTML document, around the place where a report's data goes.
type page struct {
	head, tail string
	policy     string
}

// buildPage puts the styles and scripts inline, and allows only them. The
// scripts become one module, which main.js starts. connect says where the page
// may fetch from.
func buildPage(connect string) page {
	style, script := joined("page/*.css"), joined("page/*.js")+"main();\n"
	policy := "default-src 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script) +
		"; img-src data:; connect-src " + connect + "; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
	html := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script)
	head, tail, _ := strings.Cut(joined("page/index.html"), "{{data}}")
	return page{html.Replace(head), html.Replace(tail), policy}
}

func joined(pattern string) string {
	var all strings.Builder
	names, _ := fs.Glob(assets, pattern) // embedded files cannot fail
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		all.Write(content)
	}
	return all.String()
}

func hashSource(inline string) string {
	sum := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

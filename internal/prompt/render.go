// Package prompt words what the runtime says to an agent. None of it names the
// assembly's place, the record, a gate, the model, a timeout or a retry count.
package prompt

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"bot/internal/text"
)

//go:embed templates
var templateFiles embed.FS

var (
	systemTemplate    = lazily("system.tmpl")
	firstTurnTemplate = lazily("first-turn.tmpl")
	feedbackTemplates = lazily("feedback.tmpl")
)

func lazily(file string) func() *template.Template {
	return sync.OnceValue(func() *template.Template {
		// With line, a name or description cannot open a section of the prompt.
		helpers := template.FuncMap{"line": text.Inert, "fenced": fenced, "upper": strings.ToUpper, "size": text.Size}
		return template.Must(template.New(file).Funcs(helpers).ParseFS(templateFiles, "templates/"+file))
	})
}

func render(t *template.Template, data any) string {
	var out strings.Builder
	if err := t.Execute(&out, data); err != nil {
		panic(err) // the templates and their types are ours, and no value can fail them
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// fenced puts source in a code block that nothing inside it can close.
func fenced(language, source string) string {
	longest, run := 2, 0
	for i := range len(source) {
		if run++; source[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimRight(source, "\r\n") + "\n" + fence
}

// section drops the blank lines around an author's text, and nothing else.
func section(body string) string {
	blank := len(body) - len(strings.TrimLeft(body, " \t\r\n"))
	if blank == len(body) {
		return ""
	}
	return strings.TrimRight(body[strings.LastIndexByte(body[:blank], '\n')+1:], "\r\n")
}

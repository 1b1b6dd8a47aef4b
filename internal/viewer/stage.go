package viewer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"bot/internal/failure"
	"bot/internal/inspect"
	"bot/internal/readout"
	"bot/internal/record"
	"bot/internal/secrets"
	"bot/internal/text"
	"bot/providers"
)

// One page of a transcript ends at whichever comes first.
const (
	pageMessages = 200
	pageBytes    = 1 << 20
)

// stageDocument is everything of one repeat of a stage.
type stageDocument struct {
	Options    []record.Option   `json:"options"`
	Asides     []string          `json:"asides,omitempty"`
	System     *file             `json:"system,omitempty"`
	FirstTurn  *file             `json:"firstTurn,omitempty"`
	Attempts   []attemptDocument `json:"attempts"`
	Output     *file             `json:"output,omitempty"`
	Sealed     bool              `json:"sealed"`
	Transcript transcript        `json:"transcript"`
}

type attemptDocument struct {
	Results   []result           `json:"results"`
	Decisions []*record.ToolCall `json:"decisions,omitempty"`
}

// result is a check or a hook.
type result struct {
	Name    string `json:"name"`
	File    string `json:"file,omitempty"`
	Exit    *int   `json:"exit"`
	Capture *file  `json:"capture"`
}

type transcript struct {
	Messages []message `json:"messages"`
	From     int       `json:"from"`           // messages before this page
	Next     int       `json:"next,omitempty"` // where the next page starts, if there is one
	Problem  string    `json:"problem,omitempty"`

	excerpted bool
}

type message struct {
	Role   providers.Role `json:"role"`
	Tool   string         `json:"tool,omitempty"`
	Failed bool           `json:"failed,omitempty"`
	Parts  []part         `json:"parts"`
}

type part struct {
	Type providers.BlockType `json:"type"`
	Name string              `json:"name,omitempty"`
	Text string              `json:"text"`
}

// stageDocument has the page of the transcript that follows its first from messages.
func (s *subject) stageDocument(name string, repeat, from int) (*stageDocument, error) {
	stage := s.Stage(name, repeat)
	if stage == nil {
		return nil, failure.NotFound("stage-missing", "the record has no stage %q", name)
	}
	d := &stageDocument{Options: []record.Option{}, Attempts: []attemptDocument{}, Sealed: stage.Sealed() != nil}
	dir := record.At{Stage: name, Repeat: repeat}.RepeatDir()
	d.System, d.FirstTurn = s.read(dir+"/"+record.SystemFile), s.read(dir+"/"+record.FirstTurnFile)
	d.Transcript = s.transcript(dir+"/"+record.SessionFile, from)
	for _, attempt := range stage.Attempts {
		d.Options = append(d.Options[:0], attempt.Start.Options...)
		d.Attempts = append(d.Attempts, attemptDocument{s.results(attempt), attempt.Decisions})
		for _, aside := range attempt.Asides {
			d.Asides = append(d.Asides, readout.Aside(aside))
		}
	}
	switch {
	case stage.Carried != nil:
		d.Output = s.verified(stage.Carried.Output)
	case stage.End != nil && stage.End.Output != nil:
		d.Output = s.verified(*stage.End.Output)
	}
	return d, nil
}

// results puts checks and hooks in the order they ran.
func (f folder) results(attempt *record.Attempt) []result {
	var before, after []result
	for _, hook := range attempt.Hooks {
		ran := result{Name: hook.Hook + " hook", Exit: hook.Exit, Capture: f.named(hook.Capture)}
		if hook.Hook == "before" {
			before = append(before, ran)
		} else {
			after = append(after, ran)
		}
	}
	results := append([]result{}, before...)
	for _, check := range attempt.Checks {
		results = append(results, result{check.Check, check.File, check.Exit, f.named(check.Capture)})
	}
	return append(results, after...)
}

func (f folder) transcript(name string, from int) transcript {
	page := transcript{Messages: []message{}, From: from}
	source, err := f.open(name)
	if err == nil {
		defer source.Close()
		err = page.read(source, f.masker)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		page.Problem = problem(err)
	}
	return page
}

func (t *transcript) read(session io.Reader, masker *secrets.Masker) (err error) {
	size := 0
	t.Next, err = inspect.ScanSession(session, t.From, func() bool { return len(t.Messages) == pageMessages || size >= pageBytes }, func(line []byte) bool {
		var said providers.Message
		if json.Unmarshal(line, &said) != nil {
			return false
		}
		shown := t.message(&said, masker)
		for _, p := range shown.Parts {
			size += len(p.Text)
		}
		t.Messages = append(t.Messages, shown)
		return true
	})
	return err
}

func (t *transcript) message(said *providers.Message, masker *secrets.Masker) message {
	shown := message{Role: said.Role, Tool: said.ToolName, Failed: said.IsError || said.ErrorMessage != "", Parts: []part{}}
	for _, block := range append(said.Content, providers.Text(said.ErrorMessage)) {
		content := cmp.Or(block.Text, block.Thinking, string(block.Arguments))
		if block.Type == providers.BlockImage {
			content = fmt.Sprintf("An image (%s, %s), not shown", block.MimeType, text.Size(int64(len(block.Data))))
		}
		if len(content) > maxText {
			content = masker.Mask(content)
		}
		if content != "" {
			t.excerpted = t.excerpted || len(content) > maxText
			shown.Parts = append(shown.Parts, part{block.Type, block.Name, text.Excerpt(content, maxText)})
		}
	}
	return shown
}

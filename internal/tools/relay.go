package tools

import (
	"fmt"
	"net/http"

	"bot/internal/text"
	"bot/providers"
)

const maxRelayedImages = 4

// Relayed is what a tool of some other program answered.
type Relayed struct {
	Text    string
	Images  [][]byte
	IsError bool
}

// Relay masks an answer and bounds it as our own tools' are. It says what it left out.
func (w *Workspace) Relay(answer Relayed) Result {
	shown := w.head(validUTF8(w.Masker.Mask(answer.Text)))
	var images []providers.Block
	for i, data := range answer.Images[:min(len(answer.Images), maxRelayedImages)] {
		mime := http.DetectContentType(data) // a provider rejects an image under the wrong type
		note := "is attached"
		if err := w.canShow(string(data), mime); err != nil {
			note = "is not shown: " + err.Error()
		} else {
			images = append(images, providers.Image(data, mime))
		}
		shown = withNote(shown, fmt.Sprintf("[Image %d (%s, %s) %s.]", i+1, mime, text.Size(int64(len(data))), note))
	}
	if len(answer.Images) > maxRelayedImages {
		shown = withNote(shown, fmt.Sprintf("[Only the first %d of %d images are taken.]", maxRelayedImages, len(answer.Images)))
	}
	result := Say(shown)
	result.Content, result.IsError = append(result.Content, images...), answer.IsError
	return result
}

// head keeps the start of a long text, and all of it in a file.
func (w *Workspace) head(whole string) string {
	if len(whole) <= maxBytes {
		return whole
	}
	copied := spill{dir: w.SpillDir, name: "result"}
	copied.start([]byte(whole))
	copied.close()
	shown, total := text.Prefix(whole, maxBytes), int64(len(whole))
	return withNote(shown, fmt.Sprintf("[Output cut. Showing the first %s of %s. %s]", text.Size(int64(len(shown))), text.Size(total), copied.describe(total)))
}

package tools

import (
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for DecodeConfig
	_ "image/jpeg"
	_ "image/png"
	"io"
	"net/http"
	"strings"

	"bot/internal/text"
	"bot/providers"
)

// The strictest provider's limits. An image that a provider rejects would stay
// in the session and fail every later request.
const (
	maxImageBytes = (5 << 20) / 4 * 3 // 5 MiB as base64
	maxImageSide  = 8000
)

var errImage = errors.New("the file is an image")

// sniffer passes a file on as text, unless it starts like an image that models take.
type sniffer struct {
	text io.Writer
	mime string
}

func (s *sniffer) Write(chunk []byte) (int, error) {
	if s.mime == "" {
		s.mime = http.DetectContentType(chunk)
	}
	if modelsTake(s.mime) {
		return 0, errImage
	}
	return s.text.Write(chunk)
}

func modelsTake(mime string) bool {
	return mime == "image/png" || mime == "image/jpeg" || mime == "image/gif" || mime == "image/webp"
}

func (w *Workspace) readImage(ctx context.Context, f *file, mime string) (Result, error) {
	caption := fmt.Sprintf("Image file (%s, %s)", mime, text.Size(f.stat.Size))
	if !w.Images {
		return Say(caption + ". Images cannot be shown to you" + w.ifBash("examine it with bash") + "."), nil
	}
	data, err := f.contents(ctx, maxImageBytes)
	if errors.Is(err, errTooLarge) {
		return Result{}, fmt.Errorf("the image is larger than %s; read a smaller copy", text.Size(maxImageBytes))
	}
	if err != nil {
		return Result{}, err
	}
	if err := checkSides(data, mime); err != nil {
		return Result{}, err
	}
	return Result{Content: []providers.Block{providers.Text(caption), providers.Image([]byte(data), mime)}}, nil
}

// canShow says why an image cannot go to the model.
func (w *Workspace) canShow(data, mime string) error {
	switch {
	case !w.Images:
		return errors.New("images cannot be shown to you")
	case !modelsTake(mime):
		return errors.New("it is not a png, jpg, gif or webp image")
	case len(data) > maxImageBytes:
		return fmt.Errorf("it is larger than %s", text.Size(maxImageBytes))
	}
	return checkSides(data, mime)
}

func checkSides(data, mime string) error {
	if mime == "image/webp" { // the standard library has no decoder for it
		return nil
	}
	size, _, err := image.DecodeConfig(strings.NewReader(data))
	if err != nil {
		return fmt.Errorf("it is a damaged image: %w", err)
	}
	if max(size.Width, size.Height) > maxImageSide {
		return fmt.Errorf("the image is over %d pixels on a side; read a smaller copy", maxImageSide)
	}
	return nil
}

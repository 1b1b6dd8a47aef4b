package wire

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"unsafe"

	"bot/internal/jsonfile"
	"bot/providers"
)

// Body is a request as a list of pieces that it does not own. A long history
// goes from its cached encodings to the socket without being joined.
type Body struct {
	pieces [][]byte
	size   int64
}

// NewBody returns a body with room for about so many pieces.
func NewBody(pieces int) *Body { return &Body{pieces: make([][]byte, 0, pieces)} }

// Add appends bytes that will not change.
func (b *Body) Add(piece []byte) {
	b.pieces = append(b.pieces, piece)
	b.size += int64(len(piece))
}

// AddString appends a string without copying it. Pieces are only ever read.
func (b *Body) AddString(piece string) { b.Add(unsafe.Slice(unsafe.StringData(piece), len(piece))) }

// MarkCached asks a prompt cache to keep the request up to here. The last
// piece must end a JSON object, which gains the marker.
func (b *Body) MarkCached() {
	last := &b.pieces[len(b.pieces)-1]
	*last = (*last)[:len(*last)-1]
	b.size--
	b.AddString(`,"cache_control":{"type":"ephemeral"}}`)
}

// AddCachedText appends a JSON string as a list of one marked text block.
func (b *Body) AddCachedText(encoded []byte) {
	b.AddString(`[{"type":"text","text":`)
	b.Add(encoded)
	b.AddString("}")
	b.MarkCached()
	b.AddString("]")
}

// AddTools appends the tools field, which hosts refuse to see empty.
func (b *Body) AddTools(tools []*providers.Tool, owner any, encode func(*providers.Tool) []byte, marked bool) {
	if len(tools) == 0 {
		return
	}
	b.AddString(`,"tools":[`)
	b.AddEach(tools, owner, encode)
	if marked {
		b.MarkCached()
	}
	b.AddString("]")
}

// AddEach appends tools, separated by commas.
func (b *Body) AddEach(tools []*providers.Tool, owner any, encode func(*providers.Tool) []byte) {
	for i, tool := range tools {
		if i > 0 {
			b.AddString(",")
		}
		b.Add(tool.Encoded(owner, encode))
	}
}

// Bytes joins the pieces.
func (b *Body) Bytes() []byte { return bytes.Join(b.pieces, nil) }

func (b *Body) attach(request *http.Request) {
	request.ContentLength, request.GetBody = b.size, b.open
	request.Body, _ = b.open()
}

func (b *Body) open() (io.ReadCloser, error) { return &bodyReader{rest: b.pieces}, nil }

// bodyReader leaves the list intact, unlike net.Buffers, so that a redirect or
// a stale connection can send it again.
type bodyReader struct {
	piece []byte
	rest  [][]byte
}

func (r *bodyReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.piece) == 0 {
			if len(r.rest) == 0 {
				return n, io.EOF
			}
			r.piece, r.rest = r.rest[0], r.rest[1:]
		}
		copied := copy(p[n:], r.piece)
		r.piece = r.piece[copied:]
		n += copied
	}
	return n, nil
}

func (*bodyReader) Close() error { return nil }

// JSON encodes a value of a wire's own types. Raw JSON in it was checked when
// it was read, so a failure is a bug.
func JSON(value any) []byte {
	line, err := jsonfile.Line(value)
	if err != nil {
		panic(fmt.Errorf("encoding a model request: %w", err))
	}
	return line[:len(line)-1]
}

// Members encodes a struct, map or slice without its outer brackets.
func Members(value any) []byte {
	encoded := JSON(value)
	return encoded[1 : len(encoded)-1]
}

// Prompt remembers the encoding of the latest system prompt, which the turns
// of a session and the items of a FANOUT have in common.
type Prompt struct {
	latest atomic.Pointer[encodedPrompt]
}

type encodedPrompt struct {
	text  string
	bytes []byte
}

// Encoded returns text as a JSON string.
func (p *Prompt) Encoded(text string) []byte {
	latest := p.latest.Load()
	if latest == nil || latest.text != text {
		latest = &encodedPrompt{text, JSON(text)}
		p.latest.Store(latest)
	}
	return latest.bytes
}

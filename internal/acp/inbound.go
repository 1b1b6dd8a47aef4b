package acp

import (
	"bufio"
	"encoding/json"
	"io"

	sdk "github.com/coder/acp-go-sdk"
)

// maxLine bounds one message from an agent.
const maxLine = 64 << 20

// inbound hands the SDK an agent's requests and responses, and takes the
// notifications itself. The SDK would queue those and hang up at 1,024, which a
// burst of text reaches; here a burst only waits.
type inbound struct {
	lines  *bufio.Scanner
	update func(json.RawMessage)
	rest   []byte
}

func newInbound(from io.Reader, update func(json.RawMessage)) *inbound {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxLine)
	return &inbound{lines: lines, update: update}
}

func (in *inbound) Read(into []byte) (int, error) {
	for len(in.rest) == 0 {
		if !in.lines.Scan() {
			return 0, io.EOF
		}
		var message struct {
			ID, Params json.RawMessage
			Method     string
		}
		switch line := in.lines.Bytes(); {
		case json.Unmarshal(line, &message) != nil: // some agents print a banner
		case message.ID != nil:
			in.rest = append(append(in.rest, line...), '\n')
		case message.Method == sdk.ClientMethodSessionUpdate:
			in.update(message.Params)
		}
	}
	n := copy(into, in.rest)
	in.rest = in.rest[n:]
	return n, nil
}

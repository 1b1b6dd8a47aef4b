package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"

	"bot/internal/envvar"
	"bot/internal/secrets"
	"bot/internal/wait"
	"bot/supervision/process"
)

const (
	lastWordsBytes = 1500
	edgeBytes      = 256 // of a message too long to read, in which to find its id
)

// program is a server's process as the SDK's transport. The SDK's own would start
// it outside the spawner, and would drop every agent's call at one line of
// logging on stdout or one result that is too long.
type program struct {
	process *process.Process
	lines   *bufio.Reader
	turn    chan struct{} // the right to write
	stderr  secrets.Tail
	masker  *secrets.Masker
	lost    func()
}

// launch starts the program, which lives until ctx ends. It calls lost when the
// program has ended, before any call hears of it.
func (s *server) launch(ctx context.Context, lost func()) (*program, error) {
	dir := under(s.host.Workspace, s.dir)
	env := envvar.Parse(inherited(s.host.Environ), s.host.Overrides, s.env)
	path, err := findProgram(s.args[0], dir, env["PATH"])
	if err != nil {
		return nil, err
	}
	p := &program{turn: make(chan struct{}, 1), masker: s.host.Masker, lost: lost}
	if p.process, err = s.host.Scope.Start(ctx, process.Command{Path: path, Args: s.args, Env: env.Environ(), Dir: dir, Output: &p.stderr}); err != nil {
		return nil, err
	}
	p.lines = bufio.NewReaderSize(p.process.Stdout, 64<<10)
	return p, nil
}

// findProgram searches the server's own PATH, which its entry may set.
func findProgram(command, dir, searched string) (string, error) {
	candidates := []string{under(dir, command)}
	if !strings.Contains(command, "/") {
		candidates = slices.DeleteFunc(filepath.SplitList(searched), func(folder string) bool { return !filepath.IsAbs(folder) })
		for i := range candidates {
			candidates[i] = filepath.Join(candidates[i], command)
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	if first, _, spaced := strings.Cut(command, " "); spaced {
		return "", fmt.Errorf(`its command, "%s ...", is not a program; put the program alone in "command" and the rest in "args"`, first)
	}
	return "", fmt.Errorf("no program %s was found; install it, or give its full path", command)
}

func (p *program) Connect(context.Context) (sdk.Connection, error) { return p, nil }
func (p *program) SessionID() string                               { return "" }

// Close ends its input, which is how a server is asked to exit.
func (p *program) Close() error {
	time.AfterFunc(farewell, p.process.Stop)
	return p.process.Stdin.Close()
}

func (p *program) wait() {
	if p != nil {
		_, _ = p.process.Wait()
	}
}

// Read skips the lines that are no message.
func (p *program) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, whole, err := p.readLine()
		if !whole {
			if response := failing(line, errTooLong); response != nil {
				return response, nil
			}
		} else if message, undecodable := jsonrpc.DecodeMessage(line); undecodable == nil {
			return message, nil
		} else if response := salvage(line); response != nil {
			return response, nil
		}
		if err != nil {
			_ = p.process.Stdout.Close()
			return nil, p.death()
		}
	}
}

// readLine gives only the two ends of a line that is too long.
func (p *program) readLine() (line []byte, whole bool, err error) {
	for whole, err = true, bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = p.lines.ReadSlice('\n')
		line = append(line, part...)
		if whole = whole && len(line) <= maxMessageBytes; !whole {
			line = append(line[:edgeBytes], line[len(line)-edgeBytes:]...)
		}
	}
	return line, whole, err
}

// responseID finds an id of ours, which servers put either first or last.
var responseID = sync.OnceValue(func() *regexp.Regexp {
	const id, version = `"id"\s*:\s*(\d+)\s*`, `"jsonrpc"\s*:\s*"2.0"\s*`
	return regexp.MustCompile(`^\s*\{\s*(?:` + version + `,\s*)?` + id + `|` + id + `(?:,\s*` + version + `)?\}\s*$`)
})

// salvage finds the answer in a line that is not JSON, so that its call does not
// wait out its time. A log with no newline may precede it, or it may hold a NaN.
func salvage(line []byte) *jsonrpc.Response {
	start := bytes.Index(line, []byte(`{"`))
	if start < 0 || !bytes.Contains(line, []byte(`"jsonrpc"`)) {
		return nil
	}
	if message, err := jsonrpc.DecodeMessage(line[start:]); err == nil {
		response, _ := message.(*jsonrpc.Response) // a request here is one of ours, logged
		return response
	}
	if start > 0 || !bytes.Contains(line, []byte(`"result"`)) {
		return nil
	}
	return failing(line, errGarbled)
}

var errGarbled = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the call ran, but its result is not valid JSON"}

// failing answers with err the call that an unusable line was for, if it names one.
func failing(line []byte, err error) *jsonrpc.Response {
	found := responseID().FindSubmatch(line)
	if found == nil {
		return nil
	}
	number, _ := strconv.ParseFloat(string(bytes.Join(found[1:], nil)), 64)
	id, _ := jsonrpc.MakeID(number) // any number will do
	return &jsonrpc.Response{ID: id, Error: err}
}

// Write gives up with ctx, though the server has stopped reading. A message that
// was begun is still finished, or the next would be garbled.
func (p *program) Write(ctx context.Context, message jsonrpc.Message) error {
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if !wait.Turn(ctx, p.turn) {
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		defer func() { <-p.turn }()
		_, err := p.process.Stdin.Write(append(encoded, '\n'))
		written <- err
	}()
	select {
	case err = <-written:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err != nil {
		return p.death()
	}
	return nil
}

// death waits for a program whose pipes have closed, and says how it ended.
func (p *program) death() error {
	defer p.lost()
	defer time.AfterFunc(farewell, p.process.Stop).Stop()
	switch exit, err := p.process.Wait(); {
	case err != nil:
		return err
	case exit.Signal != 0:
		return &exited{"it was ended by " + unix.SignalName(exit.Signal) + p.lastWords()}
	default:
		return &exited{"it exited with code " + strconv.Itoa(exit.Code) + p.lastWords()}
	}
}

type exited struct{ how string }

func (e *exited) Error() string { return e.how }

func (p *program) lastWords() string {
	if p == nil {
		return ""
	}
	words := p.stderr.Last(p.masker, lastWordsBytes)
	if words == "" {
		return ""
	}
	return "; it last wrote: " + words
}

package actors

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"bot/assembly"
	"bot/internal/envvar"
	"bot/internal/files"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
	"bot/supervision/process"
)

const (
	maxCapture    = 16 << 20
	exitBlocked   = 75
	exitCannotRun = 126
	exitNotFound  = 127
)

// executor is how the check and hook actors run a file of the assembly: hashed
// first, permitted, on a clock of its own, with its output captured.
type executor struct {
	member
	*site
	at record.At
}

type execution struct {
	file      assembly.Executable
	args, env []string
	capture   string       // relative to the run directory
	announce  record.Event // optional
}

// executed is what became of a program that was started.
type executed struct {
	exit    *int             // nil if it was killed
	printed []byte           // read back only when it did not exit 0
	broken  *messages.Ending // set when the exit code is no verdict
}

// execute ends the actor if the program may not start; otherwise then gets its end.
func (e *executor) execute(x execution, then func(executed)) {
	e.admitProcess(func(place messages.Ticket) {
		e.step(func() error {
			if err := files.Verify(e.assemblyDir+"/"+x.file.Path, x.file.SHA256); err != nil {
				return err
			}
			return files.Mkdir(filepath.Dir(e.path(x.capture)))
		}, func() {
			e.proceed(messages.Append{Start: x.announce, Purpose: messages.Finishing}, func() {
				e.launch(x, func(result executed) {
					e.release(place, false)
					then(result)
				})
			})
		})
	})
}

func (e *executor) launch(x execution, then func(executed)) {
	limit := e.options.Timeout.Value
	clock := e.NewClock(time.Duration(limit)*time.Second, func() {
		e.Cancel(messages.Broken(record.Timeout, fmt.Sprintf("%s ran past the stage's timeout of %d s", x.file.Path, limit)))
	})
	clock.Run()
	supervision.Go(e, func(ctx context.Context) (executed, error) { return e.run(ctx, x) }, func(result executed, err error) {
		clock.Stop()
		if err != nil {
			result.broken = new(e.endingFor(err))
		}
		then(result)
	})
}

// run is off the mailbox. Its error means that the program gave no verdict.
func (e *executor) run(ctx context.Context, x execution) (executed, error) {
	capture, err := os.Create(e.path(x.capture))
	if err != nil {
		return executed{}, err
	}
	path, masked := e.assemblyDir+"/"+x.file.Path, e.Masker.Writer(capture)
	exit, err := e.scope.Run(ctx, process.Command{
		Path: path, Args: append([]string{path}, x.args...), Dir: e.pwd,
		Env:    envvar.Overlay(withSlots(e.environ, e.slots(e.scratch.Tmp.Path)), x.env),
		Output: masked, MaxOutput: maxCapture,
	})
	if cannot, ok := errors.AsType[*process.ExecError](err); ok {
		exit.Code = exitCannotRun
		if errors.Is(cannot, syscall.ENOENT) {
			exit.Code = exitNotFound
		}
		_, err = io.WriteString(masked, cannot.Err.Error()+"\n")
	}
	if err = errors.Join(err, masked.Flush(), capture.Close()); err != nil {
		return executed{}, err
	}
	var result executed
	if exit.Code >= 0 && !exit.Cancelled && !exit.Overflowed {
		result.exit = &exit.Code
	}
	if exit.Code > 0 {
		result.printed, err = os.ReadFile(capture.Name())
	}
	return result, errors.Join(err, noVerdict(x.file.Path, exit, result.printed))
}

func noVerdict(file string, exit process.Exit, printed []byte) error {
	switch {
	case exit.Cancelled:
		return context.Canceled
	case exit.Overflowed:
		return fmt.Errorf("%s printed more than %d MiB; send long output to a file", file, maxCapture>>20)
	case exit.Unclosed:
		return fmt.Errorf("%s did not close its captured output after exiting; redirect the output of what it leaves running", file)
	case exit.Code < 0:
		return fmt.Errorf("%s was killed by %s", file, unix.SignalName(exit.Signal))
	case exit.Code == exitCannotRun || exit.Code == exitNotFound:
		return fmt.Errorf("%s could not be executed, or could not run a command (exit %d); check its #! line and PATH: %s", file, exit.Code, printed)
	}
	return nil
}

// words is what a program that exited non-zero said, for a reason.
func (r executed) words(file string) string {
	switch {
	case !utf8.Valid(r.printed):
		return fmt.Sprintf("%s exited %d; what it printed is not UTF-8 text, and is in its capture", file, *r.exit)
	case len(bytes.TrimSpace(r.printed)) == 0:
		return fmt.Sprintf("%s exited %d", file, *r.exit)
	}
	return string(r.printed)
}

// capture is path if the program printed anything there, and otherwise "".
func (r executed) capture(path string) string {
	if len(r.printed) == 0 {
		return ""
	}
	return path
}

package scenario

import (
	"fmt"
	"strings"
)

// Moment is a point in a run at which a signal can be aimed.
type Moment string

const (
	StartUp   Moment = "start-up"
	ModelCall Moment = "model"
	Backoff   Moment = "backoff"
	Tool      Moment = "tool"
	Gate      Moment = "gate"
	Hook      Moment = "hook"
	Program   Moment = "program"
	Deadline  Moment = "deadline" // work begins that will end as its timeout does
	Sealing   Moment = "sealing"  // a stage's work has ended
	Teardown  Moment = "teardown" // the last stage's has
)

// Beat is word, from the model or a child process, that a run has come to a
// moment. Beats time the signals, and show what ran whatever the record says.
type Beat struct {
	Moment Moment
	Stage  string // its folder in the assembly
	Detail string // a FANOUT item's id, or the cause that a failure hook was given
}

const (
	beatsVariable  = "SOAK_BEATS"
	holdVariable   = "SOAK_HOLD_"
	mendedVariable = "SOAK_MENDED"
)

// beat is the command that sends one, and then lingers if the run is held there.
func beat(moment Moment, stage string) string {
	return fmt.Sprintf(`echo "%s %s $CAUSE" >"$%s"; eval "$%s%[1]s"`, moment, stage, beatsVariable, holdVariable)
}

// ParseBeat reads a line that a child process sent.
func ParseBeat(line string) Beat {
	moment, rest, _ := strings.Cut(line, " ")
	stage, detail, _ := strings.Cut(rest, " ")
	return Beat{Moment(moment), stage, detail}
}

// Environ is what a run's child processes need, given the pipe for their beats.
func (r Run) Environ(beats string) []string {
	environ := []string{beatsVariable + "=" + beats}
	if !r.Flawed {
		environ = append(environ, mendedVariable+"=1")
	}
	if r.Strike != nil && r.Strike.Linger != "" {
		environ = append(environ, holdVariable+string(r.Strike.Moment)+"="+r.Strike.Linger)
	}
	return environ
}

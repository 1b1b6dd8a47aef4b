package spawner

import "syscall"

// The socket is a stream of little-endian 32-bit words and counted strings.
// Both ends are the same binary, so neither checks the other's framing.

// Op is what a request asks for.
type Op uint32

const (
	// Start runs a Program, with the attached descriptor as stdout and stderr.
	Start Op = iota
	// Stop terminates a job's group. A job that is gone is ignored.
	Stop
	// Discard reads the attached descriptor to its end, so that a background
	// writer neither blocks nor dies.
	Discard
	// Hurry kills everything, now and from now on.
	Hurry
	// Confine takes the attached Landlock ruleset for programs that have Writable.
	Confine
	// Stdin and Stdout each give the attached descriptor to the job's Start,
	// which comes next. Such a job is told when it has Started.
	Stdin
	Stdout
)

// NoFD stands for a request without a descriptor.
const NoFD = -1

const headerSize = 12 // operation, job, length of the body

// Program is the body of a Start request.
type Program struct {
	Path, Dir string
	Evidence  string // the directory that names the groups, the same for every Start
	Args, Env []string
	Writable  []string // if there are any, it is confined and may write only there
}

// AppendRequest encodes a request. Only Start has a program.
func AppendRequest(b []byte, op Op, job uint32, p *Program) []byte {
	b = appendWords(b, uint32(op), job, 0)
	if p == nil {
		return b
	}
	body := len(b)
	for _, list := range [][]string{{p.Path, p.Dir, p.Evidence}, p.Args, p.Env, p.Writable} {
		b = appendWords(b, uint32(len(list)))
		for _, s := range list {
			b = append(appendWords(b, uint32(len(s))), s...)
		}
	}
	appendWords(b[:body-4], uint32(len(b)-body))
	return b
}

func decodeProgram(body string) Program {
	next := func() int {
		n := word(body, 0)
		body = body[4:]
		return int(n)
	}
	list := func() []string {
		items := make([]string, next())
		for i := range items {
			n := next()
			items[i], body = body[:n], body[n:]
		}
		return items
	}
	place := list()
	return Program{Path: place[0], Dir: place[1], Evidence: place[2], Args: list(), Env: list(), Writable: list()}
}

// Event is what became of a job. Every job gets one last reply, which is any
// event but Started and Exited.
type Event uint32

const (
	// Exited says that the leader ended and others in its group live on.
	Exited Event = iota
	// Gone says that the whole group has ended.
	Gone
	// Unkillable says that the group outlived SIGKILL.
	Unkillable
	// NotStarted says that fork or exec failed.
	NotStarted
	// NotRecorded says that the evidence could not be written.
	NotRecorded
	// Started says that the program is running.
	Started
)

// ReplySize is the length of every encoded Reply.
const ReplySize = 16

// Reply is news of one job.
type Reply struct {
	Job    uint32
	Event  Event
	Status syscall.WaitStatus // the leader's, with Exited and Gone
	Errno  syscall.Errno      // with NotStarted and NotRecorded
}

func (r Reply) appendTo(b []byte) []byte {
	return appendWords(b, r.Job, uint32(r.Event), uint32(r.Status), uint32(r.Errno))
}

// DecodeReply reads the first ReplySize bytes of b.
func DecodeReply(b []byte) Reply {
	return Reply{word(b, 0), Event(word(b, 1)), syscall.WaitStatus(word(b, 2)), syscall.Errno(word(b, 3))}
}

// appendWords and word stand in for encoding/binary, which initialises too late.
func appendWords(b []byte, words ...uint32) []byte {
	for _, w := range words {
		b = append(b, byte(w), byte(w>>8), byte(w>>16), byte(w>>24))
	}
	return b
}

func word[T string | []byte](b T, index int) uint32 {
	b = b[4*index:]
	return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
}

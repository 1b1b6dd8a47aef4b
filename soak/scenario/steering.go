package scenario

import "syscall"

// An operator's commands to a live run.
func init() {
	pause, unpause, stop := Blow{Command: "pause"}, Blow{Command: "unpause"}, Blow{Command: "stop", Signal: syscall.SIGTERM}
	volleys = append(volleys,
		volley{3, func(func() Blow) []Blow { return []Blow{pause, unpause} }},
		volley{4, func(handled func() Blow) []Blow { return []Blow{pause, handled()} }},
		volley{1, func(func() Blow) []Blow { return []Blow{pause, kill} }},
		volley{1, func(func() Blow) []Blow { return []Blow{pause, stop} }},
		volley{2, func(func() Blow) []Blow { return []Blow{stop} }})
}

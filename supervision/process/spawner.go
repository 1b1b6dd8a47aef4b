package process

import (
	"context"
	"errors"
)

// Spawner starts every child of one run.
type Spawner struct{ evidenceDir string }

// NewSpawner returns a spawner whose process starts at first use.
func NewSpawner(evidenceDir string) *Spawner { return &Spawner{evidenceDir} }

// Warm starts the process in the background.
func (s *Spawner) Warm() {}

// Hurry kills everything now.
func (s *Spawner) Hurry() {}

// Close ends everything beneath the spawner.
func (s *Spawner) Close() error { return nil }

// Scope owns the processes of one stage.
type Scope struct{}

// NewScope returns an empty scope.
func (s *Spawner) NewScope() *Scope { return &Scope{} }

// Run runs a command to its end.
func (sc *Scope) Run(context.Context, Command) (Exit, error) { return Exit{}, errors.ErrUnsupported }

// Sweep terminates what the scope left running.
func (sc *Scope) Sweep() error { return nil }

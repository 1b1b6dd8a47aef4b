package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"bot/internal/failure"
	"bot/internal/fleet"
)

// fleetAccess is the options that name a broker.
type fleetAccess struct {
	address                fleetAddress
	credentials, authority existingFile
}

func (o *fleetAccess) take(flags *pflag.FlagSet, usage string) {
	flags.Var(&o.address, "fleet", usage)
	flags.Var(&o.credentials, "fleet-creds", "sign in to the fleet with the NATS .creds file or NKey seed at `PATH`")
	flags.Var(&o.authority, "fleet-ca", "trust the fleet's certificate if the authority in the PEM file at `PATH` signed it")
}

func (o *fleetAccess) given() bool { return o.address.Address != nil }

func (o *fleetAccess) access() fleet.Access {
	return fleet.Access{Address: o.address.Address, Credentials: string(o.credentials), Authority: string(o.authority)}
}

// require is for the commands that are nothing without a fleet.
func (o *fleetAccess) require() error {
	if !o.given() {
		return failure.Request("option-required", "name the NATS server with --fleet URL, such as --fleet nats://127.0.0.1:4222")
	}
	return nil
}

// hidden is what a sandbox must keep from agents, who could otherwise send work
// to a worker that has none.
func (o *fleetAccess) hidden() []string {
	if o.credentials == "" {
		return nil
	}
	return []string{string(o.credentials)}
}

// fleetAddress never prints a password or token, so a record holds none.
type fleetAddress struct{ fleet.Address }

func (a *fleetAddress) Type() string { return "url" }

func (a *fleetAddress) Set(typed string) (err error) {
	if typed == "off" {
		a.Address = nil
		return nil
	}
	if a.Address, err = fleet.ParseAddress(typed); err != nil {
		return failure.Request("value-invalid", "--fleet cannot be read; %w", err)
	}
	return nil
}

// existingFile is kept absolute, for a resume.
type existingFile string

func (f *existingFile) Type() string   { return "path" }
func (f *existingFile) String() string { return string(*f) }

func (f *existingFile) Set(typed string) error {
	if info, err := os.Stat(typed); err != nil || !info.Mode().IsRegular() {
		return errors.New("give a file that exists")
	}
	path, err := filepath.Abs(typed)
	*f = existingFile(path)
	return err
}

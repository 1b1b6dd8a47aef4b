package main

import (
	"github.com/spf13/pflag"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/fleet"
)

// takeFleet adds the options that name a broker.
func takeFleet(flags *pflag.FlagSet, access *fleet.Access, usage string) {
	flags.Var((*fleetAddress)(&access.Address), "fleet", usage)
	flags.Var((*cli.File)(&access.Credentials), "fleet-creds", "sign in to the fleet with the NATS .creds file or NKey seed at `PATH`")
	flags.Var((*cli.File)(&access.Authority), "fleet-ca", "trust the fleet's certificate if the authority in the PEM file at `PATH` signed it")
}

// requireFleet is for the commands that are nothing without one.
func requireFleet(access fleet.Access) error {
	if access.Address == nil {
		return failure.Request("option-required", "name the NATS server with --fleet URL, such as --fleet nats://127.0.0.1:4222")
	}
	return nil
}

// fleetAddress never prints a password or token, so a record holds none.
type fleetAddress fleet.Address

func (a *fleetAddress) Type() string   { return "url" }
func (a *fleetAddress) String() string { return fleet.Address(*a).String() }

func (a *fleetAddress) Set(typed string) error {
	if typed == "off" {
		*a = nil
		return nil
	}
	address, err := fleet.ParseAddress(typed)
	if err != nil {
		return failure.Request("value-invalid", "--fleet cannot be read; %w", err)
	}
	*a = fleetAddress(address)
	return nil
}

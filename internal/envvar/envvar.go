// Package envvar handles environments, which the system gives as NAME=value entries.
package envvar

import (
	"slices"
	"strings"
)

// Set is variables by name.
type Set map[string]string

// Parse keeps the last value of each variable.
func Parse(environs ...[]string) Set {
	set := Set{}
	for _, entry := range slices.Concat(environs...) {
		name, value, _ := strings.Cut(entry, "=")
		set[name] = value
	}
	return set
}

// Environ gives the entries in order. It is never nil, which to a child would
// mean the whole of ours.
func (s Set) Environ() []string {
	environ := make([]string, 0, len(s))
	for name, value := range s {
		environ = append(environ, name+"="+value)
	}
	slices.Sort(environ)
	return environ
}

// Without returns a copy of environ that lacks the named variables.
func Without(environ []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// Overlay gives environ with each of entries in place of any of its name.
func Overlay(environ, entries []string) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i], _, _ = strings.Cut(entry, "=")
	}
	return append(Without(environ, names...), entries...)
}

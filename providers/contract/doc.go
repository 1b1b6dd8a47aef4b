// Package contract holds the tests that every wire API must pass, run through
// connect against loopback servers that refuse what the real services refuse.
// A new wire adds a dialect and lists it in dialects.
package contract

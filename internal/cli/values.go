package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// The kinds of option that pflag lacks. Each sets what it is given a pointer to,
// and spells itself so that Set takes it again from any working directory.

// Number is a whole number from least to most.
func Number[T int | int64](value *T, least, most T) pflag.Value {
	return &number[T]{value, least, most}
}

// Count is a whole number from 1.
func Count(value *int) pflag.Value { return Number(value, 1, math.MaxInt32) }

type number[T int | int64] struct {
	value       *T
	least, most T
}

func (n *number[T]) Type() string   { return "number" }
func (n *number[T]) String() string { return strconv.FormatInt(int64(*n.value), 10) }

func (n *number[T]) Set(typed string) error {
	value, err := strconv.ParseInt(typed, 10, 64)
	if err != nil || value < int64(n.least) || value > int64(n.most) {
		return fmt.Errorf("give a whole number from %d to %d", n.least, n.most)
	}
	*n.value = T(value)
	return nil
}

// OneOf is a word from a list. The mend is what to say of any other.
func OneOf(value *string, mend string, words ...string) pflag.Value {
	return &oneOf{value, mend, words}
}

type oneOf struct {
	value *string
	mend  string
	words []string
}

func (o *oneOf) Type() string   { return "MODE" }
func (o *oneOf) String() string { return *o.value }

func (o *oneOf) Set(typed string) error {
	if !slices.Contains(o.words, typed) {
		return errors.New(o.mend)
	}
	*o.value = typed
	return nil
}

// Dollars is an amount above 0.
type Dollars float64

func (d *Dollars) Type() string   { return "number" }
func (d *Dollars) String() string { return strconv.FormatFloat(float64(*d), 'f', -1, 64) }

func (d *Dollars) Set(typed string) error {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(typed, "$"), 64)
	if err != nil || !(amount > 0) || math.IsInf(amount, 0) {
		return errors.New("give an amount of US dollars above 0, such as 2.50")
	}
	*d = Dollars(amount)
	return nil
}

// Span is a time above 0.
type Span time.Duration

func (t *Span) Type() string { return "duration" }

func (t *Span) String() string {
	if *t == 0 {
		return ""
	}
	return time.Duration(*t).String()
}

func (t *Span) Set(typed string) error {
	span, err := time.ParseDuration(typed)
	if err != nil || span <= 0 {
		return errors.New("give a time above 0 with its unit, such as 45s, 90m or 1h30m")
	}
	*t = Span(span)
	return nil
}

// File is the absolute path of a file that exists.
type File string

func (f *File) Type() string   { return "path" }
func (f *File) String() string { return string(*f) }

func (f *File) Set(typed string) error {
	if info, err := os.Stat(typed); err != nil || !info.Mode().IsRegular() {
		return errors.New("give a file that exists")
	}
	path, err := filepath.Abs(typed)
	*f = File(path)
	return err
}

// Paths is a repeatable option: the absolute paths of files and folders that exist.
type Paths []string

func (p *Paths) Type() string             { return "path" }
func (p *Paths) String() string           { return strings.Join(*p, ",") }
func (p *Paths) GetSlice() []string       { return *p }
func (p *Paths) Append(path string) error { return p.Set(path) }

func (p *Paths) Replace(paths []string) error {
	*p = paths
	return nil
}

func (p *Paths) Set(typed string) error {
	if _, err := os.Stat(typed); err != nil {
		return errors.New("give a file or folder that exists")
	}
	path, err := filepath.Abs(typed)
	*p = append(*p, path)
	return err
}

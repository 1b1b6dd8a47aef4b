package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dlclark/regexp2/v2"
)

// Time that backtracking may take, for one string and for one check.
const (
	matchTime = 2 * time.Second
	checkTime = 10 * time.Second
)

// pattern is an ECMA-262 regular expression. Go's engine never backtracks, so
// it answers wherever it means the same.
type pattern struct {
	source string
	ecma   *regexp2.Regexp
	linear *regexp.Regexp // nil when only the ECMA engine can read the source
}

func compilePattern(source string) (*pattern, error) {
	p := &pattern{source: source}
	var err error
	if p.ecma, err = regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode); err != nil {
		// Unicode mode forbids needless escapes, such as \_, that authors do write.
		if p.ecma, err = regexp2.Compile(source, regexp2.ECMAScript); err != nil {
			return nil, fmt.Errorf("the pattern %s is not an ECMA-262 regular expression: %w", source, err)
		}
	} else if !hasDisputedClass(source) {
		p.linear, _ = regexp.Compile(source) // fails on lookaround and backreferences
	}
	p.ecma.MatchTimeout = matchTime
	return p, nil
}

// hasDisputedClass finds the brackets that the two engines read differently.
func hasDisputedClass(source string) bool {
	return slices.ContainsFunc([]string{"[]", "[^]", "[:"}, func(s string) bool { return strings.Contains(source, s) })
}

// isDisputedSpace finds the characters on which their \s and dot disagree.
func isDisputedSpace(r rune) bool {
	return r == '\r' || r == '\v' || r == '\uFEFF' || r > unicode.MaxASCII && unicode.IsSpace(r)
}

func (v *validator) matches(p *pattern, s string) bool {
	if p.linear != nil && !strings.ContainsFunc(s, isDisputedSpace) {
		return p.linear.MatchString(s)
	}
	v.step()
	start := time.Now()
	matched, err := p.ecma.MatchString(s)
	if v.backtracking += time.Since(start); err != nil || v.backtracking > checkTime {
		panic(abandon{fmt.Errorf("a string takes too long to match against the pattern %s; shorten it or make it match", p.source)})
	}
	return matched
}

// Package regex gives Python's re and fnmatch their meaning on top of regexp2.
// Compiled patterns are cached, and matching stops at a time limit.
package regex

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
)

const (
	// timeLimit ends a search that backtracks catastrophically.
	timeLimit = 3 * time.Second
	// maxPatternBytes keeps compilation itself quick.
	maxPatternBytes = 1 << 20
	cacheSize       = 1024
)

// Flags are Python's, with its numeric values.
type Flags int

// The flags of Python's re module.
const (
	IgnoreCase Flags = 2
	Locale     Flags = 4
	Multiline  Flags = 8
	DotAll     Flags = 16
	Unicode    Flags = 32
	Verbose    Flags = 64
	ASCII      Flags = 256
)

// FlagNamed returns the flag that Python calls name, such as "MULTILINE" or "m".
func FlagNamed(name string) (Flags, bool) {
	switch strings.ToUpper(name) {
	case "I", "IGNORECASE":
		return IgnoreCase, true
	case "L", "LOCALE":
		return Locale, true
	case "M", "MULTILINE":
		return Multiline, true
	case "S", "DOTALL":
		return DotAll, true
	case "U", "UNICODE":
		return Unicode, true
	case "X", "VERBOSE":
		return Verbose, true
	case "A", "ASCII":
		return ASCII, true
	}
	return 0, false
}

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	source string
	groups int
	names  map[string]int

	anywhere        *regexp2.Regexp
	atStart, entire func() (*regexp2.Regexp, error)
}

type cacheKey struct {
	pattern string
	flags   Flags
}

var cache struct {
	sync.Mutex
	patterns map[cacheKey]*Pattern
}

// Compile is Python's re.compile.
func Compile(pattern string, flags Flags) (*Pattern, error) {
	key := cacheKey{pattern, flags}
	cache.Lock()
	defer cache.Unlock()
	if p := cache.patterns[key]; p != nil {
		return p, nil
	}
	if len(pattern) > maxPatternBytes {
		return nil, fmt.Errorf("a regular expression of %d bytes is past the limit of %d", len(pattern), maxPatternBytes)
	}
	p, err := compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression %q: %w", pattern, err)
	}
	if cache.patterns == nil || len(cache.patterns) >= cacheSize {
		cache.patterns = map[cacheKey]*Pattern{}
	}
	cache.patterns[key] = p
	return p, nil
}

func compile(pattern string, flags Flags) (*Pattern, error) {
	t := translator{rest: pattern, flags: flags}
	if err := t.run(); err != nil {
		return nil, err
	}
	expr, options := string(t.out), t.options()
	build := func(before, after string) (*regexp2.Regexp, error) {
		re, err := regexp2.Compile(before+expr+after, options)
		if err == nil {
			re.MatchTimeout = timeLimit
		}
		return re, err
	}
	anywhere, err := build("", "")
	if err != nil {
		return nil, err
	}
	return &Pattern{
		source: pattern, groups: t.groups, names: t.names, anywhere: anywhere,
		atStart: sync.OnceValues(func() (*regexp2.Regexp, error) { return build(`\A(?:`, `)`) }),
		entire:  sync.OnceValues(func() (*regexp2.Regexp, error) { return build(`\A(?:`, `)\z`) }),
	}, nil
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }

// Groups returns the number of capturing groups.
func (p *Pattern) Groups() int { return p.groups }

// Escape is Python's re.escape.
func Escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

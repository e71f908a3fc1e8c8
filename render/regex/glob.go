package regex

import (
	"strings"
	"unicode/utf8"
)

// IsGlob reports whether pattern holds a wildcard.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// Glob is Python's fnmatch: * also crosses slashes, [!x] negates, and nothing escapes.
func Glob(pattern, name string) bool {
	// Only the latest star is ever retried, which keeps the worst case polynomial.
	var afterStar, retry string
	starred := false
	for name != "" {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			pattern, afterStar, retry, starred = rest, rest, name, true
			continue
		}
		r, size := utf8.DecodeRuneInString(name)
		if rest, ok := globOne(pattern, r); ok {
			pattern, name = rest, name[size:]
			continue
		}
		if !starred {
			return false
		}
		_, size = utf8.DecodeRuneInString(retry)
		retry = retry[size:]
		pattern, name = afterStar, retry
	}
	return strings.Trim(pattern, "*") == ""
}

// globOne matches r against the first element of pattern, and returns the other elements.
func globOne(pattern string, r rune) (rest string, ok bool) {
	want, size := utf8.DecodeRuneInString(pattern)
	if want == '[' {
		class, negated := strings.CutPrefix(pattern[1:], "!")
		// A "]" that comes first is a member.
		if end := strings.IndexByte(class[min(1, len(class)):], ']') + 1; end > 0 {
			return class[end+1:], inClass([]rune(class[:end]), r) != negated
		}
	}
	return pattern[size:], size > 0 && (want == '?' || want == r)
}

func inClass(members []rune, r rune) bool {
	for len(members) > 0 {
		low, high, size := members[0], members[0], 1
		if len(members) >= 3 && members[1] == '-' {
			high, size = members[2], 3
		}
		if low <= r && r <= high {
			return true
		}
		members = members[size:]
	}
	return false
}

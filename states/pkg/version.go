package pkg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/regex"
)

// condition is one part of a version argument, such as ">=1.5".
type condition struct{ operator, version string }

// conditions are all met by a wanted version. None means any.
type conditions []condition

func parseConditions(text string) (conditions, error) {
	var parsed conditions
	for part := range strings.SplitSeq(text, ",") {
		part = strings.TrimSpace(part)
		version := strings.TrimLeft(part, "<>=!")
		operator, known := map[string]string{
			"": "=", "=": "=", "==": "=", "!=": "!=", "<": "<", "<<": "<", "<=": "<=", ">": ">", ">>": ">", ">=": ">=",
		}[strings.TrimSuffix(part, version)]
		if version = strings.TrimSpace(version); !known || !wellFormed(version, "+-._:~^*?") {
			return nil, fmt.Errorf("%q is not a version: write one such as 1.2-3, 1.2* or '>=1.2,<2'", text)
		}
		parsed = append(parsed, condition{operator, version})
	}
	return parsed, nil
}

// wellFormed reports whether text is letters, digits and punctuation, and has
// no dash at an end, where it would be an option or apt's order to remove.
func wellFormed(text, punctuation string) bool {
	return text != "" && text[0] != '-' && text[len(text)-1] != '-' && !strings.ContainsFunc(text, func(c rune) bool {
		return !isDigit(c) && !isLetter(c) && !strings.ContainsRune(punctuation, c)
	})
}

// orNewer widens a lone exact version, for allow_updates.
func (c conditions) orNewer() conditions {
	if len(c) == 1 && c[0].operator == "=" {
		return conditions{{">=", c[0].version}}
	}
	return c
}

// meets reports whether any of the versions meets all the conditions.
func (s system) meets(candidates []string, wanted conditions, ignoreEpoch *bool) bool {
	return slices.ContainsFunc(candidates, func(version string) bool {
		return !slices.ContainsFunc(wanted, func(c condition) bool { return !s.holdsFor(version, c, ignoreEpoch) })
	})
}

func (s system) holdsFor(version string, c condition, ignoreEpoch *bool) bool {
	// Unless told otherwise, a version written with no epoch equals one with any.
	ignore := !strings.ContainsAny(c.operator, "<>") && !strings.Contains(c.version, ":")
	if ignoreEpoch != nil {
		ignore = *ignoreEpoch
	}
	order := s.order(version, c.version, ignore)
	if _, bare := splitEpoch(version); regex.Glob(c.version, version) || ignore && regex.Glob(c.version, bare) {
		order = 0
	}
	switch {
	case order == 0:
		return c.operator != "!=" && strings.HasSuffix(c.operator, "=")
	case order < 0:
		return c.operator == "!=" || c.operator[0] == '<'
	}
	return c.operator == "!=" || c.operator[0] == '>'
}

// order is -1, 0 or 1 as a is older than b, the same, or newer.
func (s system) order(a, b string, ignoreEpoch bool) int {
	epochA, a := splitEpoch(a)
	epochB, b := splitEpoch(b)
	if ignoreEpoch {
		return s.compare(a, b)
	}
	return cmp.Or(compareNumbers(epochA, epochB), s.compare(a, b))
}

func splitEpoch(version string) (epoch, rest string) {
	if epoch, rest, ok := strings.Cut(version, ":"); ok {
		return epoch, rest
	}
	return "", version
}

func splitRelease(version string) (upstream, release string) {
	if i := strings.LastIndexByte(version, '-'); i >= 0 {
		return version[:i], version[i+1:]
	}
	return version, ""
}

// compareNumbers orders runs of digits of any length.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func isDigit(c rune) bool  { return c >= '0' && c <= '9' }
func isLetter(c rune) bool { return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' }

// span cuts the leading characters that belong from text.
func span(text string, belongs func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, belongs)
	return text[:len(text)-len(rest)], rest
}

// compare follows deb-version(7).
func (apt) compare(a, b string) int {
	a, revisionA := splitRelease(a)
	b, revisionB := splitRelease(b)
	return cmp.Or(compareDebian(a, b), compareDebian(revisionA, revisionB))
}

func compareDebian(a, b string) int {
	for a != "" || b != "" {
		for weightA, weightB := weight(a), weight(b); weightA != 0 || weightB != 0; weightA, weightB = weight(a), weight(b) {
			if weightA != weightB {
				return cmp.Compare(weightA, weightB)
			}
			a, b = a[1:], b[1:]
		}
		var numberA, numberB string
		numberA, a = span(a, isDigit)
		numberB, b = span(b, isDigit)
		if order := compareNumbers(numberA, numberB); order != 0 {
			return order
		}
	}
	return 0
}

// weight sorts by the first character: a tilde, then a digit or the end, then letters, then the rest.
func weight(text string) int {
	switch {
	case text == "" || isDigit(rune(text[0])):
		return 0
	case text[0] == '~':
		return -1
	case isLetter(rune(text[0])):
		return int(text[0])
	}
	return int(text[0]) + 256
}

// compare follows rpm-version(7). A version with no release equals one with any.
func (dnf) compare(a, b string) int {
	a, releaseA := splitRelease(a)
	b, releaseB := splitRelease(b)
	if releaseA == "" || releaseB == "" {
		return compareRPM(a, b)
	}
	return cmp.Or(compareRPM(a, b), compareRPM(releaseA, releaseB))
}

// The kinds of segment in an rpm version, oldest first.
const (
	segmentTilde = iota
	segmentEnd
	segmentCaret
	segmentLetters
	segmentDigits
)

func compareRPM(a, b string) int {
	for {
		kindA, textA, restA := segment(a)
		kindB, textB, restB := segment(b)
		order := cmp.Compare(textA, textB)
		if kindA == segmentDigits {
			order = compareNumbers(textA, textB)
		}
		if order = cmp.Or(cmp.Compare(kindA, kindB), order); order != 0 || kindA == segmentEnd {
			return order
		}
		a, b = restA, restB
	}
}

func segment(version string) (kind int, text, rest string) {
	_, version = span(version, func(c rune) bool { return !isDigit(c) && !isLetter(c) && c != '~' && c != '^' })
	switch {
	case version == "":
		return segmentEnd, "", ""
	case version[0] == '~':
		return segmentTilde, "", version[1:]
	case version[0] == '^':
		return segmentCaret, "", version[1:]
	case isDigit(rune(version[0])):
		text, rest = span(version, isDigit)
		return segmentDigits, text, rest
	}
	text, rest = span(version, isLetter)
	return segmentLetters, text, rest
}

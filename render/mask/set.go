// Package mask keeps secrets out of what is shown. Templates and states work with
// real values, and text passes through a Set on its way to a person or a record.
package mask

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/brine/brine/render/json"
	"github.com/brine/brine/render/value"
)

// Stars stands for a secret of any length.
const Stars = "**********"

const (
	// anchor is how many bytes choose a bucket. A secret shorter than that is
	// masked only as a whole word, or it would be masked all over.
	anchor = 4
	// minRun is the length from which a part of a secret is masked, whatever cut it.
	minRun = 12
	// stride puts an anchor in every run of that length.
	stride     = minRun - anchor
	bucketBits = 12
	// maxPassword is the length past which a secret is taken for a document.
	maxPassword = 64
)

// Set is the secrets that a node knows of. The zero value and nil are empty, and
// an empty Set costs nothing to use. It is safe for concurrent use.
type Set struct {
	filled, followed atomic.Bool

	mu sync.RWMutex
	contents
}

type contents struct {
	// forms holds each spelling of each secret, in the order of their coming, and known the same for look-up.
	forms []string
	known map[string]bool
	// pieces finds the forms in a text, and placed holds what is in it.
	pieces   *[1 << bucketBits][]piece
	placed   map[piece]bool
	hasShort bool
	memory
}

// piece is the text around one anchor of a form.
type piece struct {
	text   string
	anchor int
}

func bucketOf(text string) uint16 {
	var start [anchor]byte
	copy(start[:], text)
	return uint16(binary.LittleEndian.Uint32(start[:]) * 2654435761 >> (32 - bucketBits))
}

// Empty reports whether there is nothing to mask.
func (s *Set) Empty() bool { return s == nil || !s.filled.Load() }

// Add masks a decrypted value from now on, and whatever templates make of it.
func (s *Set) Add(secret string) {
	s.Hide(secret)
	s.followed.Store(true)
}

// Hide masks a credential that templates are not given.
func (s *Set) Hide(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	whole := strings.TrimSpace(secret)
	if whole == "" || s.known[whole] {
		return
	}
	// Lines are masked one by one, since a diff or an indent comes between them.
	for _, line := range strings.FieldsFunc(whole, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if line = strings.TrimSpace(line); line == whole || len(line) >= anchor || strings.ContainsFunc(line, isWordRune) {
			s.addSpellings(line)
		}
	}
	if strings.ContainsAny(whole, "\r\n") {
		s.addSpellings(whole)
	} else if len(whole) <= maxPassword {
		s.addShellParts(whole)
	}
}

// addShellParts adds what a shell cuts an unquoted password into, and then names in its errors.
func (s *Set) addShellParts(password string) {
	for part := range strings.FieldsFuncSeq(password, func(c rune) bool { return strings.ContainsRune(";&|$`#()<>", c) }) {
		if part = strings.TrimSpace(part); len(part) > anchor {
			s.addForm(part)
		}
	}
}

// addSpellings adds text as it is, and as JSON, Python, YAML and a shell quote it.
func (s *Set) addSpellings(text string) {
	s.addForm(text)
	if !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' || strings.ContainsRune(`"'\<>&`, c) }) {
		return
	}
	ascii, _ := json.Append(nil, value.Str(text), json.Options{ASCII: true})
	unicode, _ := json.Append(nil, value.Str(text), json.Options{})
	htmlSafe := json.HTMLSafe(string(ascii))
	for _, quoted := range []string{string(ascii), string(unicode), htmlSafe, value.Repr(value.Str(text)), value.Repr(value.Bytes(text))[1:]} {
		if len(quoted) > len(`""`) {
			s.addForm(quoted[1 : len(quoted)-1])
		}
	}
	for _, quote := range []string{`''`, `\'`, `'\''`, `'"'"'`} {
		s.addForm(strings.ReplaceAll(text, "'", quote))
	}
}

func (s *Set) addForm(form string) {
	if s.known[form] {
		return
	}
	if s.pieces == nil {
		s.pieces, s.known, s.placed = new([1 << bucketBits][]piece), map[string]bool{}, map[piece]bool{}
	}
	s.forms, s.known[form], s.hasShort = append(s.forms, form), true, s.hasShort || len(form) < anchor
	s.filled.Store(true)
	if len(form) < minRun {
		s.place(piece{text: form})
		return
	}
	for at := 0; at+anchor <= len(form); at += stride {
		from := max(at-minRun, 0)
		s.place(piece{form[from:min(at+anchor+minRun, len(form))], at - from})
	}
}

func (s *Set) place(p piece) {
	if bucket := bucketOf(p.text[p.anchor:]); !s.placed[p] {
		s.pieces[bucket], s.placed[p] = append(s.pieces[bucket], p), true
	}
}

// span is a part of a text.
type span struct{ from, to int }

// match returns the part of text that is the piece, or enough of it, given where the anchor would be.
func (p piece) match(text string, at int) (span, bool) {
	before, after := 0, 0
	for p.anchor+after < len(p.text) && at+after < len(text) && p.text[p.anchor+after] == text[at+after] {
		after++
	}
	for before < p.anchor && before < at && p.text[p.anchor-before-1] == text[at-before-1] {
		before++
	}
	found := span{at - before, at + after}
	return found, before+after >= min(minRun, len(p.text)) && found.counts(text)
}

// counts refuses a very short match that is only a part of a word.
func (s span) counts(text string) bool {
	joins := func(at int) bool {
		return at > 0 && at < len(text) && isWordRune(rune(text[at-1])) && isWordRune(rune(text[at]))
	}
	return s.to-s.from >= anchor || !joins(s.from) && !joins(s.to)
}

func isWordRune(c rune) bool {
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c > '~'
}

// find returns where text holds secrets, in order and apart. past includes those that are only remembered.
func (s *Set) find(text string, past bool) []span {
	s.mu.RLock()
	defer s.mu.RUnlock()
	shortest := anchor
	if s.hasShort {
		shortest = 1
	}
	var found []span
	for at := range len(text) {
		for length := shortest; length <= anchor && at+length <= len(text); length++ {
			bucket := bucketOf(text[at : at+length])
			if s.pieces != nil {
				for _, p := range s.pieces[bucket] {
					if matched, ok := p.match(text, at); ok {
						found = append(found, matched)
					}
				}
			}
			if past && s.past != nil {
				found = s.appendRemembered(found, bucket, text, at)
			}
		}
	}
	return merged(found)
}

func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	apart := spans[:0]
	for _, next := range spans {
		if last := len(apart) - 1; last >= 0 && next.from <= apart[last].to {
			apart[last].to = max(apart[last].to, next.to)
		} else {
			apart = append(apart, next)
		}
	}
	return apart
}

// Holds reports whether Text would change text.
func (s *Set) Holds(text string) bool { return !s.Empty() && len(s.find(text, true)) > 0 }

// Text returns text with Stars for each secret.
func (s *Set) Text(text string) string {
	if s.Empty() {
		return text
	}
	spans := s.find(text, true)
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	at := 0
	for _, secret := range spans {
		masked.WriteString(text[at:secret.from] + Stars)
		at = secret.to
	}
	return masked.String() + text[at:]
}

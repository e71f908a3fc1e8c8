package regex

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// Match is one place where a pattern matched. Group 0 is the whole match.
type Match struct {
	text  string
	spans [][2]int // byte offsets; -1 for a group that took no part
}

// Span returns the byte offsets of a group, or -1 twice if it took no part.
func (m *Match) Span(group int) (start, end int) { return m.spans[group][0], m.spans[group][1] }

// Group returns the text of a group, and whether it took part in the match.
func (m *Match) Group(group int) (string, bool) {
	start, end := m.Span(group)
	if start < 0 {
		return "", false
	}
	return m.text[start:end], true
}

// Search returns the first match in text, or nil.
func (p *Pattern) Search(text string) (*Match, error) { return p.first(p.anywhere, text) }

// Match returns the match at the start of text, or nil.
func (p *Pattern) Match(text string) (*Match, error) { return p.anchored(p.atStart, text) }

// FullMatch returns the match of all of text, or nil.
func (p *Pattern) FullMatch(text string) (*Match, error) { return p.anchored(p.entire, text) }

// FindAll returns the first count matches, or all of them if count is 0.
func (p *Pattern) FindAll(text string, count int) ([]*Match, error) {
	return p.find(p.anywhere, text, count)
}

func (p *Pattern) anchored(compiled func() (*regexp2.Regexp, error), text string) (*Match, error) {
	re, err := compiled()
	if err != nil {
		return nil, err
	}
	return p.first(re, text)
}

func (p *Pattern) first(re *regexp2.Regexp, text string) (*Match, error) {
	matches, err := p.find(re, text, 1)
	if len(matches) == 0 {
		return nil, err
	}
	return matches[0], nil
}

func (p *Pattern) find(re *regexp2.Regexp, text string, count int) ([]*Match, error) {
	var matches []*Match
	deadline := time.Now().Add(timeLimit)
	offsets := cursor{text: text}
	found, err := re.FindStringMatch(text)
	for ; found != nil && time.Now().Before(deadline); found, err = re.FindNextMatch(found) {
		m := &Match{text: text, spans: make([][2]int, p.groups+1)}
		for i := range m.spans {
			m.spans[i] = [2]int{-1, -1}
			if group := found.GroupByNumber(i); group != nil && len(group.Captures) > 0 {
				m.spans[i] = [2]int{offsets.seek(group.Index), offsets.seek(group.Index + group.Length)}
			}
		}
		if matches = append(matches, m); len(matches) == count {
			return matches, nil
		}
	}
	// regexp2's own error quotes the text, which may be a secret.
	if err != nil || found != nil {
		return nil, fmt.Errorf("the regular expression %q ran for more than %s; look for nested repeats such as (a+)+", p.source, timeLimit)
	}
	return matches, nil
}

// cursor turns regexp2's rune offsets into byte offsets, moving from the last one asked for.
type cursor struct {
	text         string
	runes, bytes int
}

func (c *cursor) seek(runes int) int {
	for ; c.runes < runes; c.runes++ {
		_, size := utf8.DecodeRuneInString(c.text[c.bytes:])
		c.bytes += size
	}
	for ; c.runes > runes; c.runes-- {
		_, size := utf8.DecodeLastRuneInString(c.text[:c.bytes])
		c.bytes -= size
	}
	return c.bytes
}

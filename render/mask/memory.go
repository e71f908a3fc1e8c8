package mask

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
)

// MaxRemembered bounds a Memory. Past it, the oldest traces of secrets no longer in use go.
const MaxRemembered = 8192

// Memory lets a later run know a secret again when it sees it, as in a file that
// still holds it after it has left the repository. It holds no secret itself.
type Memory struct {
	Salt   string  `json:"salt"`
	Traces []Trace `json:"traces"`
}

// Trace recognises one spelling of one line of a secret.
type Trace struct {
	Bucket uint16 `json:"bucket"`
	Length int    `json:"length"`
	Digest uint64 `json:"digest"`
}

// memory is a Memory made ready for searching.
type memory struct {
	recalled Memory
	past     *[1 << bucketBits][]Trace
}

func (m *Memory) digest(text string) uint64 {
	sum := sha256.Sum256(append(append(make([]byte, 0, 128), m.Salt...), text...))
	return binary.LittleEndian.Uint64(sum[:])
}

// Reset empties the Set of all but a Memory, as at the start of a run.
func (s *Set) Reset(from Memory) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.contents = contents{memory: memory{recalled: from}}
	if len(from.Traces) > 0 {
		s.past = new([1 << bucketBits][]Trace)
	}
	for _, trace := range from.Traces {
		if int(trace.Bucket) < len(s.past) && trace.Length > 0 {
			s.past[trace.Bucket], s.hasShort = append(s.past[trace.Bucket], trace), s.hasShort || trace.Length < anchor
		}
	}
	s.filled.Store(s.past != nil)
	s.followed.Store(false)
}

func (m *memory) appendRemembered(found []span, bucket uint16, text string, at int) []span {
	for _, trace := range m.past[bucket] {
		candidate := span{at, at + trace.Length}
		if trace.Length <= len(text)-at && m.recalled.digest(text[at:candidate.to]) == trace.Digest && candidate.counts(text) {
			found = append(found, candidate)
		}
	}
	return found
}

// Memory returns what the Set was Reset from, with what it has learnt since. It is the same if that is nothing new.
func (s *Set) Memory() Memory {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recalled.Salt == "" {
		s.recalled.Salt = rand.Text()
	}
	all := Memory{s.recalled.Salt, slices.Clone(s.recalled.Traces)}
	inUse := make(map[Trace]bool, len(all.Traces))
	for _, trace := range all.Traces {
		inUse[trace] = false
	}
	for _, form := range s.forms {
		if strings.Contains(form, "\n") {
			continue // its lines are forms too
		}
		trace := Trace{bucketOf(form), len(form), all.digest(form)}
		if _, remembered := inUse[trace]; !remembered {
			all.Traces = append(all.Traces, trace)
		}
		inUse[trace] = true
	}
	excess := len(all.Traces) - MaxRemembered
	all.Traces = slices.DeleteFunc(all.Traces, func(trace Trace) bool {
		if excess <= 0 || inUse[trace] {
			return false
		}
		excess--
		return true
	})
	return all
}

func (s *Set) remembers() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.past != nil
}

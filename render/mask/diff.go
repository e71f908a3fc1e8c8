package mask

import (
	"slices"
	"strings"
)

// Diff is Text for a diff. If the change involves a secret, each removed line keeps
// only the start that it shares with an added one. A Set with no Memory of older
// secrets does so even if a secret is only near the change.
func (s *Set) Diff(diff string) string {
	if s.Empty() {
		return diff
	}
	lines := strings.Split(diff, "\n")
	var added []string
	wary, involved := !s.remembers(), false
	for i, line := range lines {
		margin, text := cutMargin(line)
		masked := s.Text(text)
		involved = involved || masked != text && (wary || margin != " ")
		if lines[i] = margin + masked; strings.HasSuffix(margin, "+") {
			added = append(added, masked)
		}
	}
	slices.Sort(added)
	for i, line := range lines {
		if margin, text := cutMargin(line); involved && strings.HasSuffix(margin, "-") && strings.TrimSpace(text) != "" && line != "--- " {
			lines[i] = margin + sharedLabel(text, added) + Stars
		}
	}
	return strings.Join(lines, "\n")
}

// cutMargin splits a line of a diff after its sign, before which a comment may have indented it.
func cutMargin(line string) (margin, text string) {
	text = strings.TrimLeft(line, "\r\t")
	if text != "" && strings.Contains("+- ", text[:1]) {
		text = text[1:]
	}
	return line[:len(line)-len(text)], text
}

// sharedLabel returns the longest start of a line, such as "password = ", that one of the sorted others has too.
func sharedLabel(line string, others []string) string {
	at, _ := slices.BinarySearch(others, line)
	longest := 0
	for _, other := range others[max(at-1, 0):min(at+1, len(others))] {
		shared := 0
		for shared < min(len(line), len(other)) && line[shared] == other[shared] {
			shared++
		}
		longest = max(longest, shared)
	}
	label, _, _ := strings.Cut(line[:longest], Stars)
	return label[:strings.LastIndexAny(label, " \t=:\"'>")+1]
}

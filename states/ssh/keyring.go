package ssh

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// key is a line of authorized_keys. Its blob alone identifies it.
type key struct{ options, kind, blob, comment string }

func (k key) String() string {
	return strings.TrimLeft(k.options+" "+k.kind+" "+k.blob+" "+k.comment, " ")
}

// parseKey looks for the key's type outside quotes, since an option may hold any text.
func parseKey(line string) (key, bool) {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") {
		return key{}, false
	}
	quoted := false
	for i := 0; i < len(line); i++ {
		switch {
		case strings.HasPrefix(line[i:], `\"`):
			i++
		case line[i] == '"':
			quoted = !quoted
		case !quoted && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') && isKeyType(line[i:]):
			if words := strings.Fields(line[i:]); len(words) > 1 {
				return key{strings.TrimSpace(line[:i]), words[0], words[1], strings.Join(words[2:], " ")}, true
			}
		}
	}
	return key{}, false
}

// keyring is an authorized_keys file.
type keyring struct {
	*kit.File
	// keys has one entry a line, with no blob if the line is not a key.
	keys   []key
	byBlob map[string][]key
}

func readKeyring(r *host.Reader, user *host.User, config string) (*keyring, error) {
	if strings.Contains(strings.NewReplacer("%%", "", "%h", "", "%u", "").Replace(config), "%") {
		return nil, fmt.Errorf("AuthorizedKeysFile path: '%s' has a token other than %%h, %%u and %%%%", config)
	}
	path := strings.NewReplacer("%%", "%", "%h", user.Home, "%u", user.Name).Replace(config)
	if !filepath.IsAbs(path) {
		path = filepath.Join(user.Home, path)
	}
	return kit.Parse(r, "authorized keys", path, func(file *kit.File) *keyring {
		ring := &keyring{File: file, keys: make([]key, len(file.Lines)), byBlob: map[string][]key{}}
		for i, line := range file.Lines {
			if k, ok := parseKey(line); ok {
				ring.keys[i], ring.byBlob[k.blob] = k, append(ring.byBlob[k.blob], k)
			}
		}
		return ring
	})
}

// standing is how a wanted key compares with a keyring.
type standing int

const (
	current standing = iota
	lacking
	outdated
)

// standing is outdated if any line differs, since sshd accepts the first that allows a login.
func (ring *keyring) standing(wanted key) standing {
	switch held := ring.byBlob[wanted.blob]; {
	case held == nil:
		return lacking
	case slices.ContainsFunc(held, func(k key) bool { return k != wanted }):
		return outdated
	}
	return current
}

// edited returns the lines with wanted keys updated in place or added, and unwanted ones gone.
func (ring *keyring) edited(wanted, unwanted []key) []string {
	replacements, gone := index(wanted), index(unwanted)
	var lines []string
	for i, line := range ring.Lines {
		held := ring.keys[i]
		if _, drop := gone[held.blob]; drop {
			continue
		}
		if k, ok := replacements[held.blob]; ok && k != held {
			line = k.String()
		}
		lines = append(lines, line)
	}
	for _, k := range wanted {
		if ring.standing(k) == lacking {
			lines = append(lines, k.String())
		}
	}
	return lines
}

func index(keys []key) map[string]key {
	byBlob := make(map[string]key, len(keys))
	for _, k := range keys {
		byBlob[k.blob] = k
	}
	return byBlob
}

// distinct keeps the last form of a key that is given twice, in the place of the first.
func distinct(keys []key) []key {
	last := index(keys)
	var kept []key
	for _, k := range keys {
		if final, ok := last[k.blob]; ok {
			kept = append(kept, final)
			delete(last, k.blob)
		}
	}
	return kept
}

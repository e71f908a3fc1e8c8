package ssh

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const defaultPort = 22

// hostKey is a line of known_hosts.
type hostKey struct {
	hosts, kind, blob string
	line              int
}

// parseHostKeys skips comments, and the lines that revoke a key or name an authority.
func parseHostKeys(lines []string) []hostKey {
	var keys []hostKey
	for i, line := range lines {
		if words := strings.Fields(line); len(words) >= 3 && words[0][0] != '#' && words[0][0] != '@' {
			keys = append(keys, hostKey{words[0], words[1], words[2], i})
		}
	}
	return keys
}

// names does not expand patterns: a line with a wildcard is not one host's to replace.
func (k hostKey) names(address string) bool {
	hashed, ok := strings.CutPrefix(k.hosts, "|1|")
	if !ok {
		return slices.Contains(strings.Split(strings.ToLower(k.hosts), ","), address)
	}
	salt64, sum64, _ := strings.Cut(hashed, "|")
	salt, _ := base64.StdEncoding.DecodeString(salt64)
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(address))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil)) == sum64
}

// describeKeys gives None for no keys, and no fingerprints if there is no algorithm.
func describeKeys(keys []hostKey, algorithm string) (value.Value, error) {
	if len(keys) == 0 {
		return value.None, nil
	}
	all := value.NewList()
	for _, k := range keys {
		described := kit.Texts("hostname", k.hosts, "key", k.blob, "enc", k.kind)
		if algorithm != "" && isBlob(k.blob) {
			digest, err := fingerprint(k.blob, algorithm)
			if err != nil {
				return nil, err
			}
			described.Set("fingerprint", value.Str(digest))
		}
		all.Items = append(all.Items, described)
	}
	return all, nil
}

// knownFile is the arguments that pick a known_hosts file.
type knownFile struct {
	User   string `arg:"user" doc:"Whose file to edit. The default is the one that all users share."`
	Config string `arg:"config" doc:"The file, absolute or in the user's home."`
}

func (f *knownFile) config() string {
	if f.User == "" {
		return cmp.Or(f.Config, "/etc/ssh/ssh_known_hosts")
	}
	return cmp.Or(f.Config, ".ssh/known_hosts")
}

func (f *knownFile) Manages() []states.Resource { return inHome(f.User, f.config()) }

func (f *knownFile) check() error {
	if f.User == "" && !filepath.IsAbs(f.config()) {
		return errors.New(`If not specifying a "user", specify an absolute "config".`)
	}
	return nil
}

// known is one host's keys in a file.
type known struct {
	*kit.File
	owner *host.User
	keys  []hostKey
}

func (f *knownFile) lookup(r *host.Reader, address string) (found known, err error) {
	path := f.config()
	if f.User != "" {
		if found.owner, err = kit.User(r, f.User); err != nil {
			return found, err
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(found.owner.Home, path)
		}
	}
	all, err := kit.Parse(r, "known hosts", path, func(file *kit.File) known { return known{File: file, keys: parseHostKeys(file.Lines)} })
	found.File = all.File
	for _, k := range all.keys {
		if k.names(address) {
			found.keys = append(found.keys, k)
		}
	}
	return found, err
}

// without returns the file's lines, less those of the host's keys that drop picks.
func (k known) without(drop func(hostKey) bool) []string {
	lines := slices.Clone(k.Lines)
	for _, key := range slices.Backward(k.keys) {
		if drop(key) {
			lines = slices.Delete(lines, key.line, key.line+1)
		}
	}
	return lines
}

// scan is the arguments for asking a host for its keys.
type scan struct {
	Name      string `arg:"name|hostname,required" doc:"The host."`
	Type      string `arg:"enc" doc:"The type of key, such as ssh-ed25519."`
	Port      int    `arg:"port" doc:"The host's port."`
	Hash      bool   `arg:"hash_known_hosts" doc:"Write a hash in place of the host's name."`
	Timeout   int    `arg:"timeout" doc:"Seconds to wait for the host."`
	Algorithm string `arg:"fingerprint_hash_type" doc:"The hash of fingerprints, such as sha256 or md5."`
}

func newScan() scan { return scan{Port: defaultPort, Hash: true, Timeout: 5, Algorithm: "sha256"} }

// address is how known_hosts spells a host.
func address(name string, port int) string {
	if name = strings.ToLower(name); port == 0 || port == defaultPort {
		return name
	}
	return "[" + name + "]:" + strconv.Itoa(port)
}

// fields returns the first field of the lines for a new key: one line for each name that is hashed.
func (s *scan) fields() []string {
	if !s.Hash {
		return []string{address(s.Name, s.Port)}
	}
	var hashes []string
	for name := range strings.SplitSeq(s.Name, ",") {
		hashes = append(hashes, knownhosts.HashHostname(address(name, s.Port)))
	}
	return hashes
}

func (s *scan) receive(ctx context.Context, r *host.Reader) ([]hostKey, error) {
	argv := []string{"ssh-keyscan", "-p", strconv.Itoa(cmp.Or(s.Port, defaultPort)), "-T", strconv.Itoa(s.Timeout)}
	if s.Type != "" {
		argv = append(argv, "-t", s.Type)
	}
	out, err := r.Query(ctx, host.Argv(append(argv, "--", s.Name)...))
	keys := parseHostKeys(kit.Split(out.Stdout))
	for i := range keys {
		keys[i].hosts = s.fields()[0]
	}
	return keys, err
}

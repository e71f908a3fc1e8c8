package source

import (
	"crypto/md5"  //nolint:gosec // trees name the algorithm
	"crypto/sha1" //nolint:gosec // trees name the algorithm
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"
	"strings"
	"unicode"

	"github.com/brine/brine/states/host"
)

var algorithms = [...]struct {
	name   string
	digits int
	new    func() hash.Hash
}{
	{"md5", 32, md5.New}, {"sha1", 40, sha1.New}, {"sha224", 56, sha256.New224},
	{"sha256", 64, sha256.New}, {"sha384", 96, sha512.New384}, {"sha512", 128, sha512.New},
}

// Sum is a hash that content must have.
type Sum struct {
	Algorithm string
	// Hex is in lower case.
	Hex string
}

func (s *Sum) String() string { return s.Algorithm + "=" + s.Hex }

// ParseSum reads a bare hash, or one written as sha256=HASH.
func ParseSum(text string) (*Sum, error) {
	name, digits, named := strings.Cut(text, "=")
	if !named {
		digits = name
	}
	sum := sumOf(strings.TrimSpace(digits))
	switch name = strings.TrimSpace(name); {
	case sum == nil:
		return nil, fmt.Errorf("Source hash %s format is invalid. Give an md5, sha1, sha224, sha256, sha384 or sha512 hash "+
			"in full, bare or as <hash_type>=<hash>, or the path or URL of a file of hashes.", text)
	case named && name != sum.Algorithm:
		return nil, fmt.Errorf("Invalid hash type '%s': a hash of %d digits is %s", name, len(sum.Hex), sum.Algorithm)
	}
	return sum, nil
}

// sumOf tells a hash's algorithm by its length. It returns nil for anything but a hash.
func sumOf(digits string) *Sum {
	for _, algorithm := range algorithms {
		if len(digits) == algorithm.digits && strings.Trim(digits, "0123456789abcdefABCDEF") == "" {
			return &Sum{algorithm.name, strings.ToLower(digits)}
		}
	}
	return nil
}

func newHash(name string) (hash.Hash, error) {
	for _, algorithm := range algorithms {
		if algorithm.name == name {
			return algorithm.new(), nil
		}
	}
	return nil, fmt.Errorf("Invalid hash type: %s", name)
}

// Digest returns the hash of content in hex.
func Digest(algorithm string, content io.Reader) (string, error) {
	digest, err := newHash(algorithm)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(digest, content)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// DigestFile returns the hash of the file at path in hex.
func DigestFile(machine *host.Reader, algorithm, path string) (string, error) {
	file, err := machine.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Digest(algorithm, file)
}

// Matches reports whether the file at path has this hash.
func (s *Sum) Matches(machine *host.Reader, path string) (bool, error) {
	actual, err := DigestFile(machine, s.Algorithm, path)
	return actual == s.Hex, err
}

// Mismatch is the error of content that does not have its hash.
type Mismatch struct {
	URL    string
	Wanted *Sum
	Actual string
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("Specified %s checksum for %s (%s) does not match actual checksum (%s)",
		m.Wanted.Algorithm, m.URL, m.Wanted.Hex, m.Actual)
}

// check returns a reader of content that ends in an error unless it has this hash. s may be nil.
func (s *Sum) check(content io.Reader, url string) io.Reader {
	if s == nil {
		return content
	}
	digest, err := newHash(s.Algorithm)
	return readerFunc(func(p []byte) (int, error) {
		if err != nil {
			return 0, err
		}
		n, err := content.Read(p)
		digest.Write(p[:n])
		if errors.Is(err, io.EOF) {
			if actual := hex.EncodeToString(digest.Sum(nil)); actual != s.Hex {
				return n, &Mismatch{url, s, actual}
			}
		}
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// pickSum finds a file's hash in a list such as sha256sum prints. It prefers
// the line with the given name, then the destination's, then the source's, and
// settles for the first hash.
func pickSum(list, name, destination, url string) *Sum {
	url, _, _ = strings.Cut(url, "?")
	wanted := []string{name, destination, url}
	var best *Sum
	bestRank := len(wanted) + 1
	for line := range strings.Lines(list) {
		line = strings.TrimSpace(line)
		sum := firstSum(line)
		if sum == nil {
			continue
		}
		rank := 0
		for rank < len(wanted) && !lists(line, wanted[rank], rank > 0) {
			rank++
		}
		if rank < bestRank {
			best, bestRank = sum, rank
		}
	}
	return best
}

func firstSum(line string) *Sum {
	for word := range strings.FieldsFuncSeq(line, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		if sum := sumOf(word); sum != nil {
			return sum
		}
	}
	return nil
}

// lists reports whether a line of hashes is about name: after the hash, before
// it, or in BSD's "SHA256 (name) = hash".
func lists(line, name string, anyFolder bool) bool {
	if name == "" {
		return false
	}
	if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"\t") {
		return true
	}
	separators := " \t*"
	if anyFolder {
		name, separators = path.Base(name), " \t*/\\"
	}
	before, atEnd := strings.CutSuffix(line, name)
	return atEnd && strings.TrimRight(before, separators) != before || strings.Contains(line, "("+name+")")
}

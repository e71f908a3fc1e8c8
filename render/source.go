package render

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/brine/brine/render/jinja"
)

const (
	// maxText is the size of the largest file that is read into memory.
	maxText = 64 << 20
	// Git LFS defines a pointer as a file under this size that starts with its version line.
	maxLFSPointer = 1024
	lfsHeader     = "version https://git-lfs.github.com/spec/"
	byteOrderMark = "\ufeff"
)

// Source is a regular file of a tree. It is safe for concurrent use.
type Source struct {
	// Path is where a person finds the file: within the repository, or on disk for plain folders.
	Path string
	// Name is the path below its root, as a salt:// URL spells it.
	Name string
	Env  string
	Size int64
	Mode fs.FileMode

	root *root // nil for a template that is not a file
	info fs.FileInfo
	text func() (string, error)

	split sync.Once
	lines []string

	// includesRead says that the files which it includes have been read ahead.
	includesRead atomic.Bool

	parsing   sync.Mutex
	templates map[jinja.Options]*jinja.Template
}

func newSource(env string, in *root, name string, info fs.FileInfo) *Source {
	s := &Source{Path: in.display(name), Name: name, Env: env, Size: info.Size(), Mode: info.Mode(), root: in, info: info}
	s.text = sync.OnceValues(s.read)
	return s
}

// Open streams the file, byte for byte.
func (s *Source) Open() (io.ReadCloser, error) {
	if s.Size >= maxLFSPointer {
		return s.root.open(s.Name)
	}
	text, err := s.Text()
	return io.NopCloser(strings.NewReader(text)), err
}

// Text returns the file, byte for byte. It is read once.
func (s *Source) Text() (string, error) { return s.text() }

// ID is equal for equal content. It costs nothing when the file system knows
// it, which it shows with a BlobID method on the Sys of its FileInfo.
func (s *Source) ID() (string, error) {
	if blob, ok := s.info.Sys().(interface{ BlobID() string }); ok {
		return blob.BlobID(), nil
	}
	hash := sha256.New()
	if err := s.copyTo(hash); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func (s *Source) copyTo(w io.Writer) error {
	file, err := s.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

func (s *Source) read() (string, error) {
	if s.Size > maxText {
		return "", s.fault(0, fmt.Sprintf("the file is larger than %d MiB, the limit for a template or an SLS file", maxText>>20))
	}
	raw, err := fs.ReadFile(s.root.fsys, s.root.inside(s.Name))
	if err != nil {
		return "", &Error{Commit: s.root.commit, File: s.Path, Message: err.Error(), cause: err}
	}
	text := string(raw)
	if len(text) < maxLFSPointer && strings.HasPrefix(text, lfsHeader) {
		return "", s.fault(0, "the file is a Git LFS pointer, and brine does not fetch LFS objects; commit the content itself, or serve it over https with a source_hash")
	}
	return text, nil
}

// decoded returns the file as the text of a template or of data.
func (s *Source) decoded() (string, error) {
	text, err := s.Text()
	if !utf8.ValidString(text) {
		return "", s.fault(0, "the file is not UTF-8 text; save it as UTF-8")
	}
	return strings.TrimPrefix(text, byteOrderMark), err
}

// contain, when deferred, turns a panic into an error, so that no file can stop the daemon.
func (s *Source) contain(err *error) {
	if cause := recover(); cause != nil {
		*err = s.fault(0, fmt.Sprintf("internal error while rendering: %v; please report it with this file", cause))
	}
}

// fault returns an error at a line of the file, which it quotes.
func (s *Source) fault(line int, message string) *Error {
	fault := &Error{File: s.Path, Line: line, Message: message}
	if s.root != nil {
		fault.Commit = s.root.commit
	}
	if line > 0 {
		fault.Excerpt = s.excerpt(line)
	}
	return fault
}

func (s *Source) excerpt(line int) string {
	const longest = 200
	s.split.Do(func() {
		text, _ := s.decoded() // a file that cannot be read has no line to quote
		s.lines = strings.Split(text, "\n")
	})
	if line > len(s.lines) {
		return ""
	}
	content := strings.TrimSuffix(s.lines[line-1], "\r")
	return strings.ToValidUTF8(content[:min(len(content), longest)], "")
}

package source

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/states/host"
)

const (
	// MaxText is the size of the largest content that is read into memory.
	MaxText = 64 << 20
	// smallFile is the size up to which a file of the repository is read once for all its states.
	smallFile = 4 << 10
)

// File is content that a state wants. One state uses it at a time.
type File struct {
	// URL names it in messages, so it holds no credentials.
	URL string
	// Sum is what the content must hash to, or nil.
	Sum *Sum
	// Mode is the source's own, or nil if it has none.
	Mode *host.Mode

	size int64
	// The content is a download, a local path, a large file of the repository, or else text.
	download *download
	local    string
	machine  *host.Reader
	tracked  *render.Source
	text     string
	// spool is a private copy, which cannot change once its hash is checked.
	spool host.File
	fault error
}

// Literal returns a File that holds text.
func Literal(text string) *File { return &File{text: text, size: int64(len(text))} }

// trackedFile returns the File of one that the repository holds at url.
func trackedFile(url string, tracked *render.Source) (*File, error) {
	file := &File{URL: url, Mode: new(host.Mode(tracked.Mode.Perm())), size: tracked.Size, tracked: tracked}
	var err error
	if file.size <= smallFile {
		file.text, err = tracked.Text()
		file.size = int64(len(file.text))
	}
	return file, err
}

// Moves reports whether the content can change with no commit: it is a URL with no hash.
func (f *File) Moves() bool { return f.download != nil && f.Sum == nil }

func (f *File) inMemory() bool {
	return f.download == nil && f.local == "" && int64(len(f.text)) == f.size
}

// Size downloads the content if need be, checks its hash, and returns its length.
func (f *File) Size(ctx context.Context) (int64, error) {
	if f.download != nil || f.Sum != nil {
		err := f.keep(ctx)
		return f.size, err
	}
	return f.size, nil
}

// Open returns the content, whose hash is already checked. A File downloads only once.
func (f *File) Open(ctx context.Context) (io.ReadCloser, error) {
	size, err := f.Size(ctx)
	switch {
	case err != nil:
		return nil, err
	case f.spool != nil:
		return io.NopCloser(io.NewSectionReader(f.spool, 0, size)), nil
	}
	return f.stream(ctx)
}

// Section is Open for a reader that seeks, as a zip archive's does. It lasts until Close.
func (f *File) Section(ctx context.Context, machine *host.Reader) (*io.SectionReader, error) {
	f.machine = machine
	if err := f.keep(ctx); err != nil {
		return nil, err
	}
	return io.NewSectionReader(f.spool, 0, f.size), nil
}

// Close frees the disk space of a download now, rather than at the next
// garbage collection. The File can still be used, and would download again.
func (f *File) Close() {
	if f.spool != nil {
		_ = f.spool.Close() // it has no name, so nothing can be lost
		f.spool = nil
	}
}

// Text returns content of at most MaxText bytes.
func (f *File) Text(ctx context.Context) (string, error) {
	if f.inMemory() {
		return f.text, nil
	}
	content, err := f.Open(ctx)
	if err != nil {
		return "", err
	}
	defer content.Close()
	if f.size > MaxText {
		return "", fmt.Errorf("%s is larger than %d MiB, the limit for content that is used as text", f.URL, MaxText>>20)
	}
	var text strings.Builder
	_, err = io.Copy(&text, content)
	return text.String(), err
}

// ID identifies the content, for a Plan's Content. It downloads only a URL with no hash.
func (f *File) ID(ctx context.Context) (string, error) {
	switch {
	case f.Sum != nil:
		return f.Sum.String(), nil
	case f.inMemory():
		return f.text, nil
	case f.tracked != nil:
		return f.tracked.ID()
	}
	content, err := f.Open(ctx)
	if err != nil {
		return "", err
	}
	defer content.Close()
	return Digest("sha256", content)
}

// IsAt reports whether the regular file at path has this content. With a hash
// to go by, it downloads nothing.
func (f *File) IsAt(ctx context.Context, machine *host.Reader, path string) (bool, error) {
	if f.Sum != nil {
		return f.Sum.Matches(machine, path)
	}
	content, err := f.Open(ctx)
	if err != nil {
		return false, err
	}
	defer content.Close()
	return machine.Holds(path, content, f.size)
}

// WriteTo gives the file that path leads to this content, atomically.
func (f *File) WriteTo(ctx context.Context, w *host.Writer, path string, attrs host.Attrs) error {
	content, err := f.Open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	return w.WriteFile(path, content, attrs)
}

// answers reports whether a candidate of a list is there to be used.
func (f *File) answers(ctx context.Context) bool { return f.download == nil || f.download.answers(ctx) }

func (f *File) stream(ctx context.Context) (io.ReadCloser, error) {
	switch {
	case f.download != nil:
		return f.download.open(ctx)
	case f.local != "":
		return f.machine.Open(f.local)
	case f.inMemory():
		return io.NopCloser(strings.NewReader(f.text)), nil
	}
	return f.tracked.Open()
}

// keep spools the content and checks its hash. A failure is not tried again.
func (f *File) keep(ctx context.Context) error {
	if f.spool != nil || f.fault != nil {
		return f.fault
	}
	content, err := f.stream(ctx)
	if err == nil {
		defer content.Close()
		f.spool, f.size, err = f.machine.Spool(f.Sum.check(content, f.URL))
	}
	f.fault = err
	return err
}

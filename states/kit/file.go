package kit

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/brine/brine/states/host"
)

// MaxFileSize bounds a file that is edited in memory.
const MaxFileSize = 32 << 20

const byteOrderMark = "\ufeff"

// File is a text file as it was read. States share it, so they edit a copy of its lines.
type File struct {
	Path string
	Info host.Info
	// Lines lack their "\n". They keep a "\r", so that an untouched line stays as it was.
	Lines []string
	mark  string
}

// Read returns the file at path, reading it again only after it changes. An absent file has no lines.
func Read(r *host.Reader, path string) (*File, error) {
	return host.FileMemo(r, "lines of "+path, path, func() (*File, error) {
		file := &File{Path: path}
		file.Info, _ = r.Stat(path)
		mark, text, err := ReadText(r, path, file.Info)
		if err != nil && !host.IsAbsent(err) {
			return nil, err
		}
		file.mark, file.Lines = mark, Split(text)
		return file, nil
	})
}

// ReadText reads the file that info describes, to be edited in memory. mark is
// any byte order mark, which text leaves out and which must be written back first.
func ReadText(r *host.Reader, path string, info host.Info) (mark, text string, err error) {
	if info.Size > MaxFileSize {
		return "", "", fmt.Errorf("%s is larger than %d MB, the most that brine edits", path, MaxFileSize>>20)
	}
	raw, err := r.ReadFile(path)
	text, marked := strings.CutPrefix(string(raw), byteOrderMark)
	if marked {
		mark = byteOrderMark
	}
	return mark, text, err
}

// Parse returns what parse makes of the file at path, and keeps that until the
// file changes. format tells apart the parsers of one file.
func Parse[T any](r *host.Reader, format, path string, parse func(*File) T) (T, error) {
	return host.FileMemo(r, format+" in "+path, path, func() (parsed T, err error) {
		file, err := Read(r, path)
		if err != nil {
			return parsed, err
		}
		return parse(file), nil
	})
}

// Split cuts text into lines. The last need not end in a newline.
func Split(text string) []string {
	if text == "" {
		return nil
	}
	return slices.Clip(strings.Split(strings.TrimSuffix(text, "\n"), "\n"))
}

// Join ends each line with a newline.
func Join(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// Save is the Action of atomically replacing the file's lines.
func (f *File) Save(lines []string) Action { return f.SaveAs(lines, host.Attrs{}) }

// SaveAs is Save, with the owner and mode to use if the file is new.
func (f *File) SaveAs(lines []string, attrs host.Attrs) Action {
	if f.Info.Exists() {
		attrs = host.Attrs{}
	}
	return func(_ context.Context, w *host.Writer) error {
		text := f.mark + Join(lines)
		err := w.WriteFile(f.Path, strings.NewReader(text), attrs)
		if errors.Is(err, syscall.EBUSY) {
			return w.Overwrite(f.Path, text)
		}
		return err
	}
}

// Create is Save for a file whose folder may not exist yet.
func (f *File) Create(lines []string) Action {
	return Steps(func(_ context.Context, w *host.Writer) error {
		return w.MkdirAll(filepath.Dir(f.Path), host.Attrs{})
	}, f.Save(lines))
}

// Private reports whether the file exists and others cannot read it.
func (f *File) Private() bool { return f.Info.Exists() && f.Info.Mode&0o004 == 0 }

// With returns the lines with line in place of the first that matches, and
// without the other matches. If none matches, line comes last.
func (f *File) With(line string, matches func(string) bool) []string {
	at := slices.IndexFunc(f.Lines, matches)
	if at < 0 {
		at = len(f.Lines)
	}
	return slices.Insert(f.Without(matches), at, line)
}

// Without returns the lines that do not match.
func (f *File) Without(matches func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(f.Lines), matches)
}

// Variable returns the last value that a NAME=value line gives name, without its quotes.
func (f *File) Variable(name string) string {
	for _, line := range slices.Backward(f.Lines) {
		if text, ok := strings.CutPrefix(strings.TrimSpace(line), name+"="); ok {
			return strings.Trim(text, `"'`)
		}
	}
	return ""
}

// WithVariable returns the lines with one NAME=value line for name.
func (f *File) WithVariable(name, text string) []string {
	return f.With(name+"="+text, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), name+"=") })
}

// Records reads a file like /etc/shadow: the colon-separated fields of each line, by the first of them.
func Records(r *host.Reader, path string) (map[string][]string, error) {
	return Parse(r, "records", path, func(file *File) map[string][]string {
		records := make(map[string][]string, len(file.Lines))
		for _, line := range slices.Backward(file.Lines) {
			fields := strings.Split(line, ":")
			records[fields[0]] = fields
		}
		return records
	})
}

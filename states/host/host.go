// Package host is the one boundary between states and the machine. A state
// plans with a Reader, and only its actions get a Writer.
//
// Content is read and written without following a symlink that another user
// planted to reach something they do not own.
package host

import (
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const standardPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Reader looks at the machine, for the length of one run. It is safe for concurrent use.
type Reader struct {
	euid int
	// cache is the folder of Remember, if it is not the user's usual one.
	cache string
	// generation counts changes, so that a memo knows when it may be stale.
	generation atomic.Int64
	// upheavals counts those that may reach any path: all but the replacement of one file by another.
	upheavals atomic.Int64
	memos     sync.Map
	ahead     atomic.Pointer[lookahead]

	environMu sync.Mutex
	environ   []string
}

// Writer changes the machine. Close it when the run ends.
type Writer struct {
	*Reader
	observerMu sync.Mutex
	observer   Observer

	mu       sync.Mutex
	changed  int
	unsynced []string
	scratch  string
	// background is what Close waits for.
	background errgroup.Group
}

// Observer hears of a Writer's risky steps before they happen. An error stops the step.
type Observer interface {
	// Temporary announces a file or folder that a crash could leave behind.
	Temporary(path string) error
	// Losing announces that a regular file is about to be replaced or deleted.
	Losing(path string, content *os.File) error
	// Wrote follows each file or link that was put in place. created says that nothing was there.
	Wrote(path string, created bool)
}

// New returns the machine for one run. observer may be nil.
func New(observer Observer) *Writer {
	// A child that inherits these would speak to systemd in brine's name.
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "NOTIFY_SOCKET=") || strings.HasPrefix(entry, "WATCHDOG_")
	})
	r := &Reader{euid: os.Geteuid(), environ: environ}
	// cron starts jobs with a PATH that lacks useradd and its like.
	path, _ := r.Getenv("PATH")
	folders := strings.FieldsFunc(path, func(c rune) bool { return c == ':' })
	for folder := range strings.SplitSeq(standardPath, ":") {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	r.environ = append(without(r.environ, "PATH"), "PATH="+strings.Join(folders, ":"))
	return &Writer{Reader: r, observer: observer}
}

// UID is the user that brine runs as.
func (r *Reader) UID() int { return r.euid }

// Environ returns the variables that commands start with.
func (r *Reader) Environ() []string {
	r.environMu.Lock()
	defer r.environMu.Unlock()
	return slices.Clone(r.environ)
}

// Getenv returns one of Environ's variables.
func (r *Reader) Getenv(name string) (string, bool) { return lookup(r.Environ(), name) }

// Setenv sets a variable for the rest of the run.
func (w *Writer) Setenv(name, text string) {
	w.environMu.Lock()
	defer w.environMu.Unlock()
	w.environ = append(without(w.environ, name), name+"="+text)
}

// Unsetenv removes a variable for the rest of the run.
func (w *Writer) Unsetenv(name string) {
	w.environMu.Lock()
	defer w.environMu.Unlock()
	w.environ = without(w.environ, name)
}

func without(environ []string, name string) []string {
	return slices.DeleteFunc(environ, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

func lookup(environ []string, name string) (string, bool) {
	for _, entry := range slices.Backward(environ) {
		if text, ok := strings.CutPrefix(entry, name+"="); ok {
			return text, true
		}
	}
	return "", false
}

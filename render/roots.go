package render

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/brine/brine/render/regex"
)

// root is one folder that salt:// paths or pillar names are looked up in.
type root struct {
	fsys   fs.FS
	folder string // within fsys
	shown  string // what to call it in messages
	commit string
}

func (r *root) inside(name string) string  { return path.Join(r.folder, name) }
func (r *root) display(name string) string { return path.Join(r.shown, name) }

func (r *root) open(name string) (fs.File, error) { return r.fsys.Open(r.inside(name)) }

// roots are the folders of one environment, for states or for pillar. The
// first that has a file wins.
type roots struct {
	env     string
	folders []*root
	sources sync.Map // name to *Source
	// slsNames returns the names of all SLS files, sorted.
	slsNames func() ([]string, error)
	python   func() (map[[2]string]*Source, error)
}

func newRoots(env string, folders []*root) *roots {
	r := &roots{env: env, folders: folders}
	r.slsNames, r.python = sync.OnceValues(r.listSLS), sync.OnceValues(r.listPython)
	return r
}

// notFoundError is fs.ErrNotExist with a message of its own.
type notFoundError struct{ name, env string }

func (e *notFoundError) Error() string {
	return fmt.Sprintf("salt://%s not found in saltenv '%s'", e.name, e.env)
}

func (e *notFoundError) Unwrap() error { return fs.ErrNotExist }

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

// cleanName returns name as a path below a root, or refuses one that leaves it.
func cleanName(name string) (string, error) {
	clean := path.Clean(strings.TrimLeft(name, "/"))
	if !fs.ValidPath(clean) || strings.ContainsRune(clean, 0) {
		return "", fmt.Errorf("%w: salt://%s is outside the file roots", fs.ErrNotExist, name)
	}
	return clean, nil
}

func (r *roots) find(name string) (*Source, error) {
	name, err := cleanName(name)
	if err != nil {
		return nil, err
	}
	if known, ok := r.sources.Load(name); ok {
		return known.(*Source), nil
	}
	for _, in := range r.folders {
		switch info, err := fs.Stat(in.fsys, in.inside(name)); {
		case err == nil && info.Mode().IsRegular():
			source, _ := r.sources.LoadOrStore(name, newSource(r.env, in, name, info))
			return source.(*Source), nil
		case err != nil && !isAbsent(err):
			return nil, &Error{Commit: in.commit, File: in.display(name), Message: err.Error(), cause: err}
		}
	}
	return nil, &notFoundError{name, r.env}
}

// findSLS returns the file of a dotted name: a/b.sls, or else a/b/init.sls.
func (r *roots) findSLS(name string) (*Source, error) {
	stem := strings.ReplaceAll(name, ".", "/")
	source, err := r.find(stem + ".sls")
	if errors.Is(err, fs.ErrNotExist) {
		return r.find(stem + "/init.sls")
	}
	return source, err
}

// expand returns the SLS names that a glob matches, in order, or else the pattern itself.
func (r *roots) expand(pattern string) ([]string, error) {
	wildcard := strings.IndexAny(pattern, "*?[")
	if wildcard < 0 {
		return []string{pattern}, nil
	}
	names, err := r.slsNames()
	prefix := pattern[:wildcard]
	first, _ := slices.BinarySearch(names, prefix)
	var matched []string
	for _, name := range names[first:] {
		if !strings.HasPrefix(name, prefix) {
			break
		}
		if regex.Glob(pattern, name) {
			matched = append(matched, name)
		}
	}
	if matched == nil && err == nil {
		return []string{pattern}, nil
	}
	return matched, err
}

// suggest returns a hint about an SLS name that is missing, or "".
func (r *roots) suggest(name string) string {
	names, _ := r.slsNames()
	return didYouMean(name, names)
}

func (r *roots) listSLS() ([]string, error) {
	entries, err := r.list(".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if stem, ok := strings.CutSuffix(entry.Name, ".sls"); ok && entry.Mode.IsRegular() {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

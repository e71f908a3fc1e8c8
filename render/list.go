package render

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// maxListed is the most entries that one listing takes from a root. Links to folders can multiply them.
const maxListed = 500_000

// Entry is a file, a folder or a link below a salt:// folder.
type Entry struct {
	// Name is the path below the root, as a salt:// URL spells it.
	Name string
	// Relative is the path below the folder that was listed.
	Relative string
	// Mode is the type alone, of what a link points to. It is fs.ModeSymlink for a link that leads nowhere.
	Mode fs.FileMode
	// Link is the target of a symbolic link, and empty for anything else.
	Link string
}

// list returns what is below folder in any root, sorted by name.
func (r *roots) list(folder string) ([]Entry, error) {
	folder, err := cleanName(folder)
	if err != nil {
		return nil, err
	}
	found, exists := map[string]Entry{}, false
	for _, in := range r.folders {
		if info, err := fs.Stat(in.fsys, in.inside(folder)); isAbsent(err) || err == nil && !info.IsDir() {
			continue
		}
		exists = true
		l := lister{root: in, top: folder, found: found}
		if err := l.walk("", in.display(folder)); err != nil {
			return nil, &Error{Commit: in.commit, File: in.display(folder), Message: err.Error(), cause: err}
		}
	}
	if !exists {
		return nil, &notFoundError{folder, r.env}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }), nil
}

// lister walks one root.
type lister struct {
	*root
	top   string
	found map[string]Entry
	count int
	open  []string // where the folders that are being walked really are
}

func (l *lister) walk(below, location string) error {
	children, err := fs.ReadDir(l.fsys, l.inside(path.Join(l.top, below)))
	if err != nil {
		return err
	}
	if l.count += len(children); l.count > maxListed {
		return fmt.Errorf("the folder holds more than %d entries, counting those behind links", maxListed)
	}
	l.open = append(l.open, location)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	for _, child := range children {
		if child.Name() == ".git" {
			continue
		}
		entry, err := l.describe(path.Join(below, child.Name()), child)
		if err != nil {
			return err
		}
		if _, shadowed := l.found[entry.Name]; !shadowed {
			l.found[entry.Name] = entry
		}
		if !entry.Mode.IsDir() {
			continue
		}
		if next, ok := l.descend(location, child.Name(), entry.Link); ok {
			if err := l.walk(entry.Relative, next); err != nil {
				return err
			}
		}
	}
	return nil
}

// descend returns where a subfolder really is, unless it is a link back to a folder above.
func (l *lister) descend(location, name, link string) (string, bool) {
	if link == "" {
		return path.Join(location, name), true
	}
	next := path.Clean(link)
	if !path.IsAbs(link) {
		next = path.Join(location, link)
	}
	isBelowNext := func(open string) bool { return strings.HasPrefix(open+"/", strings.TrimSuffix(next, "/")+"/") }
	return next, next != "." && !slices.ContainsFunc(l.open, isBelowNext)
}

func (l *lister) describe(relative string, child fs.DirEntry) (Entry, error) {
	entry := Entry{Name: path.Join(l.top, relative), Relative: relative, Mode: child.Type()}
	if child.Type() != fs.ModeSymlink {
		return entry, nil
	}
	if info, err := fs.Stat(l.fsys, l.inside(entry.Name)); err == nil {
		entry.Mode = info.Mode().Type()
	}
	var err error
	entry.Link, err = fs.ReadLink(l.fsys, l.inside(entry.Name))
	return entry, err
}

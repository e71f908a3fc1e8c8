package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// target is the path that a state is about.
type target struct {
	Name string `arg:"name,required" doc:"The absolute path. A leading ~ or ~user is that user's home."`
}

func (t *target) Validate() error {
	if !filepath.IsAbs(t.Name) && !strings.HasPrefix(t.Name, "~") {
		return notAbsolute(t.Name)
	}
	return nil
}

func (t *target) Manages() []states.Resource {
	if !filepath.IsAbs(t.Name) {
		return nil
	}
	return []states.Resource{{Kind: states.KindPath, Name: filepath.Clean(t.Name)}}
}

// locate returns the path with its ~ expanded, and what is there.
func (t *target) locate(machine *host.Reader) (entry, error) {
	path := expandHome(machine, t.Name)
	if name, ok := strings.CutPrefix(path, "~"); ok {
		user, _, _ := strings.Cut(name, "/")
		return entry{}, missing(states.KindUser, user, notAbsolute(path).Error())
	}
	return look(machine, path)
}

func notAbsolute(path string) error {
	return fmt.Errorf("Specified file %s is not an absolute path", path)
}

func missing(kind states.Kind, name, message string) error {
	return kit.Missing(kind, name, "%s", message)
}

// expandHome leaves path alone if its user is unknown.
func expandHome(machine *host.Reader, path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, rest, _ := strings.Cut(path[1:], "/")
	if name == "" {
		name = strconv.Itoa(machine.UID())
	}
	if user, _ := machine.User(name); user != nil {
		return filepath.Join(user.Home, rest)
	}
	return path
}

// entry is a path as it is now.
type entry struct {
	path string
	// Info describes what path leads to.
	host.Info
	// own describes path itself, which differs for a symlink.
	own host.Info
}

func look(machine *host.Reader, path string) (entry, error) {
	// After a trailing slash, the kernel would follow a link.
	own, err := machine.Glance(filepath.Clean(path))
	found := entry{path: path, Info: own, own: own}
	if own.IsLink() {
		found.Info, _ = machine.Stat(path) // a link may lead nowhere, or in a circle
	}
	if host.IsAbsent(err) {
		return found, nil
	}
	return found, err
}

// info describes the entry as a state sees it that does, or does not, follow links.
func (e *entry) info(follow bool) host.Info {
	if follow && e.Exists() {
		return e.Info
	}
	return e.own
}

// setAttrs changes the file that info(follow) describes.
func (e *entry) setAttrs(w *host.Writer, attrs host.Attrs, follow bool) error {
	path := e.path
	if follow && e.own.IsLink() && e.Exists() {
		var err error
		if path, err = w.Resolve(path); err != nil {
			return err
		}
	}
	return w.SetAttrs(path, attrs)
}

func parentOf(path string) string { return filepath.Dir(filepath.Clean(path)) }

// parents is the argument that lets a state make the folders above its path.
type parents struct {
	Makedirs bool `arg:"makedirs" doc:"Make the missing folders above the path."`
}

// ensureParent makes the folder that holds path, or else fails with complaint.
// It belongs in an action: like Salt's, a preview takes the folder on trust.
func (p parents) ensureParent(w *host.Writer, path string, attrs host.Attrs, complaint string) error {
	parent := parentOf(path)
	if p.Makedirs {
		return w.MkdirAll(parent, attrs)
	}
	if info, _ := w.Stat(parent); !info.IsDir() {
		return missing(states.KindPath, parent, complaint)
	}
	return nil
}

// walk visits what is below root, and enters no symlink. As in Salt, a folder's
// files come first, then its folders, and then what those hold. Entries of root
// have depth 0. visit returns fs.SkipDir to stay out of a folder.
func walk(machine *host.Reader, root string, visit func(found entry, depth int) error) error {
	return walkFrom(machine, root, 0, visit)
}

func walkFrom(machine *host.Reader, folder string, depth int, visit func(entry, int) error) error {
	files, folders, err := children(machine, folder)
	if err != nil {
		return err
	}
	var below []string
	for _, found := range append(files, folders...) {
		switch err := visit(found, depth); {
		case errors.Is(err, fs.SkipDir):
		case err != nil:
			return err
		case found.own.IsDir():
			below = append(below, found.path)
		}
	}
	for _, path := range below {
		if err := walkFrom(machine, path, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

// children lists a folder by name. folders includes the links to folders.
func children(machine *host.Reader, folder string) (files, folders []entry, err error) {
	listed, err := machine.ReadDir(folder)
	if host.IsAbsent(err) {
		return nil, nil, nil
	}
	for _, child := range listed {
		switch found, err := look(machine, filepath.Join(folder, child.Name())); {
		case err != nil:
			return nil, nil, err
		case found.IsDir():
			folders = append(folders, found)
		case found.own.Exists():
			files = append(files, found)
		}
	}
	return files, folders, err
}

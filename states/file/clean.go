package file

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// patterns is a list of globs and of regular expressions, which start with E@.
type patterns struct {
	globs       []string
	expressions []*regex.Pattern
}

func (p *patterns) DecodeArg(v value.Value) error {
	if !v.Truth() {
		return nil
	}
	for _, text := range texts(v) {
		expression, isRegex := strings.CutPrefix(text, "E@")
		if !isRegex {
			p.globs = append(p.globs, text)
			continue
		}
		compiled, err := regex.Compile(expression, 0)
		if err != nil {
			return err
		}
		p.expressions = append(p.expressions, compiled)
	}
	return nil
}

func (p *patterns) empty() bool { return len(p.globs) == 0 && len(p.expressions) == 0 }

func (p *patterns) match(path string) (bool, error) {
	for _, glob := range p.globs {
		if regex.Glob(glob, path) {
			return true, nil
		}
	}
	for _, expression := range p.expressions {
		if match, err := expression.Search(path); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

// keepSet is what clean spares. True marks a folder that is spared with all that it holds.
type keepSet map[string]bool

// add keeps path and the folders above it.
func (k keepSet) add(path string) {
	for {
		if _, known := k[path]; known {
			return
		}
		k[path], path = false, filepath.Dir(path)
	}
}

// addRequired keeps what the file states that env's state requires manage below root.
func (k keepSet) addRequired(env *states.Env, root string) error {
	required := map[string]bool{}
	for _, name := range fileRequisites(env.Chunk, "require") {
		required[name] = true
	}
	for _, edge := range env.Node.Requisites {
		chunk := edge.Node.Chunk
		path := filepath.Clean(expandHome(env.Host, chunk.Name))
		if !kit.Within(path, root) {
			continue
		}
		k.add(path)
		if tree, ok := edge.Node.State.(*recurse); ok {
			own := *env
			own.Chunk = chunk
			layout, err := tree.layout(&own, path)
			if err != nil {
				return err
			}
			layout.keepIn(k)
		} else if required[chunk.ID] || required[chunk.Name] {
			k[path] = true
		}
	}
	return nil
}

// sweep is what clean deletes.
type sweep struct {
	// all includes what is inside the folders of tops.
	all, tops []string
}

func findStrays(env *states.Env, root string, keep keepSet, exclude patterns) (sweep, error) {
	var s sweep
	if root == "/" {
		return s, errors.New(`Refusing to clean "/"`)
	}
	if err := keep.addRequired(env, root); err != nil || keep[root] {
		return s, err
	}
	doomed := map[string]bool{}
	err := walk(env.Host, root, func(found entry, _ int) error {
		if whole, kept := keep[found.path]; whole {
			return fs.SkipDir
		} else if kept {
			return nil
		}
		if !doomed[filepath.Dir(found.path)] {
			if spared, err := exclude.match(strings.TrimPrefix(found.path, root+"/")); spared || err != nil {
				return err
			}
			s.tops = append(s.tops, found.path)
		}
		s.all, doomed[found.path] = append(s.all, found.path), true
		return nil
	})
	return s, err
}

// remove deletes the strays, and lists those that went in changes.
func (s sweep) remove(w *host.Writer, changes *value.Dict) error {
	var removed []string
	var errs []error
	for _, path := range s.tops {
		if err := w.RemoveAll(path); err != nil {
			errs = append(errs, err)
		} else {
			removed = append(removed, path)
		}
	}
	if len(removed) > 0 {
		changes.Set("removed", value.Strs(removed))
	}
	return errors.Join(errs...)
}

package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type absent struct {
	target
	// special also deletes a pipe, socket or device, as Salt's function does and its state does not.
	special bool
}

func (a *absent) Validate() error {
	if filepath.Clean(a.Name) == "/" {
		return errors.New(`Refusing to make "/" absent`)
	}
	return a.target.Validate()
}

func (a *absent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	found, err := a.locate(env.Host)
	isFile := found.own.IsRegular() || a.special && found.own.Exists()
	removable := found.own.IsDir() || found.own.IsLink() || isFile && !strings.HasSuffix(found.path, "/")
	if err != nil || !removable {
		return states.Plan{Comment: "File " + found.path + " is not present"}, err
	}
	path, kind := found.path, "File"
	if found.own.IsDir() {
		kind = "Directory"
	}
	return states.Plan{
		Preview: kind + " " + path + " is set for removal", Changes: kit.Texts("removed", path),
		Do: func(_ context.Context, w *host.Writer) (states.Outcome, error) {
			return outcome("Removed "+strings.ToLower(kind)+" "+path, kit.Texts("removed", path), w.RemoveAll(path))
		},
	}, nil
}

// probe is the argument of the states that only look.
type probe struct {
	Name string `arg:"name,required" doc:"The path to look at. Symlinks are followed."`
}

type exists struct{ probe }

func (e *exists) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	path := expandHome(env.Host, e.Name)
	if !env.Host.Exists(path) {
		return states.Plan{}, missing(states.KindPath, filepath.Clean(path), "Specified path "+path+" does not exist")
	}
	return states.Plan{Comment: "Path " + path + " exists"}, nil
}

type notThere struct{ probe }

func (n *notThere) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	path := expandHome(env.Host, n.Name)
	if env.Host.Exists(path) {
		return states.Plan{}, fmt.Errorf("Specified path %s exists", path)
	}
	return states.Plan{Comment: "Path " + path + " is missing"}, nil
}

// times is the arguments that date a file.
type times struct {
	Atime *float64 `arg:"atime" doc:"The access time, in seconds since 1970. By default, now."`
	Mtime *float64 `arg:"mtime" doc:"The modification time, in seconds since 1970. By default, now."`
}

// stamp dates what path leads to, and makes an empty file if there is nothing.
func (t times) stamp(w *host.Writer, path string) error {
	resolved, err := w.Resolve(path)
	if err == nil && !w.Exists(resolved) {
		err = w.WriteFile(resolved, strings.NewReader(""), host.Attrs{})
	}
	if err != nil {
		return err
	}
	now := time.Now()
	at := func(seconds *float64) time.Time {
		if seconds == nil {
			return now
		}
		return time.UnixMicro(int64(*seconds * 1e6))
	}
	return w.SetTimes(resolved, at(t.Atime), at(t.Mtime))
}

type touch struct {
	target
	times
	parents
}

func (t *touch) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	found, err := t.locate(env.Host)
	path := found.path
	plan, comment := planCreation(path), "Created empty file "+path
	if found.Exists() {
		plan = states.Plan{Preview: "Times set to be updated on file " + path, Changes: kit.Texts("touched", path)}
		if comment = "Updated times on file " + path; found.IsDir() {
			comment = "Updated times on directory " + path
		}
	}
	plan.Motive = states.Always
	plan.Do = func(_ context.Context, w *host.Writer) (states.Outcome, error) {
		err := t.ensureParent(w, path, host.Attrs{}, "Directory not present to touch file "+path)
		if err == nil {
			err = t.stamp(w, path)
		}
		return outcome(comment, plan.Changes, err)
	}
	return plan, err
}

// planCreation is the preview of a state that starts with an empty file.
func planCreation(path string) states.Plan {
	return states.Plan{Preview: "File " + path + " is set to be created", Changes: kit.Texts("new", path)}
}

package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type copied struct {
	target
	ownership
	parents
	Source   string     `arg:"source,required" doc:"The local file or folder to copy."`
	Force    bool       `arg:"force" doc:"Replace what is at the path, if it differs from the source."`
	Preserve bool       `arg:"preserve" doc:"Ignore user, group and mode. What a copied folder holds gets the source's owner."`
	Mode     *host.Mode `arg:"mode" doc:"The permissions in octal. By default, the source's."`
	DirMode  *host.Mode `arg:"dir_mode" doc:"The permissions of folders that makedirs makes."`
	Subdir   bool       `arg:"subdir" doc:"If the path is a folder, copy the source into it."`
}

// Manages leaves out a folder that is only copied into.
func (c *copied) Manages() []states.Resource {
	if c.Subdir {
		return (&target{filepath.Join(c.Name, filepath.Base(c.Source))}).Manages()
	}
	return c.target.Manages()
}

func (c *copied) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	original, _ := look(env.Host, expandHome(env.Host, c.Source))
	if !original.Exists() {
		return states.Plan{}, missing(states.KindPath, filepath.Clean(original.path), `Source file "`+original.path+`" is not present`)
	}
	found, err := c.locate(env.Host)
	comment := `Copied "` + original.path + `" to "` + found.path + `"`
	if c.Subdir && found.IsDir() {
		found, err = look(env.Host, filepath.Join(found.path, filepath.Base(original.path)))
	}
	if err != nil {
		return states.Plan{}, err
	}
	if found.own.Exists() && !c.Force {
		return notOverwritten(found.path), nil
	}
	job, err := c.prepare(env.Host, original, found)
	if err != nil {
		return states.Plan{}, err
	}
	if same, err := job.done(env.Host); same || err != nil {
		return states.Plan{Comment: `The target file "` + found.path + `" is identical to "` + original.path + `"`}, err
	}
	changes := kit.Texts(found.path, original.path)
	changes.Update(job.top.differences(fresh(env.Host, original.Mode)))
	return states.Plan{
		Preview: `File "` + original.path + `" is set to be copied to "` + found.path + `"`,
		Do: func(_ context.Context, w *host.Writer) (states.Outcome, error) {
			return outcome(comment, changes, inOrder(job.top.unknown,
				func() error {
					return c.ensureParent(w, found.path, job.below.forParents(c.DirMode), noTargetFolder(found.path))
				},
				func() error { return job.do(w) }))
		},
	}, nil
}

func notOverwritten(path string) states.Plan {
	return states.Plan{Comment: `The target file "` + path + `" exists and will not be overwritten`}
}

func noTargetFolder(path string) string {
	return "The target directory " + parentOf(path) + " is not present"
}

// copying is one copy to make.
type copying struct {
	from, to entry
	// below gives the owner of what a folder holds, and of new parents.
	top, below metadata
}

func (c *copied) prepare(machine *host.Reader, from, to entry) (*copying, error) {
	resolved, err := machine.Resolve(from.path)
	if err != nil {
		return nil, err
	}
	from.path, to.path = resolved, filepath.Clean(to.path)
	job := &copying{from: from, to: to}
	if c.Preserve {
		// As in Salt, the copy itself belongs to whoever makes it.
		job.top, job.below.Attrs = self(machine).withMode(&from.Mode), from.Attrs()
	} else {
		job.top, err = c.wantWhole(machine, cmp.Or(c.Mode, &from.Mode))
		job.below = job.top
	}
	return job, cmp.Or(err, apart(machine, from.path, to.path))
}

func (j *copying) do(w *host.Writer) error {
	if !j.from.IsDir() && !j.to.own.IsDir() {
		return copyFile(w, j.from.path, j.to.path, j.top.Attrs)
	}
	return staged(w, j.to.path, func(stage string) error {
		if !j.from.IsDir() {
			return copyFile(w, j.from.path, stage, j.top.Attrs)
		}
		if err := copyTree(w, j.from.path, stage, j.below.withMode(nil).Attrs); err != nil {
			return err
		}
		return w.SetAttrs(stage, j.top.Attrs)
	})
}

// done reports whether copying again would change nothing.
func (j *copying) done(machine *host.Reader) (bool, error) {
	j.from.own = j.from.Info
	if same, err := sameEntry(machine, &j.from, &j.to, j.top); !same || !j.from.IsDir() {
		return same, err
	}
	surplus := 0
	err := walk(machine, j.from.path, func(original entry, _ int) error {
		surplus--
		twin, _ := look(machine, j.to.path+original.path[len(j.from.path):])
		if same, err := sameEntry(machine, &original, &twin, j.below.withMode(&original.own.Mode)); !same {
			return cmp.Or(err, fs.SkipAll)
		}
		return nil
	})
	if err == nil {
		err = walk(machine, j.to.path, func(entry, int) error { surplus++; return nil })
	}
	if errors.Is(err, fs.SkipAll) {
		return false, nil
	}
	return err == nil && surplus == 0, err
}

func sameEntry(machine *host.Reader, original, twin *entry, want metadata) (bool, error) {
	switch {
	case !twin.own.Exists() || twin.own.Kind() != original.own.Kind() || want.differences(twin.own) != nil:
		return false, nil
	case twin.own.IsDir():
		return true, nil
	case twin.own.IsLink():
		a, errA := machine.Readlink(original.path)
		b, errB := machine.Readlink(twin.path)
		return a == b, cmp.Or(errA, errB)
	}
	content, err := machine.Open(original.path)
	if err != nil {
		return false, err
	}
	defer content.Close()
	return machine.Holds(twin.path, content, original.Size)
}

type renamed struct {
	Name   string `arg:"name,required" doc:"The new path. ~ and $VARIABLES are expanded."`
	Source string `arg:"source,required" doc:"The path to move. If it is absent, there is nothing to do."`
	Force  bool   `arg:"force" doc:"Replace what is at the new path."`
	parents
}

func (r *renamed) Manages() []states.Resource { return (&target{r.Name}).Manages() }

func (r *renamed) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	from, to := expandVariables(env.Host, r.Source), expandVariables(env.Host, r.Name)
	switch {
	case !filepath.IsAbs(to):
		return states.Plan{}, notAbsolute(to)
	case env.Host.Names(from) == 0:
		return states.Plan{Comment: `Source file "` + from + `" has already been moved out of place`}, nil
	case env.Host.Names(to) > 0 && !r.Force:
		return notOverwritten(to), nil
	}
	return states.Plan{
		Preview: `File "` + from + `" is set to be moved to "` + to + `"`,
		Do: func(_ context.Context, w *host.Writer) (states.Outcome, error) {
			if err := r.ensureParent(w, to, host.Attrs{}, noTargetFolder(to)); err != nil {
				return states.Outcome{}, err
			}
			if err := moveOver(w, from, to); err != nil {
				return states.Outcome{}, fmt.Errorf(`Failed to move "%s" to "%s": %w`, from, to, err)
			}
			return outcome(`Moved "`+from+`" to "`+to+`"`, kit.Texts(to, from), nil)
		},
	}, apart(env.Host, from, to)
}

// expandVariables expands ~, $NAME and ${NAME}, and leaves unknown names as they are.
func expandVariables(machine *host.Reader, path string) string {
	parts := strings.Split(expandHome(machine, path), "$")
	for i, part := range parts[1:] {
		rest := strings.TrimLeftFunc(part, isWordCharacter)
		name := part[:len(part)-len(rest)]
		if braced, ok := strings.CutPrefix(part, "{"); ok {
			name, rest, _ = strings.Cut(braced, "}")
		}
		if text, known := machine.Getenv(name); known {
			parts[i+1] = text + rest
		} else {
			parts[i+1] = "$" + part
		}
	}
	return strings.Join(parts, "")
}

func isWordCharacter(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) }

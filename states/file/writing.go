package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

type touchArgs struct {
	Path string `arg:"name,required" doc:"The file."`
	times
}

type mkdirArgs struct {
	Path  string     `arg:"path|dir_path,required" doc:"The path."`
	User  account    `arg:"user" doc:"The owner of new folders."`
	Group account    `arg:"group" doc:"Their group."`
	Mode  *host.Mode `arg:"mode" doc:"Their permissions, in octal."`
}

type transferArgs struct {
	From string `arg:"src,required" doc:"The existing path."`
	To   string `arg:"dst|path,required" doc:"The new path."`
}

type copyArgs struct {
	transferArgs
	Recurse        bool `arg:"recurse" doc:"Allow a folder to be copied."`
	RemoveExisting bool `arg:"remove_existing" doc:"Allow the copy of a folder to replace an existing one."`
}

type symlinkArgs struct {
	transferArgs
	Force  bool `arg:"force" doc:"Replace a file or link that is in the way."`
	Atomic bool `arg:"atomic" doc:"The same as force."`
}

type chownArgs struct {
	located
	User  account `arg:"user" doc:"The new owner."`
	Group account `arg:"group" doc:"The new group."`
}

type chgrpArgs struct {
	located
	Group account `arg:"group,required" doc:"The new group."`
}

type setModeArgs struct {
	located
	Mode *host.Mode `arg:"mode,required" doc:"The permissions, in octal."`
}

type linesArgs struct {
	located
	Lines []string      `arg:"args" doc:"The lines, as a list or as further arguments."`
	More  []value.Value `arg:"*"`
}

type replaceArgs struct {
	located
	substitution
	DryRun bool `arg:"dry_run" doc:"Only return the diff."`
}

func writingFunctions() []states.Function {
	return []states.Function{
		states.Func("file.touch", "Sets a file's times, and makes it if it is absent.", touchArgs{},
			func(_ context.Context, c states.Caller, a *touchArgs) (value.Value, error) {
				return value.Bool(true), a.stamp(c.Host, expandHome(c.Host.Reader, a.Path))
			}),
		states.Func("file.mkdir", "Makes a folder and those above it.", mkdirArgs{},
			func(_ context.Context, c states.Caller, a *mkdirArgs) (value.Value, error) {
				return value.Bool(true), a.makeAll(c, a.Path)
			}),
		states.Func("file.makedirs", "Makes the folders above a path.", mkdirArgs{},
			func(_ context.Context, c states.Caller, a *mkdirArgs) (value.Value, error) {
				return value.None, a.makeAll(c, filepath.Dir(a.Path))
			}),
		states.Func("file.remove", "Deletes a file or a whole folder, and reports whether there was one.", located{},
			func(ctx context.Context, c states.Caller, a *located) (value.Value, error) {
				_, acted, err := kit.Apply(ctx, c, &absent{target: target{a.Path}, special: true})
				return value.Bool(acted), err
			}),
		states.Func("file.rmdir", "Deletes a folder if it is empty, and reports whether it did.", located{}, rmdir),
		states.Func("file.rename", "Renames a file or folder, within one filesystem.", transferArgs{},
			func(_ context.Context, c states.Caller, a *transferArgs) (value.Value, error) {
				return value.Bool(true), a.do(c, c.Host.Rename)
			}),
		states.Func("file.move", "Moves a file or folder, into the new path if that is a folder.", transferArgs{}, move),
		states.Func("file.copy", "Copies a file or folder, with its owner and mode.", copyArgs{}, copyPath),
		states.Func("file.symlink", "Makes a symlink to src.", symlinkArgs{}, makeSymlink),
		states.Func("file.chown", "Sets a file's owner and group.", chownArgs{}, chown),
		states.Func("file.chgrp", "Sets a file's group.", chgrpArgs{}, func(ctx context.Context, c states.Caller, a *chgrpArgs) (value.Value, error) {
			return chown(ctx, c, &chownArgs{located: a.located, Group: a.Group})
		}),
		states.Func("file.set_mode", "Sets a file's mode, and returns it.", setModeArgs{}, setMode),
		writeLines("file.write", "Gives a file these lines and no others.", "Wrote", nil),
		writeLines("file.append", "Adds lines at the end of a file.", "Wrote", func(old, lines string) string { return terminated(old, "\n") + lines }),
		writeLines("file.prepend", "Adds lines at the start of a file.", "Prepended", func(old, lines string) string { return lines + old }),
		states.Func("file.replace", "Replaces the matches of a regular expression in a file, and returns the diff.",
			replaceArgs{substitution: defaultSubstitution()}, replaceIn),
	}
}

func (a *mkdirArgs) makeAll(c states.Caller, path string) error {
	want, err := (&ownership{User: a.User, Group: a.Group}).want(c.Host.Reader, a.Mode)
	if err = cmp.Or(err, want.unknown()); err != nil {
		return err
	}
	return c.Host.MkdirAll(expandHome(c.Host.Reader, path), want.Attrs)
}

func rmdir(_ context.Context, c states.Caller, a *located) (value.Value, error) {
	found := a.look(c)
	if !found.own.IsDir() {
		return nil, errors.New("A valid directory was not specified.")
	}
	return value.Bool(c.Host.Remove(found.path) == nil), nil
}

// do calls act with both paths, which must be absolute.
func (a *transferArgs) do(c states.Caller, act func(from, to string) error) error {
	from, to := expandHome(c.Host.Reader, a.From), expandHome(c.Host.Reader, a.To)
	if !filepath.IsAbs(from) || !filepath.IsAbs(to) {
		return errors.New("File path must be absolute.")
	}
	return act(filepath.Clean(from), filepath.Clean(to))
}

func move(_ context.Context, c states.Caller, a *transferArgs) (value.Value, error) {
	err := a.do(c, func(from, to string) error {
		if info, _ := c.Host.Stat(to); info.IsDir() {
			if to = filepath.Join(to, filepath.Base(from)); c.Host.Names(to) > 0 {
				return fmt.Errorf("Destination path '%s' already exists", to)
			}
		}
		return moveOver(c.Host, from, to)
	})
	return value.DictOf(value.Pair("result", value.Bool(true)), value.Pair("comment", value.Str("'"+a.From+"' moved to '"+a.To+"'"))), err
}

func copyPath(_ context.Context, c states.Caller, a *copyArgs) (value.Value, error) {
	return value.Bool(true), a.do(c, func(from, to string) error {
		original, err := c.Host.Stat(from)
		existing, _ := c.Host.Stat(to)
		switch {
		case err != nil:
			return err
		case !original.IsDir() && !existing.IsDir():
			return copyFile(c.Host, from, to, original.Attrs())
		case !a.Recurse || !original.IsDir():
			return errors.New("a folder is copied only with recurse=True, and a file never over a folder")
		case existing.Exists() && !a.RemoveExisting:
			return fmt.Errorf("%s exists, and brine does not merge folders: set remove_existing to replace it", to)
		}
		if err := apart(c.Host.Reader, from, to); err != nil {
			return err
		}
		return staged(c.Host, to, func(stage string) error { return copyTree(c.Host, from, stage, host.Attrs{}) })
	})
}

func makeSymlink(_ context.Context, c states.Caller, a *symlinkArgs) (value.Value, error) {
	path := expandHome(c.Host.Reader, a.To)
	switch current, _ := c.Host.Readlink(path); {
	case !filepath.IsAbs(path):
		return nil, fmt.Errorf("Link path must be absolute: %s", path)
	case current == a.From:
		return value.Bool(true), nil
	case c.Host.Names(path) > 0 && !a.Force && !a.Atomic:
		return nil, fmt.Errorf("%s exists: set force to replace it", path)
	}
	return value.Bool(true), c.Host.Symlink(a.From, path, host.Attrs{})
}

func chown(_ context.Context, c states.Caller, a *chownArgs) (value.Value, error) {
	want, err := (&ownership{User: a.User, Group: a.Group}).want(c.Host.Reader, nil)
	if err = cmp.Or(err, want.unknown()); err != nil {
		return nil, err
	}
	found := a.look(c)
	return value.None, found.setAttrs(c.Host, want.Attrs, true)
}

func setMode(_ context.Context, c states.Caller, a *setModeArgs) (value.Value, error) {
	found := a.look(c)
	if !found.Exists() {
		return nil, fmt.Errorf("%s: File not found", found.path)
	}
	if a.Mode == nil {
		return nil, errors.New("file.set_mode needs a mode")
	}
	return value.Str(a.Mode.String()), found.setAttrs(c.Host, host.Attrs{Mode: a.Mode}, true)
}

// writeLines returns a function that writes lines to a file. combine is nil if the old text plays no part.
func writeLines(name, doc, verb string, combine func(old, lines string) string) states.Function {
	return states.Func(name, doc, linesArgs{}, func(ctx context.Context, c states.Caller, a *linesArgs) (value.Value, error) {
		found := a.look(c)
		lines := slices.Concat(a.Lines, texts(value.NewList(a.More...)))
		text := kit.Join(lines)
		done := value.Str(fmt.Sprintf(`%s %d lines to "%s"`, verb, len(lines), found.path))
		if found.Exists() && !found.IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", found.path)
		}
		if kit.Within(found.path, "/proc") || kit.Within(found.path, "/sys") {
			return done, c.Host.WriteKernelFile(found.path, text)
		}
		if combine != nil && found.Exists() {
			old, err := a.text(c)
			if err != nil {
				return nil, err
			}
			text = combine(old, text)
		}
		return done, save(ctx, c.Host, &found, source.Literal(text), host.Attrs{})
	})
}

func replaceIn(ctx context.Context, c states.Caller, a *replaceArgs) (value.Value, error) {
	state := &replaced{target{a.Path}, a.substitution}
	if err := state.Validate(); err != nil {
		return nil, err
	}
	plan, err := state.Plan(ctx, &states.Env{Host: c.Host.Reader, Render: c.Render})
	switch {
	case err != nil:
		return nil, err
	case plan.Do == nil && (!a.ShowChanges || !a.look(c).Exists()):
		return value.Bool(false), nil
	case plan.Do == nil:
		return value.Str(""), nil
	case !a.DryRun:
		_, err = plan.Do(ctx, c.Host)
	}
	return plan.Changes.Get("diff"), err
}

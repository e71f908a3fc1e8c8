package functions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

const saltScheme = "salt://"

func treeFunctions() []render.Function {
	anything := func(fs.FileMode) bool { return true }
	return []render.Function{
		render.Func("cp.list_states", "Lists the names of the SLS files.", inEnv{},
			func(_ context.Context, r *render.Renderer, a *inEnv) (value.Value, error) {
				names, err := r.SLSNames(cmp.Or(a.Env, r.Env()))
				return value.Strs(names), err
			}),
		render.Func("state.sls_exists", "Reports whether the tree has each named SLS. It does not render them.", slsArgs{}, slsExists),
		listing("cp.list_master", "Lists the files of the tree.", fs.FileMode.IsRegular),
		listing("cp.list_master_dirs", "Lists the folders of the tree.", fs.FileMode.IsDir),
		render.Func("cp.list_master_symlinks", "Returns the target of each symbolic link in the tree.", listArgs{}, listLinks),
		render.Func("cp.get_file_str", "Returns the text of a file, or False if there is none.", treePath{}, getFileText),
		existence("slsutil.file_exists", "Reports whether the tree has a file.", fs.FileMode.IsRegular),
		existence("slsutil.dir_exists", "Reports whether the tree has a folder.", fs.FileMode.IsDir),
		existence("slsutil.path_exists", "Reports whether the tree has a file or a folder.", anything),
		render.Func("slsutil.findup", "Finds a file in a folder of the tree, or the nearest folder above it.", findUpArgs{}, findUp),
	}
}

type inEnv struct {
	Env string `arg:"saltenv" doc:"The environment, if not the current one."`
}

type slsArgs struct {
	Names []string `arg:"mods,required" doc:"Names or globs, as a list or with commas between."`
	inEnv
}

func slsExists(_ context.Context, r *render.Renderer, a *slsArgs) (value.Value, error) {
	known, err := r.SLSNames(cmp.Or(a.Env, r.Env()))
	for wanted := range strings.SplitSeq(strings.Join(a.Names, ","), ",") {
		if !slices.ContainsFunc(known, func(name string) bool { return regex.Glob(strings.TrimSpace(wanted), name) }) {
			return value.Bool(false), err
		}
	}
	return value.Bool(true), err
}

type treePath struct {
	Path string `arg:"path,required" doc:"The path."`
	inEnv
}

type listArgs struct {
	inEnv
	Prefix string `arg:"prefix" doc:"List only paths that start with this."`
}

func (a *listArgs) entries(r *render.Renderer) ([]render.Entry, error) {
	entries, err := r.List(saltScheme, a.Env)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	prefix := strings.Trim(a.Prefix, "/")
	return slices.DeleteFunc(slices.Clone(entries), func(e render.Entry) bool { return !strings.HasPrefix(e.Name, prefix) }), err
}

func listing(name, doc string, wanted func(fs.FileMode) bool) render.Function {
	return render.Func(name, doc, listArgs{}, func(_ context.Context, r *render.Renderer, a *listArgs) (value.Value, error) {
		entries, err := a.entries(r)
		names := &value.List{}
		for _, entry := range entries {
			if wanted(entry.Mode) {
				names.Items = append(names.Items, value.Str(entry.Name))
			}
		}
		return names, err
	})
}

func listLinks(_ context.Context, r *render.Renderer, a *listArgs) (value.Value, error) {
	entries, err := a.entries(r)
	links := &value.Dict{}
	for _, entry := range entries {
		if entry.Link != "" {
			links.Set(entry.Name, value.Str(entry.Link))
		}
	}
	return links, err
}

func readText(r *render.Renderer, url, env string) (string, error) {
	source, err := r.Find(url, env)
	if err != nil {
		return "", err
	}
	return source.Text()
}

// readMachineFile goes through file.read, which is absent where there is no machine.
func readMachineFile(ctx context.Context, r *render.Renderer, name string) (string, error) {
	text, err := r.Call(ctx, "file.read", value.Args{Positional: []value.Value{value.Str(strings.TrimPrefix(name, "file://"))}})
	return value.String(text), err
}

func getFileText(ctx context.Context, r *render.Renderer, a *treePath) (_ value.Value, err error) {
	var text string
	if strings.HasPrefix(a.Path, saltScheme) {
		text, err = readText(r, a.Path, a.Env)
	} else {
		text, err = readMachineFile(ctx, r, a.Path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return value.Bool(false), nil
	}
	return value.Str(strings.ReplaceAll(text, "\r\n", "\n")), err
}

func existence(name, doc string, wanted func(fs.FileMode) bool) render.Function {
	return render.Func(name, doc, treePath{}, func(_ context.Context, r *render.Renderer, a *treePath) (value.Value, error) {
		mode, found := a.stat(r, a.Path)
		return value.Bool(found && wanted(mode)), nil
	})
}

func (e inEnv) stat(r *render.Renderer, name string) (mode fs.FileMode, found bool) {
	if !fs.ValidPath(name) {
		return 0, false
	}
	if source, err := r.Find(name, e.Env); err == nil {
		return source.Mode, true
	}
	_, err := r.List(saltScheme+name, e.Env)
	return fs.ModeDir, err == nil
}

type findUpArgs struct {
	Start string   `arg:"startpath,required" doc:"The folder to start in."`
	Names []string `arg:"filenames,required" doc:"One name, or several in order of preference."`
	inEnv
}

func findUp(_ context.Context, r *render.Renderer, a *findUpArgs) (value.Value, error) {
	folder := path.Clean(a.Start)
	if _, found := a.stat(r, folder); !found && folder != "." {
		return nil, fmt.Errorf("the starting path %s is not in the state tree", folder)
	}
	for ; ; folder = path.Dir(folder) {
		for _, name := range a.Names {
			if _, found := a.stat(r, path.Join(folder, name)); found {
				return value.Str(path.Join(folder, name)), nil
			}
		}
		if folder == "." {
			return nil, fmt.Errorf("found no %s in %q or above it", strings.Join(a.Names, " or "), a.Start)
		}
	}
}

package file

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// downloadFunctions are the forms of cp.get_url that module.run is most often given.
func downloadFunctions() []states.Function {
	return []states.Function{
		states.Func("cp.get_file", "Saves a file of the tree. Returns its path, '' if there is no such file, or False if dest has no folder.", getFileArgs{}, getFile),
		states.Func("cp.get_dir", "Saves a folder of the tree inside dest, and lists the files.", downloadArgs{}, getFolder),
	}
}

type downloadArgs struct {
	URL  string      `arg:"path,required" doc:"A salt:// URL."`
	Dest string      `arg:"dest,required" doc:"Where to save it."`
	Env  string      `arg:"saltenv" doc:"The environment, if not the current one."`
	Gzip value.Value `arg:"gzip" doc:"No effect."`
}

type getFileArgs struct {
	downloadArgs
	MakeFolders bool `arg:"makedirs" doc:"Make the folders above dest."`
}

func getFile(ctx context.Context, c states.Caller, a *getFileArgs) (value.Value, error) {
	found, err := c.Render.Find(a.URL, a.Env)
	if errors.Is(err, fs.ErrNotExist) {
		return value.Str(""), nil
	} else if err != nil {
		return nil, err
	}
	dest := a.Dest
	if strings.HasSuffix(dest, "/") || isFolder(c, dest) {
		dest = path.Join(dest, path.Base(found.Name))
	}
	if !a.MakeFolders && !isFolder(c, path.Dir(dest)) {
		return value.Bool(false), nil
	}
	return saveFromTree(ctx, c, a.URL, dest, a.Env)
}

func getFolder(ctx context.Context, c states.Caller, a *downloadArgs) (value.Value, error) {
	saved := &value.List{}
	entries, err := c.Render.List(a.URL, a.Env)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	folder, query, hasQuery := strings.Cut(a.URL, "?")
	if hasQuery {
		query = "?" + query
	}
	for _, entry := range entries {
		if !entry.Mode.IsRegular() {
			continue
		}
		dest, err := saveFromTree(ctx, c, "salt://"+entry.Name+query, path.Join(a.Dest, path.Base(folder), entry.Relative), a.Env)
		if err != nil {
			return nil, err
		}
		saved.Items = append(saved.Items, dest)
	}
	return saved, nil
}

func saveFromTree(ctx context.Context, c states.Caller, url, dest, env string) (value.Value, error) {
	if err := new(mkdirArgs).makeAll(c, path.Dir(dest)); err != nil {
		return nil, err
	}
	return getURL(ctx, c, &getURLArgs{URL: url, Dest: value.Str(dest), Env: env})
}

func isFolder(c states.Caller, name string) bool {
	info, err := c.Host.Stat(name)
	return err == nil && info.IsDir()
}

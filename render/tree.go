package render

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/brine/brine/render/jinja"
	"github.com/brine/brine/render/value"
)

// BaseEnv is the environment that is meant when none is named.
const BaseEnv = "base"

// Branch is one commit of a repository. Its FS also implements fs.ReadLinkFS,
// and Stat and Open follow links inside the repository.
type Branch struct {
	FS     fs.FS
	Commit string
}

// EnvRoots is one entry of Salt's file_roots or pillar_roots.
type EnvRoots struct {
	Env     string
	Folders []string
}

// Tree holds the states and pillar of every environment. It reads and parses
// each file once, and is safe for many Renderers at once.
type Tree struct {
	settings  Settings
	rendering rendering
	folders   folderOptions
	options   *value.Dict // as they were written
	// repository selects the rules for git over Salt's rules for folders.
	repository bool
	// pinned is the node's own environment in a repository, if it has one.
	pinned string
	// stateEnvs and pillarEnvs are the environments of plain folders, base first.
	stateEnvs, pillarEnvs []string

	jinjaCache   jinja.Cache
	load         func(env string) (*environment, error)
	mutex        sync.Mutex
	environments map[string]func() (*environment, error)
}

type environment struct{ states, pillar *roots }

// OpenRepository returns the tree that a node of the given environment, which
// may be "", sees in a git repository. It calls open once for each environment
// in use. Open should refuse those that the node may not read.
func OpenRepository(env string, open func(env string) (Branch, error)) (*Tree, error) {
	home := cmp.Or(env, BaseEnv)
	first, err := open(home)
	if err != nil {
		return nil, err
	}
	t := &Tree{repository: true, pinned: env}
	if err := t.readSettings(first); err != nil {
		return nil, err
	}
	t.load = func(name string) (*environment, error) {
		if name == home {
			return layOut(name, first, &t.settings)
		}
		branch, err := open(name)
		if err != nil {
			return nil, err
		}
		return layOut(name, branch, &t.settings)
	}
	if _, err := t.environment(home); err != nil {
		return nil, err
	}
	return t, nil
}

// layOut finds the roots of a branch.
func layOut(env string, branch Branch, settings *Settings) (*environment, error) {
	states := settings.States
	if states == nil {
		states = []string{"."}
		if isFolder(branch.FS, "salt") {
			states = []string{"salt"}
		}
	}
	formulas, err := fs.ReadDir(branch.FS, "formulas")
	if err != nil && !isAbsent(err) {
		return nil, &Error{Commit: branch.Commit, File: "formulas", Message: err.Error(), cause: err}
	}
	states = slices.Clone(states)
	for _, formula := range formulas {
		if folder := path.Join("formulas", formula.Name()); formula.IsDir() || isFolder(branch.FS, folder) {
			states = append(states, folder)
		}
	}
	rootsOf := func(folders []string) *roots {
		all := make([]*root, len(folders))
		for i, folder := range folders {
			all[i] = &root{fsys: branch.FS, folder: folder, shown: folder, commit: branch.Commit}
		}
		return newRoots(env, all)
	}
	return &environment{states: rootsOf(states), pillar: rootsOf(settings.Pillar)}, nil
}

func isFolder(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	return err == nil && info.IsDir()
}

// OpenFolders returns the tree of plain folders, by Salt's rules. Options is
// the minion's configuration, and may be nil.
func OpenFolders(fileRoots, pillarRoots []EnvRoots, options *value.Dict) (*Tree, error) {
	t := &Tree{stateEnvs: envNames(fileRoots), pillarEnvs: envNames(pillarRoots)}
	if err := t.readMinionOptions(options); err != nil {
		return nil, err
	}
	t.load = func(env string) (*environment, error) {
		return &environment{states: folderRoots(env, fileRoots), pillar: folderRoots(env, pillarRoots)}, nil
	}
	return t, nil
}

// anyEnv is the key of file_roots that serves every environment not listed.
const anyEnv = "__env__"

func envNames(all []EnvRoots) []string {
	names := []string{BaseEnv}
	for _, entry := range all {
		if entry.Env != anyEnv && entry.Env != BaseEnv {
			names = append(names, entry.Env)
		}
	}
	return names
}

func folderRoots(env string, all []EnvRoots) *roots {
	named := func(name string) int {
		return slices.IndexFunc(all, func(entry EnvRoots) bool { return entry.Env == name })
	}
	i := named(env)
	if i < 0 {
		i = named(anyEnv)
	}
	var folders []*root
	if i >= 0 {
		for _, folder := range all[i].Folders {
			folder = strings.ReplaceAll(folder, anyEnv, env)
			folders = append(folders, &root{fsys: os.DirFS(folder), folder: ".", shown: folder})
		}
	}
	return newRoots(env, folders)
}

// Settings returns the tree's .brine.yaml.
func (t *Tree) Settings() Settings { return t.settings }

func (t *Tree) environment(name string) (*environment, error) {
	t.mutex.Lock()
	load := t.environments[name]
	if load == nil {
		load = sync.OnceValues(func() (*environment, error) { return t.load(name) })
		if t.environments == nil {
			t.environments = map[string]func() (*environment, error){}
		}
		t.environments[name] = load
	}
	t.mutex.Unlock()
	env, err := load()
	if errors.Is(err, fs.ErrNotExist) {
		// A missing branch must not pass for a missing file, which callers may skip.
		return nil, fmt.Errorf("environment '%s': %s", name, err.Error())
	}
	return env, err
}

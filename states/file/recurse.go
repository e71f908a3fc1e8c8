package file

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/source"
)

type recurse struct {
	target
	ownership
	source.Templating
	Source         []string    `arg:"source,required" doc:"The salt:// folder to copy. Of a list, the first that exists is used."`
	DirMode        *host.Mode  `arg:"dir_mode" doc:"The permissions of folders, in octal."`
	FileMode       fileMode    `arg:"file_mode" doc:"The permissions of files in octal, or keep for those of the source."`
	SymMode        *host.Mode  `arg:"sym_mode" doc:"The permissions of folders that are made only to hold a symlink."`
	Clean          bool        `arg:"clean" doc:"Delete what the source lacks, unless a file state that this one requires manages it."`
	Replace        bool        `arg:"replace" doc:"False leaves the content of existing files alone."`
	IncludeEmpty   bool        `arg:"include_empty" doc:"Also make folders that hold no file."`
	IncludePat     patterns    `arg:"include_pat" doc:"Copy only what matches: globs, or regular expressions after E@, for paths from the source."`
	ExcludePat     patterns    `arg:"exclude_pat" doc:"Neither copy nor clean what matches."`
	MaxDepth       *int        `arg:"maxdepth" doc:"How many levels of subfolders to copy."`
	KeepSymlinks   bool        `arg:"keep_symlinks" doc:"Copy symlinks as links, not as what they lead to."`
	ForceSymlinks  bool        `arg:"force_symlinks" doc:"Delete what is in the way of such a link."`
	FollowSymlinks bool        `arg:"follow_symlinks" doc:"Write through a symlink that is in a file's place. False replaces it."`
	Backup         string      `arg:"backup" doc:"As for file.managed."`
	ShowChanges    bool        `arg:"show_changes" doc:"False keeps the diffs out of the result."`
	Extra          *value.Dict `arg:"**"`
}

func newRecurse() *recurse { return &recurse{Replace: true, FollowSymlinks: true, ShowChanges: true} }

func (r *recurse) Validate() error {
	if r.Extra.Has("mode") {
		return errors.New("'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'.")
	}
	for _, url := range r.Source {
		if !strings.HasPrefix(url, "salt://") {
			return fmt.Errorf("Invalid source '%s' (must be a salt:// URI)", source.Redact(url))
		}
	}
	return r.target.Validate()
}

// layout is where a source's entries go.
type layout struct {
	// folders is sorted, so that each comes before what it holds.
	folders []string
	// The from of a file is its URL, and of a link its target.
	files, links []placed
}

type placed struct{ path, from string }

func (l *layout) keepIn(keep keepSet) {
	for _, folder := range l.folders {
		keep.add(folder)
	}
	for _, each := range slices.Concat(l.files, l.links) {
		keep.add(each.path)
		keep[each.path] = true
	}
}

// list returns the entries of the first source that exists, and the query that names its environment.
func (r *recurse) list(env *states.Env) ([]render.Entry, string, error) {
	for _, url := range r.Source {
		entries, err := env.Render.List(url, source.Saltenv(env))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if _, query, _ := strings.Cut(url, "?"); strings.Contains(query, "saltenv=") {
			return entries, "?" + query, err
		}
		return entries, "?saltenv=" + source.Saltenv(env), err
	}
	return nil, "", fmt.Errorf("Recurse failed: %w", source.ErrNone)
}

func (r *recurse) layout(env *states.Env, root string) (*layout, error) {
	entries, query, err := r.list(env)
	if err != nil {
		return nil, err
	}
	l := &layout{}
	behindLink := map[string]bool{}
	for _, e := range entries {
		path := filepath.Join(root, e.Relative)
		if behindLink[filepath.Dir(path)] {
			behindLink[path] = true
			continue
		}
		switch wanted, err := r.wants(e.Relative); {
		case err != nil:
			return nil, err
		case !wanted:
		case e.Link != "" && r.KeepSymlinks:
			behindLink[path] = true
			l.links = append(l.links, placed{path, e.Link})
		case e.Mode.IsRegular() || e.Mode == fs.ModeSymlink: // a link that leads nowhere fails as an absent source
			l.files = append(l.files, placed{path, "salt://" + e.Name + query})
			l.folders = append(l.folders, filepath.Dir(path))
		case e.Mode.IsDir() && r.IncludeEmpty:
			l.folders = append(l.folders, path)
		}
	}
	slices.Sort(l.folders)
	l.folders = slices.Compact(l.folders)
	return l, nil
}

func (r *recurse) wants(relative string) (bool, error) {
	if r.MaxDepth != nil && strings.Count(relative, "/") > *r.MaxDepth {
		return false, nil
	}
	if excluded, err := r.ExcludePat.match(relative); excluded || err != nil {
		return false, err
	}
	if r.IncludePat.empty() {
		return true, nil
	}
	return r.IncludePat.match(relative)
}

// stateFor returns the file.managed of one file.
func (r *recurse) stateFor(file placed) *managed {
	m := newManaged()
	m.Name, m.Source, m.Templating, m.Replace, m.Extra = file.path, source.At(file.from), r.Templating, r.Replace, r.Extra
	m.ownership, m.Mode, m.DirMode, m.Makedirs = r.ownership, r.FileMode, r.DirMode, true
	m.FollowSymlinks, m.Backup, m.ShowChanges = r.FollowSymlinks, r.Backup, r.ShowChanges
	return m
}

func (r *recurse) Produce(ctx context.Context, env *states.Env) ([]states.Product, error) {
	l, err := r.layout(env, r.Name)
	if err != nil {
		return nil, err
	}
	var all []states.Product
	var errs []error
	for _, file := range l.files {
		products, err := r.stateFor(file).Produce(ctx, env)
		all, errs = append(all, products...), append(errs, err)
	}
	return all, errors.Join(errs...)
}

func (r *recurse) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	top, err := r.locate(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	root := filepath.Clean(top.path)
	l, err := r.layout(env, root)
	if err != nil {
		return states.Plan{}, err
	}
	if top.Exists() && !top.IsDir() {
		return states.Plan{}, fmt.Errorf("The path %s exists and is not a directory", top.path)
	}
	job := &treeJob{name: top.path, isNew: !top.Exists(), content: sha256.New()}
	if job.want, err = r.want(env.Host, r.DirMode); err != nil {
		return states.Plan{}, err
	}
	if r.Clean {
		keep := keepSet{}
		l.keepIn(keep)
		if job.strays, err = findStrays(env, root, keep, r.ExcludePat); err != nil {
			return states.Plan{}, err
		}
	}
	if job.isNew && !slices.Contains(l.folders, root) {
		l.folders = slices.Insert(l.folders, 0, root)
	}
	r.planParts(ctx, env, l, job)
	plan, err := job.plan()
	plan.Content, plan.Parts = hex.EncodeToString(job.content.Sum(nil)), job.filled
	return plan, err
}

// planParts plans each folder, link and file as the state for it would.
func (r *recurse) planParts(ctx context.Context, env *states.Env, l *layout, job *treeJob) {
	folder := newDirectory()
	folder.ownership, folder.DirMode, folder.Makedirs = r.ownership, r.DirMode, true
	for _, path := range l.folders {
		job.add(env.Host, path, func(found *entry) (states.Plan, error) {
			if r.Clean && found.Exists() && !found.IsDir() {
				job.replace(found, "Replacing "+path+" with a directory")
			}
			return folder.plan(env, found)
		})
	}
	for _, link := range l.links {
		state := &symlink{ownership: r.ownership, parents: parents{true}, Target: link.from, Mode: cmp.Or(r.SymMode, r.DirMode), Force: r.ForceSymlinks}
		job.add(env.Host, link.path, func(found *entry) (states.Plan, error) { return state.plan(env.Host, found) })
		job.identify(link.path, link.from)
		for folder := filepath.Dir(link.path); !env.Host.Exists(folder); folder = filepath.Dir(folder) {
			job.linkFolders = append(job.linkFolders, folder)
		}
	}
	for _, file := range l.files {
		content := job.add(env.Host, file.path, func(found *entry) (states.Plan, error) {
			if r.Clean && r.Replace && found.IsDir() {
				job.replace(found, "Replacing directory "+file.path+" with a file")
			}
			return r.stateFor(file).plan(ctx, env, found)
		})
		job.identify(file.path, content)
	}
}

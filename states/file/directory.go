package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type directory struct {
	target
	ownership
	parents
	DirMode        *host.Mode `arg:"dir_mode" doc:"The permissions of folders, in octal."`
	Mode           *host.Mode `arg:"mode" doc:"Stands in for dir_mode."`
	FileMode       *host.Mode `arg:"file_mode" doc:"The permissions of files, if recurse lists mode. By default, dir_mode."`
	Recurse        recursion  `arg:"recurse" doc:"What to set below the folder too: any of user, group and mode, narrowed by ignore_files or ignore_dirs. silent shortens the changes."`
	MaxDepth       *int       `arg:"max_depth" doc:"How many levels of subfolders recurse changes. As in Salt, it reaches files at any depth."`
	ChildrenOnly   bool       `arg:"children_only" doc:"Leave the owner and mode of the folder itself alone."`
	FollowSymlinks bool       `arg:"follow_symlinks" doc:"Set the owner and mode of what symlinks lead to, not of the links."`
	Clean          bool       `arg:"clean" doc:"Delete everything in the folder but what the file states that this one requires manage."`
	ExcludePat     patterns   `arg:"exclude_pat" doc:"What clean spares: globs, or regular expressions after E@, for paths from the folder."`
	Force          bool       `arg:"force" doc:"Delete a file or symlink that is in the way."`
	Backupname     string     `arg:"backupname" doc:"Move a file that is in the way to this path."`
	AllowSymlink   bool       `arg:"allow_symlink" doc:"Accept a symlink to a folder."`
}

func newDirectory() *directory { return &directory{AllowSymlink: true} }

// recursion is the recurse argument.
type recursion struct {
	user, group, mode, ignoreFiles, ignoreDirs, silent bool
}

func (r *recursion) DecodeArg(v value.Value) error {
	items, isList := value.AsItems(v)
	if !isList && v.Truth() {
		return errors.New(`"recurse" must be formed as a list of strings`)
	}
	options := map[string]*bool{
		"user": &r.user, "group": &r.group, "mode": &r.mode,
		"ignore_files": &r.ignoreFiles, "ignore_dirs": &r.ignoreDirs, "silent": &r.silent,
	}
	for _, item := range items {
		option := options[value.String(item)]
		if option == nil {
			return errors.New(`each item must be user, group, mode, ignore_files, ignore_dirs or silent`)
		}
		*option = true
	}
	if r.ignoreFiles && r.ignoreDirs {
		return errors.New(`ignore_files with ignore_dirs would leave nothing to change: drop one`)
	}
	return nil
}

// limit returns the part of want that reaches below the folder.
func (r recursion) limit(want metadata) metadata {
	if !r.user {
		want.user, want.UID = account{}, nil
	}
	if !r.group {
		want.group, want.GID = account{}, nil
	}
	if !r.mode {
		want.Mode = nil
	}
	return want
}

// unfounded is the fault of listing an owner that the state does not give. As in Salt, it shows only after a repair.
func (r recursion) unfounded(want metadata) error {
	const complaint = "%s not specified, but configured as a target for recursive ownership management"
	switch {
	case r.group && want.GID == nil:
		return fmt.Errorf(complaint, "group")
	case r.user && want.UID == nil:
		return fmt.Errorf(complaint, "user")
	}
	return nil
}

func (d *directory) Validate() error {
	if d.MaxDepth != nil && d.Clean {
		return errors.New("Cannot specify both max_depth and clean")
	}
	return d.target.Validate()
}

func (d *directory) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	found, err := d.locate(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	return d.plan(env, &found)
}

func (d *directory) plan(env *states.Env, found *entry) (states.Plan, error) {
	found.path = filepath.Clean(found.path)
	want, err := d.want(env.Host, cmp.Or(d.DirMode, d.Mode))
	if err != nil {
		return states.Plan{}, err
	}
	if !found.IsDir() || found.own.IsLink() && (d.Force || !d.AllowSymlink) {
		return d.planNew(env.Host, *found, want)
	}
	var repairs []repair
	if !d.ChildrenOnly {
		repairs = d.compare(env.Host, *found, want, repairs)
	}
	if d.Recurse.user || d.Recurse.group || d.Recurse.mode {
		if repairs, err = d.compareBelow(env.Host, found.path, want, repairs); err != nil {
			return states.Plan{}, err
		}
	}
	var strays sweep
	if d.Clean {
		if strays, err = findStrays(env, found.path, keepSet{}, d.ExcludePat); err != nil {
			return states.Plan{}, err
		}
	}
	if len(repairs) == 0 && len(strays.all) == 0 {
		return states.Plan{Comment: "The directory " + found.path + " is in the correct state"}, nil
	}
	return d.planRepairs(found.path, want, repairs, strays), nil
}

// repair is a wrong owner or mode.
type repair struct {
	entry
	attrs   host.Attrs
	changes *value.Dict
}

// compare adds to repairs the one that an entry needs, if any.
func (d *directory) compare(machine *host.Reader, found entry, want metadata, repairs []repair) []repair {
	info := found.info(d.FollowSymlinks)
	if info.IsLink() && want.UID != nil && *want.UID != info.UID {
		_, want.Attrs, _ = machine.ReadlinkFor(found.path, want.Attrs) // the repair reports any fault
	}
	if changes := want.differences(info); changes != nil {
		return append(repairs, repair{found, want.Attrs, changes})
	}
	return repairs
}

func (d *directory) compareBelow(machine *host.Reader, root string, want metadata, repairs []repair) ([]repair, error) {
	forFolders := d.Recurse.limit(want)
	forFiles := d.Recurse.limit(want.withMode(cmp.Or(d.FileMode, want.Mode)))
	err := walk(machine, root, func(found entry, depth int) error {
		wanted, ignored := &forFiles, d.Recurse.ignoreFiles
		if found.IsDir() {
			wanted, ignored = &forFolders, d.Recurse.ignoreDirs || d.MaxDepth != nil && depth >= *d.MaxDepth
		}
		if !ignored {
			repairs = d.compare(machine, found, *wanted, repairs)
		}
		return nil
	})
	return repairs, err
}

func (d *directory) planRepairs(root string, want metadata, repairs []repair, strays sweep) states.Plan {
	changes := value.NewDict(len(repairs) + len(strays.all))
	for _, r := range repairs {
		changes.Set(r.path, r.changes)
	}
	if own := changes.Delete(root); own != nil {
		changes.Set(root, own) // Salt lists it after what it holds
	}
	for _, path := range strays.all {
		changes.Set(path, kit.Texts("removed", "Removed due to clean"))
	}
	do := func(_ context.Context, w *host.Writer) (states.Outcome, error) {
		if err := want.unknown(); err != nil {
			return states.Outcome{}, err
		}
		outcome := states.Outcome{Comment: "Directory " + root + " updated", Changes: changes.Copy()}
		if d.ChildrenOnly {
			outcome.Comment = "Directory " + root + "/* updated"
		}
		if d.Recurse.silent {
			outcome.Changes = kit.Texts("recursion", "Changes silenced")
		}
		err := d.repair(w, repairs, outcome.Changes)
		d.narrow(root, want, repairs, outcome.Changes)
		if len(strays.all) > 0 {
			outcome.Comment = "Files cleaned from directory " + root
			err = errors.Join(err, strays.remove(w, outcome.Changes))
		}
		return outcome, cmp.Or(err, d.Recurse.unfounded(want))
	}
	return states.Plan{Do: do, Changes: changes, Preview: listChanges(changes)}
}

// repair goes on past an entry that fails, so that one planted link cannot shield the rest.
func (d *directory) repair(w *host.Writer, repairs []repair, changes *value.Dict) error {
	var errs []error
	// A link is judged by who owns its target, so it goes before that changes.
	var links, others []repair
	for _, r := range repairs {
		if r.info(d.FollowSymlinks).IsLink() {
			links = append(links, r)
		} else {
			others = append(others, r)
		}
	}
	for _, r := range append(links, others...) {
		switch err := r.setAttrs(w, r.attrs, d.FollowSymlinks); {
		case err == nil:
			changes.Update(r.changes) // Salt repeats them at the top level
		case !host.IsAbsent(err):
			changes.Delete(r.path)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// narrow leaves under the folder's own path only what recurse lists, as Salt does. The top level has the rest.
func (d *directory) narrow(root string, want metadata, repairs []repair, changes *value.Dict) {
	if !changes.Has(root) || repairs[0].path != root {
		return
	}
	listed := d.Recurse.limit(want)
	if own := listed.differences(repairs[0].info(d.FollowSymlinks)); own != nil {
		changes.Set(root, own)
	}
}

func listChanges(changes *value.Dict) string {
	var text strings.Builder
	text.WriteString("The following files will be changed:\n")
	for path, each := range changes.All() {
		if each, ok := each.(*value.Dict); ok {
			for key, to := range each.All() {
				fmt.Fprintf(&text, "%s: %s - %s\n", value.String(path), value.String(key), value.String(to))
			}
		}
	}
	return text.String()
}

// planNew plans to make the folder, in place of whatever is there.
func (d *directory) planNew(machine *host.Reader, found entry, want metadata) (states.Plan, error) {
	obstacle := "File"
	if found.own.IsLink() && !found.IsRegular() {
		obstacle = "Symlink"
	}
	made := value.DictOf(value.Pair(found.path, kit.Texts("directory", "new")))
	plan := states.Plan{Changes: made.Copy(), Preview: listChanges(made)}
	makeWay := func(*host.Writer) error { return nil }
	switch {
	case !found.own.Exists():
	case d.Backupname != "":
		if taken, _ := machine.Lstat(d.Backupname); taken.Exists() && !d.Force {
			return states.Plan{}, fmt.Errorf("File exists where the backup target %s should go", d.Backupname)
		} else if taken.Exists() {
			plan.Changes.Set("forced", value.Str("Existing file at backup path "+d.Backupname+" would be removed"))
		}
		plan.Changes.Set("backup", value.Str(found.path+" would be renamed to "+d.Backupname))
		plan.Preview = found.path + " would be backed up and replaced with a new directory"
		makeWay = func(w *host.Writer) error { return moveOver(w, found.path, d.Backupname) }
	case d.Force:
		plan.Changes.Set("forced", value.Str(obstacle+" would be forcibly replaced"))
		made.Set("forced", value.Str(obstacle+" was forcibly replaced"))
		makeWay = func(w *host.Writer) error { return w.Remove(found.path) }
	default:
		return states.Plan{}, fmt.Errorf("Specified location %s exists and is a %s", found.path, strings.ToLower(obstacle))
	}
	plan.Do = func(_ context.Context, w *host.Writer) (states.Outcome, error) {
		if err := inOrder(want.unknown, func() error { return makeWay(w) }); err != nil {
			return states.Outcome{}, err
		}
		if err := d.ensureParent(w, found.path, want.Attrs, "No directory to create "+found.path+" in"); err != nil {
			return states.Outcome{Changes: made}, err // Salt reports what it set out to do
		}
		return outcome("", made, w.Mkdir(found.path, want.Attrs))
	}
	return plan, nil
}

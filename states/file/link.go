package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type symlink struct {
	target
	ownership
	parents
	Target       string     `arg:"target,required" doc:"What the link points to. It need not exist."`
	Mode         *host.Mode `arg:"mode" doc:"The permissions of folders that makedirs makes."`
	Force        bool       `arg:"force" doc:"Delete a file or folder that is in the way, or an earlier backup."`
	Backupname   string     `arg:"backupname" doc:"Move what is in the way to this path, or to this name beside the link."`
	Atomic       bool       `arg:"atomic" doc:"Replace a file that is in the way, without force. A link always changes atomically."`
	OnlyRename   bool       `arg:"disallow_copy_and_unlink" doc:"Fail rather than copy the backup to another filesystem."`
	InheritOwner bool       `arg:"inherit_user_and_group" doc:"Keep an existing link's owner and group, unless they are given."`
}

func (s *symlink) Validate() error {
	switch {
	case s.Target == "":
		return errors.New("the target of a symlink cannot be empty")
	case s.Backupname != "" && !filepath.IsAbs(s.Backupname) && s.Backupname != filepath.Base(s.Backupname):
		return fmt.Errorf("Backupname must be an absolute path or a file name: %s", s.Backupname)
	}
	return s.target.Validate()
}

func (s *symlink) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	found, err := s.locate(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	return s.plan(env.Host, &found)
}

func (s *symlink) plan(machine *host.Reader, found *entry) (states.Plan, error) {
	want, err := s.owner(machine, found.own)
	if err != nil {
		return states.Plan{}, err
	}
	if !found.own.IsLink() {
		return s.planNew(machine, *found, want)
	}
	current, err := machine.Readlink(filepath.Clean(found.path))
	switch {
	case err != nil:
		return states.Plan{}, err
	case filepath.Clean(current) != filepath.Clean(s.Target):
		return states.Plan{
			Do: s.create(found.path, want, nil), Changes: kit.Texts("change", found.path),
			Preview: "Link " + found.path + " target is set to be changed to " + s.Target,
		}, nil
	case want.differences(found.own) != nil:
		return planLinkOwner(machine, *found, s.Target, want), nil
	}
	return states.Plan{
		Comment: "Symlink " + found.path + " is present and owned by " + want.user.name + ":" + want.group.name,
		Preview: "The symlink " + found.path + " is present",
	}, nil
}

func (s *symlink) owner(machine *host.Reader, current host.Info) (metadata, error) {
	owner := s.ownership
	if s.InheritOwner && current.IsLink() {
		if owner.user().name == "" {
			owner.User = named(machine.UserName(current.UID))
		}
		if owner.Group.name == "" {
			owner.Group = named(machine.GroupName(current.GID))
		}
	}
	want, err := owner.wantWhole(machine, nil)
	if err != nil {
		return want, err
	}
	return want, want.unknownToLink()
}

func planLinkOwner(machine *host.Reader, found entry, target string, want metadata) states.Plan {
	from, to := machine.UserName(found.own.UID)+":"+machine.GroupName(found.own.GID), want.user.name+":"+want.group.name
	return states.Plan{
		Changes: kit.Texts("ownership", from),
		Preview: fmt.Sprintf("The symlink %s is present, but the ownership of the symlink would be changed from %s to %s", found.path, from, to),
		Do: func(_ context.Context, w *host.Writer) (states.Outcome, error) {
			// Made anew, the link is the state's own and can have any owner.
			err := w.Symlink(target, found.path, want.Over(found.own))
			return outcome("Set ownership of symlink "+found.path+" to "+to, kit.Texts("ownership", to), err)
		},
	}
}

func (s *symlink) planNew(machine *host.Reader, found entry, want metadata) (states.Plan, error) {
	if found.Exists() {
		makeWay, err := s.makeWay(machine, found)
		return states.Plan{
			Do:      s.create(found.path, want, makeWay),
			Preview: "The file or directory " + found.path + " is set for removal to make way for a new symlink targeting " + s.Target,
		}, err
	}
	preview := "Symlink " + found.path + " to " + s.Target + " is set for creation"
	if parent := parentOf(found.path); !machine.Exists(parent) && s.Makedirs {
		preview += "\n" + parent + " will be created"
	} else if !machine.Exists(parent) {
		preview += "\nDirectory " + parent + " for symlink is not present"
	}
	return states.Plan{Do: s.create(found.path, want, nil), Changes: kit.Texts("new", found.path), Preview: preview}, nil
}

// makeWay returns how to deal with what is in the link's place. It is nil if the link can simply replace it.
func (s *symlink) makeWay(machine *host.Reader, found entry) (func(*host.Writer) error, error) {
	backup := s.Backupname
	switch {
	case backup != "":
		if !filepath.IsAbs(backup) {
			backup = filepath.Join(parentOf(found.path), backup)
		}
		if taken, _ := machine.Lstat(backup); taken.Exists() && !s.Force {
			return nil, fmt.Errorf("Symlink & backup dest exists and Force not set. %s -> %s - backup: %s", found.path, s.Target, backup)
		}
		if s.OnlyRename {
			return func(w *host.Writer) error { return renameOver(w, found.path, backup) }, nil
		}
		return func(w *host.Writer) error { return moveOver(w, found.path, backup) }, nil
	case found.IsDir() && s.Force:
		return func(w *host.Writer) error { return w.RemoveAll(found.path) }, nil
	case found.IsDir():
		return nil, fmt.Errorf("Directory exists where the symlink %s should be", found.path)
	case !s.Force && !s.Atomic:
		return nil, fmt.Errorf("File exists where the symlink %s should be", found.path)
	}
	return nil, nil
}

func (s *symlink) create(path string, want metadata, makeWay func(*host.Writer) error) action {
	return func(_ context.Context, w *host.Writer) (states.Outcome, error) {
		err := s.ensureParent(w, path, want.withMode(s.Mode).Attrs, "Directory "+parentOf(path)+" for symlink is not present")
		if err == nil && makeWay != nil {
			err = makeWay(w)
		}
		if err == nil {
			err = w.Symlink(s.Target, path, want.Attrs)
		}
		return outcome("Created new symlink "+path+" -> "+s.Target, kit.Texts("new", path), err)
	}
}

type hardlink struct {
	target
	ownership
	parents
	Target  string     `arg:"target,required" doc:"The absolute path of the file to link to."`
	Force   bool       `arg:"force" doc:"Replace a file that has no other name."`
	DirMode *host.Mode `arg:"dir_mode" doc:"The permissions of folders that makedirs makes. user and group also apply only to those."`
}

func (h *hardlink) Validate() error {
	if !filepath.IsAbs(h.Target) {
		return fmt.Errorf("Specified target %s is not an absolute path", h.Target)
	}
	return h.target.Validate()
}

func (h *hardlink) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	found, err := h.locate(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	want, err := h.wantWhole(env.Host, h.DirMode)
	if err != nil {
		return states.Plan{}, err
	}
	original, _ := look(env.Host, h.Target)
	if err := inOrder(want.unknownToLink, func() error { return linkable(&found, &original) }); err != nil {
		return states.Plan{}, err
	}
	name, both := found.path, found.path+" -> "+h.Target
	done := states.Outcome{Comment: "Created new hard link " + both, Changes: kit.Texts("new", name)}
	var plan states.Plan
	switch {
	case found.own.SameFile(original.own):
		return states.Plan{
			Comment: "Target of hard link " + name + " is already pointing to " + h.Target,
			Preview: "The hard link " + name + " is presently targetting " + h.Target, //nolint:misspell // Salt's spelling
		}, nil
	case !found.own.Exists():
		plan = states.Plan{Preview: "Hard link " + name + " to " + h.Target + " is set for creation", Changes: kit.Texts("new", name)}
	case env.Host.Names(name) > 1:
		plan = states.Plan{Preview: "Link " + name + " target is set to be changed to " + h.Target, Changes: kit.Texts("change", name)}
		done.Comment = "Set target of hard link " + both
	case h.Force:
		plan.Preview = "The file or directory " + name + " is set for removal to make way for a new hard link targeting " + h.Target
		done.Changes.Set("forced", value.Str("File for hard link was forcibly replaced"))
	default:
		return states.Plan{}, fmt.Errorf("File exists where the hard link %s should be", name)
	}
	plan.Do = func(_ context.Context, w *host.Writer) (states.Outcome, error) {
		err := h.ensureParent(w, name, want.Attrs, "Directory "+parentOf(name)+" for hard link is not present")
		if err == nil {
			err = w.Hardlink(h.Target, name)
		}
		return outcome(done.Comment, done.Changes, err)
	}
	return plan, nil
}

func linkable(link, original *entry) error {
	switch {
	case link.IsDir():
		return fmt.Errorf("Unable to hard link to directory %s", link.path)
	case original.IsDir():
		return fmt.Errorf("Unable to hard link from directory %s", original.path)
	case !original.Exists():
		return missing(states.KindPath, filepath.Clean(original.path), "Target "+original.path+" for hard link does not exist")
	}
	return nil
}

package archive

import (
	"archive/tar"
	"cmp"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// unpacker writes entries below one folder, and nowhere else.
type unpacker struct {
	*extracted
	w *host.Writer
	// root has no links in it.
	root  string
	owner host.Attrs
	// checked holds the folders known to lie inside root, with their links resolved.
	checked map[string]string
	// folders get their modes last, since one may forbid writing.
	folders []entry
	// reowned says that owner differs from the one that a member would have had.
	reowned bool
}

func (u *unpacker) write(e entry) error {
	target, err := u.locate(e.Name)
	if target == "" || err != nil {
		return err
	}
	if u.Options.keepFiles || u.Options.keepFolders && e.Kind == folder {
		if there, _ := u.w.Lstat(target); there.Exists() {
			return nil
		}
	}
	if u.Options.touch {
		e.modified = time.Now()
	}
	attrs := u.attrs(e)
	switch e.Kind {
	case folder:
		e.Name = target
		u.folders = append(u.folders, e)
		return u.w.MkdirAll(target, u.owner)
	case symlink:
		clear(u.checked)
		return u.w.Symlink(e.link, target, attrs)
	case hardlink:
		original, err := u.locate(e.link)
		if original == "" {
			return cmp.Or(err, fmt.Errorf("the member %q is a link to one that is left out", e.Name))
		}
		clear(u.checked) // it may be another name of a symlink
		return u.w.Hardlink(original, target)
	}
	if err := u.w.ReplaceFile(target, e.content, attrs); err != nil {
		return err
	}
	return u.w.SetTimes(target, e.modified, e.modified)
}

// locate returns a member's path, with its folder made, or "" for one to leave out.
func (u *unpacker) locate(name string) (string, error) {
	place, err := u.Options.place(u.Format, name)
	if place == "" {
		return "", err
	}
	parent, known := u.checked[path.Dir(place)]
	if !known {
		if parent, err = u.w.Resolve(path.Join(u.root, path.Dir(place))); err != nil {
			return "", err
		}
		if !kit.Within(parent, u.root) {
			return "", fmt.Errorf("the member %q would leave the target folder through a symlink", name)
		}
		if err := u.w.MkdirAll(parent, u.owner); err != nil {
			return "", err
		}
		u.checked[path.Dir(place)] = parent
	}
	return path.Join(parent, path.Base(place)), nil
}

func (u *unpacker) attrs(e entry) host.Attrs {
	attrs := u.owner
	if e.header != nil || u.ExtractPerms {
		attrs.Mode = e.mode
	}
	if u.Options.maskModes && attrs.Mode != nil {
		attrs.Mode = new(*attrs.Mode & 0o755)
	}
	uid, gid := u.w.UID(), u.w.GID()
	// As tar does, root gives files the owners that the archive names.
	if e.header != nil && !u.Options.noOwner && uid == 0 {
		uid, gid = u.recordedOwner(e.header)
		attrs.UID, attrs.GID = cmp.Or(attrs.UID, &uid), cmp.Or(attrs.GID, &gid)
	}
	u.reowned = u.reowned || isNot(u.owner, uid, gid)
	return attrs
}

func (u *unpacker) recordedOwner(header *tar.Header) (uid, gid int) {
	uid, gid = header.Uid, header.Gid
	if u.Options.numericOwner {
		return uid, gid
	}
	if user, _ := u.w.User(header.Uname); user != nil {
		uid = user.UID
	}
	if group, _ := u.w.Group(header.Gname); group != nil {
		gid = group.GID
	}
	return uid, gid
}

func (u *unpacker) finish() error {
	for _, e := range slices.Backward(u.folders) {
		if err := cmp.Or(u.w.SetAttrs(e.Name, u.attrs(e)), u.w.SetTimes(e.Name, e.modified, e.modified)); err != nil {
			return err
		}
	}
	return nil
}

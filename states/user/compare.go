package user

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// difference is how an account differs from a state, and how to mend it.
type difference struct {
	lines          []string // for a preview
	usermod, chage []string // options
	steps          []kit.Action
}

func (d *difference) note(attribute, wanted string) { d.lines = append(d.lines, attribute+": "+wanted) }

func (d *difference) modify(attribute, option, wanted string) {
	d.note(attribute, wanted)
	d.usermod = append(d.usermod, option, wanted)
}

// action runs chage last, since a new password resets the day of the last change.
func (d *difference) action(name string) kit.Action {
	run := func(program string, options []string) kit.Action {
		if options == nil {
			return kit.Steps()
		}
		return kit.Run(slices.Concat([]string{program}, options, []string{name})...)
	}
	return kit.Steps(run("usermod", d.usermod), kit.Steps(d.steps...), run("chage", d.chage))
}

func (p *present) compare(r *host.Reader, current *account, groups []string) (*difference, error) {
	diff := &difference{}
	uid, gid, err := p.compareIDs(r, current, diff)
	if err != nil {
		return nil, err
	}
	p.compareGroups(r, current, groups, gid, diff)
	home := current.Home
	if p.Home != "" && p.Home != home {
		home = p.Home
		diff.modify("home", "-d", home)
	}
	if p.CreateHome {
		compareHomeFolder(r, home, uid, gid, diff)
	}
	if p.Shell != "" && p.Shell != current.Shell {
		diff.modify("shell", "-s", p.Shell)
	}
	err = p.compareShadow(r, diff)
	if wanted := p.over(current.gecos); wanted != current.gecos {
		for i, part := range wanted {
			if part != current.gecos[i] {
				diff.note(gecosNames[i], part)
			}
		}
		diff.usermod = append(diff.usermod, "-c", wanted.String())
	}
	return diff, err
}

// compareIDs returns the numbers that the account is to have.
func (p *present) compareIDs(r *host.Reader, current *account, diff *difference) (uid, gid int, err error) {
	var refusals []string
	change := func(id, option string, from int, to string, allowed bool) {
		diff.modify(id, option, to)
		if !allowed {
			refusals = append(refusals, fmt.Sprintf("- Changing %[1]s (%[2]d -> %[3]s) needs allow_%[1]s_change: True. "+
				"The user's files would keep the old number.", id, from, to))
		}
	}
	uid, gid = current.UID, current.GID
	if p.UID != nil && *p.UID != 0 && *p.UID != uid {
		uid = *p.UID
		change("uid", "-u", current.UID, strconv.Itoa(uid), p.AllowUIDChange)
		diff.usermod = withFlags(diff.usermod, flag{"-o", !p.Unique})
	}
	primary := p.GID
	if p.UserGroup != nil && *p.UserGroup && groupID(r, p.Name) >= 0 {
		primary = p.Name
	}
	if primary != "" && groupID(r, primary) != gid {
		gid = groupID(r, primary)
		change("gid", "-g", current.GID, primary, p.AllowGIDChange)
	}
	if refusals != nil {
		err = errors.New("Encountered error checking for needed changes. Additional info follows:\n\n" + strings.Join(refusals, "\n"))
	}
	return uid, gid, err
}

// compareGroups goes by number, so that two names of one group are the same.
// The primary group does not count, nor an unlisted one with the user's name.
func (p *present) compareGroups(r *host.Reader, current *account, listed []string, primary int, diff *difference) {
	if listed == nil && primary == current.GID {
		return
	}
	if listed == nil || !p.RemoveGroups {
		listed = slices.Concat(listed, current.groups)
	}
	listed = slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return groupID(r, name) == primary })
	wanted, have := map[int]bool{}, map[int]bool{}
	for _, name := range listed {
		wanted[groupID(r, name)] = true
	}
	for _, name := range current.groups {
		if id := groupID(r, name); id != primary && id != current.GID && (name != p.Name || wanted[id]) {
			have[id] = true
		}
	}
	if maps.Equal(wanted, have) {
		return
	}
	slices.Sort(listed)
	listed = slices.Compact(listed)
	diff.note("groups", value.Repr(value.Strs(listed)))
	diff.usermod = append(withFlags(diff.usermod, flag{"-a", !p.RemoveGroups}), "-G", strings.Join(listed, ","))
}

func compareHomeFolder(r *host.Reader, home string, uid, gid int, diff *difference) {
	if info, _ := r.Stat(home); info.IsDir() || home == "" {
		return
	}
	diff.note("homeDoesNotExist", home)
	diff.steps = append(diff.steps, func(_ context.Context, w *host.Writer) error {
		return w.MkdirAll(home, host.Attrs{UID: &uid, GID: &gid, Mode: new(host.Mode(0o755))})
	})
}

func (p *present) compareShadow(r *host.Reader, diff *difference) error {
	ages := p.ages()
	if p.Password == "" && !p.EmptyPassword && p.PasswordLock == nil && ages == [len(ages)]*int{} {
		return nil // only root can read /etc/shadow
	}
	current, err := readShadow(r, p.Name)
	if err != nil {
		return err
	}
	hash, err := p.comparePassword(current.hash, diff)
	for i, days := range ages {
		if days != nil && (*days != current.ages[i] || days == p.Date && hash != current.hash) {
			diff.note(ageFields[i].argument, strconv.Itoa(*days))
			diff.chage = append(diff.chage, ageFields[i].chageOption, strconv.Itoa(*days))
		}
	}
	if p.PasswordLock != nil {
		p.compareLock(hash, diff)
	}
	return err
}

func (p *present) compareLock(hash string, diff *difference) {
	switch lock := *p.PasswordLock; {
	case lock == strings.HasPrefix(hash, locked):
	case lock:
		diff.note("password_lock", "True")
		diff.steps = append(diff.steps, kit.Run("passwd", "-l", p.Name))
	case !neverSet(hash): // otherwise, lifting the lock would leave no password at all
		diff.note("password_lock", "False")
		diff.steps = append(diff.steps, kit.Run("passwd", "-u", p.Name))
	}
}

// neverSet reports whether hash is what useradd leaves: "!", or "!!" on Red Hat.
func neverSet(hash string) bool { return hash == locked || hash == locked+locked }

// comparePassword returns the hash that the account will have, before any change of its lock.
func (p *present) comparePassword(current string, diff *difference) (wanted string, err error) {
	bare := current
	if p.PasswordLock != nil {
		bare = strings.TrimPrefix(current, locked)
	}
	if p.EmptyPassword {
		if current == "" || bare == "" && *p.PasswordLock {
			return current, nil
		}
		diff.note("empty_password", "True")
		diff.steps = append(diff.steps, kit.Run("passwd", "-d", p.Name))
		return "", nil
	}
	if p.Password == "" || !p.EnforcePassword && !neverSet(current) {
		return current, nil
	}
	if wanted = p.Password; p.HashPassword {
		wanted, err = hashOf(p.Password, bare)
	}
	if err != nil || wanted == bare || wanted == current {
		return current, err
	}
	diff.note("passwd", redacted)
	diff.steps = append(diff.steps, setHash(p.Name, wanted))
	return wanted, nil
}
